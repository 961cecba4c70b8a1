"""What the scorer learns about each line, from whichever marks its call has."""

from typing import NamedTuple

import numpy as np

from callgist.arrays import Bools, Floats, Ints, owners, row_totals
from callgist.schema.names import PICKED, REASON, SCORED, SECTIONS
from callgist.text import flags as F
from callgist.text.pack import Batch, Lines

# After the scored heads come those that teach the small network what surrounds a reason, and what a wrong number says.
INVITES, ACKNOWLEDGES, AIMLESS, HEADS = range(SCORED, SCORED + 4)


class Targets(NamedTuple):
    values: Floats  # [line, head] from 0 to 1
    known: Bools  # [line, head]
    picks: float  # how many lines people pick for a summary, or 0 if no call has picks


def targets_of(batch: Batch, lines: Lines) -> Targets:
    """Read the calls' marks."""
    call, size = owners(lines.offsets), np.diff(lines.tokens)
    substantial = row_totals(batch.token_flags & F.FILLER == 0, lines.tokens) > 0
    values, known = np.zeros((len(call), HEADS), np.float32), np.zeros((len(call), HEADS), bool)

    def covered(counts: Ints, rows: slice) -> Bools:
        return ((2 * counts >= size[rows]) | (counts >= 5)) & substantial[rows]

    for head, name in enumerate(SECTIONS):
        marked, calls = batch.token_marks(name)
        values[:, head], known[:, head] = covered(row_totals(marked, lines.tokens), slice(None)), calls[call]
    values[:, PICKED], known[:, PICKED] = (values[:, :PICKED].max(axis=1, initial=0), known[:, :PICKED].all(axis=1))
    picks = []
    for number, marked_call in enumerate(batch.calls):
        if people := marked_call.marks and marked_call.marks.summary:
            rows, base = slice(*lines.offsets[number : number + 2]), batch.call_tokens[number]
            marked = np.zeros((len(people), batch.call_tokens[number + 1] - base), bool)
            for person, marks in zip(marked, people, strict=True):
                for first, stop in batch.marked_tokens(number, marks):
                    person[first - base : stop - base] = True
            bounds = lines.tokens[rows.start : rows.stop + 1] - base
            values[rows, PICKED] = np.mean([covered(row_totals(person, bounds), rows) for person in marked], 0)
            known[rows, PICKED] = True
            picks.append(values[rows, PICKED].sum())

    reason = values[:, REASON] > 0
    turn = np.cumsum((np.diff(lines.role, prepend=-1) != 0) | (np.diff(call, prepend=-1) != 0))
    for head, step in ((INVITES, -1), (ACKNOWLEDGES, 1)):
        edge = np.diff(turn, prepend=-1, append=-1) != 0  # Only the line nearest the reason's turn counts.
        values[:, head] = np.isin(turn, turn[reason] + step) & (
            edge[1:] if step < 0 else edge[:-1] | np.roll(edge[:-1], 1)
        )
    values[:, AIMLESS] = np.array([each.marked("reason") == [] for each in batch.calls])[call]
    known[:, INVITES:] = known[:, [REASON]]
    return Targets(values, known, float(np.mean(picks)) if picks else 0.0)
