"""Stores learned parts as a folder of JSON and safetensors, with a format version and a checksum."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import safetensors.numpy

from callgist.atomic import replacing
from callgist.errors import ModelError

FORMAT_VERSION = 2
Stored = TypeVar("Stored")
Migration = Callable[[dict[str, Any], int], None]  # changes the JSON of an older format version into today's


class _Header(msgspec.Struct):
    format_version: int
    checksum: str = ""
    content: msgspec.Raw = msgspec.Raw(b"null")


def serialise(value: object) -> tuple[bytes, bytes]:
    """Return a struct's JSON, and its arrays, each named after its place in it, as "roles.crf.weights" is."""
    arrays: dict[str, np.ndarray] = {}

    def named(part: Any, path: tuple[str, ...]) -> Any:
        if isinstance(part, msgspec.Struct):
            return {name: named(field, (*path, name)) for name, field in msgspec.structs.asdict(part).items()}
        if isinstance(part, np.ndarray):
            arrays[name := ".".join(path)] = np.ascontiguousarray(part)
            return name
        return part

    return msgspec.json.encode(named(value, ())), safetensors.numpy.save(arrays)


def checksum(content: bytes | msgspec.Raw, weights: bytes) -> str:
    """Hash a serialised value. Layout is ignored, so an editor's line endings do no damage."""
    return hashlib.sha256(msgspec.json.format(content, indent=-1) + weights).hexdigest()


def save(value: object, folder: str | os.PathLike[str], name: str) -> None:
    """Write NAME.json and NAME.safetensors, replacing old ones only once both are complete."""
    content, weights = serialise(value)
    header = msgspec.json.encode(_Header(FORMAT_VERSION, checksum(content, weights), msgspec.Raw(content)))
    with replacing(Path(folder, f"{name}.json")) as text, replacing(Path(folder, f"{name}.safetensors")) as tensors:
        text.write(header + b"\n")
        text.flush()
        tensors.write(weights)


def stored_checksum(folder: str | os.PathLike[str], name: str) -> str:
    """Return the checksum that `load` holds a stored value to, which therefore identifies it."""
    return msgspec.json.decode(Path(folder, f"{name}.json").read_bytes(), type=_Header).checksum


def load(kind: type[Stored], folder: str | os.PathLike[str], name: str, migrate: Migration | None = None) -> Stored:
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
        content = msgspec.json.decode(header.content)
        if migrate:
            migrate(content, header.format_version)
        return msgspec.convert(content, kind, dec_hook=lambda _, key: arrays[key])
    except OSError as error:
        raise ModelError(
            f"{folder}: cannot read {Path(error.filename).name} ({error.strerror}). "
            "A model is a folder that `callgist train` wrote."
        ) from error
    except (ValueError, msgspec.DecodeError) as error:
        raise ModelError(f"{folder}: the model is damaged ({error}). Copy or train it again.") from error
