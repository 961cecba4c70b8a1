"""Writes results as text, JSON Lines, CSV or Parquet, to a file that appears whole or not at all."""

import csv
import io
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any, Literal

import msgspec

from callgist.errors import require
from callgist.io.sources import filesystem, is_remote
from callgist.schema.summaries import UNPRINTABLE, Summary

Format = Literal["text", "jsonl", "csv", "parquet"]
SUFFIXES: dict[Format, str] = {"text": ".txt", "jsonl": ".jsonl", "csv": ".csv", "parquet": ".parquet"}
SUMMARY_COLUMNS = (
    "id", "source", "domain", "started_at", "duration", "confidence", "reason", "detail", "outcome", "follow_up",
    "metadata",
)  # fmt: skip
_JSON = msgspec.json.Encoder(enc_hook=str)
_RAW_CONTROL = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]|\xe2\x81[\xa6-\xa9]")  # JSON escapes the rest.
_IN_CELLS = dict.fromkeys(set(UNPRINTABLE) - {10}, " ")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_ROW_GROUP = 5000


def json_lines(values: Sequence[Any]) -> bytes:
    """Return JSON Lines in which every control character is escaped."""
    data = _JSON.encode_lines(values)
    if data.isascii() and b"\x7f" not in data:
        return data
    return _RAW_CONTROL.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), data)


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = value if value.isprintable() else value.translate(_IN_CELLS)
    return f"'{text}" if _FORMULA.match(text) else text


def csv_rows(rows: Iterable[Iterable[Any]]) -> bytes:
    """Return CSV in which no cell can run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def csv_header(columns: Iterable[str]) -> bytes:
    """Return a header row, after the byte-order mark that tells Excel the file is UTF-8."""
    return "\ufeff".encode() + csv_rows([columns])


def _summary_row(summary: Summary) -> list[Any]:
    row = summary.to_row()
    return [
        *(row[name] for name in SUMMARY_COLUMNS[:-1]),
        _JSON.encode(summary.metadata).decode() if summary.metadata else None,
    ]


def render(results: Sequence[Any], format: Format) -> bytes:
    """Return summaries or calls as bytes that `writer` takes, and that can simply be concatenated."""
    if format == "text":
        return "".join(f"{summary!r}\n\n" for summary in results).encode()
    if format == "csv":
        return csv_rows(map(_summary_row, results))
    return json_lines(results if format == "jsonl" else [[*_summary_row(own), own.summary] for own in results])


@contextmanager
def writer(file: IO[bytes], format: Format) -> Iterator[Callable[[bytes], object]]:
    """Start a file of a format, and yield the function that adds rendered results to it."""
    if format != "parquet":
        file.write(csv_header(SUMMARY_COLUMNS) if format == "csv" else b"")
        yield file.write
        return
    arrow, parquet = require("pyarrow", "tables"), require("pyarrow.parquet", "tables")
    text, number = arrow.string(), arrow.float64()
    line = [("index", arrow.int64()), ("span", arrow.list_(arrow.int64())), ("start", number), ("end", number)]
    line += [(name, text) for name in ("section", "role", "speaker", "text")]
    columns = [(name, number if name in ("duration", "confidence") else text) for name in SUMMARY_COLUMNS]
    schema = arrow.schema([*columns, ("summary", arrow.list_(arrow.struct(line)))])
    rows: list[dict[str, Any]] = []
    with parquet.ParquetWriter(file, schema) as table:

        def add(data: bytes, least: int = _ROW_GROUP) -> None:
            rows.extend(dict(zip(schema.names, row, strict=True)) for row in msgspec.json.Decoder().decode_lines(data))
            if len(rows) >= least:
                table.write_table(arrow.Table.from_pylist(rows, schema))
                rows.clear()

        yield add
        add(b"", least=1)


@contextmanager
def output_file(path: str | None) -> Iterator[IO[bytes]]:
    """Yield standard output, or a temporary file that takes the path's place once it is complete."""
    if path in (None, "-"):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif is_remote(path):
        with tempfile.TemporaryDirectory() as folder:
            with open(local := os.path.join(folder, "output"), "wb") as file:
                yield file
            system, place = filesystem(path)
            system.put_file(local, place)
    elif os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        with open(path, "wb") as file:
            yield file
    else:
        path = os.path.realpath(path)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        unfinished = os.path.join(os.path.dirname(path), f".{os.path.basename(path)}.{os.getpid()}.unfinished")
        try:
            with open(unfinished, "wb") as file:
                if os.path.exists(path):
                    os.chmod(unfinished, os.stat(path).st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(unfinished, path)
        finally:
            with suppress(FileNotFoundError):
                os.remove(unfinished)
