"""One self-contained page for exploring and marking calls."""
