"""Finds the characters that a line shows: less its "um, so", and with its currency sign and full stop."""

from typing import NamedTuple

import numpy as np

from callgist.annotated import Annotated
from callgist.arrays import Ints
from callgist.jit import inner, kernel
from callgist.text import flags as F
from callgist.text.tokens import code_points

UTTERANCE, START, END, TOKENS = range(4)
_SPACE, _COMMA = ord(" "), ord(",")


class Extents(NamedTuple):
    """A line has a part in each of its speaker's utterances that it runs through."""

    parts: Ints  # [part, 4] UTTERANCE, START, END and TOKENS
    offsets: Ints  # [line + 1]
    main: Ints  # [line] its longest part
    characters: Ints  # [line]


def extents_of(annotated: Annotated, chosen: Ints) -> Extents:
    """Measure some lines."""
    batch, lines, tokens = annotated.batch, annotated.lines, annotated.batch.tokens
    firsts, stops = _trim(batch.token_flags, tokens.shape, lines.tokens[chosen], lines.tokens[chosen + 1])
    parts, offsets, main = _divide(firsts, stops, lines.utterance[chosen], tokens.offsets, batch.speaker)
    _widen(parts, code_points(batch.text), tokens.start, tokens.end, tokens.offsets, batch.characters)
    sizes = np.append(0, np.cumsum(parts[:, END] - parts[:, START]))
    return Extents(parts, offsets, main, np.diff(sizes[offsets]))


@inner
def _is_literal(flags: Ints, shape: Ints, token: int) -> bool:
    """Whether a word that may open a line idly means something here, as in "right side"."""
    return bool(flags[token] & F.COURTESY and not flags[token + 1] & F.FILLER and not shape[token + 1] & F.AFTER_COMMA)


@kernel
def _trim(flags: Ints, shape: Ints, firsts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    for line in range(len(firsts)):
        first, stop = firsts[line], stops[line]
        while first < stop - 2 and (flags[first] & F.LEAD or shape[first] & F.BRACKETED):
            if _is_literal(flags, shape, first):
                break
            first += 1
        while stop > first + 2 and flags[stop - 1] & F.LEAD and flags[stop - 1] & F.FUNCTION:
            if shape[stop - 1] & F.BEFORE_STOP:  # "I hope so."
                break
            stop -= 1
        firsts[line], stops[line] = first, stop
    return firsts, stops


@kernel
def _divide(firsts: Ints, stops: Ints, opens_in: Ints, tokens: Ints, speaker: Ints) -> tuple[Ints, Ints, Ints]:
    """Cut ranges of tokens at utterances, leaving out the listener's. START and END count tokens as yet."""
    parts = np.empty((2 * len(firsts) + (stops - firsts).sum(), 4), np.int64)
    offsets, main, count = np.zeros(len(firsts) + 1, np.int64), np.zeros(len(firsts), np.int64), 0
    for line in range(len(firsts)):
        utterance, main[line] = opens_in[line], count
        while utterance < len(speaker) and tokens[utterance] < stops[line]:
            low, high = max(firsts[line], tokens[utterance]), min(stops[line], tokens[utterance + 1])
            if low < high and speaker[utterance] == speaker[opens_in[line]]:
                parts[count, UTTERANCE], parts[count, START], parts[count, END] = utterance, low, high
                parts[count, TOKENS] = high - low
                main[line] = count if high - low > parts[main[line], TOKENS] else main[line]
                count += 1
            utterance += 1
        if count == offsets[line]:  # Trimming left nothing but the listener's words.
            parts[count, UTTERANCE], parts[count, START], parts[count, END] = (
                utterance - 1,
                stops[line] - 1,
                stops[line],
            )
            parts[count, TOKENS], count = 1, count + 1
        offsets[line + 1] = count
    return parts[:count], offsets, main


@kernel
def _widen(parts: Ints, points: Ints, starts: Ints, ends: Ints, tokens: Ints, characters: Ints) -> None:
    """Turn tokens into characters, taking in a currency sign or a quotation mark before, and a full stop after."""
    for part in range(len(parts)):
        utterance, low, high = parts[part, UTTERANCE], parts[part, START], parts[part, END]
        start, end = np.int64(starts[low]), np.int64(ends[high - 1])
        opens, closes = low == tokens[utterance], high == tokens[utterance + 1]
        floor = characters[utterance] if opens else ends[low - 1]
        ceiling = characters[utterance + 1] - 1 if closes else starts[high]
        while start > floor and points[start - 1] > _SPACE:
            start -= 1
        while end < ceiling and points[end] > _SPACE and (closes or points[end] != _COMMA):
            end += 1
        parts[part, START], parts[part, END] = starts[low] if start == floor and not opens else start, end
