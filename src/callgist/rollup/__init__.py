"""Rolls summaries up by agent, queue, code, day, week or any field."""
