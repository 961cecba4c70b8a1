"""Recognises a call's language from its script and its function words."""

import re
from functools import cache, lru_cache
from itertools import repeat

import numpy as np

from callgist.arrays import Floats, Ints, sum_rows
from callgist.text.tokens import Tokens
from callgist.text.words import languages

UNKNOWN = "und"
_JAPANESE = re.compile(r"[\u3041-\u30ff]")
_NAMES = {"jp": "ja", "jpn": "ja", "japanese": "ja", "日本語": "ja", "eng": "en"}
_NOT_STATED = {"", "und", "unknown", "auto", "multi", "none"}
_TELLING = ("function", "courtesy", "digit_word", "tens")  # A call may be little more than a spoken number.
_FEWEST_HITS = 4  # function words, to overrule the expected language
_FEWEST_WORDS = 30  # to conclude that a call is in none of the listed languages
_LEAST_SHARE = 0.1  # of a call's words that are function words, in its own language


@lru_cache(maxsize=256)
def language_code(stated: str | None) -> str | None:
    """Reduce "en-GB", "EN_us" or "English" to "en"."""
    name = re.split(r"[-_ (]", (stated or "").strip().lower())[0]
    if name in _NOT_STATED:
        return None
    return (_NAMES | {entry.get("stemmer"): code for code, entry in languages().items()}).get(name, name)


@cache
def _evidence() -> tuple[list[str], dict[str, int], Floats]:
    """Return the languages with a list, each listed word's row, and a [row, language] table of ones."""
    lists = {
        code: " ".join(entry["words"].get(name, "") for name in _TELLING).split()
        for code, entry in languages().items()
        if "function" in entry["words"]
    }
    rows = {word: row for row, word in enumerate(sorted({w for words in lists.values() for w in words}), 1)}
    table = np.zeros((len(rows) + 1, len(lists)), np.float32)
    for column, words in enumerate(lists.values()):
        table[[rows[word] for word in words], column] = 1
    return list(lists), rows, table


def detect(text: str, characters: Ints, tokens: Tokens, offsets: Ints, expected: str) -> list[str]:
    """Return a language for each call. `expected` wins wherever the evidence is thin."""
    codes, rows, table = _evidence()
    row = np.fromiter(map(rows.get, tokens.words, repeat(0)), np.int32, len(tokens.words))
    hits = sum_rows(table[row], tokens.word, offsets).tolist()
    spelled = np.fromiter(map(str.isalpha, tokens.words), np.float32, len(row))[:, None].copy()
    sizes = sum_rows(spelled, tokens.word, offsets)[:, 0].tolist()
    latin = "en" if expected == "ja" else expected
    any_japanese = not text.isascii() and _JAPANESE.search("".join(tokens.words)) is not None
    found = []
    for call, (counts, words) in enumerate(zip(hits, sizes, strict=True)):
        start, stop = characters[call : call + 2] if any_japanese else (0, 0)
        best = max(counts)
        own = counts[codes.index(latin)] if latin in codes else _LEAST_SHARE * words
        if any_japanese and len(_JAPANESE.findall(text, start, stop)) > 0.1 * (stop - start):
            found.append("ja")
        elif best >= max(_FEWEST_HITS, 1.5 * own, 2 * _LEAST_SHARE * words):
            found.append(codes[counts.index(best)])
        else:
            foreign = words >= _FEWEST_WORDS and own < _LEAST_SHARE * words
            found.append(UNKNOWN if foreign else latin)
    return found
