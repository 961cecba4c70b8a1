"""Adds to calls what the user knows from elsewhere: roles, a CRM export, and marks."""

import hashlib
import re

import msgspec

from callgist.errors import InputError, UsageError
from callgist.io.columns import FIELDS, simplified
from callgist.io.pieces import BOM
from callgist.io.reader import table_rows
from callgist.io.readers.tables import Row, Table, cell_text, split_header
from callgist.io.sources import contents, stem_of
from callgist.io.speakers import role_of
from callgist.schema.calls import Call, Marks
from callgist.settings import Reading

_OTHER_IDS = ("job_name", "recording", "transcript_id", "request_id")


class _Marked(msgspec.Struct):
    """Marks name their call by its content, or in older files and in those written by hand, by its id."""

    marks: Marks
    id: str | int | None = None
    source: str | None = None
    content: str | None = None
    twin: bool = False  # whether another call had the same content, so that the id must match too

    @property
    def key(self) -> tuple[object, ...]:
        return (self.content, self.twin and self.id) if self.content else (self.id, self.source)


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
        self._marks: dict[tuple[str, str], list[_Marked]] = {}
        self.marked_calls = 0  # in the file of marks
        self.digest = hashlib.sha256().hexdigest()  # of both files
        for path, read in ((reading.metadata, self._read_metadata), (reading.marks, self._read_marks)):
            try:
                if path:
                    read(data := contents(path))
                    self.digest = hashlib.sha256(self.digest.encode() + data).hexdigest()
            except InputError as error:
                raise InputError(error.cause, path, error.line) from error

    def _read_metadata(self, data: bytes) -> None:
        named = self._reading.columns
        rows = table_rows(data, named, self._reading.encoding)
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
                    key = ("content", entry.content) if entry.content else ("id", str(entry.id))
                    if entry.content is None and entry.id is None:
                        raise msgspec.DecodeError("the id is missing")
                    self._marks.setdefault(key, []).append(entry)
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise InputError(
                    f'each line of a marks file has an "id" and "marks" ({error}).', line=number
                ) from error
        self.marked_calls = len({entry.key for entries in self._marks.values() for entry in entries})

    def row_for(self, name: str) -> object:
        """Return the cells that a file of this name would be joined to."""
        return [cells for _, cells in self._rows.get(stem_of(name).casefold(), [])]

    def _marks_for(self, call: Call) -> list[_Marked]:
        """A mark that names a file belongs to that file, by whatever path it is reached."""
        names = dict.fromkeys(
            (call.id or "", stem_of(call.id or ""), *([call.source or ""] * (stem_of(call.source or "") == call.id)))
        )
        by_id = [
            entry for name in names for entry in self._marks.get(("id", name), []) if name == call.id or entry.source
        ]
        by_content = self._marks.get(("content", call.key), [])
        return [
            *(entry for entry in by_id if _same_file(entry.source, call.source)),
            *(entry for entry in by_content if not entry.twin or entry.id == call.id or "[" in str(entry.id)),
        ]

    def apply(self, call: Call, notes: set[str], matched: set[object] | None = None) -> Call:
        """Change a call in place, and note what did not match. `matched` gains whatever marks found their call."""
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
        for entry in self._marks_for(call) if self._marks else ():
            if matched is not None:
                matched.add(entry.key)
            given = {name: value for name, value in msgspec.structs.asdict(entry.marks).items() if value is not None}
            call.marks = msgspec.structs.replace(call.marks or Marks(), **given)
        return call


def _same_file(marked: str | None, read: str | None) -> bool:
    """Whether two paths end alike, for as far back as the shorter goes, or a folder and a name."""
    ours, theirs = (
        [part for part in re.split(r"[/\\]", path or "") if part not in ("", ".", "..")] for path in (marked, read)
    )
    depth = min(len(ours), len(theirs), 2)
    return ours[len(ours) - depth :] == theirs[len(theirs) - depth :]
