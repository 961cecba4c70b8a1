"""Finds names, numbers and dates in scripts whose clauses reach the other rules as single tokens."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from callgist.text.pack import Batch

Span = tuple[int, int, str]
_SCRIPTS = {
    "han": "[\u3400-\u9fff々]",
    "kana": "[\u30a1-\u30fc]",
    "hangul": "[\uac00-\ud7af]",
    "thai": "[\u0e01-\u0e4e]",
}
_ANY = re.compile("|".join(_SCRIPTS.values()))


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\{([a-z]+)\}", lambda found: _SCRIPTS[found[1]], pattern), re.MULTILINE)


@cache
def _patterns() -> tuple[list[tuple[str, re.Pattern[str]]], re.Pattern[str], re.Pattern[str]]:
    listed = tomllib.loads(Path(__file__).with_name("unspaced.toml").read_text("utf-8"))
    asked = listed.pop("asked")
    kinds = [(kind, _compiled(pattern)) for kind, patterns in listed.items() for pattern in patterns]
    return kinds, _compiled(asked["question"]), _compiled(asked["answer"])


def unspaced_spans(batch: Batch) -> Iterator[Span]:
    """Yield what the patterns find in each call, and each name wherever it recurs."""
    if batch.text.isascii():
        return
    bounds = batch.characters[batch.offsets].tolist()
    for start, stop in zip(bounds, bounds[1:], strict=False):
        if not (text := batch.text[start:stop]).isascii() and _ANY.search(text):
            found = list(_in_call(text))
            names = {text[first:end].strip() for first, end, kind in found if kind == "name" and end - first > 1}
            found += [
                (*again.span(), "name") for name in sorted(names)[:50] for again in re.finditer(re.escape(name), text)
            ]
            yield from ((start + first, start + end, kind) for first, end, kind in found)


def _in_call(text: str) -> Iterator[Span]:
    kinds, question, answer = _patterns()
    for kind, pattern in kinds:
        yield from ((*found.span(pattern.groups), kind) for found in pattern.finditer(text))
    for asked in question.finditer(text):
        if found := answer.match(text, text.find("\n", asked.end()) + 1):
            yield (*found.span(1), "name")
