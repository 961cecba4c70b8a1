"""A set of groups as a JSON file that a person can edit."""

import os
from pathlib import Path

import msgspec
import numpy as np

from callgist.arrays import Floats
from callgist.errors import ModelError
from callgist.io.writers import output_file

VERSION = 2  # Version 1 grouped on the main reason alone.
_HOW = "Edit a label to rename its group. Give groups the same label to merge them. Delete a group to drop it."


class SavedGroup(msgspec.Struct):
    group: int
    label: str
    examples: list[str]
    reach: float  # the least similarity to the centroid at which a request fits
    centroid: bytes  # little-endian float32


class SavedGroups(msgspec.Struct, kw_only=True):
    how_to_edit: str = _HOW
    format_version: int
    encoder: str
    groups: list[SavedGroup]
    centre: bytes


def to_bytes(vector: Floats) -> bytes:
    return vector.astype("<f4").tobytes()


def to_vector(data: bytes) -> Floats:
    return np.frombuffer(data, "<f4")


def save_groups(saved: SavedGroups, path: str | os.PathLike[str]) -> None:
    with output_file(os.fspath(path)) as file:
        file.write(msgspec.json.format(msgspec.json.encode(saved), indent=2) + b"\n")


def load_groups(path: str | os.PathLike[str]) -> SavedGroups:
    """Open saved groups."""
    import json  # Its errors give a line, which is what someone who edited the file needs.

    try:
        saved = msgspec.convert(json.loads(Path(path).read_bytes()), SavedGroups)
    except OSError as error:
        raise ModelError(f"{path}: cannot read the saved groups ({error.strerror}).") from error
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{path}: these are not saved groups, or an edit broke them ({error}).") from error
    if saved.format_version > VERSION:
        raise ModelError(f"{path}: a newer callgist saved these groups. Upgrade to use them.")
    if len(saved.centre) % 4 or any(len(group.centroid) != len(saved.centre) for group in saved.groups):
        raise ModelError(f"{path}: an edit changed a centroid. Only labels can be edited.")
    if len({group.group for group in saved.groups}) < len(saved.groups):
        raise ModelError(f"{path}: two groups have one number. To merge groups, give them the same label.")
    return saved
