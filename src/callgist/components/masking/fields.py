"""Masks what surrounds a call's words: its metadata, and speaker labels that are names."""

import re
import tomllib
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from callgist.io.speakers import is_anonymous, label_words, role_words
from callgist.settings import Masking

_KEY_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\dA-Za-z_]+")
_CARD = re.compile(r"(?<![\w-])\d(?:[ -]?\d){12,18}(?![\w-])")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_PHONE = re.compile(r"\+?[\d(][\d ().-]{8,20}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[.-]\d\d?[.-]\d{4}")
KEEP, STAFF = "keep", "staff"


@cache
def _lists() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("fields.toml").read_text("utf-8"))


def placeholder(kind: str) -> str:
    """Return what stands in for personal data of a kind."""
    return f"[{kind.upper()}]"


def is_card(text: str) -> bool:
    """Whether digits, with spaces or hyphens, have a payment card's length and checksum."""
    from stdnum import luhn

    digits = re.sub(r"[ -]", "", text)
    return 13 <= len(digits) <= 19 and digits[0] in "23456" and luhn.is_valid(digits)


def is_phone(text: str) -> bool:
    """Whether text is laid out as a phone number, and is one that could be dialled."""
    if not _PHONE.fullmatch(text) or _DATE.match(text) or not re.search(r"[+ (-]", text):
        return False
    import phonenumbers

    return any(phonenumbers.is_possible_number_string(text, region) for region in ("US", "GB"))


@lru_cache(maxsize=4096)
def field_kind(key: str, settings: Masking) -> str | None:
    """Return the kind of personal data in a field, KEEP or STAFF, or None if only its values can tell."""
    words = [word.lower() for word in _KEY_WORDS.findall(key)]
    lists, names = _lists(), {*words, "".join(words)}

    def has(listed: str) -> bool:
        return not names.isdisjoint(listed.split())

    kind = next((kind for kind, listed in lists["personal"].items() if has(listed)), None)
    if key.casefold() in map(str.casefold, settings.keep_fields):
        return KEEP
    if key.casefold() in map(str.casefold, settings.mask_fields):
        return kind or "masked"
    if has(lists["exceptions"]["descriptive"]):
        return None
    if has(lists["staff"]) and not has(lists["customer"]):
        return STAFF
    if kind is None and has(lists["customer"]) and (len(words) == 1 or has("number no num")):
        return "name" if len(words) == 1 else "number"
    return kind or (STAFF if has(lists["kept"]) else None)


def mask_metadata(value: Any, settings: Masking, speech: Callable[[str], str], kind: str | None = None) -> Any:
    """Mask a call's metadata, however nested. `speech` masks free text as a transcript is masked."""
    if kind == KEEP or value is None or value == "" or isinstance(value, bool):
        return value
    if isinstance(value, dict):
        inherited = {key: field_kind(str(key), settings) for key in value}
        if kind is not None:  # {"agent": {"name": ...}} is the agent's, and {"customer": {"x": ...}} personal.
            inherited = {key: kind if kind == STAFF or own is None else own for key, own in inherited.items()}
        return {key: mask_metadata(item, settings, speech, inherited[key]) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask_metadata(item, settings, speech, kind) for item in value]
    if kind not in (None, STAFF):
        return placeholder(kind or "")
    text = str(value)
    masked = _CARD.sub(lambda found: placeholder("number") if is_card(found[0]) else found[0], text)
    if kind is None and isinstance(value, str):
        masked = placeholder("phone") if is_phone(masked) else _EMAIL.sub(placeholder("email"), masked)
        if len(masked.split()) > 2 or (len(masked) > 12 and not masked.isascii()):
            masked = speech(masked)
    return value if masked == text else masked


def names_in(metadata: dict[str, Any], settings: Masking) -> list[str]:
    """Return the words of the customer's name, where the metadata gives it."""
    values = (value for key, value in metadata.items() if field_kind(str(key), settings) == "name")
    return [word for value in values if isinstance(value, str) for word in label_words(value)]


@lru_cache(maxsize=4096)
def label_names(label: str | None) -> tuple[str, ...] | None:
    """Return the words of a speaker's label that may be a name, or None if the label is safe to show."""
    words = label_words(label or "")
    others = [] if "".join(words) in role_words() else [word for word in words if word not in role_words()]
    return None if is_anonymous(" ".join([*others, *re.findall(r"\d+", label or "")])) else tuple(others)
