"""Scores every method on marked calls, with intervals and significance."""
