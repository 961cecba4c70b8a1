"""Rules for numbers, written or spoken: which identify someone, and which are amounts, times and dates."""

from callgist.arrays import Ints
from callgist.jit import kernel
from callgist.components.masking.context import (
    ADDRESS,
    BIRTH_DATE,
    FAMILIAR,
    NUMBER,
    ORDINARY,
    PHONE,
    SAYS_NOTHING,
    SECRET,
    Context,
    flags_before,
    paint,
)
from callgist.text import flags as F

_DIGIT = F.DIGITS | F.CODE | F.DIGIT_WORD | F.TENS
_PART = _DIGIT | F.SCALE | F.ZERO | F.REPEATER | F.LETTER | F.PHONETIC
_IDENTIFIER = F.ASK_NUMBER | F.ASK_SECRET | F.ASK_PHONE | F.ASK_ADDRESS | F.ASK_WORD
_ALWAYS = 9  # So many digits in a row are masked whatever surrounds them, unless written as money.


@kernel
def _run_end(flags: Ints, shape: Ints, token: int, stop: int) -> int:
    """Return the end of the run of digits, letters and hesitations that starts at a token."""
    end = at = token + 1
    while at < stop and at - end < 4:
        word = flags[at]
        if shape[at] & (F.AFTER_STOP | F.MONEY) or word & F.MONTH and not word & F.PHONETIC:
            break
        if word & _PART:
            # "a", "I" and "oh" are words unless more of the number follows.
            if word & (_DIGIT | F.SCALE) or (at == end and not word & (F.DETERMINER | F.REPEATER)):
                end = at + 1
        elif not (word & F.MAIL_SIGN or word & F.LEAD and word & F.BACKCHANNEL and word & F.FUNCTION):
            spelled = word & F.SPELLS and flags[at - 1] & (F.LETTER | F.SPELLS) and not flags[at - 1] & _DIGIT
            if not spelled and not (flags[at - 1] & F.SPELLS and not word & F.FUNCTION):
                break
        at += 1
    return end


@kernel
def _measure(context: Context, points: Ints, first: int, end: int) -> tuple[int, int, int, bool]:
    """Return a run's digits, those of them said one by one, its flags, and whether it is written as a quantity."""
    flags, shape = context.flags, context.shape
    digits = single = union = 0
    quantity = False
    for token in range(first, end):
        word, length = flags[token], context.end[token] - context.start[token]
        union |= word
        if word & (F.DIGITS | F.CODE):
            digits += length
            single += length if word & F.CODE or length == 1 or points[context.start[token]] == 48 else 0
            if shape[token] & F.GLUED and token > first:
                decimal = shape[token] & (F.AFTER_DOT | F.AFTER_COLON) and length <= 2 and token == end - 1
                quantity |= bool(decimal or shape[token] & F.AFTER_COMMA and length == 3)
        elif word & F.TENS:
            digits += 2
        elif word & (F.DIGIT_WORD | F.ZERO | F.REPEATER | F.LETTER | F.PHONETIC):
            completes_tens = word & F.DIGIT_WORD and token > first and flags[token - 1] & F.TENS
            digits += not completes_tens
            single += not completes_tens
    return digits, single, union, quantity


@kernel
def _is_date(context: Context, points: Ints, first: int, end: int) -> bool:
    """Whether a run is written as 3/4/2026, 2026-04-03 or 9:30-10:30."""
    if not 3 <= end - first <= 4:
        return False
    years = 0
    for token in range(first, end):
        length, lead = context.end[token] - context.start[token], points[context.start[token]]
        year = length == 4 and 49 <= lead <= 50
        if not (year or length <= 2) or not context.flags[token] & F.DIGITS:
            return False
        if token > first and not context.shape[token] & F.GLUED:
            return False
        years += year
    sign = points[context.start[first + 1] - 1]
    return sign == 58 or (end - first == 3 and (years == 1 or (years == 0 and sign == 47)))


@kernel
def _judge(context: Context, points: Ints, utterance: int, first: int, end: int, follows: int) -> int:
    """Return a run's kind, 0 to leave it to the tagger, or -1 for an amount that must stay.

    `follows` is the kind of a number that has only just been said, which this run may continue.
    """
    flags, shape, asked = context.flags, context.shape, context.asked[utterance]
    opening, stop = context.tokens[utterance], context.tokens[utterance + 1]
    digits, single, union, quantity = _measure(context, points, first, end)
    if not union & _DIGIT:
        return 0
    last, near = flags_before(flags, first, opening, 1), flags_before(flags, first, opening, 4)
    after = flags[end] if end < stop and not shape[end] & (F.AFTER_STOP | F.AFTER_COMMA) else 0
    others = 0
    for token in range(max(opening, first - 8), min(stop, end + 8)):
        others += not (first <= token < end or flags[token] & (SAYS_NOTHING | _PART))
    bare = others <= 1
    cues = near | flags_before(flags, first, opening, 7) & F.ASK_SECRET
    wanted = cues if cues & _IDENTIFIER else asked
    kind = NUMBER
    if wanted & (F.ASK_SECRET | F.ASK_WORD) and digits <= 8 and not near & F.ENDING:
        kind = SECRET
    elif wanted & F.ASK_PHONE and digits < 13:
        kind = PHONE
    elif wanted & F.ASK_ADDRESS and digits < 10 and not wanted & F.ASK_EMAIL:
        kind = ADDRESS

    money = shape[first] & F.MONEY
    if _is_date(context, points, first, end):
        return 0
    if digits >= _ALWAYS and not money and not (quantity and digits < 13) and (single > 2 or not union & F.TENS):
        return kind
    if digits >= 12 and not money:
        return kind
    if 3 <= end - first <= 5 and flags[end - 2] & flags[end - 1] & F.LETTER and not flags[end - 3] & F.LETTER:
        letters = points[context.start[end - 2]] | 32, points[context.start[end - 1]] | 32
        if letters in ((97, 109), (112, 109)) and digits <= 6 and not wanted & F.ASK_NUMBER:  # "six ten a m"
            return -1
    stated = last & F.ENDING or near & F.ENDING and last & F.SPELLS
    if money or shape[end - 1] & F.BEFORE_PERCENT or (after & F.UNIT and not stated and single < 4):
        return kind if kind == SECRET and bare and not money and digits >= 3 else -1
    if quantity and digits < 7:
        return 0 if bare and wanted & _IDENTIFIER else -1
    if stated and digits >= 2 and not after & (F.MONTH | F.ORDINAL):
        return kind
    if (last | after) & F.MONTH or after & F.ORDINAL and digits <= 2:
        return kind if single >= 4 and digits > 4 else 0
    plain = digits >= 3 and not union & (F.TENS | F.SCALE)
    if asked & _IDENTIFIER and (bare and (digits >= 2 or asked & F.ASK_SECRET) or plain and kind == SECRET):
        return kind
    if follows and (bare and (single == digits or digits > 2) or single >= 2 and single == digits):
        return follows
    if union & (F.TENS | F.SCALE) and not union & (F.DIGITS | F.CODE):  # "two eighteen forty" is usually money
        named = last & (_IDENTIFIER | F.COPULA) and cues & _IDENTIFIER and not near & F.PRICE
        return kind if single >= 4 or digits >= 7 or named and digits >= 3 + (kind != SECRET) else 0
    if union & F.CODE:
        return kind if digits >= 6 or digits >= 4 and (bare or wanted & _IDENTIFIER) else 0
    if single >= 3 and not (single == 3 and near & F.PRICE):
        return kind
    priced = near & F.PRICE and not last & _IDENTIFIER and not flags_before(flags, first, opening, 2) & F.ASK_SECRET
    if digits == 4 and end == first + 1 and not bare and not cues & _IDENTIFIER:
        year = points[context.start[first]] * 100 + points[context.start[first] + 1] in (4957, 5048)  # 19 or 20
        if priced or year and (last & F.DATED or near & F.MONTH):
            return 0
    if digits >= 4:
        return kind
    prefixed = (
        last & F.CONTENT and not last & (ORDINARY | FAMILIAR) and context.end[first - 1] - context.start[first - 1] <= 3
    )
    return kind if digits == 3 and (prefixed or cues & _IDENTIFIER and not priced) else 0


@kernel
def mask_numbers(context: Context, points: Ints, kinds: Ints) -> None:
    """Mask the runs of digits that identify someone, and unmask plain amounts that the tagger took for them."""
    flags, shape = context.flags, context.shape
    for call in range(len(context.calls) - 1):
        recent, recent_end = 0, -99
        held_first = held_end = -99  # an unmasked run that closed its utterance: perhaps a number's first digits
        for utterance in range(context.calls[call], context.calls[call + 1]):
            token, stop = context.tokens[utterance], context.tokens[utterance + 1]
            opening = token
            while token < stop:
                word = flags[token]
                if not word & _PART or shape[token] & F.BRACKETED and not word & (F.DIGITS | F.CODE):
                    token += 1
                    continue
                end = _run_end(flags, shape, token, stop)
                if word & (F.DETERMINER | F.ZERO) and not word & _DIGIT:
                    spelled = end > token + 1 and not flags[token + 1] & (F.SCALE | F.TENS | F.DIGITS)
                    if not spelled:
                        token += 1
                        continue
                follows = recent if token - recent_end <= (6 if token - opening < 3 else 1) else 0
                kind = _judge(context, points, utterance, token, end, follows)
                digits, single, union, _ = _measure(context, points, token, end)
                joined = token == opening and token - held_end <= 2 and union & _DIGIT != 0
                if kind == 0 and joined and single == digits and end - token + held_end - held_first >= 4:
                    kind = NUMBER
                if kind > 0:
                    paint(kinds, token, end, kind)
                    before = token - 1  # the letters of "XVU 300"
                    short = token > opening and context.end[before] - context.start[before] <= 4
                    if (
                        short
                        and not flags[before] & (ORDINARY | FAMILIAR | SAYS_NOTHING)
                        and points[context.start[before]] < 128
                    ):
                        paint(kinds, before, token, kind)
                    if joined:
                        paint(kinds, held_first, held_end, kind)
                elif kind < 0:
                    for inside in range(token, end):
                        if kinds[inside] != ADDRESS and kinds[inside] != BIRTH_DATE:
                            kinds[inside] = 0
                if kinds[end - 1] in (NUMBER, SECRET, PHONE):
                    recent, recent_end = kinds[end - 1], end
                elif kind == 0 and end == stop and single == digits and union & _DIGIT:
                    held_first, held_end = held_first if joined else token, end
                token = end
