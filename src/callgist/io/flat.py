"""Summaries as one flat table, in CSV or Parquet: a row a call, and a column for each answer and field."""

import csv
import io
import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, Literal

import msgspec

from callgist.errors import require
from callgist.schema.names import FLAGS, SECTIONS
from callgist.schema.summaries import (
    CHECK_COLUMN,
    FACT_COLUMNS,
    FLAG_COLUMN,
    QUOTE_COLUMN,
    UNPRINTABLE,
    Measures,
    Summary,
)

Kind = Literal["null", "boolean", "integer", "number", "text"]
FlatRow = dict[str, Any]
MOST_COLUMNS = 500  # Further fields stand only in the `metadata` column, which holds them all as JSON.
LINES = "summary"  # Parquet's column of whole lines
_KINDS: dict[type, Kind] = {type(None): "null", bool: "boolean", int: "integer", float: "number"}
_ANSWERS: dict[str, Kind] = {
    **dict.fromkeys(FACT_COLUMNS, "text"),
    "duration": "number",
    "confidence": "number",
    **dict.fromkeys((*SECTIONS, "metadata", "status"), "text"),
    "status_confidence": "number",
    "outcome_confidence": "number",
    **dict.fromkeys((FLAG_COLUMN + name for name in FLAGS), "boolean"),
    "code": "text",
    "code_confidence": "number",
    "customer": "text",
    **dict.fromkeys(Measures.__struct_fields__, "number"),
    **dict.fromkeys(("interruptions", "words_caller", "words_agent", "utterances"), "integer"),
    "model": "text",
    **dict.fromkeys((QUOTE_COLUMN + FLAG_COLUMN + name for name in FLAGS), "text"),
}
_JSON = msgspec.json.Encoder(enc_hook=str)
_IN_CELLS = dict.fromkeys(set(UNPRINTABLE) - {ord("\n")}, " ")
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_ROW_GROUP, _IN_MEMORY = 5000, 16 << 20
_LARGEST_INTEGER = 2**53  # that a column of numbers holds exactly


def flat_row(summary: Summary, with_lines: bool) -> FlatRow:
    """Return a summary's row."""
    row = summary.to_row()
    row["metadata"] = _JSON.encode(summary.metadata).decode() if summary.metadata else None
    if with_lines:
        row[LINES] = list(map(msgspec.structs.asdict, summary.summary))
    return row


def as_text(value: Any) -> str | None:
    """Return a value as a column of text holds it."""
    if value is None or isinstance(value, str):
        return value
    return _JSON.encode(value).decode() if isinstance(value, list | dict | int | float) else str(value)


class Columns(msgspec.Struct):
    """The columns that depend on the calls: checks and fields of metadata."""

    kinds: dict[str, Kind] = {}

    @property
    def every(self) -> dict[str, Kind]:
        """All of the table's columns, in order."""
        return _ANSWERS | self.kinds

    def add(self, name: str, kind: Kind) -> str | None:
        """Make room for values of a kind, and return their column. SQL cannot tell "Queue" from "queue"."""
        if name not in self.kinds:
            name = next((known for known in self.kinds if known.casefold() == name.casefold()), name)
        if name not in self.kinds and len(self.kinds) >= MOST_COLUMNS:
            return None
        both = {self.kinds.get(name, kind), kind} - {"null"} or {kind}
        self.kinds[name] = "number" if both == {"integer", "number"} else "text" if len(both) > 1 else both.pop()
        return name

    def admit(self, row: FlatRow) -> None:
        """Make room for a row, and move its values under the spellings that are in use."""
        for name in [name for name in row if name not in _ANSWERS and name != LINES]:
            value = row[name]
            kind = _KINDS.get(type(value), "text")
            if name.startswith((CHECK_COLUMN, QUOTE_COLUMN)):
                kind = "boolean" if name.startswith(CHECK_COLUMN) else "text"
            elif kind == "integer" and abs(value) > _LARGEST_INTEGER:
                kind = "text"
            if self.kinds.get(name) != kind and (column := self.add(name, kind)) and row.get(column) is None:
                row[column] = value


def _cell(value: Any) -> Any:
    if value is None or type(value) in (int, float):
        return value
    text = as_text(value) or ""
    text = text if text.isprintable() else text.translate(_IN_CELLS)
    return f"'{text}" if FORMULA.match(text) else text


def csv_rows(rows: Iterable[Iterable[Any]]) -> bytes:
    """Return CSV in which no cell can run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode(errors="replace")


def csv_header(columns: Iterable[str]) -> bytes:
    """Return a header row, after the byte-order mark that tells Excel the file is UTF-8."""
    return "\ufeff".encode() + csv_rows([columns])


def arrow_schema(columns: Columns) -> Any:
    """Return the schema of a Parquet file."""
    arrow = require("pyarrow", "tables")
    text, number, integer = arrow.string(), arrow.float64(), arrow.int64()
    types = {"null": text, "boolean": arrow.bool_(), "integer": integer, "number": number, "text": text}
    line = [("index", integer), ("span", arrow.list_(integer)), ("start", number), ("end", number)]
    line += [(name, text) for name in ("section", "role", "speaker", "text")]
    fields = [(name, types[kind]) for name, kind in columns.every.items()]
    return arrow.schema([*fields, (LINES, arrow.list_(arrow.struct(line)))])


def _write_parquet(file: IO[bytes], groups: Iterable[list[FlatRow]], columns: Columns) -> None:
    arrow, schema = require("pyarrow", "tables"), arrow_schema(columns)
    with require("pyarrow.parquet", "tables").ParquetWriter(file, schema) as table:
        for rows in groups:
            values = {name: [row.get(name) for row in rows] for name in schema.names}
            values |= {name: list(map(as_text, values[name])) for name, kind in columns.kinds.items() if kind == "text"}
            table.write_table(arrow.Table.from_pydict(values, schema))


def _write_csv(file: IO[bytes], groups: Iterable[list[FlatRow]], columns: Columns) -> None:
    names = list(columns.every)
    file.write(csv_header(names))
    file.writelines(csv_rows(map(row.get, names) for row in rows) for rows in groups)


@contextmanager
def table_writer(file: IO[bytes], format: str, columns: Columns) -> Iterator[Callable[[list[FlatRow]], None]]:
    """Yield the function that adds rows. The last row may bring a new column, so they wait in a temporary file."""
    if format == "parquet":
        require("pyarrow", "tables")
    group: list[FlatRow] = []
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as waiting:

        def add(rows: list[FlatRow]) -> None:
            for row in rows:
                columns.admit(row)
                group.append(row)
                if len(group) == _ROW_GROUP:
                    pickle.dump(group, waiting)
                    group.clear()

        def groups(size: int) -> Iterator[list[FlatRow]]:
            waiting.seek(0)
            while waiting.tell() < size:
                yield pickle.load(waiting)
            yield from [group] * bool(group)

        yield add
        (_write_parquet if format == "parquet" else _write_csv)(file, groups(waiting.tell()), columns)
