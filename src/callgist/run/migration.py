"""Brings a results folder of format version 1 up to date. Its rows stay, and their new fields are null."""

import hashlib
import os
import re
from dataclasses import asdict
from typing import Any

import msgspec

from callgist.io.sources import Source, stem_of
from callgist.io.writers import TABLES, json_lines
from callgist.run.jobs import Job
from callgist.run.records import VERSION, File, Record, Row, Run, digest, file_of
from callgist.run.store import Store, record_name
from callgist.schema.summaries import Summary, flattened, metadata_column
from callgist.settings import Summarizing

# The checksum of the model that was bundled with version 1.
RELEASED_MODEL = "230d9bc799e61039cc0e3047221c7bfa149a4eddeaa6050544aabf8984950b9b"
_TITLE = re.compile(rb"(.*?)  \(")


class _Version(msgspec.Struct):
    version: int = 1


class _Released(msgspec.Struct):
    pieces: list[tuple[str, int, str, int]]  # location, size, stamp and block
    parts: list[str]
    refusals: list[tuple[str, str | None, int | None]]


def released_options(job: Job) -> str:
    """Return the hash that version 1 gave a job's options."""
    settings, reading = asdict(job.plan.settings if job.plan else Summarizing()), asdict(job.reading)
    known = [
        {name: settings[name] for name in ("method", "ratio", "max_lines", "max_chars", "redact", "masking")},
        {name: reading[name] for name in ("columns", "roles", "metadata", "marks", "date_order")},
    ]
    return hashlib.sha256(msgspec.json.encode(known, order="sorted")).hexdigest()


def migrate(store: Store, run: Run, sources: list[Source], files: dict[str, File]) -> None:
    """Rewrite each old record and its parts. A kill leaves some of each version, which the next run finishes."""
    listing = store.listing()
    present = {(source.location, source.size, source.stamp): files[source.location] for source in sources}
    for task in listing.tasks if run.version == 1 else ():
        name = listing.records[record_name(task)]
        if store.read_record(name, _Version).version == VERSION:
            continue
        old = store.read_record(name, _Released)
        record = Record(version=VERSION, pieces=[], parts=[], rows=[], settled=True, columns=run.columns)
        if listing.parts.issuperset(old.parts):
            read = {piece[0]: present.get(piece[:3]) or _absent(*piece[:3]) for piece in old.pieces}
            record.pieces = [(read[location], block) for location, _, _, block in old.pieces]
            record.refusals = [(_file_of(read, source, "").place, why, line) for why, source, line in old.refusals]
            entries = [_upgraded(entry, store, run) for entry in store.read_parts(old.parts)]
            record.rows = [_row(read, *_names(entry, store)) for entry in entries]
            record.parts = store.write_parts(task, entries, record.columns, old.parts)
        store.write_record(record_name(task), record, record.columns)


def _absent(location: str, size: int, stamp: str) -> File:
    return file_of(Source(location, location, size, stamp, False, ""), lambda _: None)


def _upgraded(entry: Any, store: Store, run: Run) -> Any:
    model = f"bundled-{run.model[:12]}" if run.model == RELEASED_MODEL else run.model[:12]
    if store.format in TABLES:
        fields = flattened(msgspec.json.decode(entry["metadata"] or "{}"))
        return entry | {"model": model} | {metadata_column(name): value for name, value in fields.items()}
    if store.format == "jsonl" and run.command == "summarize":
        return json_lines([msgspec.structs.replace(msgspec.json.decode(entry, type=Summary), model=model)])
    return entry


def _names(entry: Any, store: Store) -> tuple[str, str | None]:
    """Return a row's id, and its source where the format keeps one."""
    if store.format == "text":
        return (found[1].decode() if (found := _TITLE.match(entry)) else ""), None
    fields = entry if store.format in TABLES else msgspec.json.decode(entry)
    return fields.get("id") or "", fields.get("source")


def _file_of(read: dict[str, File], source: str | None, id: str) -> File:
    """Find which of a task's files a row came from, by its source, or else by an id that was made from a name."""
    if source and (found := read.get(os.path.realpath(source)) or read.get(source)):
        return found
    ending, stem = os.path.normpath(source or id).lstrip("./"), id.rpartition(":")[0] or id
    matches = (
        file for location, file in read.items() if location.endswith(ending) or not source and stem_of(location) == stem
    )
    return next(matches, next(iter(read.values())) if len(read) == 1 else File("", "", "", ""))


def _row(read: dict[str, File], id: str, source: str | None) -> Row:
    """With no words to go by, a moved file is known by its size and stamp."""
    file = _file_of(read, source, id)
    return Row(file, 0, "", [digest(id)], [digest(file.place, id)], [digest("id", id), file.twin])
