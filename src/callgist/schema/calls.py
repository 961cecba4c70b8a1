"""The call format: what every reader produces and everything else consumes."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import msgspec

from callgist.errors import InputError
from callgist.schema.names import SECTIONS, Flag, Role, Status

_LONG_NUMBER = re.compile(r"\d(?:[ ().-]{0,2}\d){4,}")
Entry = TypeVar("Entry")
BATCH_UTTERANCES, BATCH_CHARACTERS = 30_000, 4_000_000


class Word(msgspec.Struct, gc=False):
    """One word of an utterance, with its own times."""

    text: str
    start: float | None = None
    end: float | None = None


class Utterance(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """One stretch of speech. Times are seconds from the start of the call."""

    speaker: str | None = None
    role: Role | None = None
    text: str
    start: float | None = None
    end: float | None = None
    channel: int | None = None
    words: list[Word] | None = None

    def times(self, start: int, end: int) -> tuple[float | None, float | None]:
        """Return when some of its characters were said, as exactly as its timed words allow."""
        if not self.words or end - start >= len(self.text):
            return self.start, self.end
        text, at, inside = self.text.lower(), 0, []
        for word in self.words:
            spelling = word.text.lower().strip(" .,?!")
            if (found := text.find(spelling, at, at + len(spelling) + 40)) >= 0:
                at = found + len(spelling)
                if at > start and found < end:
                    inside.append(word)
        starts = [word.start for word in inside if word.start is not None]
        ends = [word.end for word in inside if word.end is not None]
        return min(starts, default=self.start), max(ends, default=self.end)


class Span(msgspec.Struct, omit_defaults=True, gc=False):
    """A mark on part of an utterance; with no `span`, on all of it."""

    index: int
    span: tuple[int, int] | None = None
    kind: str | None = None


Mark = int | Span


class Marks(msgspec.Struct, omit_defaults=True):
    """Labels for `train` and `evaluate`. None means unknown, and an empty list means none."""

    reason: list[Mark] | None = None
    detail: list[Mark] | None = None
    outcome: list[Mark] | None = None
    follow_up: list[Mark] | None = None
    summary: list[list[Mark]] | None = None
    references: list[str] | None = None
    category: str | int | None = None
    personal: list[Mark] | None = None
    status: Status | None = None
    flags: dict[Flag, list[Mark] | bool] | None = None  # the utterances that show each, or only whether any does


class Call(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """One conversation. `source` is the file that it was read from."""

    id: str | None = None
    source: str | None = None
    domain: str | None = None
    language: str | None = None
    started_at: str | None = None
    utterances: list[Utterance]
    marks: Marks | None = None
    metadata: dict[str, Any] = {}

    def __repr__(self) -> str:
        return f"Call(id={self.id!r}, {len(self.utterances)} utterances)"

    @property
    def duration(self) -> float | None:
        """Seconds from the start of the call to the last time that it records."""
        # Utterances stand in order, so the last few settle it even where speakers overlap.
        times = [u.start if u.end is None else u.end for u in self.utterances[-12:]]
        return max([time for time in times if time is not None], default=None)

    @property
    def key(self) -> str:
        """A digest of what was said and when, wherever the call is kept. No long number can be guessed from it."""
        said = _LONG_NUMBER.sub("", "\n".join(utterance.text for utterance in self.utterances))
        return hashlib.blake2b(f"{self.duration}\n{said}".encode(errors="replace"), digest_size=8).hexdigest()

    def marked(self, name: str) -> list[Mark] | None:
        """Return one kind of mark, or None where it is unknown."""
        return getattr(self.marks, name, None)

    def spans(self, marks: list[Mark]) -> Iterator[tuple[int, int, int]]:
        """Yield (utterance, start, end) for each mark, refusing one that points outside the call."""
        for mark in marks:
            index, span = (mark, None) if isinstance(mark, int) else (mark.index, mark.span)
            if not 0 <= index < len(self.utterances):
                raise InputError(
                    f"call {self.id} marks utterance {index}, but has {len(self.utterances)} utterances, "
                    "counted from 0.",
                    self.source,
                )
            length = len(self.utterances[index].text)
            start, end = span or (0, length)
            if not 0 <= start <= min(end, length):
                raise InputError(
                    f"call {self.id} marks characters {start} to {end} of utterance {index}, which has {length}.",
                    self.source,
                )
            yield index, start, min(end, length)

    def check_marks(self) -> None:
        """Refuse the call if any of its marks points outside it."""
        lists = [self.marked(name) or [] for name in (*SECTIONS, "personal")]
        lists += [marks for marks in (self.marks and self.marks.flags or {}).values() if isinstance(marks, list)]
        for marks in lists + (self.marks and self.marks.summary or []):
            list(self.spans(marks))


def in_batches(
    entries: Iterable[Entry], utterances: int = BATCH_UTTERANCES, call_of: Callable[[Any], Call] = lambda call: call
) -> Iterator[list[Entry]]:
    """Group calls, or entries that hold them, so that a batch's arrays stay small and its fixed costs are shared."""
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        call = call_of(entry)
        characters = sum([len(utterance.text) for utterance in call.utterances])
        size += max(len(call.utterances) + 4, characters * BATCH_UTTERANCES // BATCH_CHARACTERS)
        if size >= utterances:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
