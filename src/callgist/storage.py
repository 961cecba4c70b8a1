"""Stores learned parts as a folder of JSON and safetensors, with a format version and a checksum."""

import hashlib
import os
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import safetensors.numpy

from callgist.errors import ModelError

FORMAT_VERSION = 1
Stored = TypeVar("Stored")


class _Header(msgspec.Struct):
    format_version: int
    checksum: str = ""
    content: msgspec.Raw = msgspec.Raw(b"null")


def serialise(value: object) -> tuple[bytes, bytes]:
    """Return a struct's JSON, in which every array is a name, and the arrays under those names."""
    arrays: dict[str, np.ndarray] = {}

    def name(array: np.ndarray) -> str:
        arrays[key := f"array-{len(arrays)}"] = np.ascontiguousarray(array)
        return key

    return msgspec.json.encode(value, enc_hook=name), safetensors.numpy.save(arrays)


def checksum(content: bytes | msgspec.Raw, weights: bytes) -> str:
    """Hash a serialised value. Layout is ignored, so an editor's line endings do no damage."""
    return hashlib.sha256(msgspec.json.format(content, indent=-1) + weights).hexdigest()


def save(value: object, folder: str | os.PathLike[str], name: str) -> None:
    """Write NAME.json and NAME.safetensors, replacing old ones only once both are complete."""
    content, weights = serialise(value)
    header = msgspec.json.encode(_Header(FORMAT_VERSION, checksum(content, weights), msgspec.Raw(content)))
    files = {Path(folder, f"{name}.safetensors"): weights, Path(folder, f"{name}.json"): header + b"\n"}
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        Path(f"{path}.unfinished").write_bytes(data)
    for path in files:
        os.replace(f"{path}.unfinished", path)


def load(kind: type[Stored], folder: str | os.PathLike[str], name: str) -> Stored:
    """Read what `save` wrote. Kernels trust their arrays, so any damage is refused here."""
    try:
        header = msgspec.json.decode(Path(folder, f"{name}.json").read_bytes(), type=_Header)
        if header.format_version > FORMAT_VERSION:
            raise ModelError(
                f"{folder}: this model has format version {header.format_version}, and this callgist reads "
                f"up to version {FORMAT_VERSION}. Upgrade callgist."
            )
        weights = Path(folder, f"{name}.safetensors").read_bytes()
        if checksum(header.content, weights) != header.checksum:
            raise ValueError("its checksum does not match")
        arrays: dict[str, Any] = safetensors.numpy.load(weights)
        return msgspec.json.decode(header.content, type=kind, dec_hook=lambda _, key: arrays[key])
    except OSError as error:
        raise ModelError(
            f"{folder}: cannot read {Path(error.filename).name} ({error.strerror}). "
            "A model is a folder that `callgist train` wrote."
        ) from error
    except (ValueError, msgspec.DecodeError) as error:
        raise ModelError(f"{folder}: the model is damaged ({error}). Copy or train it again.") from error
