"""Rules for email addresses, street addresses, dates of birth and the answers to security questions."""

from callgist.arrays import Ints
from callgist.components.masking.context import (
    ADDRESS,
    BIRTH_DATE,
    CAPITAL,
    EMAIL,
    LOWER,
    SECRET,
    Context,
    flags_before,
    paint,
)
from callgist.components.masking.lexicon import FAMILIAR, ORDINARY, SAYS_NOTHING
from callgist.jit import inner, kernel
from callgist.text import flags as F

_DATE = F.NUMERIC | F.MONTH
_HOUSE = F.DIGITS | F.CODE | F.DIGIT_WORD | F.TENS
_CUES = F.MAIL_END | F.STREET | F.ASK_BIRTH | F.ASK_WORD | F.QUIZ | F.PLACE
_LONGEST_EMAIL = 60  # tokens, spelled out
_LAST_LATIN, _AT_SIGN = 0x2FF, ord("@")


@inner
def _written_email(context: Context, kinds: Ints, token: int, start: int, first: int, stop: int) -> None:
    points, end = context.points, token + 1
    while start > max(first, token - _LONGEST_EMAIL) and context.shape[start] & F.GLUED:
        if points[context.start[start - 1]] > _LAST_LATIN or context.shape[start] & (F.AFTER_COMMA | F.AFTER_COLON):
            break
        start -= 1
    while end < min(stop, token + _LONGEST_EMAIL) and context.shape[end] & F.GLUED:
        if points[context.start[end]] > _LAST_LATIN or context.shape[end] & F.AFTER_COMMA:
            break
        end += 1
    for inside in range(start, end):
        kinds[inside] = EMAIL


@inner
def _spoken_email(context: Context, kinds: Ints, token: int, call_first: int, stop: int) -> None:
    """Work back from "dot com" to "at", and on through the mailbox, which may be in an earlier utterance."""
    flags, shape = context.flags, context.shape
    sign = token - 1
    while sign > max(call_first, token - 12) and not flags[sign] & F.AT:
        sign -= 1
    if sign <= call_first or not flags[sign] & F.AT or kinds[token] == EMAIL and shape[token] & F.GLUED:
        return
    start, words = sign, 0
    while start > max(call_first, sign - _LONGEST_EMAIL):
        word = flags[start - 1]
        linked = start == sign or flags[start] & F.MAIL_SIGN or shape[start] & F.GLUED
        nods = shape[start] & F.FIRST and not word & F.LETTER or shape[start - 1] & F.FIRST and start == sign
        if word & F.BACKCHANNEL and nods:
            sign = start = start - 1  # the other side's "mm hm"
            continue
        if not word & (F.MAIL_SIGN | F.LETTER | F.NUMERIC | F.REPEATER | F.ZERO):
            if word & F.FUNCTION or (not linked and (word & FAMILIAR and word & ORDINARY or words > 2)):
                break
            words += 1
        start -= 1
    if start == sign:  # "find us at example dot com"
        return
    end = token + 1
    while end < min(stop, token + 6) and flags[end] & (F.MAIL_END | F.MAIL_SIGN):
        end += 1
    for inside in range(start, end):
        kinds[inside] = EMAIL


@inner
def _street(context: Context, kinds: Ints, token: int, first: int, stop: int) -> None:
    """A house number, a name of up to three words, a kind of street, and the town after it."""
    flags = context.flags
    start = token
    while start > max(first, token - 3) and not flags[start - 1] & (_HOUSE | F.UNIT | SAYS_NOTHING):
        start -= 1
    if start in (token, first) or not flags[start - 1] & _HOUSE or context.case[token - 1] == LOWER:
        return
    while start > max(first, token - 9) and flags[start - 1] & (_HOUSE | F.SCALE):
        start -= 1
    end = token + 1
    while end < min(stop, token + 7) and not context.shape[end] & F.AFTER_STOP and not flags[end] & SAYS_NOTHING:
        if context.case[end] != CAPITAL and flags[end] & ORDINARY and not flags[end] & F.CODE:
            break
        end += 1
    paint(kinds, start, end, ADDRESS)


@inner
def _birth_date(context: Context, kinds: Ints, first: int, stop: int) -> None:
    """Mask the first date that starts within a few words, with the small words inside it."""
    flags, start = context.flags, first
    while start < min(stop, first + 12):
        end, parts = start, 0
        if flags[start] & _DATE:
            for token in range(start, min(stop, start + 16)):
                if flags[token] & _DATE:
                    end, parts = token + 1, parts + 1
                elif token - end >= 2 or not flags[token] & (F.FUNCTION | F.UNIT | F.ZERO):
                    break
        if parts >= 2 or parts == 1 and flags[start] & F.DIGITS and context.end[start] - context.start[start] >= 4:
            paint(kinds, start, end, BIRTH_DATE)
            return
        start += 1


@inner
def _answer(context: Context, kinds: Ints, first: int, stop: int, asked: int) -> None:
    """Mask what a short answer to a security question or a request for an address consists of."""
    flags, substance = context.flags, 0
    for token in range(first, stop):
        substance += not flags[token] & (SAYS_NOTHING | F.NUMERIC | F.QUIZ | F.ASK_WORD) and not kinds[token]
    for token in range(first, stop):
        word = flags[token]
        if word & (SAYS_NOTHING | F.QUIZ | F.ASK_WORD | F.WAITS) or context.shape[token] & F.BRACKETED:
            continue
        strange = not word & (FAMILIAR | ORDINARY) or context.case[token] == CAPITAL
        if asked & F.ASK_WORD and (substance <= 2 and stop - first <= 8 or strange and substance <= 6):
            paint(kinds, token, token + 1, SECRET)
        elif asked & (F.ASK_ADDRESS | F.ASK_EMAIL) and (strange and substance <= 6 or word & F.PLACE):
            paint(kinds, token, token + 1, EMAIL if asked & F.ASK_EMAIL else ADDRESS)


@inner
def _numbered_place(context: Context, kinds: Ints, token: int, stop: int) -> None:
    """A Japanese address: 港区芝公園4丁目2-8."""
    flags, end = context.flags, token + 1
    while end < min(stop, token + 14) and not flags[end] & (F.FUNCTION | F.UNIT):
        end += 1
    if flags[end - 1] & F.DIGITS and not (end < stop and flags[end] & F.UNIT):
        paint(kinds, token, end, ADDRESS)


@inner
def _told_secret(context: Context, kinds: Ints, token: int, stop: int) -> None:
    """ "The password is ..."."""
    flags = context.flags
    for told in range(token + 1, min(stop, token + 5)):
        if flags[told - 1] & F.COPULA or flags[told] & F.CODE:
            if not flags[told] & (FAMILIAR | SAYS_NOTHING) or flags[told] & F.CODE or context.case[told] == CAPITAL:
                paint(kinds, told, told + 1, SECRET)
            break


@inner
def _follow_cue(context: Context, kinds: Ints, token: int, first: int, stop: int, call_first: int) -> None:
    flags, word = context.flags, context.flags[token]
    dotted = context.shape[token] & F.AFTER_DOT and context.shape[token] & F.GLUED
    if word & F.MAIL_END and token > call_first and (dotted or flags[token - 1] & (F.MAIL_SIGN | F.AT)):
        _spoken_email(context, kinds, token, call_first, stop)
    if word & F.STREET:
        _street(context, kinds, token, first, stop)
    if word & F.ASK_BIRTH:
        _birth_date(context, kinds, token + 1, stop)
    if word & F.PLACE:
        _numbered_place(context, kinds, token, stop)
    quiz = word & F.QUIZ and flags_before(flags, token, first, 1) & (F.FAVOURITE | F.ASK_SECRET | F.ASK_WORD)
    if word & F.ASK_WORD or quiz:
        _told_secret(context, kinds, token, stop)


@inner
def _after_at_sign(context: Context, kinds: Ints, token: int, first: int, stop: int) -> None:
    domain_follows = flags_before(context.flags, min(token + 3, stop), token, 3) & F.MAIL_END
    if token > first and (context.shape[token] & F.GLUED or domain_follows):
        _written_email(context, kinds, token, token - 1, first, stop)
    elif context.points[context.start[token] - 1] == _AT_SIGN and not context.flags[token] & F.DIGITS:  # a handle
        _written_email(context, kinds, token, token, token, stop)


@kernel
def mask_contacts(context: Context, kinds: Ints) -> None:
    """Apply this module's rules wherever a word or a question calls for one."""
    flags, shape = context.flags, context.shape
    for call in range(len(context.calls) - 1):
        call_first = context.tokens[context.calls[call]]
        for utterance in range(context.calls[call], context.calls[call + 1]):
            first, stop, asked = context.tokens[utterance], context.tokens[utterance + 1], context.asked[utterance]
            if asked & F.ASK_BIRTH:
                _birth_date(context, kinds, first, stop)
            for token in range(first, stop):
                if shape[token] & F.AFTER_AT:
                    _after_at_sign(context, kinds, token, first, stop)
                if flags[token] & _CUES:
                    _follow_cue(context, kinds, token, first, stop, call_first)
            if asked & (F.ASK_WORD | F.ASK_ADDRESS | F.ASK_EMAIL):
                _answer(context, kinds, first, stop, asked)
