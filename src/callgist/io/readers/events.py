"""Joins the events of a live stream into the documents that the same vendor writes for a whole call."""

from typing import Any

_DEEPGRAM = ("Results", "Metadata", "UtteranceEnd", "SpeechStarted")
_SPEECHMATICS = ("RecognitionStarted", "AddTranscript", "AddPartialTranscript", "AudioAdded", "EndOfTranscript", "Info")


def is_event(value: Any) -> bool:
    """Whether a value is one event of a stream."""
    return isinstance(value, dict) and (
        {"EventType", "ContactId"} <= value.keys()
        or value.get("type") in _DEEPGRAM
        or value.get("message") in _SPEECHMATICS
    )


def documents_of(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return one document for each call. Partial results are left out, since a final one repeats them."""
    contacts: dict[str, dict[str, Any]] = {}
    for event in (event for event in events if "ContactId" in event):
        contacts.setdefault(event["ContactId"], event | {"Segments": []})["Segments"] += event.get("Segments") or []
    for contact in contacts.values():
        contact.pop("EventType")
    finals = [event for event in events if event.get("type") == "Results" and event.get("is_final", True)]
    channels = [event["channel"] | {"channel_index": event.get("channel_index") or [0]} for event in finals]
    words = [word for event in events if event.get("message") == "AddTranscript" for word in event["results"]]
    others = [{"results": {"channels": channels}}] * bool(channels) + [{"results": words}] * bool(words)
    return [*contacts.values(), *others]
