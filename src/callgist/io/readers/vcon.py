"""IETF vCon containers, with text dialogs or a transcript in `analysis`."""

import base64
from collections.abc import Callable
from typing import Any

import msgspec

from callgist.schema.calls import Call, Utterance
from callgist.errors import InputError
from callgist.io.readers.plain import read_plain
from callgist.io.speakers import role_of
from callgist.io.times import date_of, from_start, written
from callgist.io.readers.turns import said


def _body(entry: dict[str, Any]) -> Any:
    body = entry.get("body")
    if isinstance(body, str) and entry.get("encoding") == "base64url":
        return base64.urlsafe_b64decode(body + "==").decode()
    return msgspec.json.decode(body) if isinstance(body, str) and entry.get("encoding") == "json" else body


def read_vcon(document: dict[str, Any], read_json: Callable[[Any], list[Call]]) -> Call:
    """Read a vCon. `read_json` reads a recogniser's result, which an analysis may hold whole."""
    parties, dialogs = document.get("parties") or [], document.get("dialog") or []
    roles = [role_of(party.get("role") or (party.get("meta") or {}).get("role")) for party in parties]
    starts, started = from_start([date_of(dialog.get("start")) for dialog in dialogs])
    transcripts: dict[Any, Any] = {}
    for analysis in document.get("analysis") or []:
        if analysis.get("type") in ("transcript", "transcription", "wtf_transcription"):
            about = analysis.get("dialog", 0)
            transcripts.setdefault(about[0] if isinstance(about, list) else about, _body(analysis))
    utterances: list[Utterance] = []
    for number, (dialog, start) in enumerate(zip(dialogs, starts, strict=True)):
        if dialog.get("type") == "text" and dialog.get("body"):
            listed = dialog.get("parties")
            who = dialog.get("originator", listed[0] if isinstance(listed, list) and listed else listed)
            known = isinstance(who, int) and 0 <= who < len(parties)
            utterances.append(
                said(_body(dialog), (parties[who].get("name") or f"party_{who}") if known else None, start)
            )
            utterances[-1].role = roles[who] if known else None
            transcripts.pop(number, None)
        else:
            utterances += _transcript(transcripts.pop(number, ""), read_json)
    utterances += [utterance for body in transcripts.values() for utterance in _transcript(body, read_json)]
    if dialogs and not utterances:
        raise InputError("this vCon has no text dialog and no transcript in its analysis.")
    metadata = {"subject": document.get("subject"), **((dialogs and dialogs[0].get("meta")) or {})}
    for party, role in reversed(list(zip(parties, roles, strict=True))):
        if role == "agent":
            metadata["agent"] = party.get("name")
        elif role == "caller":
            metadata |= {
                f"customer_{name}": party.get(key)
                for name, key in (("name", "name"), ("phone", "tel"), ("email", "mailto"))
            }
    started = started or date_of(document.get("created_at"))
    return Call(id=document.get("uuid"), started_at=written(started), utterances=utterances, metadata=metadata)


def _transcript(body: Any, read_json: Callable[[Any], list[Call]]) -> list[Utterance]:
    if isinstance(body, dict) and not {"segments", "results", "utterances", "words"} & body.keys():
        body = body.get("transcript") or body.get("text") or body
    if isinstance(body, str):
        return read_plain(body).utterances
    return [utterance for call in read_json(body) for utterance in call.utterances]
