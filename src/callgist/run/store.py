"""The files of a results folder: parts, which hold the rows, and records, which say where the rows came from.

Readers of a Parquet folder take every file in it for part of the table. So there, a record is a table with the
same columns and no rows, whose footer holds what it has to say.
"""

import io
import re
from typing import Any, NamedTuple, TypeVar

import msgspec

from callgist.errors import CallgistError, require
from callgist.io.flat import Columns, arrow_schema
from callgist.io.sources import filesystem
from callgist.io.summaries import flat_rows
from callgist.io.writers import SUFFIXES, TABLES, Format, output_file, writer

RUN, LOCK = "run.callgist", ".run.lock"
PART_CALLS = 5000
_RECORD = re.compile(r"_?(?P<name>part-\d{6,}\.inputs|run\.callgist)(\.parquet)?")
_PART = re.compile(r"part-(?P<task>\d{6,})-(?P<number>\d{3,})\.(txt|jsonl|csv|parquet)")
_LEFT_OVER = re.compile(r"\._?(part-\d{6,}|run\.callgist).*\.unfinished|run\.lock")
_FOOTER_KEY = b"callgist"
Stored = TypeVar("Stored")


def is_record(name: str) -> bool:
    """Whether a file is one that a results folder keeps for itself."""
    return name == LOCK or bool(_RECORD.fullmatch(name) or _LEFT_OVER.fullmatch(name))


def record_name(task: int) -> str:
    """Return the name of a task's record."""
    return f"part-{task:06}.inputs"


class Listing(NamedTuple):
    records: dict[str, str]  # the file of each
    parts: set[str]
    left_over: list[str]

    @property
    def tasks(self) -> list[int]:
        """The tasks that have records, in order."""
        return sorted(int(re.sub(r"\D", "", name)) for name in self.records if name != RUN)


class Store(NamedTuple):
    folder: str
    format: Format

    def listing(self) -> Listing:
        """Return the folder's own files. Any others are the user's."""
        system, path = filesystem(self.folder)
        system.invalidate_cache()
        names = sorted((name.rpartition("/")[2] for name in system.find(path, maxdepth=1)), reverse=True)
        records = {found["name"]: name for name in names if (found := _RECORD.fullmatch(name))}
        stale = [name for name in names if is_record(name) and name != LOCK and name not in records.values()]
        return Listing(records, set(filter(_PART.fullmatch, names)), stale)

    def _read(self, name: str) -> bytes:
        system, path = filesystem(self.folder)
        with system.open(f"{path}/{name}", "rb") as file:
            return file.read()

    def remove(self, name: str) -> None:
        """Delete a file."""
        system, path = filesystem(self.folder)
        system.rm_file(f"{path}/{name}")

    def file_of(self, record: str) -> str:
        """Return the file that a record is written to."""
        return f"_{record}.parquet" if self.format == "parquet" else record

    def read_record(self, file: str, kind: type[Stored]) -> Stored:
        """Return what `write_record` wrote."""
        try:
            data = self._read(file)
            if file.endswith(".parquet"):
                data = require("pyarrow.parquet", "tables").read_metadata(io.BytesIO(data)).metadata[_FOOTER_KEY]
            return msgspec.json.decode(data, type=kind)
        except (msgspec.DecodeError, ValueError, KeyError) as error:
            raise CallgistError(
                f"{self.folder}/{file} is damaged. "
                "Restore it, or delete it to have its calls done again from their inputs."
            ) from error

    def write_record(self, name: str, record: object, columns: Columns) -> None:
        """Write a record, atomically."""
        with output_file(f"{self.folder}/{self.file_of(name)}") as file:
            if self.format != "parquet":
                file.write(msgspec.json.encode(record))
                return
            with require("pyarrow.parquet", "tables").ParquetWriter(file, arrow_schema(columns)) as table:
                table.add_key_value_metadata({_FOOTER_KEY: msgspec.json.encode(record)})

    def read_parts(self, names: list[str]) -> list[Any]:
        """Return the parts' entries, as `writers.entries_of` gave them."""
        entries: list[Any] = []
        for data in map(self._read, names):
            if self.format in TABLES:
                entries += flat_rows(io.BytesIO(data), self.format)
            else:
                end = b"\n\n" if self.format == "text" else b"\n"
                entries += [entry + end for entry in data.split(end)[:-1]]
        return entries

    def write_parts(self, task: int, entries: list[Any], columns: Columns, replaced: list[str]) -> list[str]:
        """Write entries under names that the parts which they replace do not have, and return those names."""
        first = 1 + max((int(found["number"]) for found in map(_PART.fullmatch, replaced) if found), default=-1)
        names = []
        for row in entries if self.format in TABLES else ():
            columns.admit(row)
        for number, start in enumerate(range(0, len(entries), PART_CALLS), first):
            names.append(f"part-{task:06}-{number:03}{SUFFIXES[self.format]}")
            with output_file(f"{self.folder}/{names[-1]}") as file, writer(file, self.format, columns) as add:
                add(entries[start : start + PART_CALLS])
        return names
