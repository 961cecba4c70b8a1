"""One reader for each layout of transcript."""
