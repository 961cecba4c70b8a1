"""Finds personal data in whole calls, and masks it."""
