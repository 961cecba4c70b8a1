"""Undoes the tagger's guesses where the words show them to be wrong."""

from callgist.arrays import Ints
from callgist.components.masking.context import BIRTH_DATE, NAME, Context
from callgist.jit import kernel
from callgist.text import flags as F


@kernel
def unmask_ordinary(context: Context, kinds: Ints) -> None:
    """Keep the "I" of "Hi Ann, I have", and times and rates that were taken for a date of birth."""
    flags, shape, token = context.flags, context.shape, 0
    while token < len(kinds):
        kind, end = kinds[token], token + 1
        while kind and end < len(kinds) and kinds[end] == kind and not shape[end] & F.FIRST:
            end += 1
        last = end - 1
        if kind == NAME and last > token and flags[last] & F.FUNCTION and not flags[last - 1] & F.LETTER:
            kinds[last] = 0 if shape[last] & (F.AFTER_STOP | F.AFTER_COMMA) else kind
        elif kind == BIRTH_DATE:
            seen = 0
            for inside in range(token, end):
                seen |= flags[inside]
            if seen & F.UNIT and not seen & (F.MONTH | F.ORDINAL):
                kinds[token:end] = 0
        token = end
