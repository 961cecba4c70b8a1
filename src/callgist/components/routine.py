"""Finds the lines that never belong in a summary, whatever their score."""

import numpy as np

from callgist.annotated import Annotated
from callgist.arrays import Bools, Ints, row_totals
from callgist.jit import inner, kernel
from callgist.text import flags as F
from callgist.text.pack import Lines

_SLIGHT = F.NUMERIC | F.WEEKDAY | F.MONTH | F.LETTER
_SCRIPTED = 12  # tokens; a longer line that opens with thanks may go on to say something
_LONGEST_LOOP, _LOOP_REPEATS, _LOOP_TOKENS = 8, 3, 9  # a phrase of up to 8 words, said 3 times or more, over 9 words

_TALLY = np.dtype([
    ("words", np.int32),  # with substance, leaving out numbers and dates
    ("numbers", np.int32),
    ("said", np.int32),  # tokens that are no courtesy or note
    ("flags", np.int64),  # of any of its words
    ("shapes", np.int64),
    ("thanks", np.bool_),  # "thanks for calling", "thank you for your patience"
    ("tells", np.bool_),  # "my number is 4417", "my name is Jo"
], align=True)  # fmt: skip


def usable_lines(annotated: Annotated) -> Bools:
    """A line must be a person's, and say something by itself.

    That rules out a bare "yes" or "Tuesday", a scripted greeting, and a question or answer about who is calling.
    """
    lines, shape = annotated.lines, annotated.batch.tokens.shape
    tally, size = np.zeros(len(lines.role), _TALLY), np.diff(lines.tokens)
    _count(lines, annotated.batch.token_flags, shape, annotated.substance, tally)
    words, said = tally["words"], tally["said"]

    def has(flags: int) -> Bools:
        return tally["flags"] & flags != 0

    question = shape[lines.tokens[1:] - 1] & F.BEFORE_QUESTION != 0
    asks = question & has(F.ASKS | F.SERVICE) | has(F.REQUEST) & has(F.ASKS) & (words <= 5)
    scripted = (lines.role == F.AGENT) & (asks | tally["thanks"] & (size <= _SCRIPTED))
    was_asked = np.append(False, scripted & has(F.ASKS) & ~has(F.SERVICE))
    was_asked[lines.offsets] = False
    answers = was_asked[:-1] & (lines.role == F.CALLER) & (words <= 4) & (said - words <= 1 + tally["numbers"])
    identifies = tally["tells"] & (words <= 4) & ~has(F.UNIT | F.NEGATION) & (tally["shapes"] & F.MONEY == 0)
    gives_email = (tally["shapes"] & F.AFTER_AT != 0) & (words <= 6) & (size <= 9)
    says_something = (words >= 1) & (said >= 2) | (said >= 5)
    return says_something & ~((lines.role == F.SYSTEM) | scripted | answers | identifies | gives_email)


@kernel
def _count(lines: Lines, flags: Ints, shape: Ints, substance: Ints, tally: np.ndarray) -> None:
    for line in range(len(tally)):
        first, stop = lines.tokens[line], lines.tokens[line + 1]
        words = said = numbers = seen = shapes = opening = 0
        tells = thanks = False
        for token in range(first, stop):
            word = flags[token]
            words += substance[token] >= 0 and not word & _SLIGHT
            numbers += word & _SLIGHT != 0
            said += not word & (F.LEAD | F.COURTESY) and not shape[token] & F.BRACKETED
            seen, shapes, opening = seen | word, shapes | shape[token], opening or word * (not word & F.LEAD)
            if token > first + 1 and opening & F.THANKS and word & F.SERVICE:
                thanks |= (flags[token - 1] | flags[token - 2]) & F.SPELLS != 0
            if token > first + 1 and flags[token - 1] & F.COPULA and flags[token - 2] & F.ASKS:
                tells |= (word & F.NUMERIC or flags[token - 2] & F.ASK_NAME and stop - token < 3) != 0
        out = tally[line]
        out["words"], out["numbers"], out["said"], out["flags"], out["shapes"] = words, numbers, said, seen, shapes
        out["thanks"], out["tells"] = thanks, tells


def glitched_lines(annotated: Annotated) -> Bools:
    """Find the lines that are mostly a recogniser's loop, or a partial result that the next utterance completes."""
    batch, bounds = annotated.batch, annotated.lines.tokens
    glitched = _glitched_tokens(batch.tokens.word, batch.tokens.offsets, batch.speaker, batch.call_of)
    return 2 * row_totals(glitched, bounds) > np.diff(bounds)


@inner
def _mark_loops(word: Ints, first: int, stop: int, glitched: Bools) -> None:
    for period in range(1, min(_LONGEST_LOOP, (stop - first) // _LOOP_REPEATS) + 1):
        run, least = period, max(_LOOP_REPEATS * period, _LOOP_TOKENS)
        for token in range(first + period, stop):
            run = run + 1 if word[token] == word[token - period] else period
            if run >= least:
                glitched[token + 1 - least : token + 1] = True


@kernel
def _glitched_tokens(word: Ints, offsets: Ints, speaker: Ints, call: Ints) -> Bools:
    glitched = np.zeros(len(word), np.bool_)
    for utterance in range(len(speaker)):
        first, stop = offsets[utterance], offsets[utterance + 1]
        if stop - first >= _LOOP_TOKENS:
            _mark_loops(word, first, stop, glitched)
        after = utterance + 1
        if after < len(speaker) and speaker[after] == speaker[utterance] and call[after] == call[utterance]:
            shared = 0
            while first + shared < stop < offsets[after + 1] - shared and word[first + shared] == word[stop + shared]:
                shared += 1
            if first + shared == stop and offsets[after + 1] - stop > shared:
                glitched[first:stop] = True
    return glitched
