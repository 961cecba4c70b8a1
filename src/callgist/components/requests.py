"""Takes from a call all that it says about why it was made, less what any request might hold."""

import re
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from callgist.arrays import Floats, unit
from callgist.io.readers.turns import join
from callgist.network.requests import encode_requests
from callgist.schema.summaries import Summary

_PHRASES = tomllib.loads(Path(__file__).with_name("requests.toml").read_text("utf-8"))
TYPICAL: list[str] = _PHRASES["typical"]
LOOSE_ENDS = frozenset(_PHRASES["loose_ends"].split())
_ANYWHERE = re.compile(rf"(?<![\w'])(?:{'|'.join(_PHRASES['anywhere'])})(?![\w']),?|\[[A-Z_]+\]", re.IGNORECASE)
_OPENING = re.compile(rf"(?:[\s,]*(?:{'|'.join(_PHRASES['opening'])})(?![\w']))*[\s,]*", re.IGNORECASE)
_STAMMER = re.compile(r"\b([\w']+(?: [\w']+){0,2})(?:,? \1(?![\w']))+", re.IGNORECASE)
_SENTENCES = re.compile(r"(?<=[.?!])\s+")
_SAME_REQUEST = 2  # Reason lines within this many utterances of the main one belong to it.
_SHORT = 400  # characters; a longer lone utterance is a whole conversation with no speakers
CONTEXT_WEIGHT = 0.6


class Request(NamedTuple):
    text: str  # the main reason, with the lines that go on from it
    context: str = ""  # the other reasons, and the caller's details


def request_of(summary: Summary, whole: str | None = None) -> Request | None:
    """Return a call's request, or None if it has none. `whole` is its text, if it is one utterance and so its own."""
    if whole and whole.strip() and (summary.reason is None or len(whole) < _SHORT):
        return Request(whole.strip())
    if (reason := summary.reason) is None:
        return None
    main = [line for line in summary.section("reason") if abs(line.index - reason.index) <= _SAME_REQUEST]
    told = [
        line
        for line in summary.summary
        if line.section == "reason" or line.section == "detail" and line.role == "caller"
    ]
    return Request(
        join(line.text for line in main) or reason.text, join(line.text for line in told if line not in main)
    )


def unframed(text: str) -> str:
    """Return text without the "I'm calling because" that opens it."""
    return _OPENING.sub("", text, count=1)


def core(request: str) -> str:
    """Return the request without what any request might hold, since groups would form around that."""
    said = " ".join(_ANYWHERE.sub(" ", request.replace("’", "'")).split())
    sentences = _SENTENCES.split(_STAMMER.sub(r"\1", said))
    kept = [rest for rest in map(unframed, sentences) if re.search(r"\w", rest)]
    return " ".join(kept) or request


def request_vectors(requests: Sequence[Request], encode: Callable[[Sequence[str]], Floats] = encode_requests) -> Floats:
    """Return a unit vector for each request."""
    vectors = encode([core(request.text) for request in requests])
    if len(with_context := np.flatnonzero([bool(request.context) for request in requests])):
        vectors[with_context] += CONTEXT_WEIGHT * encode(
            [core(requests[place].context) for place in with_context.tolist()]
        )
    return unit(vectors)
