"""Recognises a call's language. It chooses the scorer, and never what is masked."""

import re
from functools import cache, lru_cache

import numpy as np
import pycld2

from callgist.arrays import Bools, Ints, row_totals
from callgist.text import flags as F

_ALIASES = {"jp": "ja", "jpn": "ja", "日本語": "ja", "eng": "en"}
_PLAIN_SHARE, _PLAIN_WORDS = 0.33, 8  # With so many of its function words, a call is in that language.
_SAMPLE = 4000  # characters that the library is shown
_LEAST_PERCENT = 60
_NOT_TEXT = re.compile(r"[^\w ,.?!'。、]")


@cache
def _codes() -> dict[str, str]:
    """Return the ISO 639-1 code for each language's English name, and for the code itself."""
    named = {name.lower(): code for name, code in pycld2.LANGUAGES if len(code) == 2}
    return named | {code: code for code in named.values()} | _ALIASES


@lru_cache(maxsize=256)
def language_code(stated: str | None) -> str | None:
    """Reduce "en-GB", "EN_us" or "UK English" to "en", and what names no language, such as "N/A", to None."""
    words = re.findall(r"[^\W\d_]+", (stated or "").lower())
    names = [word for word in words if len(word) > 3] + words[:1]
    return next((_codes()[name] for name in names if name in _codes()), None)


def plainly_packed_language(token_flags: Ints, offsets: Ints) -> Bools:
    """Whether each call has so many function words of the language it was packed as, that nothing need be asked."""
    function_words = row_totals(token_flags & F.FUNCTION != 0, offsets)
    return function_words >= np.maximum(_PLAIN_SHARE * np.diff(offsets), _PLAIN_WORDS)


def detect(text: str) -> str | None:
    """Return the language of a text, or None where the evidence is thin."""
    reliable, _, ((_, code, percent, _), *_) = pycld2.detect(_NOT_TEXT.sub(" ", text[:_SAMPLE]), isPlainText=True)
    return language_code(code) if reliable and percent >= _LEAST_PERCENT else None
