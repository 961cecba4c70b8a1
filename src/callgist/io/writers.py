"""Writes results as text, JSON Lines, CSV or Parquet, to a file that appears whole or not at all."""

import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, Literal

import msgspec

from callgist.atomic import replacing
from callgist.errors import UsageError
from callgist.io.flat import Columns, flat_row, table_writer
from callgist.io.sources import filesystem, is_remote

Format = Literal["text", "jsonl", "csv", "parquet"]
SUFFIXES: dict[Format, str] = {"text": ".txt", "jsonl": ".jsonl", "csv": ".csv", "parquet": ".parquet"}
TABLES = ("csv", "parquet")
_JSON = msgspec.json.Encoder(enc_hook=str)
_RAW_CONTROL = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]|\xe2\x81[\xa6-\xa9]")  # JSON escapes the rest.


def json_lines(values: Sequence[Any]) -> bytes:
    """Return JSON Lines in which every control character is escaped."""
    data = _JSON.encode_lines(values)
    if data.isascii() and b"\x7f" not in data:
        return data
    return _RAW_CONTROL.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), data)


def entries_of(results: Sequence[Any], format: Format) -> list[Any]:
    """Return what a file holds for each summary or call: its bytes, or its row of a table."""
    if format == "text":
        return [f"{summary!r}\n\n".encode() for summary in results]
    if format == "jsonl":
        return json_lines(results).splitlines(keepends=True)
    return [flat_row(summary, with_lines=format == "parquet") for summary in results]


@contextmanager
def writer(file: IO[bytes], format: Format, columns: Columns | None = None) -> Iterator[Callable[[list[Any]], object]]:
    """Yield the function that adds entries to a file. A table's `columns` widen to hold what is added."""
    if format in TABLES:
        with table_writer(file, format, columns or Columns()) as add:
            yield add
    else:
        yield lambda entries: file.write(b"".join(entries))


@contextmanager
def output_file(path: str | None) -> Iterator[IO[bytes]]:
    """Yield standard output, or a temporary file that takes the path's place once it is complete."""
    if path in (None, "-"):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif is_remote(path):
        file: IO[bytes]
        with tempfile.TemporaryDirectory() as folder:
            with open(local := os.path.join(folder, "output"), "wb") as file:
                yield file
            system, place = filesystem(path)
            system.put_file(local, place)
    elif os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        with open(path, "wb") as file:
            yield file
    else:
        with replacing(path) as file:
            yield file


def format_for(output: str | None, default: Format, choices: Sequence[str] = tuple(SUFFIXES)) -> Format:
    """Return the format that an output's name implies."""
    suffix = (output or "").lower().rpartition(".")[2]
    if suffix in ("xlsx", "xls"):
        raise UsageError("callgist does not write workbooks. Write a .csv, which Excel opens.")
    implied: Any = {"json": "jsonl", "ndjson": "jsonl", "txt": "text"}.get(suffix, suffix)
    return implied if implied in choices else default
