"""Turns a batch's lines into what the call network reads.

Punctuation, capitals and roles are hints added to a piece's vector. As pieces of their own they would make a call a
sixth longer, and a transcript without them would look like another language.
"""

from collections.abc import Iterator
from enum import IntEnum, auto
from itertools import chain
from typing import NamedTuple

import numpy as np

from callgist.arrays import Bools, Floats, Ints, offsets_of, owners, row_totals, take_rows
from callgist.network.pieces import pieces_of_word
from callgist.text import flags as F
from callgist.text.pack import Batch, Lines

WINDOW = 126  # pieces that the encoder reads at once, unless one line is longer
LINE_FACTS = 10


class Hint(IntEnum):
    """Rows of the network's table of hints. The first four are the roles, in the order of `text.flags`."""

    CALLER = 0
    AGENT = auto()
    SYSTEM = auto()
    UNKNOWN_ROLE = auto()
    NONE = auto()
    CAPITAL = auto()
    UPPER = auto()
    BRACKETED = auto()
    INSIDE_WORD = auto()
    GLUED = auto()
    AFTER_COMMA = auto()
    OPENS_CLAUSE = auto()
    OPENS_SENTENCE = auto()
    OPENS_UTTERANCE = auto()
    OPENS_TURN = auto()
    BEFORE_STOP = auto()
    BEFORE_QUESTION = auto()
    MONEY = auto()
    AFTER_AT = auto()


class Inputs(NamedTuple):
    pieces: Ints  # [piece]
    hints: Ints  # [piece, 4] who says it, how it is written, and what stands before and after it
    lines: Ints  # [line + 1] each line's pieces
    piece_of: Ints  # [token] its first piece
    facts: Floats  # [line, LINE_FACTS] its role, length and place in the call


def inputs_of(batch: Batch, lines: Lines) -> Inputs:
    """Describe every line. Its role may be unknown."""
    spellings = list(map(pieces_of_word, batch.tokens.words))
    spelled = np.fromiter(chain.from_iterable(spellings), np.int64)
    original = _first_of_repeated_tags(batch, lines)
    read = original == np.arange(len(original))
    places, offsets = take_rows(offsets_of(list(map(len, spellings))), batch.tokens.word[read])
    hints = _hints(batch, lines)[read][owners(offsets)]
    inside = np.ones(len(hints), bool)
    inside[offsets[:-1]] = False
    hints[inside, 2] = Hint.INSIDE_WORD
    first_piece = offsets[offsets_of(read)]
    return Inputs(spelled[places], hints, first_piece[lines.tokens], first_piece[original], _facts(batch, lines))


def windows(offsets: Ints) -> Iterator[slice]:
    """Divide one call's lines, given their pieces' offsets, into runs of about equal length that fit a window."""
    first, count = 0, len(offsets) - 1
    while first < count:
        left = offsets[-1] - offsets[first]
        even_share = left / np.ceil(left / WINDOW)
        fits = offsets.searchsorted(offsets[first] + WINDOW, "right") - 1
        stop = max(first + 1, int(min(fits, offsets.searchsorted(offsets[first] + even_share))))
        yield slice(first, stop)
        first = stop


def framed_hints(hints: Ints) -> Ints:
    """Add rows for the pieces that open and close a window."""
    framed = np.full((len(hints) + 2, hints.shape[1]), Hint.NONE, np.int64)
    framed[1:-1] = hints
    return framed


def _opens_line(batch: Batch, lines: Lines) -> Bools:
    opens = np.zeros(len(batch.tokens.word), bool)
    opens[lines.tokens[:-1]] = True
    return opens


def _first_of_repeated_tags(batch: Batch, lines: Lines) -> Ints:
    """Return, for each token, the one that is read for it. A vendor's "[DATE] [DATE] [DATE]" is read once."""
    bracketed = batch.tokens.shape & F.BRACKETED > 0
    run = np.cumsum(~bracketed | _opens_line(batch, lines))
    tags, original = np.flatnonzero(bracketed), np.arange(len(bracketed))
    keys = run[tags] * len(batch.flags) + batch.tokens.word[tags]
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    original[tags] = tags[first][which]
    return original


def _opens_turn(batch: Batch) -> Bools:
    """[utterance] whether another speaker said the one before."""
    return (np.diff(batch.speaker, prepend=-1) != 0) | (np.diff(batch.call_of, prepend=-1) != 0)


def _hints(batch: Batch, lines: Lines) -> Ints:
    shape, line = batch.tokens.shape, owners(lines.tokens)

    def has(flag: int) -> Bools:
        return shape & flag > 0

    def first_that_holds(conditions: dict[Hint, Bools]) -> Ints:
        return np.select(list(conditions.values()), list(conditions), Hint.NONE)

    # Capitals mean nothing in a call that has nothing else.
    cased = (row_totals(~has(F.CAPITAL) & (batch.token_flags & F.DIGITS == 0), batch.call_tokens) > 0)[
        owners(batch.call_tokens)
    ]
    opens_line = _opens_line(batch, lines)
    written = {Hint.BRACKETED: has(F.BRACKETED), Hint.UPPER: has(F.UPPER) & cased, Hint.CAPITAL: has(F.CAPITAL) & cased}
    before = {
        Hint.OPENS_TURN: has(F.FIRST) & _opens_turn(batch)[owners(batch.tokens.offsets)],
        Hint.OPENS_UTTERANCE: has(F.FIRST),
        Hint.OPENS_SENTENCE: opens_line & ~lines.continues[line],
        Hint.OPENS_CLAUSE: opens_line,
        Hint.AFTER_AT: has(F.AFTER_AT),
        Hint.MONEY: has(F.MONEY),
        Hint.GLUED: has(F.GLUED),
        Hint.AFTER_COMMA: has(F.AFTER_COMMA),
    }
    after = {Hint.BEFORE_QUESTION: has(F.BEFORE_QUESTION), Hint.BEFORE_STOP: has(F.BEFORE_STOP)}
    return np.stack((lines.role[line], *map(first_that_holds, (written, before, after))), axis=1).astype(np.int8)


def _facts(batch: Batch, lines: Lines) -> Floats:
    call = owners(lines.offsets)
    since = np.arange(len(call)) - lines.offsets[call]
    until = lines.offsets[call + 1] - 1 - np.arange(len(call))
    opens_utterance = batch.tokens.shape[lines.tokens[:-1]] & F.FIRST > 0
    columns = (
        np.eye(F.UNKNOWN + 1)[lines.role],
        opens_utterance & _opens_turn(batch)[lines.utterance],
        lines.continues,
        np.log(np.diff(lines.tokens)) / 2,
        since / np.maximum(since + until, 1),
        since / (since + 10),
        until / (until + 10),
    )
    return np.column_stack(columns).astype(np.float32)
