"""Says what a field of metadata holds, going by its heading, and which speaker labels may be names."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from callgist.io.columns import simplified
from callgist.io.speakers import is_anonymous, label_words, role_words
from callgist.settings import Masking

# What a heading may say, besides a kind of personal data. None says nothing.
KEEP, STAFF, THING, ID, PROSE = "keep", "staff", "things", "ids", "prose"
NOT_PERSONAL = (KEEP, STAFF, THING, ID, PROSE, None)
_KEY_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-zé]+|[^\W\dA-Za-z_]+")


@cache
def _lists() -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """Return the words for each kind of personal data, and the other lists."""
    listed = tomllib.loads(Path(__file__).with_name("fields.toml").read_text("utf-8"))
    personal = {kind: set(words.split()) for kind, words in listed.pop("personal").items()}
    return personal, {name: set(words.split()) for name, words in listed.items()}


def _unglued(word: str) -> list[str] | None:
    """Cut "dateofbirth" into listed words, if it is made of nothing else."""
    for end in range(min(len(word), 16), 0, -1):
        if any(word[:end] in words for lists in _lists() for words in lists.values()):
            rest = [] if end == len(word) else _unglued(word[end:])
            if rest is not None:
                return [word[:end], *rest]
    return None


@lru_cache(maxsize=4096)
def field_kind(key: str, settings: Masking, parent: str | None = None) -> str | None:
    """Return the kind of personal data in a field, or one of NOT_PERSONAL. `parent` is the kind of what holds it."""
    words = [part for word in _KEY_WORDS.findall(key[:80]) for part in _unglued(word.lower()[:30]) or [word.lower()]]
    personal, others = _lists()
    names = {*words, *map("".join, zip(words, words[1:], strict=False)), simplified(key)}
    kind = next((kind for kind, listed in personal.items() if names & listed), None)
    said = {name for name, listed in others.items() if names & listed}
    if parent == KEEP or simplified(key) in map(simplified, settings.keep_fields):
        return KEEP
    if simplified(key) in map(simplified, settings.mask_fields):
        return kind or "masked"
    if words and words[-1] in others["descriptive"]:
        return THING
    if "customer" in said and STAFF not in said and PROSE not in said:
        kind = kind or _customers(words)
        return kind or (ID if ID in said else None)
    return _others(kind, said, parent)


def _customers(words: list[str]) -> str | None:
    """ "customer" holds a name, and "customer_id" a number. A "contact_id" is a call's."""
    if len(words) == 1:
        return "name"
    return "number" if words[-1] in ("number", "no", "num") or words[-1] == "id" and words[0] != "contact" else None


def _others(kind: str | None, said: set[str], parent: str | None) -> str | None:
    if PROSE in said:
        return PROSE
    if STAFF in said or parent == STAFF:
        return STAFF
    if kind in (None, "name") and (THING in said or parent == THING and kind):
        return THING
    return kind or (parent if parent not in NOT_PERSONAL else ID if ID in said else None)


def personal_values(value: Any, settings: Masking, kind: str | None = None) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of each value, however nested, whose heading says that it is personal."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from personal_values(item, settings, field_kind(str(key), settings, kind))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from personal_values(item, settings, kind)
    elif kind is not None and kind not in NOT_PERSONAL and isinstance(value, str | int):
        yield kind, str(value)


def names_in(metadata: dict[str, Any], settings: Masking) -> list[str]:
    """Return the words of the customer's name, where the metadata gives it."""
    named = (text for kind, text in personal_values(metadata, settings) if kind == "name" and "@" not in text)
    return [word for text in named for word in label_words(text)]


@lru_cache(maxsize=4096)
def label_names(label: str | None) -> tuple[str, ...] | None:
    """Return the words of a speaker's label that may be a name, or None if the label is safe to show."""
    words = label_words(label or "")
    others = [] if "".join(words) in role_words() else [word for word in words if word not in role_words()]
    return None if is_anonymous(" ".join([*others, *re.findall(r"\d+", label or "")])) else tuple(others)
