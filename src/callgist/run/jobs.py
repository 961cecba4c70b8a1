"""What a worker does with its share of the input. The same code runs on a thread, in a process or on a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import msgspec

from callgist.io.joins import Joins
from callgist.io.pieces import BLOCK_BYTES, Piece
from callgist.run.intake import Account, Taken, take_calls
from callgist.schema.calls import Call, in_batches
from callgist.schema.summaries import Summary
from callgist.settings import Reading

if TYPE_CHECKING:
    from callgist.model.plan import Plan

Work = Literal["summarize", "redact", "convert"]
_FILE_BYTES = 4096  # Opening a file costs about as much as reading this many bytes.


@dataclass(frozen=True)
class Job:
    work: Work
    reading: Reading
    joins: Joins
    plan: "Plan | None" = None  # `convert` has none
    audio_out: str | None = None  # where `redact` writes masked recordings
    threads: int = 1  # that the recogniser may use for one recording

    def results(self, taken: Sequence[Taken], notes: set[str]) -> Sequence[Call | Summary]:
        """Do the work on one batch."""
        calls = [entry.call for entry in taken]
        if self.plan is None:
            return [msgspec.structs.replace(call, source=None) for call in calls]
        from callgist import pipeline  # `convert` should not wait for Numba.

        if self.work == "summarize":
            return pipeline.summarize_calls(calls, self.plan, notes)
        if self.audio_out is None:
            return pipeline.redact_calls(calls, self.plan, notes)
        from callgist.run.silenced import redact_with_audio

        return redact_with_audio(taken, self.plan, self.audio_out, notes)

    def take(self, pieces: Iterable[Piece], account: Account) -> Iterator[Taken]:
        """Yield some pieces' calls."""
        return take_calls(pieces, self.reading, self.joins, account, self.threads)

    def stream(self, taken: Iterable[Taken], notes: set[str]) -> Iterator[Sequence[Call | Summary]]:
        """Yield the results, a batch at a time."""
        for batch in in_batches(taken, call_of=lambda entry: entry.call):
            yield self.results(batch, notes)


def work_bytes(piece: Piece) -> int:
    """Return how many bytes of text would take as long as a piece."""
    return (len(piece.data) if piece.data else piece.size) + _FILE_BYTES


def in_tasks(pieces: Iterable[Piece], blocks: int = 1) -> Iterator[list[Piece]]:
    """Group pieces into tasks of about so many blocks' worth. A recording is a task of its own."""
    task: list[Piece] = []
    size = 0
    for piece in pieces:
        task.append(piece)
        size += work_bytes(piece)
        if size >= (blocks - 0.25) * BLOCK_BYTES or piece.source.is_recording:
            yield task
            task, size = [], 0
    if task:
        yield task
