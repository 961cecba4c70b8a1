"""Rules for what is said over several turns: a long number read out in pieces, and a card's expiry date."""

from callgist.arrays import Ints
from callgist.components.masking.context import NUMBER, Context, paint
from callgist.components.masking.lexicon import SAYS_NOTHING
from callgist.components.masking.runs import DIGIT, PART, measure
from callgist.jit import inner, kernel
from callgist.text import flags as F

_FEWEST_DIGITS = 10  # in the pieces together
_LONGEST_GAP = 6  # utterances of small talk between two pieces
_CARD_REACH, _EXPIRY_REACH = 80, 30  # tokens from "card" to "expires", and from that to a date or its reading back
_DATE = DIGIT | F.MONTH | F.ZERO | F.SCALE


@inner
def _bare_digits(context: Context, utterance: int) -> int:
    """Return how many digits an utterance holds, if it says nothing else."""
    first, stop, seen = context.tokens[utterance], context.tokens[utterance + 1], 0
    for token in range(first, stop):
        if not context.flags[token] & (PART | SAYS_NOTHING) or context.flags[token] & (F.UNIT | F.MONTH | F.SCALE):
            return 0
        seen |= context.flags[token]
    return measure(context, first, stop).digits if seen & DIGIT else 0


@inner
def _mask_digits(context: Context, kinds: Ints, utterance: int) -> None:
    for token in range(context.tokens[utterance], context.tokens[utterance + 1]):
        if context.flags[token] & (DIGIT | F.REPEATER) or context.flags[token] & PART and token and kinds[token - 1]:
            paint(kinds, token, token + 1, NUMBER)


@kernel
def mask_pieces(context: Context, kinds: Ints) -> None:
    """Mask one speaker's bare numbers, however they are written, where they add up to a long one."""
    for call in range(len(context.calls) - 1):
        pending, latest, digits = 0, -1, 0
        for utterance in range(context.calls[call], context.calls[call + 1]):
            found = _bare_digits(context, utterance)
            if not found:
                continue
            if latest < 0 or utterance - latest > _LONGEST_GAP:
                pending, latest, digits = utterance, utterance, 0
            if context.speaker[utterance] == context.speaker[latest]:
                latest, digits = utterance, digits + found
            while digits >= _FEWEST_DIGITS and pending <= utterance:
                if _bare_digits(context, pending):
                    _mask_digits(context, kinds, pending)
                pending += 1


@inner
def _month_and_year(context: Context, first: int, stop: int) -> int:
    """Return the end of "09/28", "September 2028" or "oh nine twenty eight" if it starts at a token, or that token."""
    flags, end = context.flags, first
    while end < min(stop, first + 6) and flags[end] & _DATE and not (end > first and context.shape[end] & F.FIRST):
        end += 1
    run = measure(context, first, max(end, first + 1))
    amount = run.money or run.percent or end < stop and flags[end] & (F.UNIT | F.ORDINAL)
    return end if not amount and (run.digits >= 3 or run.flags & F.MONTH and run.digits >= 2) else first


@kernel
def mask_expiries(context: Context, kinds: Ints) -> None:
    """Mask the dates that follow a card's "expires"."""
    flags = context.flags
    for call in range(len(context.calls) - 1):
        first, stop = context.tokens[context.calls[call]], context.tokens[context.calls[call + 1]]
        card = expiry = first - _CARD_REACH - 1
        for token in range(first, stop):
            if flags[token] & F.CARD:
                card = token
            elif flags[token] & F.EXPIRY and token - card <= _CARD_REACH:
                expiry = token
            elif token - expiry <= _EXPIRY_REACH and flags[token] & _DATE and not flags[token - 1] & _DATE:
                paint(kinds, token, _month_and_year(context, token, stop), NUMBER)
