"""One reader for the vendors whose JSON is a list of turns or of timed words. layouts.toml describes each."""

import datetime as dt
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from callgist.errors import InputError
from callgist.io.readers.paths import column, leads_somewhere, value_at
from callgist.io.readers.turns import from_channels, from_words, in_time_order, said, whole_words
from callgist.io.speakers import role_of, unspoken_roles
from callgist.io.times import date_of, moment, written
from callgist.schema.calls import Call, Utterance, Word

_NO_SPEAKER = (None, "", "?", "UU")  # the last is Speechmatics' "unknown"
_LISTED_SHARE = 0.8  # of a text's words, which its list of words must hold to stand for it
_EPOCH = 1e9  # Seconds past this are a date.
_BARE = str.maketrans("", "", '.,?!;:"')
_FILE_FIELDS = ("recording",)


class Paths(msgspec.Struct, frozen=True):
    text: str | None = None
    speaker: str | None = None
    role: str | None = None
    channel: str | None = None
    start: str | None = None
    end: str | None = None
    length: str | None = None
    clock: str | None = None  # with `clock_end`, milliseconds that give only its length
    clock_end: str | None = None
    words: str | None = None


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    signs: list[str]
    turn: Paths
    word: Paths = Paths()
    turns: str | None = None  # With none, the document is the one turn.
    word_list: str | None = None  # where a turn's words are places in one list
    only: dict[str, list[str]] = {}  # A turn is speech if it has one of these values, or with none listed, any value.
    regroups: bool = False
    unit: float = 1.0
    call: dict[str, str] = {}
    metadata: dict[str, str] = {}

    def fits(self, document: dict[str, Any]) -> bool:
        """Whether a document is in this layout."""
        return all(leads_somewhere(document, sign) for sign in self.signs)

    def read(self, document: dict[str, Any]) -> Call:
        """Read one call."""
        turns = self._spoken([document] if self.turns is None else value_at(document, self.turns) or [])
        pairs = self._utterances(document, turns)
        facts = {field: value_at(document, path) for field, path in self.call.items()}
        started = _from_start([utterance for _, utterance in pairs], date_of(facts.get("started_at")))
        metadata = {name: value_at(document, path) for name, path in self.metadata.items()}
        metadata |= {
            name: re.sub(r"\?.*|[^?]*/", "", str(metadata[name])) for name in _FILE_FIELDS if metadata.get(name)
        }
        return Call(
            id=None if facts.get("id") is None else str(facts["id"]), language=facts.get("language"),
            started_at=written(started), utterances=in_time_order([from_channels(pairs)]), metadata=metadata,
        )  # fmt: skip

    def _spoken(self, turns: list[Any]) -> list[Any]:
        for path, allowed in self.only.items():
            values = column(turns, path)
            turns = [
                t for t, value in zip(turns, values, strict=True) if ((value or "") in allowed if allowed else value)
            ]
        roles = column(turns, self.turn.role)
        unspoken = unspoken_roles({*roles, "assistant"})
        return [turn for turn, role in zip(turns, roles, strict=True) if role not in unspoken]

    def _utterances(self, document: dict[str, Any], turns: list[Any]) -> list[tuple[Any, Utterance]]:
        """Return each utterance with its channel."""
        paths, pairs = self.turn, list[tuple[Any, Utterance]]()
        listed = value_at(document, self.word_list) if self.word_list else None
        columns = (column(turns, path) for path in (paths.text, paths.speaker, paths.role, paths.channel, paths.words))
        for text, speaker, role, channel, items, start, end in zip(
            *columns, *times_of(turns, paths, self.unit), strict=True
        ):
            items = [listed[place] for place in items or ()] if listed else [] if self.word_list else items or []
            whole = said(_joined(text), _label(speaker) or role, start, end)
            if self.regroups and items and len(items) >= _LISTED_SHARE * whole.text.count(" "):
                pairs += self._regrouped(items, whole, channel)
                continue
            if text is None and not items and self.turn.role is None and not self.regroups:
                raise InputError(f"a turn in this {self.name} JSON has no text.")
            whole.role, words = role_of(role), whole_words(words_of(items, self.word, self.unit), items)[0]
            if words and words[0].start is not None:
                whole.words = words
                whole.start, whole.end = (
                    (words[0].start if start is None else start),
                    (words[-1].end if end is None else end),
                )
            pairs.append((channel, whole))
        return pairs

    def _regrouped(self, items: list[Any], whole: Utterance, channel: Any) -> list[tuple[Any, Utterance]]:
        channels, pairs = column(items, self.word.channel), list[tuple[Any, Utterance]]()
        for name in dict.fromkeys(channels):
            some = items if name is None else [item for item, its in zip(items, channels, strict=True) if its == name]
            words, speakers = words_of(some, self.word, self.unit), column(some, self.word.speaker)
            labels = {speaker: _label(speaker) or whole.speaker for speaker in set(speakers)}
            _punctuate(words, whole.text)
            pairs += [(name or channel, utterance) for utterance in from_words(words, list(map(labels.get, speakers)))]
        return pairs


@cache
def layouts() -> list[Layout]:
    """Return the layouts, in the order in which they are tried."""
    described = tomllib.loads(Path(__file__).with_name("layouts.toml").read_text("utf-8"))
    return msgspec.convert(described["layout"], list[Layout])


def _label(speaker: Any) -> str | None:
    return None if speaker in _NO_SPEAKER else f"spk_{speaker}" if str(speaker).isdecimal() else str(speaker)


def _joined(text: Any) -> Any:
    return " ".join(part for part in text if isinstance(part, str)) if isinstance(text, list) else text


def _punctuate(words: list[Word], text: str) -> None:
    """OpenAI's words have no punctuation, and its text has."""
    written = text.split()
    if len(written) == len(words) and text.translate(_BARE).split() == [word.text for word in words]:
        for word, spelling in zip(words, written, strict=True):
            word.text = spelling


def _seconds(value: Any, unit: float) -> float | None:
    if isinstance(value, dict):  # a protocol buffer's duration
        return float(value.get("seconds", 0)) + value.get("nanos", 0) / 1e9
    found = moment(value, unit)
    return found.replace(tzinfo=found.tzinfo or dt.UTC).timestamp() if isinstance(found, dt.datetime) else found


def seconds_of(values: list[Any], unit: float) -> list[Any]:
    """Return times as seconds: into the call, or since 1970."""
    in_seconds = bool(values) and isinstance(values[-1], str) and values[-1].endswith("s")
    try:
        plain = [value and value.removesuffix("s") for value in values] if in_seconds else values
        numbers = msgspec.convert(plain, list[float | None], strict=False)
    except (msgspec.ValidationError, AttributeError):
        return [_seconds(value, unit) for value in values]
    per_second = 1 if in_seconds else round(1 / unit)
    return numbers if per_second == 1 else [number and number / per_second for number in numbers]


def times_of(items: list[Any], paths: Paths, unit: float) -> tuple[list[Any], list[Any]]:
    """Return each item's start and end."""
    starts = seconds_of(column(items, paths.start), unit)
    if paths.end:
        return starts, seconds_of(column(items, paths.end), unit)
    lengths = seconds_of(column(items, paths.length), unit)
    if paths.clock:
        clocks = zip(*(seconds_of(column(items, path), 1) for path in (paths.clock, paths.clock_end)), strict=True)
        lengths = [None if None in pair else (pair[1] - pair[0]) / 1000 for pair in clocks]
    return starts, [None if None in pair else round(pair[0] + pair[1], 6) for pair in zip(starts, lengths, strict=True)]


def words_of(items: list[Any], paths: Paths, unit: float = 1.0) -> list[Word]:
    """Return a list of a vendor's words, as they are."""
    return (
        list(map(Word, [text or "" for text in column(items, paths.text)], *times_of(items, paths, unit)))
        if items
        else []
    )


def _from_start(utterances: list[Utterance], started: dt.datetime | None) -> dt.datetime | None:
    """Turn dates into seconds into the call, in place, and return the call's start."""
    dated = [u.start for u in utterances if u.start is not None and u.start >= _EPOCH]
    if not dated:
        return started
    zero = min(*dated, started.timestamp() if started else dated[0])
    for timed in (part for utterance in utterances for part in (utterance, *(utterance.words or ()))):
        timed.start, timed.end = (
            time if time is None or time < _EPOCH else round(time - zero, 3) for time in (timed.start, timed.end)
        )
    return dt.datetime.fromtimestamp(zero, dt.UTC)
