"""What a worker does with its share of the input. The same code runs on a thread, in a process or on a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from callgist.run.intake import Account, take_calls
from callgist.schema.calls import Call, in_batches
from callgist.io.joins import Joins
from callgist.io.pieces import BLOCK_BYTES, Piece
from callgist.io.writers import Format, render
from callgist.settings import Reading, Summarizing

if TYPE_CHECKING:
    from callgist.model.model import Model

_FILE_BYTES = 4096  # Opening a file costs about as much as reading this many bytes.


@dataclass(frozen=True)
class Job:
    work: Literal["summarize", "redact", "convert"]
    reading: Reading
    joins: Joins
    format: Format = "jsonl"
    settings: Summarizing = Summarizing()
    model: "Model | None" = None  # the bundled one

    def results(self, calls: Sequence[Call], notes: set[str]) -> Sequence[Any]:
        """Do the work on one batch."""
        if self.work == "convert":
            return [msgspec.structs.replace(call, source=None) for call in calls]
        from callgist import pipeline  # `convert` should not wait for Numba.

        if self.work == "redact":
            return pipeline.redact_calls(calls, self.settings.masking, notes)
        return pipeline.summarize_calls(calls, self.model or pipeline.Model.bundled(), self.settings, notes)

    def stream(self, pieces: Iterable[Piece], account: Account) -> Iterator[Sequence[Any]]:
        """Yield the results for some pieces, a batch at a time."""
        for calls in in_batches(take_calls(pieces, self.reading, self.joins, account)):
            yield self.results(calls, account.notes)


def rendered(job: Job, pieces: list[Piece]) -> tuple[bytes, Account]:
    """Return some pieces' results, ready to be written."""
    account = Account()
    return b"".join(render(results, job.format) for results in job.stream(pieces, account)), account


def in_tasks(pieces: Iterable[Piece], blocks: int = 1) -> Iterator[list[Piece]]:
    """Group pieces into tasks of about so many blocks' worth."""
    task: list[Piece] = []
    size = 0
    for piece in pieces:
        task.append(piece)
        size += (len(piece.data) if piece.data else piece.size) + _FILE_BYTES
        if size >= (blocks - 0.25) * BLOCK_BYTES:
            yield task
            task, size = [], 0
    if task:
        yield task
