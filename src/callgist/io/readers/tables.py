"""Reads calls from a table with one row an utterance, or one row a call with the transcript in a cell."""

import datetime as dt
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice, pairwise
from statistics import median
from typing import Any

from callgist.errors import InputError, NotATranscript
from callgist.io import limits
from callgist.io.columns import find_columns, simplified, time_unit
from callgist.io.readers.plain import read_plain
from callgist.io.readers.turns import in_time_order
from callgist.io.recordings import Recorded
from callgist.io.speakers import role_of, unspoken_roles
from callgist.io.times import date_of, day_comes_first, from_start, moment, written
from callgist.schema.calls import Call, Utterance
from callgist.schema.summaries import FACT_COLUMNS
from callgist.settings import Reading

Row = tuple[int, Sequence[Any]]  # its line in the file, and its cells
Item = Call | Recorded | InputError | str  # a call, a refusal, or something to tell the user
HEADER_ROWS = 30  # A title and notes may stand above the header.
_SAMPLE_ROWS = 2000  # from which a table's layout is judged
_OPEN_ROWS = 3_000_000  # of calls that have begun and not ended
_LIKE_DATA = re.compile(r"\d{3}|@|[.?!,]( |$)|(\S+ ){4}")
_LIKE_AN_ID = re.compile(
    r"(?!utter|turn|line|segment|sentence|message|row|agent|user|speaker|queue).*(id|ref|reference|number|no|key)"
)
_OUR_OUTPUTS = ([*FACT_COLUMNS, "confidence"], ["id", "group", "label", "reason"])
_SLOWEST_WORD = 20  # Longer than this, a word's times are milliseconds.


class Replay:
    """Rows that can be read again from the top."""

    def __init__(self, read: Callable[[], Iterable[Row]]) -> None:
        self._read = read

    def __iter__(self) -> Iterator[Row]:
        return iter(self._read())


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
    sizes = [len(columns) if field in columns else 0 for columns in found]
    return sizes.index(max(sizes)) if any(sizes) else None


def no_column(rows: Sequence[Row], what: str, field: str) -> InputError:
    """Explain a missing column. Cells are quoted only when they are plainly headings, and so hold no personal data."""
    table = [[cell_text(cell).strip() for cell in cells] for _, cells in rows] or [[]]
    place = max(range(len(table)), key=lambda row: sum(map(bool, table[row])))
    headings, below = table[place], table[place + 1 :]
    sizes = [sum(len(row[column].split()) for row in below if column < len(row)) for column in range(len(headings))]
    wordy = field != "text" or max(sizes, default=0) > 2.5 * len(below)
    # A row of data may be all names. A header has at least one heading that tables of calls use.
    usual = len(find_columns(headings, {})) > 0 or all(re.fullmatch(r"[a-z_\d]*", heading) for heading in headings)
    repeats = any(cell and cell == heading for row in below for cell, heading in zip(row, headings, strict=False))
    if repeats or not below or not usual or any(_LIKE_DATA.search(heading) for heading in headings):
        cause = (
            f"no header row names the column that holds {what}. Name it with --column {field}=HEADING, or add a header."
        )
    else:
        guess = headings[sizes.index(max(sizes)) if field == "text" else 0]
        found = ", ".join(filter(None, headings))
        cause = f"no column holds {what}. Found: {found}. Name it with --column {field}={guess}."
    return (InputError if wordy else NotATranscript)(cause)


def split_header(rows: Iterable[Row], field: str, what: str, named: dict[str, str]) -> tuple[list[str], Iterable[Row]]:
    """Return the headings, and the rows below them that hold anything, each at least as wide."""
    rows = rows if isinstance(rows, Replay) else list(rows)

    def filled() -> Iterator[Row]:
        return (row for row in rows if any(cell not in (None, "") for cell in row[1]))

    top = list(islice(filled(), HEADER_ROWS))
    if field == "text" and top and any(list(top[0][1][: len(ours)]) == ours for ours in _OUR_OUTPUTS):
        raise NotATranscript("this file holds callgist's results, not calls.")
    if (place := find_header(top, field, named)) is None:
        raise no_column(top, what, field)
    header, first = top[place][1], place + 1

    def body() -> Iterator[Row]:
        for line, cells in islice(filled(), first, None):
            if cells != header:
                yield line, cells if len(cells) >= len(header) else [*cells, *[None] * (len(header) - len(cells))]

    return [cell_text(cell).strip() for cell in header], Replay(body) if isinstance(rows, Replay) else list(body())


class Table:
    """A table's rows, and what its columns mean."""

    def __init__(self, headings: list[str], rows: Iterable[Row], reading: Reading, separator: str = " ") -> None:
        self.separator = separator  # what split any cells past the last heading from it
        self.headings, self.rows, self.at = headings, rows, dict(find_columns(headings, reading.columns))
        firsts = {heading: place for place, heading in reversed(list(enumerate(headings)))}
        self._names = [
            h if h and firsts[h] == place else f"{h or 'column'}_{place + 1}" for place, h in enumerate(headings)
        ]
        dated = [self.at[field] for field in ("started_at", "start", "end") if field in self.at]
        self.day_first = day_comes_first(
            (cells[place] for _, cells in (rows if dated else ()) for place in dated), reading.date_order
        )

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
        for place, name in enumerate(self._names):
            values = [] if place in used else [_plain(cells[place]) for _, cells in rows]
            if given := [value for value in values if value not in (None, "")]:
                call.metadata[name] = given[0] if given.count(given[0]) == len(given) else values
        return call


def _plain(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int | float | list | dict | None) else cell_text(value).strip()


def read_table(rows: Iterable[Row], reading: Reading, separator: str = " ") -> Iterator[Item]:
    """Yield a table's calls in the order of their first rows. A bad row costs its own call alone."""
    table = Table(*split_header(rows, "text", "the spoken text", reading.columns), reading, separator)
    for field, heading in reading.columns.items():
        if field != "id" and simplified(heading) not in map(simplified, table.headings):
            yield f"there is no column {heading!r} to give the {field}."
    sample = list(islice(table.rows, _SAMPLE_ROWS))
    whole_calls = _holds_whole_calls(table, sample)
    _settle_columns(table, sample, whole_calls)
    yield from table.notice()
    for key, its_rows in _groups(table, sample, whole_calls):
        try:
            call = _whole_call(table, its_rows) if whole_calls else _rows_as_utterances(table, its_rows)
            call.id = key if isinstance(key, str) else call.id
            # A call with no words is still a call; a total or a note under the table is not.
            filled = sum(cell not in (None, "") for cell in its_rows[0][1]) > 1
            if call.utterances or (call.id and filled and (whole_calls or table.first(its_rows, "speaker"))):
                if isinstance(key, int) and not whole_calls:
                    yield "some rows have no call id. Each run of them is read as a call of its own."
                yield table.describe(call, its_rows)
        except InputError as error:
            yield error


def _holds_whole_calls(table: Table, sample: list[Row]) -> bool:
    at = table.at
    cells = [cell_text(row[at["text"]]) for _, row in sample[:20]]
    dialogues = sum(
        ":" in cell and len({u.speaker for u in read_plain(cell).utterances}) > 1 or cell.count("\n") > 3
        for cell in cells
    )
    named_so = "transcript" in simplified(table.headings[at["text"]]) and not {"speaker", "role", "start"} & at.keys()
    return dialogues > len(cells) / 2 or named_so


def _settle_columns(table: Table, sample: list[Row], whole_calls: bool) -> None:
    """Correct, from the rows, what the headings alone suggest."""
    at = table.at
    voice = at.get("speaker", at.get("role"))

    def values(place: int) -> list[str]:
        return [cell_text(cells[place]).strip() for _, cells in sample]

    def names_calls(place: int) -> bool:
        """Each value is one run of rows, in which people take turns if the table says who speaks."""
        runs = [
            (id, {row[voice] for _, (_, row) in rows} if voice is not None else {0, 1})
            for id, rows in groupby(zip(values(place), sample, strict=True), lambda pair: pair[0])
        ]
        counts_rows = (
            all(id.isdecimal() for id, _ in runs)
            and all(int(b[0]) == int(a[0]) + 1 for a, b in pairwise(runs))
            and len(runs) == len(sample)
        )
        return (
            len(runs) == len(dict(runs)) > 1
            and not counts_rows
            and sum(len(who) > 1 for _, who in runs) > len(runs) / 2
        )

    if whole_calls:
        if "start" in at:
            at.setdefault("started_at", at["start"])
        for field in ("speaker", "role", "start", "end", "turn"):
            at.pop(field, None)
        return
    if (
        voice is not None
        and "id" in at
        and simplified(table.headings[at["id"]]) == "id"
        and len(set(values(at["id"]))) == len(sample) > 1
    ):
        at["turn"] = at.pop("id")  # It numbers the rows, not the calls.
    if "id" not in at:
        free = (
            p
            for p, heading in enumerate(table.headings)
            if p not in at.values() and _LIKE_AN_ID.fullmatch(simplified(heading))
        )
        if (place := next(filter(names_calls, free), None)) is not None:
            at["id"] = place


def _groups(table: Table, sample: list[Row], whole_calls: bool) -> Iterator[tuple[object, list[Row]]]:
    """Yield each call's rows, under its id, or a number where it has none, as soon as the last of them is read."""
    place = table.at.get("id")

    def id_of(row: Row) -> str:
        return "" if place is None else cell_text(row[1][place]).strip()

    # Merged cells give an id to a call's first row only. Where ids fill every row, a blank one is another call's.
    merged = not any(id and id == after for id, after in pairwise(map(id_of, sample)))

    def keyed() -> Iterator[tuple[object, Row]]:
        key: object = None
        for row in table.rows:
            unnamed = row[0] if whole_calls or not merged and not isinstance(key, int) else key
            yield (key := id_of(row) or unnamed), row

    left, begun, held = Counter(key for key, _ in keyed()), dict[object, list[Row]](), 0
    if max(left.values(), default=0) > limits.UTTERANCES:
        raise InputError(f"a call has {max(left.values()):,} rows, and the limit is {limits.UTTERANCES:,}.")
    order = deque(left)
    for key, row in keyed():
        begun.setdefault(key, []).append(row)
        left[key], held = left[key] - 1, held + 1
        while order and not left[order[0]]:
            held -= len(rows := begun.pop(first := order.popleft()))
            yield first, rows
        if held > _OPEN_ROWS:
            raise InputError(
                f"the rows of a call lie more than {_OPEN_ROWS:,} rows apart. Sort the table by call.", line=row[0]
            )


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
    roles = [cell_text(cells[at["role"]]) if "role" in at else "" for _, cells in rows]
    unspoken = unspoken_roles(set(roles))
    rows = [row for row, role in zip(rows, roles, strict=True) if role not in unspoken and _text(table, row).strip()]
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
    if _counts_milliseconds(table, rows, times):
        times = [time / 1000 for time in times]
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


def _counts_milliseconds(table: Table, rows: list[Row], times: list[Any]) -> bool:
    """Whisper's tables do, and do not say so. Nobody speaks as slowly as their times would have it."""
    if (
        not times
        or not all(isinstance(time, float) and time.is_integer() for time in times)
        or ":" in cell_text(table.first(rows, "start"))
    ):
        return False
    spans = zip(rows, times, times[len(rows) :], strict=False)
    return median((end - start) / max(len(_text(table, row)) / 5, 1) for row, start, end in spans) > _SLOWEST_WORD
