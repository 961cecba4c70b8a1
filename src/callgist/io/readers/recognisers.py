"""Azure batch transcription, Deepgram, AssemblyAI, and the Whisper family."""

from typing import Any

from callgist.schema.calls import Call, Utterance
from callgist.errors import InputError
from callgist.io.times import moment
from callgist.io.readers.turns import from_channels, from_words, in_time_order, numbered, said

_TICK = 1e-7


def read_azure(document: dict[str, Any]) -> Call:
    """Read a batch transcription result."""
    pairs = []
    phrases = [phrase for phrase in document["recognizedPhrases"] if phrase.get("nBest")]
    for phrase in phrases:
        start, length = (
            phrase[f"{name}InTicks"] * _TICK if f"{name}InTicks" in phrase else moment(phrase.get(name))
            for name in ("offset", "duration")
        )
        best, end = phrase["nBest"][0], None if start is None or length is None else start + length  # type: ignore[operator]
        speaker = numbered("spk", phrase.get("speaker"))
        pairs.append((phrase.get("channel"), said(best.get("display") or best["lexical"], speaker, start, end)))
    # `timestamp` is when the audio was transcribed, not when the call was made.
    return Call(
        utterances=in_time_order([from_channels(pairs)]),
        language=phrases[0].get("locale") if phrases else None,
        metadata={"recording": str(document.get("source") or "").partition("?")[0].rpartition("/")[2] or None},
    )


def read_deepgram(document: dict[str, Any]) -> Call:
    """Read a pre-recorded transcription."""

    def part(entry: dict[str, Any], text: str) -> Utterance:
        return said(text, numbered("spk", entry.get("speaker")), entry.get("start"), entry.get("end"))

    results = document["results"]
    pairs = [(entry.get("channel"), part(entry, entry["transcript"])) for entry in results.get("utterances") or []]
    for number, channel in enumerate(() if pairs else results["channels"]):
        best = channel["alternatives"][0]
        words = [part(word, word.get("punctuated_word") or word["word"]) for word in best.get("words", [])]
        pairs += [(number, utterance) for utterance in from_words(words) or [said(best["transcript"])]]
    return Call(
        utterances=from_channels(pairs),
        language=next((channel.get("detected_language") for channel in results.get("channels", [])), None),
        metadata={"request_id": (document.get("metadata") or {}).get("request_id")},
    )


def read_assemblyai(document: dict[str, Any]) -> Call:
    """Read a completed transcript."""
    if document.get("status", "completed") != "completed":
        raise InputError("this AssemblyAI transcript did not complete, so it holds no words.")

    def parts(name: str) -> list[Utterance]:
        return [
            said(own["text"], own.get("speaker"), own.get("start"), own.get("end"), 0.001)
            for own in document.get(name) or []
        ]

    return Call(
        utterances=parts("utterances") or from_words(parts("words")) or [said(document["text"])],
        language=document.get("language_code"),
        metadata={"transcript_id": document.get("id")},
    )


def read_whisper(document: dict[str, Any]) -> Call:
    """Read Whisper's or WhisperX's segments."""
    utterances = [
        said(own["text"], own.get("speaker"), own.get("start"), own.get("end")) for own in document["segments"]
    ]
    return Call(utterances=utterances, language=document.get("language"))


def read_whisper_cpp(document: dict[str, Any]) -> Call:
    """Read whisper.cpp's JSON."""
    utterances = []
    for segment in document["transcription"]:
        offsets, speaker = segment.get("offsets") or {}, str(segment.get("speaker", "")).strip("?")
        utterances.append(
            said(segment["text"], numbered("spk", speaker), offsets.get("from"), offsets.get("to"), 0.001)
        )
    return Call(utterances=utterances, language=(document.get("result") or {}).get("language"))
