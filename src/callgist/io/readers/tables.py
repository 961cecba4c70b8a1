"""Reads calls from a table with one row an utterance, or one row a call with the transcript in a cell."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from callgist.schema.calls import Call, Utterance
from callgist.errors import InputError, NotATranscript
from callgist.io.columns import find_columns, simplified, time_unit
from callgist.io.readers.plain import read_plain
from callgist.io.speakers import role_of
from callgist.io.times import date_of, day_comes_first, from_start, moment, written
from callgist.io.readers.turns import in_time_order
from callgist.settings import Reading

Row = tuple[int, Sequence[Any]]  # its line in the file, and its cells
Item = Call | InputError | str  # a call, a refusal, or something to tell the user
HEADER_ROWS = 30  # A title and notes may stand above the header.
_LIKE_DATA = re.compile(r"\d{3}|@|[.?!,]( |$)|(\S+ ){4}")


def cell_text(value: Any) -> str:
    """Return a cell as text. A spreadsheet's 17.0 is 17."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def find_header(rows: Sequence[Row], field: str, named: dict[str, str]) -> int | None:
    """Return the place of the row that names `field` and the most other fields."""
    found = [find_columns(cells, named) if max(map(len, map(str, cells)), default=0) < 200 else {} for _, cells in rows]
    sizes = [len(own) if field in own else 0 for own in found]
    return sizes.index(max(sizes)) if any(sizes) else None


def no_column(rows: Sequence[Row], what: str, field: str) -> InputError:
    """Explain a missing column. Cells are quoted only when they are plainly headings, and so hold no personal data."""
    table = [[cell_text(cell).strip() for cell in cells] for _, cells in rows] or [[]]
    place = max(range(len(table)), key=lambda row: sum(map(bool, table[row])))
    headings, below = table[place], table[place + 1 :]
    sizes = [sum(len(row[column].split()) for row in below if column < len(row)) for column in range(len(headings))]
    wordy = field != "text" or max(sizes, default=0) > 2.5 * len(below)
    repeats = any(cell and cell == heading for row in below for cell, heading in zip(row, headings, strict=False))
    if repeats or not below or any(_LIKE_DATA.search(heading) for heading in headings):
        cause = f"no header row names the column that holds {what}. Add one, with a column called {field}."
    else:
        guess = headings[sizes.index(max(sizes)) if field == "text" else 0]
        found = ", ".join(filter(None, headings))
        cause = f"no column holds {what}. Found: {found}. Name it with --column {field}={guess}."
    return (InputError if wordy else NotATranscript)(cause)


def split_header(rows: Iterable[Row], field: str, what: str, named: dict[str, str]) -> tuple[list[str], list[Row]]:
    """Return the headings, and the rows below them that hold anything, each at least as wide."""
    rows = (row for row in rows if any(cell not in (None, "") for cell in row[1]))
    top = list(islice(rows, HEADER_ROWS))
    if (place := find_header(top, field, named)) is None:
        raise no_column(top, what, field)
    header = top[place][1]
    body = [
        (line, cells if len(cells) >= len(header) else [*cells, *[None] * (len(header) - len(cells))])
        for line, cells in chain(top[place + 1 :], rows)
        if cells != header
    ]
    return [cell_text(cell).strip() for cell in header], body


class Table:
    """A table's rows, and what its columns mean."""

    def __init__(self, headings: list[str], rows: list[Row], reading: Reading, separator: str = " ") -> None:
        self.separator = separator  # what split any cells past the last heading from it
        self.headings, self.rows, self.at = headings, rows, dict(find_columns(headings, reading.columns))
        dated = [self.at[field] for field in ("started_at", "start", "end") if field in self.at]
        self.day_first = day_comes_first((cells[place] for _, cells in rows for place in dated), reading.date_order)

    def notice(self) -> Iterator[str]:
        """Say so if the dates were left unread."""
        if self.day_first is None:
            yield (
                "dates such as 03/04/2026 could have the day or the month first, so they are kept as metadata and "
                "the calls have no start date. Say which with --date-order dmy or --date-order mdy."
            )

    def first(self, rows: Sequence[Row], field: str) -> Any:
        """Return the first value that some rows give for a field."""
        values = (cells[self.at[field]] for _, cells in rows) if field in self.at else ()
        return next((value for value in values if cell_text(value).strip()), None)

    def describe(self, call: Call, rows: Sequence[Row]) -> Call:
        """Fill in a call's domain, language and date from its rows, and make the other columns its metadata."""
        call.domain = cell_text(self.first(rows, "domain")).strip() or call.domain
        call.language = cell_text(self.first(rows, "language")).strip() or call.language
        unread = set() if self.day_first is not None else {"started_at"}
        try:
            call.started_at = call.started_at or (
                None if unread else written(date_of(self.first(rows, "started_at"), bool(self.day_first)))
            )
        except InputError:
            unread = {"started_at"}
        used = {place for field, place in self.at.items() if field not in unread}
        for place, heading in enumerate(self.headings):
            values = [] if place in used else [_plain(cells[place]) for _, cells in rows]
            if given := [value for value in values if value not in (None, "")]:
                name = (
                    heading
                    if heading and heading not in self.headings[:place]
                    else f"{heading or 'column'}_{place + 1}"
                )
                call.metadata[name] = given[0] if given.count(given[0]) == len(given) else values
        return call


def _plain(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int | float | list | dict | None) else cell_text(value).strip()


def read_table(rows: Iterable[Row], reading: Reading, separator: str = " ") -> Iterator[Item]:
    """Yield a table's calls in the order of their first rows. A bad row costs its own call alone."""
    table = Table(*split_header(rows, "text", "the spoken text", reading.columns), reading, separator)
    at, body = table.at, table.rows
    for field, heading in reading.columns.items():
        if field != "id" and simplified(heading) not in map(simplified, table.headings):
            yield f"there is no column {heading!r} to give the {field}."
    cells = [cell_text(own[at["text"]]) for _, own in body[:20]]
    dialogues = sum(
        ":" in cell and len({u.speaker for u in read_plain(cell).utterances}) > 1 or cell.count("\n") > 3
        for cell in cells
    )
    spoken = bool({"speaker", "role"} & at.keys())
    whole_calls = dialogues > len(cells) / 2 or (
        not spoken and "transcript" in simplified(table.headings[at["text"]]) and "start" not in at
    )
    if whole_calls:
        if "start" in at and "started_at" not in at:
            at["started_at"] = at["start"]
        for field in ("speaker", "role", "start", "end", "turn"):
            at.pop(field, None)
    elif (
        spoken
        and "id" in at
        and simplified(table.headings[at["id"]]) == "id"
        and len({cell_text(own[at["id"]]) for _, own in body}) == len(body) > 1
    ):
        at["turn"] = at.pop("id")  # It numbers the rows, not the calls.
    groups: dict[object, list[Row]] = {}
    key: object = None
    for row in body:
        given = cell_text(row[1][at["id"]]).strip() if "id" in at else ""
        key = given or (row[0] if whole_calls else key)  # A merged cell gives its id to the first row only.
        groups.setdefault(key, []).append(row)
    yield from table.notice()
    for key, own in groups.items():
        try:
            call = _whole_call(table, own) if whole_calls else _rows_as_utterances(table, own)
            call.id = key if isinstance(key, str) else call.id
            # A call with no words is still a call; a total or a note under the table is not.
            filled = sum(cell not in (None, "") for cell in own[0][1]) > 1
            if call.utterances or (call.id and filled and (whole_calls or table.first(own, "speaker"))):
                yield table.describe(call, own)
        except InputError as error:
            yield error


def _text(table: Table, row: Row) -> str:
    (line, cells), place = row, table.at["text"]
    extra = [cell_text(cell) for cell in cells[len(table.headings) :]]
    if any(extra) and place != len(table.headings) - 1:
        raise InputError(
            "this row has more cells than the header. Put quotes around text that holds the separator.", line=line
        )
    return table.separator.join([cell_text(cells[place]), *extra]) if any(extra) else cell_text(cells[place])


def _whole_call(table: Table, rows: list[Row]) -> Call:
    return read_plain("\n".join(_text(table, row) for row in rows))


def _rows_as_utterances(table: Table, rows: list[Row]) -> Call:
    at = table.at
    rows = [row for row in rows if _text(table, row).strip()]
    turns = [cell_text(cells[at["turn"]]).strip() for _, cells in rows] if "turn" in at else []
    if numbered := bool(turns) and all(map(str.isdecimal, turns)) and len(set(turns)) == len(turns):
        rows = [row for _, row in sorted(zip(map(int, turns), rows, strict=True), key=lambda pair: pair[0])]
    times: list[Any] = []
    for field in ("start", "end"):
        unit = time_unit(table.headings[at[field]]) if field in at else 1.0
        for line, cells in rows:
            try:
                times.append(moment(cells[at[field]], unit, bool(table.day_first)) if field in at else None)
            except (InputError, TypeError, ValueError) as error:
                cause = f"the {field} time cannot be read. Write seconds, hh:mm:ss or an ISO date."
                raise InputError(cause, line=line) from error
    first = table.first(rows, "start")
    seconds, started = from_start(times, wall_clock=isinstance(first, dt.time) or ":" in cell_text(first))
    utterances = []
    for row, start, end in zip(rows, seconds, seconds[len(rows) :], strict=False):
        speaker, role = (
            cell_text(row[1][at[field]]).strip() or None if field in at else None for field in ("speaker", "role")
        )
        utterances.append(
            Utterance(speaker=speaker or role, role=role_of(role), text=_text(table, row), start=start, end=end)
        )
    call = Call(utterances=utterances if numbered else in_time_order([utterances]))
    if started and table.day_first is None:
        call.metadata[table.headings[at["start"]]] = cell_text(first)
    call.started_at = written(started) if table.day_first is not None else None
    return call
