"""Finds the lines that never belong in a summary, whatever their score."""

import numpy as np

from callgist.arrays import Bools, Ints
from callgist.jit import kernel
from callgist.text.pack import Lines
from callgist.text import flags as F

_SLIGHT = F.NUMERIC | F.WEEKDAY | F.MONTH | F.LETTER
_SCRIPTED = 12  # tokens; a longer line that opens with thanks may go on to say something


@kernel
def usable_lines(lines: Lines, flags: Ints, shape: Ints, substance: Ints) -> Bools:
    """A line must be a person's, and say something by itself.

    That rules out a bare "yes" or "Tuesday", a scripted greeting, and a question or answer about who is calling.
    """
    usable, asked = np.zeros(len(lines.role), np.bool_), False
    opens_call = np.zeros(len(usable) + 1, np.bool_)
    for line in lines.offsets:
        opens_call[line] = True
    for line in range(len(usable)):
        asked = asked and not opens_call[line]
        first, stop = lines.tokens[line], lines.tokens[line + 1]
        words = said = numbers = seen = signs = opening = 0
        identifies = thanks = False
        for token in range(first, stop):
            word = flags[token]
            words += substance[token] >= 0 and not word & _SLIGHT
            numbers += word & _SLIGHT != 0
            said += not word & (F.LEAD | F.COURTESY) and not shape[token] & F.BRACKETED
            seen, signs, opening = seen | word, signs | shape[token], opening or word * (not word & F.LEAD)
            if token > first + 1 and opening & F.THANKS and word & F.SERVICE:  # "for calling", "for your patience"
                thanks |= (flags[token - 1] | flags[token - 2]) & F.SPELLS != 0
            if token > first + 1 and flags[token - 1] & F.COPULA and flags[token - 2] & F.ASKS:
                identifies |= (word & F.NUMERIC or flags[token - 2] & F.ASK_NAME and stop - token < 3) != 0
        identifies = identifies and words <= 4 and not (seen & (F.UNIT | F.NEGATION) or signs & F.MONEY)
        identifies |= signs & F.AFTER_AT != 0 and words <= 6 and stop - first <= 9
        identifies |= asked and lines.role[line] == F.CALLER and words <= 4 and said - words <= 1 + numbers
        question = shape[stop - 1] & F.BEFORE_QUESTION
        asks = question and seen & (F.ASKS | F.SERVICE) or seen & F.REQUEST and seen & F.ASKS and words <= 5
        scripted = lines.role[line] == F.AGENT and (asks != 0 or thanks and stop - first <= _SCRIPTED)
        asked = scripted and seen & F.ASKS != 0 and not seen & F.SERVICE
        empty = not (words >= 1 and said >= 2 or said >= 5)
        usable[line] = not (lines.role[line] == F.SYSTEM or empty or scripted or identifies)
    return usable
