"""Amazon Transcribe, Transcribe Call Analytics, and Connect's Contact Lens and chat transcripts."""

from typing import Any

from callgist.io.readers.layouts import Paths, words_of
from callgist.io.readers.paths import value_at
from callgist.io.readers.turns import from_channels, from_words, in_time_order, said, whole_words
from callgist.io.speakers import role_of
from callgist.io.times import from_start, moment, written
from callgist.schema.calls import Call, Utterance

_ITEM = Paths(text="alternatives.0.content", start="start_time", end="end_time")
_ANALYTICS_ITEM = Paths(text="Content", start="BeginOffsetMillis", end="EndOffsetMillis")


def _utterances(items: list[dict[str, Any]], speakers: dict[str, str]) -> list[Utterance]:
    labels = [item.get("speaker_label") or speakers.get(item.get("start_time", "")) for item in items]
    return from_words(words_of(items, _ITEM), labels)


def read_transcribe(document: dict[str, Any]) -> Call:
    """Read a transcription job's result: plain, by speaker or by channel."""
    results = document["results"]
    segments = (results.get("speaker_labels") or {}).get("segments", [])
    speakers = {item["start_time"]: segment["speaker_label"] for segment in segments for item in segment["items"]}
    channels = (results.get("channel_labels") or {}).get("channels") or [{"items": results.get("items", [])}]
    utterances = from_channels(
        (channel.get("channel_label"), utterance)
        for channel in channels
        for utterance in _utterances(channel["items"], speakers)
    )
    return Call(
        utterances=utterances or [said(entry["transcript"]) for entry in results["transcripts"]],
        language=results.get("language_code"),
        metadata={"job_name": document.get("jobName")},
    )


def _turns(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the messages, each once. A stream's partial utterances count only if it has no whole ones."""
    segments = document.get("Segments") or []
    turns = document.get("Transcript") or [segment["Transcript"] for segment in segments if "Transcript" in segment]
    partial = [segment["Utterance"] for segment in segments if "Utterance" in segment]
    turns = turns or [turn | {"Content": turn["PartialContent"]} for turn in partial]
    messages = [turn for turn in turns if turn.get("Type", "MESSAGE") == "MESSAGE"]
    return list(
        {
            (t["Id"], t["Content"], t.get("BeginOffsetMillis")) if "Id" in t else n: t for n, t in enumerate(messages)
        }.values()
    )


def read_analytics(document: dict[str, Any]) -> Call:
    """Read Call Analytics, Contact Lens or GetTranscript output. Amazon's own issues and outcomes are not read."""
    turns, participants = _turns(document), document.get("Participants") or []
    roles = {participant.get("ParticipantId"): participant.get("ParticipantRole") for participant in participants}
    sent, started = from_start([moment(value_at(turn, "AbsoluteTime|Time.AbsoluteTime")) for turn in turns])  # of chats
    utterances = []
    for turn, time in zip(turns, sent, strict=True):
        role = turn.get("ParticipantRole") or roles.get(turn.get("ParticipantId")) or turn.get("ParticipantId")
        utterance = said(turn["Content"], role, turn.get("BeginOffsetMillis"), turn.get("EndOffsetMillis"), 0.001)
        utterance.role, utterance.start = role_of(role), utterance.start if time is None else time
        items = turn.get("Items") or []
        utterance.words = whole_words(words_of(items, _ANALYTICS_ITEM, 0.001), items)[0] or None
        utterances.append(utterance)
    return Call(
        id=value_at(document, "CustomerMetadata.ContactId|ContactId|InitialContactId"),
        language=document.get("LanguageCode"),
        started_at=written(started),
        utterances=in_time_order([utterances]),
        metadata={"job_name": document.get("JobName"), "channel": document.get("Channel")},
    )
