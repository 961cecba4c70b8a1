"""Google Speech-to-Text (v1 and v2) and Contact Center Insights."""

import re
from functools import cache
from typing import Any

from callgist.schema.calls import Call, Utterance
from callgist.io.speakers import role_of
from callgist.io.times import from_start, moment, written
from callgist.io.readers.turns import from_channels, from_words, numbered, said


@cache
def _spellings(names: tuple[str, ...]) -> list[str]:
    """The REST API writes camelCase, and the client libraries snake_case."""
    return [*names, *(re.sub(r"[A-Z]", lambda c: "_" + c[0].lower(), name) for name in names)]


def _field(entry: dict[str, Any], *names: str) -> Any:
    for name in _spellings(names):
        if (value := entry.get(name)) is not None:
            return value
    return None


def _seconds(value: Any) -> Any:
    if isinstance(value, dict):
        return float(value.get("seconds", 0)) + value.get("nanos", 0) / 1e9
    return float(value.removesuffix("s")) if isinstance(value, str) else value


def _word(word: dict[str, Any]) -> Utterance:
    speaker = numbered("spk", _field(word, "speakerLabel") or _field(word, "speakerTag") or None)
    start, end = (_seconds(_field(word, "startTime", "startOffset")), _seconds(_field(word, "endTime", "endOffset")))
    # Protocol buffers leave out a zero, and Japanese words come as "漢字|reading".
    return said(word.get("word", "").partition("|")[0], speaker, 0 if start is None and end else start, end)


def read_speech(document: dict[str, Any]) -> Call:
    """Read a recognition response."""
    results = [result for result in document["results"] if result.get("alternatives")]
    words = [[_word(word) for word in result["alternatives"][0].get("words", [])] for result in results]
    kept = range(len(results))
    # With diarisation, version 1 ends with a result that repeats every word, with its speaker.
    if len(words) > 1 and any(word.speaker for word in words[-1]):
        starts = [own[0].start for own in words if own]
        if not results[-1]["alternatives"][0].get("transcript") or (len(starts) > 1 and starts[0] == starts[-1]):
            kept = kept[-1:]
    pairs: list[tuple[Any, Utterance]] = []
    for place in kept:
        result, channel = results[place], _field(results[place], "channelTag")
        end = _seconds(_field(result, "resultEndTime", "resultEndOffset"))
        whole = said(result["alternatives"][0].get("transcript"), end=end)
        pairs += [(channel, utterance) for utterance in from_words(words[place]) or [whole]]
    return Call(utterances=from_channels(pairs), language=_field(results[0], "languageCode") if results else None)


def read_insights(document: dict[str, Any]) -> Call:
    """Read a conversation in the Insights data format."""
    entries = document["entries"]
    stamps = [_field(entry, "startTimestampUsec") for entry in entries]
    starts, started = from_start([moment(stamp and int(stamp) / 1e6) for stamp in stamps])
    utterances = [said(entry["text"], entry.get("role"), start) for entry, start in zip(entries, starts, strict=True)]
    for utterance in utterances:
        utterance.role = role_of(utterance.speaker)
    categories = [
        _field(own, "displayName") for own in (_field(document, "conversationInfo") or {}).get("categories", [])
    ]
    return Call(utterances=utterances, started_at=written(started), metadata={"categories": categories or None})
