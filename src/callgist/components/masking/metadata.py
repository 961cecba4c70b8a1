"""Masks what surrounds a call's words: its metadata, its id and its source."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from callgist.annotated import Annotated
from callgist.components.masking.fields import ID, KEEP, NOT_PERSONAL, PROSE, STAFF, THING, field_kind, personal_values
from callgist.components.masking.finding import add_masks, compiled_patterns
from callgist.components.masking.lexicon import general
from callgist.components.masking.shapes import mask_shapes, placeholder, without_query
from callgist.components.masking.tagger import may_be_name
from callgist.components.masking.text import masked_text
from callgist.io.copies import without_speech
from callgist.io.sources import stem_of
from callgist.schema.calls import Call, Utterance
from callgist.settings import Masking
from callgist.text.pack import pack
from callgist.text.table import GIVEN_NAME, LOWER_CASE

_WORD = re.compile(r"[^\W\d_]{2,}|\d(?:[ -]?\d){3,}")
_NAME_LIKE = re.compile(r"[A-Z][A-Za-z'’-]+(?:,? [A-Z][A-Za-z.'’-]*){0,2}")
_PROSE_WORDS, _PROSE_WORDS_IN_A_NAME = 3, 6  # so many words are read as speech is; in a queue's name, it takes more
_SAME_NUMBER = 9  # final digits, by which one number is known with or without its country code
_SUFFIX = 10  # characters of the call's key


class Surroundings:
    """Masks one call's fields, knowing what its text and its headings have shown to be personal."""

    def __init__(self, call: Call, in_text: Iterable[tuple[str, str]], settings: Masking) -> None:
        self._call, self._settings, self._known = call, settings, dict[str, str]()
        for kind, text in (*in_text, *personal_values(call.metadata, settings)):
            for word in _WORD.findall(text):
                if word[0].isdigit() or kind in ("name", "secret") and may_be_name(word.lower()):
                    self._known.setdefault(_key(word), kind)

    def metadata(self) -> dict[str, Any]:
        """Return the metadata, masked, and less any copy of the speech."""
        kept = {
            key: value for key, value in self._call.metadata.items() if field_kind(str(key), self._settings) == KEEP
        }
        return self.value(without_speech(self._call.metadata, self._call.utterances) | kept, None)

    def value(self, value: Any, kind: str | None) -> Any:
        """Mask a value, however nested, given what its heading says."""
        if value is None or value == "" or isinstance(value, bool):
            return value
        if isinstance(value, dict):
            return self._fields(value, kind)
        if isinstance(value, list | tuple):
            return [self.value(item, kind) for item in value]
        if kind not in NOT_PERSONAL:
            return placeholder(kind or "")
        text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        masked = without_query(text) if kind == KEEP else self._text(text, kind)
        return value if masked == text else masked

    def _fields(self, fields: dict[Any, Any], kind: str | None) -> dict[str, Any]:
        masked: dict[str, Any] = {}
        for key, item in fields.items():
            shown = key if kind == KEEP else self._key(str(key))
            masked[f"{shown} {len(masked)}" if shown in masked else shown] = self.value(
                item, field_kind(str(key), self._settings, kind)
            )
        return masked

    def _key(self, key: str) -> str:
        return self._without_known(mask_shapes(key), names=" " in key and field_kind(key, self._settings) is None)

    def _text(self, text: str, kind: str | None) -> str:
        words = len(text.split())
        # The staff's own number or address stands alone in its field. A customer's may stand anywhere.
        shaped = without_query(text) if kind == STAFF and words <= 3 else mask_shapes(text, kind == ID)
        prose = words >= (_PROSE_WORDS if kind in (None, PROSE) else _PROSE_WORDS_IN_A_NAME)
        masked = self._without_known(
            shaped, names=prose or kind not in (STAFF, THING) or "[" in shaped or "://" in text
        )
        if prose or kind in (None, PROSE) and not masked.isascii():
            masked = mask_prose(masked, self._settings)
        elif kind in (None, PROSE) and _is_name(masked) and masked.lower() not in map(str.lower, self._settings.allow):
            masked = placeholder("name")
        for name, pattern in compiled_patterns(self._settings, False):
            masked = pattern.sub(lambda found: found[0] and placeholder(name), masked)  # noqa: B023
        return masked

    def _without_known(self, text: str, names: bool) -> str:
        def replace(found: re.Match[str]) -> str:
            key = _key(found[0])
            # A few digits are a PIN or a card's last four only where they stand alone.
            counts = len(key) > 6 or found[0] == text if key.isdigit() else names
            return placeholder(self._known[key]) if counts and key in self._known else found[0]

        return _WORD.sub(replace, text) if self._known else text

    def names(self) -> tuple[str | None, str | None]:
        """Return the id and the source. One that held a phone number or an email ends in a digest of the call."""
        call, kept = self._call, {name.casefold() for name in self._settings.keep_fields}
        from_file = bool(call.id and call.source and stem_of(call.source) in call.id)
        id = call.id if "id" in kept else self._name(call.id, not from_file)
        return id, call.source if "source" in kept else self._name(call.source, False)

    def _name(self, name: str | None, may_be_an_id: bool) -> str | None:
        masked = name and mask_shapes(name, may_be_an_id)
        return masked if not name or masked == without_query(name) else f"{masked}-{self._call.key[:_SUFFIX]}"


def _key(word: str) -> str:
    return re.sub(r"\D", "", word)[-_SAME_NUMBER:] if word[0].isdigit() else word.casefold()


def _is_name(text: str) -> bool:
    if not _NAME_LIKE.fullmatch(text):
        return False
    usages = [general(word).usage for word in re.findall(r"[a-z]+", text.lower())]
    return any(usage & GIVEN_NAME for usage in usages) and not all(usage & LOWER_CASE for usage in usages)


@lru_cache(maxsize=1024)
def mask_prose(text: str, settings: Masking) -> str:
    """Mask a note as speech is masked by `fast`, whose rules lean further towards masking than the network does."""
    annotated = Annotated(pack([Call(utterances=[Utterance(text=text)])]))
    add_masks(annotated, annotated, settings)
    return masked_text(annotated, 0, len(text))
