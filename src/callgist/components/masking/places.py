"""Finds masked names that stand where a town's does, since many towns are called after people."""

import numpy as np

from callgist.arrays import Bools, Ints
from callgist.components.masking.context import ADDRESS, NAME, Context
from callgist.jit import kernel
from callgist.text import flags as F
from callgist.text.pack import Batch

WITHIN = frozenset(("in", "near", "around"))  # Only a place follows these,
TOWARDS = WITHIN | {"from", "to", "at", "for"}  # and a place or a person these.
_LONGEST = 3  # words


def placed_after(batch: Batch, context: Context, kinds: Ints, cues: frozenset[str]) -> Bools:
    """Find the masked names of a few words that directly follow one of some words."""
    return _placed(context, kinds, batch.among(cues), batch.tokens.word)


@kernel
def _placed(context: Context, kinds: Ints, is_cue: Bools, word: Ints) -> Bools:
    flags, shape, placed = context.flags, context.shape, np.zeros(len(kinds), np.bool_)
    for cue in range(len(kinds) - 1):
        # "S as in Smith" spells a name, and "come in, Dave" addresses one.
        if not is_cue[word[cue]] or kinds[cue] or cue and kinds[cue - 1] and flags[cue] & F.SPELLS:
            continue
        end = cue + 1
        while end < len(kinds) and not shape[end] & (F.FIRST | F.AFTER_COMMA | F.AFTER_STOP):
            if flags[end] & (F.FILLER | F.TITLE) or end > cue + _LONGEST + 1:
                break
            end += 1
        seen = 0
        for token in range(cue + 1, end):
            seen |= flags[token]
        for token in range(cue + 1, min(end, cue + 1 + _LONGEST)):
            placed[token] = kinds[token] in (NAME, ADDRESS) and not seen & (F.NUMERIC | F.STREET | F.LETTER)
    return placed
