"""Reads calls from pieces of input, keeping account of what was refused or passed over."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from callgist.errors import InputError, NotATranscript
from callgist.io.joins import Joins
from callgist.io.pieces import Piece
from callgist.io.reader import read_piece
from callgist.io.recordings import Recorded, Recording
from callgist.schema.calls import Call
from callgist.settings import Reading

_NAMED = 8  # of the files that were passed over


@dataclass
class Account:
    """What became of some input, apart from its results."""

    calls: int = 0
    bytes: int = 0
    seconds: float = 0.0  # of audio
    resumed: bool = False
    passed_over: list[str] = field(default_factory=list)
    refusals: list[InputError] = field(default_factory=list)
    notes: set[str] = field(default_factory=set)
    ids: list[tuple[str | None, str | None]] = field(default_factory=list)  # with their sources
    matched: set[object] = field(default_factory=set)  # the marks that found their call


class Taken(NamedTuple):
    call: Call
    piece: Piece
    recordings: tuple[Recording, ...] = ()  # that its words were recognised from


def take_calls(
    pieces: Iterable[Piece], reading: Reading, joins: Joins, account: Account, threads: int = 1
) -> Iterator[Taken]:
    """Yield the pieces' calls, and enter everything else in the account."""
    for piece in pieces:
        account.bytes += piece.size
        for item in read_piece(piece, reading):
            recordings = item.recordings if isinstance(item, Recorded) else ()
            if isinstance(item, Recorded):
                item = recognised(item, reading, account, threads)
            if isinstance(item, Call):
                account.calls += 1
                account.ids.append((item.id, item.source))
                yield Taken(joins.apply(item, account.notes, account.matched), piece, recordings)
            elif isinstance(item, str):
                account.notes.add(item)
            elif isinstance(item, NotATranscript) and not piece.source.named:
                account.passed_over.append(piece.source.name)
            else:
                account.refusals.append(item)


def recognised(recorded: Recorded, reading: Reading, account: Account, threads: int) -> Call | InputError:
    """Return a call with the words of its recordings, or the reason that they were refused."""
    from callgist.audio.transcription import transcribe

    try:
        call, seconds = transcribe(recorded, reading, threads)
    except InputError as error:
        return error.at(recorded.call.source)
    account.seconds += seconds
    return call


class Ledger:
    """Adds up accounts over a whole run, and tells the user each thing once."""

    def __init__(self, refuse: Callable[[InputError], None], tell: Callable[[str], None]) -> None:
        self.calls = self.bytes = self.refused = self._repeats = 0
        self.seconds, self.resumed = 0.0, False
        self.passed_over: list[str] = []
        self.matched: set[object] = set()
        self._refuse, self._tell, self._told = refuse, tell, set[str]()
        self._shared: list[str] = []
        # Ids are kept in a temporary database, so that memory stays flat however many there are.
        self._ids = sqlite3.connect("", check_same_thread=False)
        self._ids.execute("create table ids (id text primary key, source text) without rowid")
        self.many_files = False

    def enter(self, account: Account) -> None:
        """Add one account."""
        self.calls += account.calls
        self.bytes += account.bytes
        self.seconds += account.seconds
        self.passed_over += account.passed_over
        self.resumed |= account.resumed
        self.matched |= account.matched
        for error in account.refusals:
            self.refused += 1
            self._refuse(error)
        for note in sorted(account.notes - self._told):
            self._told.add(note)
            self._tell(note)
        if self.many_files:
            self._count_repeats(account.ids)

    def _count_repeats(self, ids: list[tuple[str | None, str | None]]) -> None:
        if self._ids.executemany("insert or ignore into ids values (?, ?)", ids).rowcount < len(ids):
            for id, source in ids:
                (first,) = self._ids.execute("select source from ids where id = ?", (id,)).fetchone()
                self._repeats += first != source
                if first != source and not self._shared:
                    self._shared = [str(id), first, str(source)]

    def close(self) -> None:
        """Say what is known only at the end."""
        self._ids.close()
        if self._repeats:
            id, first, second = self._shared
            self._tell(
                f"{self._repeats:,} call(s) share an id with a call in another file, such as {id!r} in {first} and "
                f"{second}. All are kept; their source tells them apart."
            )
        if names := self.passed_over:
            more = f", and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
            self._tell(
                f"Passed over {len(names):,} file(s) that are not transcripts: {', '.join(names[:_NAMED])}{more}."
            )
