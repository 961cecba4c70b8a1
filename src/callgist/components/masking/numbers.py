"""Rules for numbers, written or spoken: which identify someone, and which are amounts, times and dates."""

from typing import NamedTuple

from callgist.arrays import Ints
from callgist.components.masking.context import ADDRESS, BIRTH_DATE, NUMBER, PHONE, SECRET, Context, flags_before, paint
from callgist.components.masking.lexicon import FAMILIAR, ORDINARY, SAYS_NOTHING
from callgist.components.masking.runs import DIGIT, PART, Run, is_date, is_time_of_day, is_year, next_run
from callgist.jit import inner, kernel
from callgist.text import flags as F

IDENTIFIER = F.ASK_NUMBER | F.ASK_SECRET | F.ASK_PHONE | F.ASK_ADDRESS | F.ASK_WORD
_LONG, _VERY_LONG = 9, 12  # So many digits are masked whatever surrounds them; the very long, even as money.
_UNDECIDED, _LEAVE, _AMOUNT = -2, 0, -1  # _LEAVE is for the tagger to judge, and an amount must stay.
_LONGEST_SECRET, _LONGEST_PHONE, _LONGEST_POSTCODE = 8, 12, 9
_ASCII = 128


class _Around(NamedTuple):
    """The flags of the words around a run."""

    last: int
    near: int  # the four before
    cues: int  # the same, and a secret's name from further back
    after: int
    asked: int
    bare: bool  # whether at most one other word says anything
    priced: bool


@inner
def _around(flags: Ints, shape: Ints, run: Run, opening: int, stop: int, asked: int) -> _Around:
    last, near = flags_before(flags, run.first, opening, 1), flags_before(flags, run.first, opening, 4)
    after = flags[run.end] if run.end < stop and not shape[run.end] & (F.AFTER_STOP | F.AFTER_COMMA) else 0
    others = 0
    for token in range(max(opening, run.first - 8), min(stop, run.end + 8)):
        others += not (run.first <= token < run.end or flags[token] & (SAYS_NOTHING | PART))
    cues = near | flags_before(flags, run.first, opening, 7) & F.ASK_SECRET
    priced = near & F.PRICE and not last & IDENTIFIER and not flags_before(flags, run.first, opening, 2) & F.ASK_SECRET
    return _Around(last, near, cues, after, asked, others <= 1, bool(priced))


@inner
def _wanted(around: _Around) -> int:
    return around.cues if around.cues & IDENTIFIER else around.asked


@inner
def _kind_wanted(run: Run, around: _Around) -> int:
    wanted = _wanted(around)
    if wanted & (F.ASK_SECRET | F.ASK_WORD) and run.digits <= _LONGEST_SECRET and not around.near & F.ENDING:
        return SECRET
    if wanted & F.ASK_PHONE and run.digits <= _LONGEST_PHONE:
        return PHONE
    return (
        ADDRESS if wanted & F.ASK_ADDRESS and run.digits <= _LONGEST_POSTCODE and not wanted & F.ASK_EMAIL else NUMBER
    )


@inner
def _is_ending(around: _Around) -> bool:
    """ "The card ending 4417", "that ends in 12"."""
    return bool(around.last & F.ENDING or around.near & F.ENDING and around.last & F.SPELLS)


@inner
def _is_long(run: Run) -> bool:
    spelled_out = run.single > 2 or not run.flags & F.TENS
    plain = not run.money and not (run.quantity and run.digits <= _VERY_LONG)
    return run.digits >= _LONG and plain and spelled_out or run.digits >= _VERY_LONG + run.money


@inner
def _as_amount(run: Run, around: _Around, kind: int) -> int:
    """Judge what is written as money or a measure, or stands beside "error" or "model"."""
    if run.money or run.percent or (around.after & F.UNIT and not _is_ending(around) and run.single < 4):
        return kind if kind == SECRET and around.bare and not run.money and run.digits >= 3 else _AMOUNT
    if run.quantity and run.digits < 7:
        return _LEAVE if around.bare and _wanted(around) & IDENTIFIER else _AMOUNT
    return _AMOUNT if (around.last | around.after) & F.THING and run.digits <= 7 and not around.bare else _UNDECIDED


@inner
def _by_place(run: Run, around: _Around, kind: int, follows: int) -> int:
    """Judge a run that ends a card, stands in a date, answers a question, or goes on from a masked number."""
    if _is_ending(around) and run.digits >= 2 and not around.after & (F.MONTH | F.ORDINAL):
        return kind
    if (around.last | around.after) & F.MONTH or around.after & F.ORDINAL and run.digits <= 2:
        return kind if run.single >= 4 and run.digits > 4 else _LEAVE
    answers = around.bare and (run.digits >= 2 or around.asked & F.ASK_SECRET)
    if around.asked & IDENTIFIER and (
        answers or run.digits >= 3 and not run.flags & (F.TENS | F.SCALE) and kind == SECRET
    ):
        return kind
    one_by_one = run.single == run.digits
    goes_on = around.bare and (one_by_one or run.digits > 2) or run.single >= 2 and one_by_one
    return follows if follows and goes_on else _UNDECIDED


@inner
def _identifies_by_form(run: Run, around: _Around, kind: int, year: bool, prefixed: bool) -> bool:
    cued = around.cues & IDENTIFIER != 0
    if run.flags & (F.TENS | F.SCALE) and not run.flags & (F.DIGITS | F.CODE):  # "two eighteen forty" is usually money
        named = around.last & (IDENTIFIER | F.COPULA) != 0 and cued and not around.near & F.PRICE
        return run.single >= 4 or run.digits >= 7 or named and run.digits >= 3 + (kind != SECRET)
    if run.flags & F.CODE:
        return run.digits >= 6 or run.digits >= 4 and (around.bare or _wanted(around) & IDENTIFIER != 0)
    if run.single >= 3 and not (run.single == 3 and around.near & F.PRICE):
        return True
    if run.digits == 4 and run.end == run.first + 1 and not around.bare and not cued:
        return not (around.priced or year and (around.last & F.DATED or around.near & F.MONTH))
    return run.digits >= 4 or run.digits == 3 and (prefixed or cued and not around.priced)


@inner
def _has_prefix(context: Context, run: Run, opening: int, longest: int) -> bool:
    """Whether a few letters that are no word stand before a run, as in "XVU 300"."""
    before = run.first - 1
    if before < opening or context.flags[before] & (ORDINARY | FAMILIAR | SAYS_NOTHING) or context.foreign[before]:
        return False
    return context.end[before] - context.start[before] <= longest and context.points[context.start[before]] < _ASCII


@inner
def _judge(context: Context, utterance: int, run: Run, follows: int) -> int:
    """Return a run's kind, _LEAVE or _AMOUNT. `follows` is the kind of a number that has only just been said."""
    opening, stop = context.tokens[utterance], context.tokens[utterance + 1]
    if not run.flags & DIGIT or is_date(context, run):
        return _LEAVE
    around = _around(context.flags, context.shape, run, opening, stop, context.asked[utterance])
    kind = _kind_wanted(run, around)
    if _is_long(run):
        return kind
    if is_time_of_day(context, run) and not _wanted(around) & F.ASK_NUMBER:
        return _AMOUNT
    verdict = _as_amount(run, around, kind)
    verdict = _by_place(run, around, kind, follows) if verdict == _UNDECIDED else verdict
    if verdict != _UNDECIDED:
        return verdict
    prefixed = _has_prefix(context, run, opening, 3)
    return kind if _identifies_by_form(run, around, kind, is_year(context, run.first), prefixed) else _LEAVE


@inner
def _apply(context: Context, kinds: Ints, run: Run, opening: int, verdict: int) -> None:
    if verdict > 0:
        paint(kinds, run.first - _has_prefix(context, run, opening, 4), run.end, verdict)
    for token in range(run.first, run.end if verdict == _AMOUNT else run.first):
        kinds[token] *= kinds[token] in (ADDRESS, BIRTH_DATE)


@kernel
def mask_numbers(context: Context, kinds: Ints) -> None:
    """Mask the runs of digits that identify someone, and unmask plain amounts that the tagger took for them."""
    for call in range(len(context.calls) - 1):
        recent, recent_end = 0, -99
        held_first = held_end = -99  # an unmasked run that closed its utterance: perhaps a number's first digits
        for utterance in range(context.calls[call], context.calls[call + 1]):
            opening, stop = context.tokens[utterance], context.tokens[utterance + 1]
            run = next_run(context, opening, stop)
            while run.first < stop:
                follows = recent if run.first - recent_end <= (6 if run.first - opening < 3 else 1) else 0
                verdict, one_by_one = _judge(context, utterance, run, follows), run.single == run.digits
                joined = run.first == opening and run.first - held_end <= 2 and run.flags & DIGIT != 0
                if verdict == _LEAVE and joined and one_by_one and run.end - run.first + held_end - held_first >= 4:
                    verdict = NUMBER
                _apply(context, kinds, run, opening, verdict)
                if verdict > 0 and joined:
                    paint(kinds, held_first, held_end, verdict)
                if kinds[run.end - 1] in (NUMBER, SECRET, PHONE):
                    recent, recent_end = kinds[run.end - 1], run.end
                elif verdict == _LEAVE and run.end == stop and one_by_one and run.flags & DIGIT:
                    held_first, held_end = held_first if joined else run.first, run.end
                run = next_run(context, run.end, stop)
