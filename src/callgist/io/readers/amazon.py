"""Amazon Transcribe, Transcribe Call Analytics and Connect Contact Lens."""

from typing import Any

from callgist.schema.calls import Call, Utterance
from callgist.io.speakers import role_of
from callgist.io.times import from_start, moment, written
from callgist.io.readers.turns import from_channels, from_words, said


def _words(items: list[dict[str, Any]], speakers: dict[str, str]) -> list[Utterance]:
    words: list[Utterance] = []
    for item in items:
        text = item["alternatives"][0]["content"]
        if item.get("type") == "punctuation" and words:
            words[-1].text += text
        else:
            speaker = item.get("speaker_label") or speakers.get(item.get("start_time", ""))
            words.append(said(text, speaker, item.get("start_time"), item.get("end_time")))
    return words


def read_transcribe(document: dict[str, Any]) -> Call:
    """Read a transcription job's result: plain, by speaker or by channel."""
    results = document["results"]
    segments = (results.get("speaker_labels") or {}).get("segments", [])
    speakers = {item["start_time"]: segment["speaker_label"] for segment in segments for item in segment["items"]}
    channels = (results.get("channel_labels") or {}).get("channels") or [{"items": results.get("items", [])}]
    utterances = from_channels(
        (channel.get("channel_label"), utterance)
        for channel in channels
        for utterance in from_words(_words(channel["items"], speakers))
    )
    return Call(
        utterances=utterances or [said(entry["transcript"]) for entry in results["transcripts"]],
        language=results.get("language_code"),
        metadata={"job_name": document.get("jobName")},
    )


def read_analytics(document: dict[str, Any]) -> Call:
    """Read Call Analytics or Contact Lens output. Amazon's own issues and outcomes are not read."""
    turns = document.get("Transcript") or [
        own["Transcript"] for own in document.get("Segments", []) if "Transcript" in own
    ]
    turns = [turn for turn in turns if turn.get("Type", "MESSAGE") == "MESSAGE"]
    roles = {own.get("ParticipantId"): own.get("ParticipantRole") for own in document.get("Participants", [])}
    sent, started = from_start([moment(turn.get("AbsoluteTime")) for turn in turns])  # Chats have these.
    utterances = []
    for turn, time in zip(turns, sent, strict=True):
        role = turn.get("ParticipantRole") or roles.get(turn.get("ParticipantId")) or turn.get("ParticipantId")
        own = said(turn["Content"], role, turn.get("BeginOffsetMillis"), turn.get("EndOffsetMillis"), 0.001)
        own.role, own.start = role_of(role), own.start if time is None else time
        utterances.append(own)
    return Call(
        id=(document.get("CustomerMetadata") or {}).get("ContactId"),
        language=document.get("LanguageCode"),
        started_at=written(started),
        utterances=utterances,
        metadata={"job_name": document.get("JobName"), "channel": document.get("Channel")},
    )
