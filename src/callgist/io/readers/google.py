"""Google Speech-to-Text (v1 and v2) and Contact Center Insights."""

from typing import Any

from callgist.io.readers.layouts import Paths, seconds_of, words_of
from callgist.io.readers.paths import column, value_at
from callgist.io.readers.turns import from_channels, from_words, numbered, said
from callgist.io.speakers import role_of
from callgist.io.times import from_start, moment, written
from callgist.schema.calls import Call, Utterance

# The REST API writes camelCase, and the client libraries snake_case.
_WORD = Paths(
    text="word", start="startTime|startOffset|start_time|start_offset", end="endTime|endOffset|end_time|end_offset"
)
_SPEAKER = "speakerTag|speakerLabel|speaker_tag|speaker_label"
_RESULT_END = "resultEndTime|resultEndOffset|result_end_time|result_end_offset"
INLINE = "inlineResult.transcript|inline_result.transcript|transcript"  # within version 2's result for one file


def _utterances(result: dict[str, Any]) -> list[Utterance]:
    best = result["alternatives"][0]
    if not (items := best.get("words")):
        return [said(best.get("transcript"), end=seconds_of([value_at(result, _RESULT_END)], 1)[0])]
    words = words_of(items, Paths(text="word", start=_used(items, _WORD.start), end=_used(items, _WORD.end)))
    for word in words:  # Protocol buffers leave out a zero, and Japanese words come as "漢字|reading".
        word.text, word.start = word.text.partition("|")[0], 0 if word.start is None and word.end else word.start
    speakers = column(items, _used(items, _SPEAKER))
    labels = {speaker: numbered("spk", speaker or None) for speaker in set(speakers)}
    return from_words(words, list(map(labels.get, speakers)))


def _used(items: list[dict[str, Any]], spellings: str | None) -> str:
    """Return the spellings of a key that a list uses, to spare looking for the others in every word."""
    names = (spellings or "").split("|")
    return "|".join(name for name in names if items[0].get(name) or items[-1].get(name)) or names[0]


def read_speech(document: dict[str, Any]) -> Call:
    """Read a recognition response."""
    results = [result for result in document["results"] if result.get("alternatives")]
    # With diarisation, version 1 ends with a result that repeats every word, with its speaker.
    firsts = [word for word in column(results, "alternatives.0.words.0") if word]
    if len(results) > 1 and value_at(results[-1], "alternatives.0.words.0") and value_at(firsts[-1], _SPEAKER):
        starts = column(firsts, _WORD.start)
        if not results[-1]["alternatives"][0].get("transcript") or len(starts) > 1 and starts[0] == starts[-1]:
            results = results[-1:]
    channels = column(results, "channelTag|channel_tag")
    pairs = [(channel, u) for channel, result in zip(channels, results, strict=True) for u in _utterances(result)]
    language = value_at(document, "results.0.languageCode|results.0.language_code")
    return Call(utterances=from_channels(pairs), language=language, metadata={"recording": document.get("recording")})


def read_insights(document: dict[str, Any]) -> Call:
    """Read a conversation in the Insights data format."""
    entries = document["entries"]
    stamps = column(entries, "startTimestampUsec|start_timestamp_usec")
    starts, started = from_start([moment(stamp and int(stamp) / 1e6) for stamp in stamps])
    utterances = [said(entry["text"], entry.get("role"), start) for entry, start in zip(entries, starts, strict=True)]
    for utterance in utterances:
        utterance.role = role_of(utterance.speaker)
    categories = value_at(
        document, "conversationInfo.categories.*.displayName|conversation_info.categories.*.display_name"
    )
    return Call(utterances=utterances, started_at=written(started), metadata={"categories": categories})
