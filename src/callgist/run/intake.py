"""Reads calls from pieces of input, keeping account of what was refused or passed over."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from callgist.schema.calls import Call
from callgist.errors import InputError, NotATranscript
from callgist.io.joins import Joins
from callgist.io.pieces import Piece
from callgist.io.reader import read_piece
from callgist.settings import Reading


@dataclass
class Account:
    """What became of some input, apart from its results."""

    calls: int = 0
    bytes: int = 0
    passed_over: int = 0
    resumed: bool = False
    refusals: list[InputError] = field(default_factory=list)
    notes: set[str] = field(default_factory=set)
    ids: list[tuple[str | None, str | None]] = field(default_factory=list)  # with their sources


def take_calls(pieces: Iterable[Piece], reading: Reading, joins: Joins, account: Account) -> Iterator[Call]:
    """Yield the pieces' calls, and enter everything else in the account."""
    for piece in pieces:
        account.bytes += piece.size
        for item in read_piece(piece, reading):
            if isinstance(item, Call):
                account.calls += 1
                account.ids.append((item.id, item.source))
                yield joins.apply(item, account.notes)
            elif isinstance(item, str):
                account.notes.add(item)
            elif isinstance(item, NotATranscript) and not piece.source.named:
                account.passed_over += 1
            else:
                account.refusals.append(item)


class Ledger:
    """Adds up accounts over a whole run, and tells the user each thing once."""

    def __init__(self, refuse: Callable[[InputError], None], tell: Callable[[str], None], sources: int) -> None:
        self.calls = self.bytes = self.passed_over = self.refused = 0
        self._refuse, self._tell, self._told = refuse, tell, set[str]()
        self._shared: list[str] = []
        self._repeats, self.resumed = 0, False
        # Ids are kept in a temporary database, so that memory stays flat however many there are.
        self._ids = sqlite3.connect("", check_same_thread=False) if sources > 1 else None
        if self._ids:
            self._ids.execute("create table ids (id text primary key, source text) without rowid")

    def enter(self, account: Account) -> None:
        """Add one account."""
        self.calls += account.calls
        self.bytes += account.bytes
        self.passed_over += account.passed_over
        self.resumed |= account.resumed
        for error in account.refusals:
            self.refused += 1
            self._refuse(error)
        for note in sorted(account.notes - self._told):
            self._told.add(note)
            self._tell(note)
        if self._ids and self._ids.executemany("insert or ignore into ids values (?, ?)", account.ids).rowcount < len(
            account.ids
        ):
            for id, source in account.ids:
                (first,) = self._ids.execute("select source from ids where id = ?", (id,)).fetchone()
                self._repeats += first != source
                if first != source and not self._shared:
                    self._shared = [str(id), first, str(source)]

    def close(self) -> None:
        """Say what is known only at the end."""
        if self._ids:
            self._ids.close()
        if self._repeats:
            id, first, second = self._shared
            self._tell(
                f"{self._repeats:,} call(s) share an id with a call in another file, such as {id!r} in {first} and "
                f"{second}. All are kept; their source tells them apart."
            )
        if self.passed_over:
            self._tell(f"Passed over {self.passed_over:,} file(s) that are not transcripts.")


def stream_calls(pieces: Iterable[Piece], reading: Reading, ledger: Ledger) -> Iterator[Call]:
    """Yield every call, entering each piece in the ledger as it is read."""
    joins = Joins(reading)
    ledger.enter(Account(notes=set(joins.notices)))
    for piece in pieces:
        account = Account()
        yield from take_calls([piece], reading, joins, account)
        ledger.enter(account)
    ledger.close()
