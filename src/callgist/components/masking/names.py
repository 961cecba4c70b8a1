"""Rules for names: introduced, titled, spelled out, or said again later in the call."""

import numpy as np

from callgist.arrays import Ints
from callgist.components.masking.context import CAPITAL, CASELESS, LOWER, NAME, NUMBER, SECRET, Context, paint
from callgist.components.masking.lexicon import FAMILIAR, GIVEN, LISTED_NAME, ORDINARY, SAYS_NOTHING
from callgist.jit import inner, kernel
from callgist.text import flags as F

_FEWEST_LETTERS = 4  # "p d f" and "a t m" are not names
_OPENING = 5  # utterances
_NEVER_A_NAME = SAYS_NOTHING | F.NUMERIC | F.TITLE | F.ASK_NAME | F.WEEKDAY


@inner
def _spelled_letter(flags: Ints, kinds: Ints, token: int, stop: int) -> None:
    """Mask "d as in dog", which is part of a name or a reference."""
    end = token + 1
    while end < min(stop, token + 3) and flags[end] & F.SPELLS:
        end += 1
    if token + 1 < end < stop and not flags[end] & (F.FUNCTION | F.NUMERIC) and stop - end < 8:
        paint(kinds, token, end + 1, NUMBER)


@kernel
def mask_spelled(context: Context, kinds: Ints) -> None:
    """Mask letters that are said one by one."""
    flags = context.flags
    for utterance in range(len(context.asked)):
        first, stop, letters = context.tokens[utterance], context.tokens[utterance + 1], 0
        fewest = _FEWEST_LETTERS - (context.asked[utterance] & F.ASK_NAME != 0)
        for token in range(first, stop):
            word = flags[token]
            letters = letters + 1 if word & F.LETTER or letters and word & F.REPEATER else 0
            if word & F.LETTER and (not word & F.FUNCTION or token == first and not word & F.DETERMINER):
                _spelled_letter(flags, kinds, token, stop)
            if letters >= fewest + (letters < 5 and word & F.DETERMINER != 0):
                paint(kinds, token - min(letters, _FEWEST_LETTERS) + 1, token + 1, NAME)


@inner
def _placed_as_name(context: Context, kinds: Ints, token: int, before: int, earlier: int, answers: int) -> bool:
    """Whether a word follows "my name is", a title or a first name. `answers` is the length of an answer, or 0."""
    word, case, shape = context.flags[token], context.case[token], context.shape[token]
    introduced = before & F.INTRODUCE or before & F.COPULA and earlier & F.ASK_NAME
    titled = before & F.TITLE and not shape & F.GLUED
    continues = before != 0 and kinds[token - 1] == NAME and not shape & (F.AFTER_STOP | F.AFTER_COMMA)
    if case != CASELESS:
        listed = context.foreign[token] and case == CAPITAL and word & LISTED_NAME
        return bool(introduced or titled or continues or listed or answers and (word & LISTED_NAME or answers <= 3))
    if titled or 0 < answers <= 4 and word & LISTED_NAME:
        return True
    strange = not word & (ORDINARY | FAMILIAR)
    return bool((introduced or continues and strange) and (word & LISTED_NAME or not context.foreign[token]))


@inner
def _greeted(context: Context, token: int, before: int, earlier: int) -> bool:
    """Whether an English word is a first name, or is addressed as one: "Hi Alex", "this is Ifeoma"."""
    word, capital = context.flags[token], context.case[token] == CAPITAL
    if context.foreign[token] or word & (ORDINARY | F.MONTH):
        return False
    if word & FAMILIAR:
        return bool(word & GIVEN and (capital or before & F.COURTESY))
    addressed = (
        before & F.COPULA and earlier & F.DETERMINER or before & F.COURTESY and context.shape[token] & F.BEFORE_STOP
    )
    return bool(word & GIVEN or capital and addressed)


@inner
def _is_whole_name(context: Context, token: int) -> bool:
    """Whether a first name and a surname start at a token, though both may be ordinary words."""
    given, family = context.flags[token], context.flags[token + 1]
    cased = context.case[token] != LOWER and context.case[token + 1] != LOWER
    return bool(cased and given & GIVEN and family & LISTED_NAME and not family & _NEVER_A_NAME)


@kernel
def mask_introduced(context: Context, kinds: Ints) -> None:
    """Mask names that their place gives away."""
    flags, case, shape = context.flags, context.case, context.shape
    for utterance in range(len(context.asked)):
        first, stop = context.tokens[utterance], context.tokens[utterance + 1]
        answers, before, earlier = (stop - first) * (context.asked[utterance] & F.ASK_NAME != 0), 0, 0
        for token in range(first, stop):
            word = flags[token]
            honorific = word & F.TITLE and shape[token] & F.GLUED  # A Japanese title follows its name.
            if word & F.PERSON or honorific and before & F.PLACE:
                paint(kinds, token - (word & F.PERSON == 0), token + (word & F.PERSON != 0), NAME)
            elif answers and token + 1 < stop and _is_whole_name(context, token):
                paint(kinds, token, token + 2, NAME)
            elif case[token] != LOWER and not word & _NEVER_A_NAME and not shape[token] & F.BRACKETED:
                nameable = word & LISTED_NAME or not word & (ORDINARY | FAMILIAR) or case[token] == CAPITAL
                if nameable and (
                    _placed_as_name(context, kinds, token, before, earlier, answers)
                    or _greeted(context, token, before, earlier)
                ):
                    paint(kinds, token, token + 1, NAME)
            earlier, before = before, 0 if honorific else word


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
                if context.shape[token] & F.BRACKETED or context.foreign[token]:
                    continue
                strange = not flags[token] & ORDINARY
                if token + 2 == stop and flags[token + 1] & F.ASK_NAME or answers and strange and token + 1 == stop:
                    paint(kinds, token, token + 1, NAME)
                paired = strange and token > first + 1 and case[token] == case[token - 1] == CAPITAL
                if paired and flags[token - 2] & F.FUNCTION and not flags[token - 1] & (ORDINARY | FAMILIAR):
                    paint(kinds, token - 1, token + 1, NAME)


@inner
def _used_as_name(context: Context, kinds: Ints, token: int, closes: bool, paired: bool) -> bool:
    """Whether an ordinary word that is someone's name is the name here: "thanks bill", but not "the bill"."""
    flags, case, shape = context.flags, context.case[token], context.shape[token]
    before = 0 if shape & F.FIRST else flags[token - 1]
    if before & F.DETERMINER:  # only in "thank you bill"
        thanked = not context.shape[token - 1] & F.FIRST and flags[token - 2] & F.COURTESY
        return bool(closes and thanked and before & F.FUNCTION and not before & F.DANGLING)
    follows = before != 0 and kinds[token - 1] == NAME and not shape & F.AFTER_STOP
    greeted = before & F.COURTESY and (closes or flags[token] & LISTED_NAME and case == CASELESS)
    return bool(paired or follows or greeted or closes and (before == 0 or case != CASELESS))


@kernel
def mask_repeats(context: Context, stems: Ints, count: int, seeds: Ints, seed_offsets: Ints, kinds: Ints) -> None:
    """Mask a name or password wherever it recurs in its call, except where it is an ordinary word.

    `stems` is each token's, below `count`. `seeds` are each call's stems that its labels and metadata give as names.
    """
    flags, case = context.flags, context.case
    named_in, known = np.full(count + 1, -1, np.int64), np.zeros(count + 1, np.int8)
    for call in range(len(context.calls) - 1):
        first, stop = context.tokens[context.calls[call]], context.tokens[context.calls[call + 1]]
        for seed in range(seed_offsets[call], seed_offsets[call + 1]):
            named_in[seeds[seed]], known[seeds[seed]] = call, NAME
        for token in range(first, stop):
            telling = not flags[token] & SAYS_NOTHING or flags[token] & GIVEN
            if kinds[token] and telling and not flags[token] & (F.NUMERIC | F.LETTER):
                rare = (kinds[token] == SECRET or flags[token] & LISTED_NAME) and not flags[token] & FAMILIAR
                if kinds[token] == NAME or rare:
                    named_in[stems[token]], known[stems[token]] = call, kinds[token]
        named_in[-1] = -1  # which stands for every word that has no stem
        for token in range(first, stop):
            if named_in[stems[token]] != call or kinds[token]:
                continue
            closes = token + 1 == stop or context.shape[token + 1] & (F.FIRST | F.AFTER_COMMA | F.AFTER_STOP) != 0
            paired = not closes and named_in[stems[token + 1]] == call
            plain = not flags[token] & ORDINARY or case[token] == CAPITAL or known[stems[token]] == SECRET
            if plain or case[token] != LOWER and _used_as_name(context, kinds, token, closes, paired):
                kinds[token] = known[stems[token]]
