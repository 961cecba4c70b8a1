"""Reads back what `summarize` wrote, in any of its formats but text, in flat memory."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator
from typing import IO, Any

import msgspec

from callgist.errors import InputError, require
from callgist.io.flat import FORMULA, LINES, FlatRow
from callgist.io.sources import STDIN, Source, opened
from callgist.io.writers import Format
from callgist.schema.names import FLAGS, SECTIONS
from callgist.schema.summaries import (
    ANSWER_COLUMNS,
    CHECK_COLUMN,
    FACT_COLUMNS,
    FLAG_COLUMN,
    QUOTE_COLUMN,
    Measures,
    Summary,
)

HEAD_BYTES = 1 << 16
_HEADINGS = [*FACT_COLUMNS, "confidence", *SECTIONS]
_STARTS: dict[Format, re.Pattern[bytes]] = {
    "jsonl": re.compile(rb'\s*\{[^\n]*?(?<!\\)"reason_ranking": ?\['),
    "csv": re.compile(b'"?' + b'"?[,;\t]"?'.join(name.encode() for name in _HEADINGS)),
    "text": re.compile(rb"[^\n]+  \((?:[\d:]+, )?\d+ utterances?[^\n]*\)\r?\n  (?:No reason|[A-Z][a-z-]+  )"),
}
_HOLDS = {"jsonl": b'"reason_ranking"', "csv": b"", "text": b" utterance"}  # far quicker to look for
_SUMMARY = msgspec.json.Decoder(Summary)


def format_of_summaries(head: bytes) -> Format | None:
    """Return the format of the summaries that a text file starts with, if it does."""
    head = head[:HEAD_BYTES].removeprefix("\ufeff".encode())
    return next((name for name, start in _STARTS.items() if _HOLDS[name] in head and start.match(head)), None)


def are_summary_columns(headings: list[str]) -> bool:
    """Whether a table's headings are those of summaries."""
    return headings[: len(_HEADINGS)] == _HEADINGS


def summary_format(source: Source) -> Format | None:
    """Return the format of a file of summaries that can be read back, or None for any other file."""
    if source.size < 0:
        head = sys.stdin.buffer.peek(HEAD_BYTES) if source.location == STDIN else b""  # type: ignore[union-attr]
    else:
        try:
            with opened(source) as file:
                if (head := file.read(HEAD_BYTES)).startswith(b"PAR1"):
                    names = require("pyarrow.parquet", "tables").read_schema(file).names
                    return "parquet" if are_summary_columns(names) else None
        except (InputError, ValueError):  # Reading it as a transcript will say what is wrong.
            return None
    found = format_of_summaries(head)
    return None if found == "text" else found


def flat_rows(file: IO[bytes], format: str) -> Iterator[FlatRow]:
    """Yield the rows of a table of summaries. CSV's cells are text, or None where they are empty."""
    if format == "parquet":
        for batch in require("pyarrow.parquet", "tables").ParquetFile(file).iter_batches(2000):
            yield from batch.to_pylist()
        return
    lines = io.TextIOWrapper(file, "utf-8-sig", "replace", newline="")
    separator = (header := lines.readline()).replace('"', "")[len(_HEADINGS[0])]
    headings = list(map(_unguarded, next(csv.reader([header], delimiter=separator))))
    for cells in filter(any, csv.reader(lines, delimiter=separator)):
        yield {heading: _unguarded(cell) or None for heading, cell in zip(headings, cells, strict=False)}


def _unguarded(cell: str) -> str:
    """Take off the quote that keeps a cell from running as a formula."""
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell, 1) else cell


def _summary_of(row: FlatRow) -> Summary:
    """A table keeps no utterance numbers for flags, and CSV none for lines either, so those are 0."""
    place = {"index": 0, "span": (0, 0), "start": None}
    lines = row.get(LINES) or [
        {
            **place,
            "end": None,
            "section": name,
            "role": "caller" if name == "reason" else "agent",
            "speaker": None,
            "text": text,
        }
        for name in SECTIONS
        for text in (row[name] or "").splitlines()
    ]
    reason = next((line for line in lines if line["section"] == "reason"), place | {"text": row["reason"]})
    raised = {name: msgspec.convert(row.get(FLAG_COLUMN + name), bool | None, strict=False) for name in FLAGS}
    flags = [
        {**place, "name": name, "text": row[QUOTE_COLUMN + FLAG_COLUMN + name] or ""} for name in FLAGS if raised[name]
    ]
    fields: dict[str, Any] = {
        **{name: row.get(name) for name in (*FACT_COLUMNS, *ANSWER_COLUMNS)},
        "utterances": row.get("utterances") or 0,
        "reason": reason | {"confidence": row["confidence"]} if row["reason"] else None,
        "reason_ranking": [],
        "summary": lines,
        "metadata": msgspec.json.decode(row["metadata"] or "{}"),
        "flags": None if None in raised.values() else flags,
        "checks": [
            {"name": name.removeprefix(CHECK_COLUMN), "passed": passed, "text": row.get(QUOTE_COLUMN + name)}
            for name, passed in row.items()
            if name.startswith(CHECK_COLUMN)
        ],
        "measures": {name: row.get(name) for name in Measures.__struct_fields__},
    }
    return msgspec.convert(fields, Summary, strict=False)


def read_summaries(source: Source, format: Format) -> Iterator[Summary | InputError]:
    """Yield each summary, or an error in place of one that is damaged."""
    try:
        with opened(source) as file:
            entries: Iterable[Any] = file if format == "jsonl" else flat_rows(file, format)
            for number, entry in enumerate(entries, 1):
                try:
                    if not isinstance(entry, bytes):
                        yield _summary_of(entry)
                    elif not entry.isspace():
                        yield _SUMMARY.decode(entry.removeprefix("\ufeff".encode()))
                except (msgspec.MsgspecError, KeyError, UnicodeError, RecursionError):
                    yield InputError(
                        "this is not a summary as `summarize` writes it.", source.name, number + (format == "csv")
                    )
    except InputError as error:
        yield error
    except (csv.Error, ValueError) as error:
        yield InputError(f"this file of summaries is damaged ({type(error).__name__}).", source.name)
