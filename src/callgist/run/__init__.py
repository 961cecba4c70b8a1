"""Streams many files through threads, processes or a cluster."""
