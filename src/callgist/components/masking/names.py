"""Rules for names: introduced, titled, spelled out, or said again later in the call."""

import numpy as np

from callgist.arrays import Ints
from callgist.jit import kernel
from callgist.components.masking.context import (
    CAPITAL,
    CASELESS,
    FAMILIAR,
    GIVEN,
    LISTED_NAME,
    LOWER,
    NAME,
    NUMBER,
    ORDINARY,
    SAYS_NOTHING,
    SECRET,
    Context,
    paint,
)
from callgist.text import flags as F

_FEWEST_LETTERS = 4  # "p d f" and "a t m" are not names
_OPENING = 5  # utterances


@kernel
def _spelled_letter(flags: Ints, kinds: Ints, token: int, stop: int) -> None:
    """Mask "d as in dog", which is part of a name or a reference."""
    end = token + 1
    while end < min(stop, token + 3) and flags[end] & F.SPELLS:
        end += 1
    if token + 1 < end < stop and not flags[end] & (F.FUNCTION | F.NUMERIC) and stop - end < 8:
        paint(kinds, token, end + 1, NUMBER)


@kernel
def mask_introduced(context: Context, kinds: Ints, tagged: bool) -> None:
    """Mask names that their place gives away. With no tagger, any listed name with a capital counts too."""
    flags, case, shape = context.flags, context.case, context.shape
    for utterance in range(len(context.asked)):
        first, stop = context.tokens[utterance], context.tokens[utterance + 1]
        asked, letters, before, earlier = context.asked[utterance] & F.ASK_NAME, 0, 0, 0
        for token in range(first, stop):
            word = flags[token]
            letters = letters + 1 if word & F.LETTER or letters and word & F.REPEATER else 0
            if (
                word & F.LETTER
                and not word & F.FUNCTION
                or word & F.LETTER
                and token == first
                and not word & F.DETERMINER
            ):
                _spelled_letter(flags, kinds, token, stop)
            if letters >= _FEWEST_LETTERS - (asked != 0) + (letters < 5 and word & F.DETERMINER != 0):
                paint(kinds, token - min(letters, _FEWEST_LETTERS) + 1, token + 1, NAME)
            if word & F.PERSON or (word & F.TITLE and shape[token] & F.GLUED and before & F.PLACE):
                paint(kinds, token - (word & F.PERSON == 0), token + (word & F.PERSON != 0), NAME)
            elif not word & (SAYS_NOTHING | F.NUMERIC | F.TITLE | F.ASK_NAME | F.WEEKDAY) and case[token] != LOWER:
                nameable = word & LISTED_NAME or not word & (ORDINARY | FAMILIAR) or case[token] == CAPITAL
                introduced = before & F.INTRODUCE or before & F.COPULA and earlier & F.ASK_NAME
                titled = before & F.TITLE and not shape[token] & F.GLUED
                continues = (
                    token > first and kinds[token - 1] == NAME and not shape[token] & (F.AFTER_STOP | F.AFTER_COMMA)
                )
                if case[token] == CASELESS:
                    sure = tagged and (introduced or titled or continues and not word & (ORDINARY | FAMILIAR))
                    sure = sure or titled or asked and word & LISTED_NAME and stop - first <= 4
                else:
                    sure = introduced or titled or continues or asked and (word & LISTED_NAME or stop - first <= 3)
                    sure = sure or not tagged and case[token] == CAPITAL and word & LISTED_NAME
                if tagged and not word & (ORDINARY | FAMILIAR | F.MONTH):
                    greeted = (
                        before & F.COPULA
                        and earlier & F.DETERMINER
                        or before & F.COURTESY
                        and shape[token] & F.BEFORE_STOP
                    )
                    sure = sure or word & GIVEN or case[token] == CAPITAL and greeted
                if tagged and word & GIVEN and not word & (ORDINARY | F.MONTH):  # however familiar: "Hi Alex"
                    sure = sure or case[token] == CAPITAL or before & F.COURTESY
                if nameable and sure and not shape[token] & F.BRACKETED:
                    paint(kinds, token, token + 1, NAME)
            earlier, before = before, word
            if word & F.TITLE and shape[token] & F.GLUED:  # A Japanese title follows its name.
                before = 0


@kernel
def mask_unlisted(context: Context, kinds: Ints) -> None:
    """Mask names that no list has: "Gaz speaking", "it's Pieter Vos", and the "workshop, Tamsin" that opens a call."""
    flags, case = context.flags, context.case
    for call in range(len(context.calls) - 1):
        for utterance in range(context.calls[call], context.calls[call + 1]):
            first, stop = context.tokens[utterance], context.tokens[utterance + 1]
            answers = 2 <= stop - first <= 3 and utterance - context.calls[call] < _OPENING
            for token in range(first, stop):
                if flags[token] & (FAMILIAR | SAYS_NOTHING | F.NUMERIC) or case[token] == LOWER:
                    continue
                if context.shape[token] & F.BRACKETED:
                    continue
                strange = not flags[token] & ORDINARY
                if token + 2 == stop and flags[token + 1] & F.ASK_NAME or answers and strange and token + 1 == stop:
                    paint(kinds, token, token + 1, NAME)
                paired = strange and token > first + 1 and case[token] == case[token - 1] == CAPITAL
                if paired and flags[token - 2] & F.FUNCTION and not flags[token - 1] & (ORDINARY | FAMILIAR):
                    paint(kinds, token - 1, token + 1, NAME)


@kernel
def mask_repeats(context: Context, stem: Ints, word: Ints, seeds: Ints, seed_offsets: Ints, kinds: Ints) -> None:
    """Mask a name or password wherever it recurs in its call, except where it is an ordinary word.

    `seeds` are each call's stems that are known to be names beforehand, from its labels and metadata.
    """
    flags, case, shape = context.flags, context.case, context.shape
    named_in, known = np.full(len(stem) + 1, -1, np.int64), np.zeros(len(stem) + 1, np.int8)
    for call in range(len(context.calls) - 1):
        first, stop = context.tokens[context.calls[call]], context.tokens[context.calls[call + 1]]
        for seed in range(seed_offsets[call], seed_offsets[call + 1]):
            named_in[seeds[seed]], known[seeds[seed]] = call, NAME
        for token in range(first, stop):
            plain = not flags[token] & (F.NUMERIC | F.LETTER | SAYS_NOTHING)
            rare = (kinds[token] == SECRET or flags[token] & LISTED_NAME) and not flags[token] & FAMILIAR
            if kinds[token] and plain and (kinds[token] == NAME or rare):
                named_in[stem[word[token]]], known[stem[word[token]]] = call, kinds[token]
        for token in range(first, stop):
            own = stem[word[token]]
            if named_in[own] != call or own < 0 or kinds[token]:
                continue
            sure = not flags[token] & ORDINARY or case[token] == CAPITAL or known[own] == SECRET
            if not sure and case[token] != LOWER:
                before = 0 if shape[token] & F.FIRST else flags[token - 1]
                closes = token + 1 == stop or shape[token + 1] & (F.FIRST | F.AFTER_COMMA | F.AFTER_STOP)
                paired = not closes and named_in[stem[word[token + 1]]] == call and stem[word[token + 1]] >= 0
                follows = before != 0 and kinds[token - 1] == NAME and not shape[token] & F.AFTER_STOP
                greeted = before & F.COURTESY and (closes or flags[token] & LISTED_NAME and case[token] == CASELESS)
                alone = closes and (before == 0 or case[token] != CASELESS)
                sure = not before & F.DETERMINER and bool(paired or follows or greeted or alone)
                sure = sure or bool(
                    closes
                    and token > first + 1
                    and flags[token - 2] & F.COURTESY
                    and before & F.FUNCTION
                    and before & F.DETERMINER
                    and not before & F.DANGLING
                )
            if sure:
                kinds[token] = known[own]
