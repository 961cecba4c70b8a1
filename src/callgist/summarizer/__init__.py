"""Cuts calls into lines, infers roles, scores the lines and selects some under a budget."""
