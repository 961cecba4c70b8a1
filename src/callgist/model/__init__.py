"""Training, storage and the bundled weights."""
