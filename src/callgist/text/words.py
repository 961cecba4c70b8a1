"""What is known about a single word in a language: its flags, its stem and its stored form."""

import re
import tomllib
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import Stemmer

from callgist.text import flags as F

_DATA = Path(__file__).with_name("data")
_DIGIT = re.compile(r"\d")
_NUMBER_WITH_SUFFIX = re.compile(r"\d{1,4}(st|nd|rd|th|am|pm|k|gb|mb|tb|kg|mg|ml|km|mm|cm|mbps|kwh|p|g|s|x)")
_LONGEST_NUMBER_WORD = 48
_DIGIT_SHAPES = ("<digit>", "<two-digits>", "<three-digits>", "<four-digits>", "<digits>")


class Word(NamedTuple):
    flags: int
    stem: str  # empty unless it is a content word
    form: str  # what a model may store: the word itself, or its shape if it holds a digit


@cache
def languages() -> dict[str, dict[str, Any]]:
    """Return each language's stemmer and word lists, by ISO 639-1 code."""
    english, others = (tomllib.loads((_DATA / name).read_text("utf-8")) for name in ("en.toml", "others.toml"))
    return {"en": english, **others}


@cache
def listed(language: str) -> dict[str, int]:
    """Return the flags of every word in a language's lists."""
    found: dict[str, int] = {}
    for name, words in languages().get(language, {}).get("words", {}).items():
        for word in words.split():
            found[word] = found.get(word, 0) | getattr(F, name.upper())
    return found


@cache
def _patterns() -> list[tuple[re.Pattern[str], int]]:
    entries = (entry.get("patterns", {}) for entry in languages().values())
    return [(re.compile(pattern), getattr(F, name.upper())) for entry in entries for name, pattern in entry.items()]


def foreign_flags(word: str) -> int:
    """Return the flags that any language with spaces, but English, gives a word."""
    flags = 0
    for language in languages().keys() - {"en", "ja"}:
        flags |= listed(language).get(word, 0)
    for pattern, flag in _patterns() if len(word) <= _LONGEST_NUMBER_WORD else ():
        flags |= flag if pattern.fullmatch(word) else 0
    return flags


@cache
def describer(language: str) -> Callable[[str], Word]:
    """Return a function that describes lower-case words, and remembers the common ones."""
    known = listed(language)
    try:
        stem = Stemmer.Stemmer(languages().get(language, {}).get("stemmer", language), 0).stemWord
    except (KeyError, UnicodeError):
        stem = str

    @lru_cache(maxsize=1 << 17)
    def describe(word: str) -> Word:
        if word.isdecimal():
            return Word(F.DIGITS | F.CONTENT, word, _DIGIT_SHAPES[min(len(word), 5) - 1])
        if _DIGIT.search(word):
            if suffixed := _NUMBER_WITH_SUFFIX.fullmatch(word):
                ordinal = suffixed[1] in ("st", "nd", "rd", "th")
                kind, shape = (F.ORDINAL, "<ordinal>") if ordinal else (F.UNIT, "<measure>")
                return Word(kind | F.CONTENT, word, shape)
            return Word(F.CODE | F.CONTENT, word, "<code>")
        flags = known.get(word, 0) | (F.LETTER if len(word) == 1 and word.isascii() else 0)
        if flags & F.FUNCTION:
            return Word(flags, "", word)
        return Word(flags | F.CONTENT, stem(word) or word, word)

    return describe
