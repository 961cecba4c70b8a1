"""Readers, one for each format, and writers."""
