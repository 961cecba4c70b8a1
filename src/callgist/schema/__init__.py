"""What goes in and what comes out: calls and summaries."""
