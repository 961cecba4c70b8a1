"""Finds copies of a call's speech among its metadata, where a vendor's file has left them."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from callgist.schema.calls import Utterance

_WORD = re.compile(r"\w+")
_SPEECH_KEYS = {"text", "word", "content", "transcript", "value", "message", "punctuated_word", "token", "display"}
_FEWEST_WORDS = 6  # A queue's name may well be said in the call.
_COPIED_SHARE = 0.7


def _strings(value: Any, key: str = "text") -> Iterator[str]:
    """Yield a value's text: all of a string or of a list of them, and what objects hold under the usual keys."""
    if isinstance(value, str) and key.lower() in _SPEECH_KEYS:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _strings(item, str(name) if isinstance(item, str) else "text")


def without_speech(metadata: dict[str, Any], utterances: list[Utterance]) -> dict[str, Any]:
    """Return metadata less every value, however nested, that mostly repeats the call's words."""
    said: list[str] = []

    def is_copy(value: Any) -> bool:
        if not isinstance(value, list) and not (isinstance(value, str) and value.count(" ") >= _FEWEST_WORDS - 1):
            return False
        words = _WORD.findall(" ".join(_strings(value)).lower())
        said[:] = said or _WORD.findall(" ".join(utterance.text for utterance in utterances).lower())
        if len(words) < max(min(_FEWEST_WORDS, len(said)), 2):
            return False
        # A list may give each word twice, as heard and as written, so its order says less.
        ours, theirs = (words, set(said)) if isinstance(value, list) else (list(pairwise(words)), set(pairwise(said)))
        return sum(part in theirs for part in ours) >= _COPIED_SHARE * len(ours)

    def kept(fields: dict[str, Any]) -> dict[str, Any]:
        return {
            key: kept(value) if isinstance(value, dict) else value
            for key, value in fields.items()
            if not is_copy(value)
        }

    return kept(metadata)
