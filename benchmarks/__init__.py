"""Measures callgist, and writes the figures into docs/."""
