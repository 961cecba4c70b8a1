"""What a results folder remembers of each row, so that it can tell a new call from a new version of an old one.

Files and ids may be named after a caller's phone number, so only digests are kept.
"""

import hashlib
import os
import re
from collections.abc import Callable
from typing import Any

import msgspec

from callgist.io.flat import Columns
from callgist.io.sources import Source, stem_of
from callgist.schema.calls import Call

VERSION = 2
_SHORT = 200  # characters; different calls may well be the same for this long
_ROW_NUMBER = re.compile(r"\d{1,4}")  # an id that every day's export might use again
_JSON = msgspec.json.Encoder(enc_hook=str)


def digest(*values: Any) -> str:
    """Return a short hash."""
    return hashlib.blake2b(_JSON.encode(values), digest_size=8).hexdigest()


class File(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """An input, as it was when it was read."""

    place: str  # its location
    name: str  # as it was given
    state: str  # changes when the file does, or anything that is joined to it
    twin: str  # its size and stamp, which a move keeps


def file_of(source: Source, sides: Callable[[Source], object]) -> File:
    """Describe an input. A recording that has moved keeps its state, and so is not recognised again."""
    location = source.name if source.location.startswith("http") else os.fsencode(source.location).hex()
    known_as = os.path.basename(source.name) if source.is_recording else location
    state = digest(known_as, source.size, source.stamp, sides(source))
    return File(digest(location), digest(source.name), state, digest(source.size, source.stamp))


class Row(msgspec.Struct, array_like=True, gc=False):
    """One result. It is replaced by a later row that shares one of its keys."""

    file: File
    block: int
    version: str  # of all that the result depends on
    ids: list[str]  # as read and as shown
    keys: list[str]  # that hold wherever its file is
    away_keys: list[str]  # that hold once its file is no longer among the inputs


def row_of(call: Call, file: File, block: int, version: str) -> Row:
    """A call is known by its id within its file, by an id of its own anywhere, and by its words."""
    id, source = call.id or "", call.source or ""
    after_file = id.rpartition(":")[0] in (source, stem_of(source)) or id in (source, stem_of(source))
    short = sum(len(utterance.text) for utterance in call.utterances) < _SHORT
    words = digest([utterance.text for utterance in call.utterances], call.duration, None if after_file else id)
    keys = [digest(file.place, id), *[digest(file.place, words)] * after_file]
    away = [digest(words, file.twin), digest(words, id)] if short else [words]
    away += [] if after_file or _ROW_NUMBER.fullmatch(id) else [digest("id", id)]
    return Row(file, block, version, [digest(id)], keys, away)


class Record(msgspec.Struct, kw_only=True):
    """What one task read and wrote. It is the commit: parts that no record names are deleted."""

    version: int
    pieces: list[tuple[File, int]]  # with their blocks
    parts: list[str]
    rows: list[Row]
    refusals: list[tuple[str, str, int | None]] = []  # the file's place, the cause and the line
    unchanged: list[tuple[str, File, int]] = []  # versions that were read again, and that older records hold
    settled: bool = False  # whether the rows that it replaces are gone
    columns: Columns = msgspec.field(default_factory=Columns)


class Run(msgspec.Struct, kw_only=True):
    """What holds for the whole folder."""

    command: str
    format: str
    model: str
    options: str
    version: int = 1
    key: str | None = None  # the pseudonym of a fixed word
    erased: set[str] = set()  # keys of rows
    columns: Columns = msgspec.field(default_factory=Columns)
