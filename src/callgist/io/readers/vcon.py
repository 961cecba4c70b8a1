"""IETF vCon containers: text dialogs, transcripts in `analysis`, and recordings that are held inside."""

import base64
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from callgist.errors import InputError
from callgist.io.readers.paths import value_at
from callgist.io.readers.plain import read_plain
from callgist.io.readers.turns import said
from callgist.io.recordings import Party, Recorded, Recording, merged, placed
from callgist.io.speakers import role_of
from callgist.io.times import date_of, from_start, written
from callgist.schema.calls import Call, Utterance

ReadJson = Callable[[Any], list[Call]]  # reads a recogniser's result, which an analysis may hold whole
_TRANSCRIPTS = ("transcript", "transcription", "wtf_transcription")


def _bytes(body: str) -> bytes:
    return base64.urlsafe_b64decode(body.replace("+", "-").replace("/", "_") + "==")


def _body(entry: dict[str, Any]) -> Any:
    """Return a body as text, or as JSON if it is that, whatever it is said to be."""
    body = entry.get("body")
    if isinstance(body, str) and str(entry.get("encoding")).startswith("base64"):
        body = _bytes(body).decode()
    if isinstance(body, str) and (body.lstrip()[:1] in ("{", "[") or entry.get("encoding") == "json"):
        with suppress(msgspec.DecodeError):
            return decoded if isinstance(decoded := msgspec.json.decode(body), str | list | dict) else body
    return body


def _parties_of(dialog: dict[str, Any], everyone: list[Party]) -> tuple[Party, ...]:
    """Return who is on each channel. A channel that several share is nobody's."""
    listed = dialog.get("parties")
    numbers = [
        n[0] if isinstance(n, list) and len(n) == 1 else n for n in (listed if isinstance(listed, list) else [listed])
    ]
    return tuple(everyone[n] if isinstance(n, int) and 0 <= n < len(everyone) else (None, None) for n in numbers)


def _transcript(body: Any, everyone: list[Party], read_json: ReadJson) -> list[Utterance]:
    if isinstance(body, dict) and not {"segments", "results", "utterances", "words"} & body.keys():
        body = body.get("transcript") or body.get("text") or body
    calls = [read_plain(body)] if isinstance(body, str) else read_json(body)
    utterances = [utterance for call in calls for utterance in call.utterances]
    described = value_at(body, "speakers")
    labels = (
        {f"spk_{n}": speaker.get("label") for n, speaker in described.items()} if isinstance(described, dict) else {}
    )
    for utterance in utterances:
        label = labels.get(utterance.speaker or "") or utterance.speaker
        party = next((party for party in everyone if label and party[0] in (label, label.partition(" (")[0])), None)
        utterance.speaker, utterance.role = (party[0], party[1] or role_of(label)) if party else (label, utterance.role)
    return utterances


def _metadata(document: dict[str, Any], everyone: list[Party]) -> dict[str, Any]:
    metadata = {"subject": document.get("subject"), **(value_at(document, "dialog.0.meta") or {})}
    for party, (_, role) in reversed(list(zip(document.get("parties") or [], everyone, strict=True))):
        if role == "agent":
            metadata["agent"] = party.get("name")
        elif role == "caller":
            fields = {"customer_name": "name", "customer_phone": "tel", "customer_email": "mailto"}
            metadata |= {name: party.get(key) for name, key in fields.items()}
    return metadata


def read_vcon(document: dict[str, Any], read_json: ReadJson) -> Call | Recorded:
    """Read a vCon. Each dialog's times count from its own start."""
    dialogs = document.get("dialog") or []
    everyone = [
        (party.get("name") or f"party_{number}", role_of(value_at(party, "role|meta.role")))
        for number, party in enumerate(document.get("parties") or [])
    ]
    starts, started = from_start([date_of(dialog.get("start")) for dialog in dialogs])
    transcripts: dict[Any, Any] = {}
    for analysis in (entry for entry in document.get("analysis") or [] if entry.get("type") in _TRANSCRIPTS):
        transcripts.setdefault(value_at(analysis, "dialog.0|dialog") or 0, _body(analysis))
    legs, recordings, transcribed = list[list[Utterance]](), list[Recording](), bool(transcripts)
    for number, (dialog, start) in enumerate(zip(dialogs, starts, strict=True)):
        parties, transcript = _parties_of(dialog, everyone), transcripts.pop(number, None)
        if dialog.get("type") == "text" and dialog.get("body"):
            speaker, role = (
                *_parties_of({"parties": dialog.get("originator", dialog.get("parties"))}, everyone),
                (None, None),
            )[0]
            legs.append([msgspec.structs.replace(said(_body(dialog), speaker, start), role=role)])
        elif transcript:
            legs.append(placed(_transcript(transcript, everyone, read_json), start or 0, parties))
        elif dialog.get("type") == "recording" and dialog.get("body") and not transcribed:
            recordings.append(Recording(_bytes(dialog["body"]), start or 0, parties))
    legs += [_transcript(body, everyone, read_json) for body in transcripts.values() if body]
    if dialogs and not any(legs) and not recordings:
        raise InputError("this vCon has no text dialog, no transcript in its analysis, and no recording inside it.")
    started = started or date_of(document.get("created_at"))
    call = Call(
        id=document.get("uuid"),
        started_at=written(started),
        utterances=merged(legs),
        metadata=_metadata(document, everyone),
    )
    return Recorded(call, tuple(recordings)) if recordings else call
