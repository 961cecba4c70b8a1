"""Trims and extends guessed masks, where the words show their edges to be wrong."""

import numpy as np

from callgist.arrays import Ints
from callgist.components.masking.context import BIRTH_DATE, EMAIL, FIRST_UNSPACED, NAME, NUMBER, PHONE, SECRET, Context
from callgist.components.masking.lexicon import LISTED_NAME
from callgist.jit import inner, kernel
from callgist.text import flags as F

_APART = F.AFTER_COMMA | F.AFTER_STOP
_PASSWORD_SIGNS = tuple(map(ord, "#!*_"))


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
            kinds[last] = 0 if shape[last] & _APART else kind
        elif kind == BIRTH_DATE:
            seen = 0
            for inside in range(token, end):
                seen |= flags[inside]
            if seen & F.UNIT and not seen & (F.MONTH | F.ORDINAL):
                kinds[token:end] = 0
        token = end


def unmask_strays(context: Context, kinds: Ints) -> None:
    """Keep ordinary words that stand beside personal ones, or look like them."""
    _keep_dates_and_verbs(context, kinds)
    _keep_abbreviations(context, kinds)
    _keep_listed_words(context, kinds)


def _keep_dates_and_verbs(context: Context, kinds: Ints) -> None:
    """Neither "June thirtieth" nor "is" is a name."""
    places = np.flatnonzero(kinds[:-1] == NAME)
    before_day = (context.flags[places + 1] & F.ORDINAL != 0) & (context.shape[places + 1] & (_APART | F.FIRST) == 0)
    kinds[places[before_day & (context.flags[places] & F.MONTH != 0)]] = 0
    kinds[places[(context.flags[places] & F.COPULA != 0) & ~context.foreign[places]]] = 0
    kinds[(kinds == NAME) & (context.flags & F.ORDINAL != 0)] = 0


def _keep_abbreviations(context: Context, kinds: Ints) -> None:
    """The "e" of "e.g." spells nothing."""
    places = 1 + np.flatnonzero(kinds[1:-1] * (context.flags[1:-1] & F.LETTER != 0))
    shortens = context.shape[places + 1] & (F.GLUED | F.AFTER_DOT) == F.GLUED | F.AFTER_DOT
    kinds[places[shortens & (kinds[places - 1] == 0) & (kinds[places + 1] == 0)]] = 0


def _keep_listed_words(context: Context, kinds: Ints) -> None:
    """The job in "Ann Lee, surveyor, ann@example.com" is no part of the email."""
    places = np.flatnonzero((kinds[:-1] == EMAIL) | (kinds[:-1] == PHONE))
    alone = context.shape[places] & context.shape[places + 1] & F.AFTER_COMMA != 0
    spells = (
        context.flags[places] & (F.NUMERIC | F.LETTER | F.PHONETIC | F.MAIL_SIGN | F.AT | F.ZERO | LISTED_NAME) != 0
    )
    written_out = context.shape[np.minimum(places[:, None] + np.arange(2, 5), len(kinds) - 1)] & F.AFTER_AT != 0
    kinds[places[alone & ~spells & ((kinds[places] == PHONE) | written_out.any(axis=1))]] = 0


@kernel
def fill_out(context: Context, kinds: Ints) -> None:
    """A password is masked from space to space, and one run of digits has one kind."""
    flags, shape = context.flags, context.shape
    for token in range(1, len(kinds)):
        if kinds[token - 1] and not shape[token] & F.FIRST:
            in_digits = kinds[token] and flags[token] & flags[token - 1] & F.DIGITS and not shape[token] & _APART
            if in_digits or kinds[token - 1] == SECRET and _is_joined(context, token):
                kinds[token] = kinds[token - 1]
    for token in range(len(kinds) - 1, 0, -1):
        if kinds[token] in (SECRET, NUMBER) and not kinds[token - 1] and _is_joined(context, token):
            sign = context.points[context.start[token] - 1]
            kinds[token - 1] = kinds[token] * (kinds[token] == SECRET or sign in _PASSWORD_SIGNS)


@inner
def _is_joined(context: Context, token: int) -> bool:
    glued = context.shape[token] & (F.GLUED | F.FIRST | F.AFTER_COLON | _APART) == F.GLUED
    return (
        glued and max(context.points[context.start[token - 1]], context.points[context.start[token]]) < FIRST_UNSPACED
    )
