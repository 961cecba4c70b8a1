"""Writes trained networks, and the pieces that they read, as the package's files."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from tokenizers import Tokenizer
from torch import Tensor, nn

from callgist import storage
from callgist.network.inputs import LINE_FACTS
from callgist.network.pieces import PieceTable
from training.network.fit import CallNetwork
from training.network.layers import PRETRAINED, WIDTH, pretrained_weights
from training.network.model import Reading


def export_pieces(folder: Path) -> None:
    """Write MiniLM's tokenizer and its piece vectors, which training leaves as they are."""
    vectors = pretrained_weights()["embeddings.word_embeddings.weight"].numpy()
    scales = np.abs(vectors).max(axis=1, keepdims=True) / np.float32(127)
    storage.save(PieceTable(np.rint(vectors / scales).astype(np.int8), scales), folder, "pieces")
    tokenizer = Tokenizer.from_file(hf_hub_download(PRETRAINED, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def export(
    module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], axis: int, path: Path, small: bool
) -> None:
    """Write a module whose inputs vary in length along `axis`. With `small`, its weights take eight bits."""
    with tempfile.TemporaryDirectory() as folder:
        exact = Path(folder, "exact.onnx")
        torch.onnx.export(
            module.eval(), tuple(inputs.values()), exact, input_names=list(inputs), output_names=outputs,
            dynamic_axes={name: {axis: f"{name}_length"} for name in inputs}, opset_version=17, dynamo=False,
        )  # fmt: skip
        if small:
            # With a bit to spare, sums do not overflow on processors that lack VNNI.
            quantize_dynamic(exact, path, ["MatMul"], per_channel=True, reduce_range=True)
        else:
            shutil.copy(exact, path)


def export_network(network: CallNetwork, folder: Path) -> None:
    """Write the call network's two halves."""
    window = {"vectors": torch.zeros(1, 9, WIDTH), "hints": torch.zeros(1, 9, 4, dtype=torch.int64)}
    export(network.encoder, window, ["states", "words"], 1, folder / "encoder.onnx", small=True)
    call = {
        "pooled": torch.zeros(3, 2 * WIDTH),
        "facts": torch.zeros(3, LINE_FACTS),
        "words": torch.zeros(7, network.encoder.word.out_features),
        "line_of": torch.zeros(7, dtype=torch.int64),
    }
    export(network.reader, call, list(Reading._fields), 0, folder / "reader.onnx", small=False)
