"""Finds runs of digits, number words and spelled letters, and says how each is written."""

from typing import Any, NamedTuple

import numpy as np

from callgist.arrays import Ints
from callgist.components.masking.context import Context
from callgist.jit import inner
from callgist.text import flags as F

DIGIT = F.DIGITS | F.CODE | F.DIGIT_WORD | F.TENS
PART = DIGIT | F.SCALE | F.ZERO | F.REPEATER | F.LETTER | F.PHONETIC
_ZERO, _COLON, _SLASH, _A, _M, _P = map(ord, "0:/amp")
_LOWER_CASE_BIT = 32
_FIRST_YEAR, _LAST_YEAR = 1900, 2099


class Run(NamedTuple):
    first: int
    end: int
    digits: int  # or letters
    single: int  # those of them that are said one by one
    flags: int
    quantity: bool  # written as 1,000 or 12.50
    money: bool
    percent: bool


@inner
def _run_end(flags: Ints, shape: Ints, token: int, stop: int) -> int:
    """Return the end of the run of digits, letters and hesitations that starts at a token."""
    end = at = token + 1
    while at < stop and at - end < 4:
        word = flags[at]
        if shape[at] & (F.AFTER_STOP | F.MONEY) or word & F.MONTH and not word & F.PHONETIC:
            break
        if word & PART:
            # "a", "I" and "oh" are words unless more of the number follows.
            if word & (DIGIT | F.SCALE) or (at == end and not word & (F.DETERMINER | F.REPEATER)):
                end = at + 1
        elif not (word & F.MAIL_SIGN or word & F.LEAD and word & F.BACKCHANNEL and word & F.FUNCTION):
            spelled = word & F.SPELLS and flags[at - 1] & (F.LETTER | F.SPELLS) and not flags[at - 1] & DIGIT
            if not spelled and not (flags[at - 1] & F.SPELLS and not word & F.FUNCTION):
                break
        at += 1
    return end


@inner
def measure(context: Context, first: int, end: int) -> Run:
    """Count a stretch of tokens' digits."""
    flags, shape = context.flags, context.shape
    digits: Any = 0
    single: Any = 0
    union = 0
    quantity = False
    for token in range(first, end):
        word, length = flags[token], np.int64(context.end[token] - context.start[token])
        union |= word
        if word & (F.DIGITS | F.CODE):
            digits += length
            single += length if word & F.CODE or length == 1 or context.points[context.start[token]] == _ZERO else 0
            if shape[token] & F.GLUED and token > first:
                decimal = shape[token] & (F.AFTER_DOT | F.AFTER_COLON) and length <= 2 and token == end - 1
                quantity |= bool(decimal or shape[token] & F.AFTER_COMMA and length == 3)
        elif word & F.TENS:
            digits += 2
        elif word & (F.DIGIT_WORD | F.ZERO | F.REPEATER | F.LETTER | F.PHONETIC):
            completes_tens = word & F.DIGIT_WORD and token > first and flags[token - 1] & F.TENS
            digits += not completes_tens
            single += not completes_tens
    return Run(
        first, end, digits, single, union, quantity, shape[first] & F.MONEY != 0, shape[end - 1] & F.BEFORE_PERCENT != 0
    )


@inner
def next_run(context: Context, token: int, stop: int) -> Run:
    """Return the first run from a token on, or an empty one at `stop`."""
    flags, shape = context.flags, context.shape
    for first in range(token, stop):
        word = flags[first]
        if word & PART and (word & (F.DIGITS | F.CODE) or not shape[first] & F.BRACKETED):
            end = _run_end(flags, shape, first, stop)
            may_be_a_word = word & (F.DETERMINER | F.ZERO) and not word & DIGIT
            if not may_be_a_word or end > first + 1 and not flags[first + 1] & (F.SCALE | F.TENS | F.DIGITS):
                return measure(context, first, end)
    return Run(stop, stop, 0, 0, 0, False, False, False)


@inner
def is_year(context: Context, token: int) -> bool:
    """Whether a token is written as a year."""
    value: Any = 0
    for at in range(context.start[token], min(context.end[token], context.start[token] + 5)):
        value = 10 * value + np.int64(context.points[at]) - _ZERO
    return context.flags[token] & F.DIGITS != 0 and _FIRST_YEAR <= value <= _LAST_YEAR


@inner
def is_date(context: Context, run: Run) -> bool:
    """Whether a run is written as 3/4/2026, 2026-04-03 or 9:30-10:30."""
    if not 3 <= run.end - run.first <= 4:
        return False
    years = 0
    for token in range(run.first, run.end):
        year, short = is_year(context, token), context.end[token] - context.start[token] <= 2
        if not (year or short and context.flags[token] & F.DIGITS):
            return False
        if token > run.first and not context.shape[token] & F.GLUED:
            return False
        years += year
    sign = context.points[context.start[run.first + 1] - 1]
    return sign == _COLON or (run.end - run.first == 3 and (years == 1 or (years == 0 and sign == _SLASH)))


@inner
def is_time_of_day(context: Context, run: Run) -> bool:
    """Whether a run is said as "six ten a m" is."""
    flags, end = context.flags, run.end
    if not 3 <= end - run.first <= 5 or run.digits > 6:
        return False
    half = context.points[context.start[end - 2]] | _LOWER_CASE_BIT
    letter = context.points[context.start[end - 1]] | _LOWER_CASE_BIT
    two_letters = flags[end - 2] & flags[end - 1] & F.LETTER and not flags[end - 3] & F.LETTER
    return bool(two_letters) and half in (_A, _P) and letter == _M
