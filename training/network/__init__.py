"""Trains the packaged neural networks with PyTorch, and exports them for onnxruntime."""
