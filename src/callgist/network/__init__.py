"""The packaged neural networks, run with onnxruntime. training/network builds them."""
