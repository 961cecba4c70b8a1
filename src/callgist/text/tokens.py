"""Cuts a whole batch of text into tokens in one compiled pass."""

import unicodedata
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from callgist.arrays import Ints
from callgist.jit import inner, kernel
from callgist.text import flags as F

# Classes of character. Those up to _DIGIT make words.
_UNSPACED, _LOWER, _UPPER, _DIGIT, _APOSTROPHE, _SPACE, _DOT, _STOP, _QUESTION, _COMMA, _COLON = range(11)
_AT, _MONEY, _PERCENT, _OPEN, _CLOSE, _OTHER, _INVISIBLE = range(11, 18)
_SIGNS = {
    "'’": _APOSTROPHE, ".": _DOT, "!。！": _STOP, "?？": _QUESTION, ",;、，—–…": _COMMA, ":：": _COLON,
    "@＠": _AT, "%％": _PERCENT, "[<": _OPEN, "]>": _CLOSE,
}  # fmt: skip
_CATEGORIES = {"Lu": _UPPER, "Nd": _DIGIT, "Sc": _MONEY, "Zs": _SPACE, "Cc": _SPACE, "Cf": _INVISIBLE}
_LONGEST_NOTE = 30  # characters between the brackets of a recogniser's note
# Thai, Korean, Japanese and Chinese, whose words run on with no space before a number.
UNSPACED_SCRIPTS = ((0x0E01, 0x0E3A), (0x0E40, 0x0E4E), (0x3041, 0x9FFF), (0xAC00, 0xD7AF), (0xFF66, 0xFF9F))


def _by_class(shapes: dict[int, int]) -> Ints:
    return np.array([shapes.get(kind, 0) for kind in range(_INVISIBLE + 1)])


# The shape that a sign gives to the token after it, and to the one before.
_GIVES_NEXT = _by_class({
    _DOT: F.AFTER_STOP | F.AFTER_DOT, _STOP: F.AFTER_STOP, _QUESTION: F.AFTER_STOP | F.AFTER_QUESTION,
    _COMMA: F.AFTER_COMMA, _COLON: F.AFTER_COLON, _AT: F.AFTER_AT, _MONEY: F.MONEY,
})  # fmt: skip
_GIVES_PREVIOUS = _by_class(
    {
        _DOT: F.BEFORE_STOP,
        _STOP: F.BEFORE_STOP,
        _QUESTION: F.BEFORE_STOP | F.BEFORE_QUESTION,
        _PERCENT: F.BEFORE_PERCENT,
    }
)


class Tokens(NamedTuple):
    words: list[str]  # the batch's distinct words, in lower case
    word: Ints  # [token] index into words
    start: Ints  # [token] offsets into the batch's text
    end: Ints
    shape: Ints  # [token] CAPITAL, AFTER_STOP and the like
    offsets: Ints  # [utterance + 1] each utterance's tokens


def code_points(text: str) -> Ints:
    """Return text as an array in which an offset counts characters."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


@cache
def _characters() -> Ints:
    """Return, for each code point of the basic plane, its lower case << 8 | its class."""
    table = np.arange(0x10001, dtype=np.uint32) << 8 | _LOWER  # Scripts that are not visited below are all letters.
    for code in (*range(0x0E80), *range(0x1E00, 0x2200), *range(0x3000, 0x3040), *range(0xFE00, 0xFF66)):
        character = chr(code)
        category = unicodedata.category(character)
        kind = _CATEGORIES.get(category, _LOWER if category[0] in "LM" else _OTHER)
        table[code] = ord(character.lower()[0]) << 8 | kind
    table[0x2200:0x2C00] = table[0xD800:0xF900] = table[0x10000] = _OTHER
    for first, last in UNSPACED_SCRIPTS:
        table[first : last + 1] = np.arange(first, last + 1) << 8 | _UNSPACED
    for signs, kind in _SIGNS.items():
        table[[ord(sign) for sign in signs]] = ord(signs[0]) << 8 | kind
    return table


def tokenise(text: str, characters: Ints) -> Tokens:
    """Tokenise utterances that lie in `text` at the given offsets, each followed by one separator."""
    points = code_points(text)
    room = len(points) // (2 if text.isascii() else 1) + 1
    word, start, end = (np.empty(room, np.int32) for _ in range(3))
    shape, hashes = np.empty(room, np.int16), np.empty(room, np.uint64)
    offsets = np.zeros(len(characters), np.int64)
    _scan(points, characters, _characters(), start, end, shape, hashes, offsets)
    count = offsets[-1]
    spellings = _number_words(points, _characters(), start, end, hashes[:count], word)
    words = spellings.tobytes().decode("utf-32-le").split("\n")[:-1]
    return Tokens(words, word[:count], start[:count], end[:count], shape[:count], offsets)


@inner
def _entry(table: Ints, points: Ints, at: int) -> int:
    return table[min(points[np.uint64(at)], 0x10000)]


@inner
def _read_word(points: Ints, table: Ints, at: int) -> tuple[int, int, Any]:
    """Return where the word that starts here ends, its capitals, and its hash."""
    entry = _entry(table, points, at)
    kind = entry & 255
    capital, unspaced, lower, digest = kind == _UPPER, kind == _UNSPACED, False, np.uint64(0xCBF29CE484222325)
    while True:
        if kind != _INVISIBLE:
            digest = (digest ^ np.uint64(entry >> 8)) * np.uint64(0x100000001B3)
        lower |= kind == _LOWER
        at += 1
        entry = _entry(table, points, at)
        kind = entry & 255
        if kind > _DIGIT:
            if not (kind in (_APOSTROPHE, _INVISIBLE) and _entry(table, points, at + 1) & 255 <= _DIGIT):
                break
        elif (kind == _UNSPACED) != unspaced:  # A number or an address inside a Chinese sentence is its own word.
            break
    return at, 0 if not capital else F.CAPITAL if lower else F.CAPITAL | F.UPPER, digest


@inner
def _after_sign(kind: int, gap: int) -> int:
    """Return what stands before the next token, once a sign has been passed."""
    gap |= _GIVES_NEXT[kind]
    return gap & ~F.GLUED if kind in (_SPACE, _STOP, _QUESTION) else gap


@kernel
def _scan(
    points: Ints, characters: Ints, table: Ints, start: Ints, end: Ints, shape: Ints, hashes: Ints, offsets: Ints
) -> None:
    """Find each token's extent, shape and hash."""
    count = 0
    for utterance in range(len(characters) - 1):
        at, stop = characters[utterance], characters[utterance + 1] - 1
        first, gap, note_from, note_at = count, F.FIRST, -1, 0
        while at < stop:
            kind = _entry(table, points, at) & 255
            if kind <= _DIGIT:
                if gap & F.GLUED:  # as in 64.20 or 1,000
                    gap &= ~(F.AFTER_STOP | F.AFTER_QUESTION)
                    shape[count - 1] &= ~(F.BEFORE_STOP | F.BEFORE_QUESTION)
                start[count] = at
                at, capitals, hashes[count] = _read_word(points, table, at)
                shape[count], end[count] = gap | capitals, at
                count, gap = count + 1, F.GLUED
                continue
            gap = _after_sign(kind, gap)
            if kind != _SPACE and count > first:
                shape[count - 1] |= _GIVES_PREVIOUS[kind]
            if kind == _OPEN:
                note_from, note_at = count, at
            elif kind == _CLOSE and note_from >= 0:
                for token in range(note_from, count if at - note_at <= _LONGEST_NOTE else 0):
                    shape[token] |= F.BRACKETED
                note_from = -1
            at += 1
        offsets[utterance + 1] = count


@kernel
def _number_words(points: Ints, table: Ints, start: Ints, end: Ints, hashes: Ints, word: Ints) -> Ints:
    """Number the distinct words in order of appearance, and return their spellings, one a line."""
    spellings = np.empty(len(points) + len(hashes), np.uint32)
    seen = np.empty(len(hashes), np.uint64)
    size = 1024
    slots = np.zeros(size, np.int32)
    distinct = written = 0
    for token in range(len(hashes)):
        slot = np.int64(hashes[token] >> np.uint64(20)) & (size - 1)
        while slots[slot] and seen[slots[slot] - 1] != hashes[token]:
            slot = (slot + 1) & (size - 1)
        if slots[slot]:
            word[token] = slots[slot] - 1
            continue
        word[token], seen[distinct] = distinct, hashes[token]
        distinct += 1
        slots[slot] = distinct
        for at in range(start[token], end[token]):
            entry = table[min(points[at], 0x10000)]
            if entry & 255 != _INVISIBLE:
                spellings[written] = entry >> 8
                written += 1
        spellings[written] = 10
        written += 1
        if distinct * 4 > size:
            size *= 4
            slots = np.zeros(size, np.int32)
            for known in range(distinct):
                slot = np.int64(seen[known] >> np.uint64(20)) & (size - 1)
                while slots[slot]:
                    slot = (slot + 1) & (size - 1)
                slots[slot] = known + 1
    return spellings[:written]
