"""Turns calls into flat arrays of tokens, once, for every model to read."""
