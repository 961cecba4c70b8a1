"""Turns drafts into the call network's inputs, and the answers that it should give."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from callgist.arrays import Bools, Floats, Ints, offsets_of, row_totals
from callgist.components.lines import Cutter, cut
from callgist.network.inputs import inputs_of
from callgist.schema.names import FLAGS, KINDS, ROLES, SECTIONS
from callgist.text import flags as F
from callgist.text.pack import Batch, pack
from training.drafts import TAG, Draft, call_of

UNSCORED = -100  # PyTorch leaves this class out of a cross-entropy
_MOSTLY, _ENOUGH_WORDS = 0.5, 5  # A line is marked if this share of its words is, or this many.


class Example(NamedTuple):
    draft: Draft
    pieces: Ints
    hints: Ints
    lines: Ints  # [line + 1]
    facts: Floats
    sections: Bools  # [line, section]
    roles: Floats  # [line, role] the share of its words
    flags: Bools  # [line, flag]
    kinds: Ints  # [piece]


def _token_tags(batch: Batch, drafts: Sequence[Draft]) -> Ints:
    words = [word for draft in drafts for turn in draft.turns for word in turn.words]
    starts = offsets_of([len(word.text) + 1 for word in words])
    return np.array([word.tags for word in words])[starts.searchsorted(batch.tokens.start, "right") - 1]


def examples_of(drafts: Sequence[Draft], cutter: Cutter) -> Iterator[Example]:
    """Yield an example for each draft that has words, cut into lines as the product will cut it."""
    batch = pack([call_of(draft, marked=False) for draft in drafts])
    lines = cut(batch, cutter)
    inputs, tags, sizes = inputs_of(batch, lines), _token_tags(batch, drafts), np.diff(lines.tokens)[:, None]

    def counts(names: Sequence[str]) -> Ints:
        return np.stack([row_totals(tags & TAG[name] > 0, lines.tokens) for name in names], axis=1)

    substantial = row_totals(batch.token_flags & F.FILLER == 0, lines.tokens)[:, None] > 0
    marked, flagged = counts(SECTIONS), counts(FLAGS) > 0
    sections = ((marked >= _MOSTLY * sizes) | (marked >= _ENOUGH_WORDS)) & (substantial | (sizes > 3))
    roles = (counts(ROLES) / sizes).astype(np.float32)
    kinds = np.full(len(inputs.pieces), UNSCORED)
    kinds[inputs.piece_of] = np.select([tags & TAG[kind] > 0 for kind in KINDS], range(1, len(KINDS) + 1), 0)
    for call, draft in enumerate(drafts):
        rows = slice(*lines.offsets[call : call + 2])
        bounds = inputs.lines[rows.start : rows.stop + 1]
        part = slice(bounds[0], bounds[-1])
        if rows.stop > rows.start:
            # A mark that is too short for any line still belongs to the one that holds most of it.
            lost = np.flatnonzero(marked[rows].any(axis=0) & ~sections[rows].any(axis=0))
            sections[rows][marked[rows].argmax(axis=0)[lost], lost] = True
            yield Example(
                draft, inputs.pieces[part], inputs.hints[part], bounds - bounds[0], inputs.facts[rows],
                sections[rows], roles[rows], flagged[rows], kinds[part],
            )  # fmt: skip
