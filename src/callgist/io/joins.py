"""Adds to calls what the user knows from elsewhere: roles, a CRM export, and marks."""

from collections.abc import Iterable

import msgspec

from callgist.schema.calls import Call, Marks
from callgist.errors import InputError, UsageError
from callgist.io.readers import grids
from callgist.io.columns import FIELDS, simplified
from callgist.io.pieces import BOM
from callgist.io.reader import decode
from callgist.io.sources import find_sources, opened, stem_of
from callgist.io.speakers import role_of
from callgist.io.readers.tables import Row, Table, cell_text, split_header
from callgist.settings import Reading

_OTHER_IDS = ("job_name", "recording", "transcript_id", "request_id")


class _Marked(msgspec.Struct):
    id: str
    marks: Marks
    source: str | None = None


def _contents(path: str) -> bytes:
    sources, errors = find_sources([path])
    if errors:
        raise errors[0]
    with opened(sources[0]) as file:
        return file.read()


class Joins:
    """The side files, read once."""

    def __init__(self, reading: Reading) -> None:
        if unknown := set(reading.columns) - set(FIELDS):
            raise UsageError(f"A column can give {', '.join(FIELDS)}; not {', '.join(sorted(unknown))}.")
        self._roles = {simplified(label): role_of(role) for label, role in reading.roles.items()}
        if None in self._roles.values():
            raise UsageError("A role is caller, agent or system, as in --role ch_0=agent.")
        self._reading, self.notices = reading, list[str]()
        self._rows: dict[str, list[Row]] = {}
        self._marks: dict[str, list[_Marked]] = {}
        for path, read in ((reading.metadata, self._read_metadata), (reading.marks, self._read_marks)):
            try:
                if path:
                    read(_contents(path))
            except InputError as error:
                raise InputError(error.cause, path, error.line) from error

    def _read_metadata(self, data: bytes) -> None:
        named = self._reading.columns
        rows: Iterable[Row]
        if grids.is_binary_table(data):
            rows = grids.sheets(data)[0]
        else:
            text = decode(data)
            rows = grids.csv_rows(text, grids.find_separator(text, "id", named)[0])
        self._table = table = Table(*split_header(rows, "id", "the call id or file name", named), self._reading)
        if "started_at" not in table.at and "start" in table.at:
            table.at["started_at"] = table.at["start"]
        table.at = {
            field: place for field, place in table.at.items() if field in ("id", "domain", "language", "started_at")
        }
        files = [
            place
            for place, heading in enumerate(table.headings)
            if simplified(heading) in ("file", "filename", "recording")
        ]
        for row in table.rows:
            given = {cell_text(row[1][place]).strip().casefold() for place in (table.at["id"], *files)} - {""}
            for key in given | set(map(stem_of, given)):
                self._rows.setdefault(key, []).append(row)
        table.rows = []
        self.notices += [f"{self._reading.metadata}: {notice}" for notice in table.notice()]

    def _read_marks(self, data: bytes) -> None:
        for number, line in enumerate(data.removeprefix(BOM).splitlines(), 1):
            try:
                if line.strip():
                    entry = msgspec.json.decode(line, type=_Marked)
                    self._marks.setdefault(entry.id, []).append(entry)
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise InputError(
                    f'each line of a marks file has an "id" and "marks" ({error}).', line=number
                ) from error

    def apply(self, call: Call, notes: set[str]) -> Call:
        """Change a call in place, and note what did not match."""
        if self._roles:
            for utterance in call.utterances:
                utterance.role = self._roles.get(simplified(utterance.speaker)) or utterance.role
            if self._roles.keys().isdisjoint(simplified(utterance.speaker) for utterance in call.utterances):
                notes.add("Some calls have no speaker that --role names, so their roles were inferred.")
        if self._reading.metadata:
            names = [
                call.id,
                stem_of(call.source or ""),
                *(stem_of(str(call.metadata.get(key, ""))) for key in _OTHER_IDS),
            ]
            if rows := next(filter(None, (self._rows.get((name or "").casefold()) for name in names)), None):
                self._table.describe(call, rows)
            else:
                notes.add(f"Some calls have no row in {self._reading.metadata}, by id or by file name.")
        entries = self._marks.get(call.id or "", [])
        if len({entry.source for entry in entries}) > 1:  # Calls from different files may share an id.
            entries = [entry for entry in entries if entry.source == call.source]
        for entry in entries:
            given = {name: value for name, value in msgspec.structs.asdict(entry.marks).items() if value is not None}
            call.marks = msgspec.structs.replace(call.marks or Marks(), **given)
        return call
