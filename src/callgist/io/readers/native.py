"""Our own call format as people really write it, and chat-style `messages`."""

from contextlib import suppress
from typing import Any

import msgspec

from callgist.errors import InputError
from callgist.io.columns import find_columns, simplified, time_unit
from callgist.io.readers.plain import read_plain
from callgist.io.readers.tables import cell_text
from callgist.io.speakers import role_of, unspoken_roles
from callgist.io.times import date_of, day_comes_first, from_start, moment, written
from callgist.schema.calls import Call, Marks, Utterance, Word

TURN_KEYS = ("utterances", "messages", "turns", "transcript", "conversation", "dialogue", "conversations", "segments")


def turns_key(document: dict[str, Any]) -> str | None:
    """Return the key that holds a list of turns."""
    keys = {simplified(key): key for key, value in document.items() if isinstance(value, list)}
    # Many things that are not speech have segments.
    return next(
        (keys[name] for name in TURN_KEYS if name in keys and (name != "segments" or _are_turns(document[keys[name]]))),
        None,
    )


def _are_turns(entries: list[Any]) -> bool:
    return bool(entries) and isinstance(entries[0], dict) and "text" in find_columns(list(entries[0]), {})


def _spoken(entries: list[Any]) -> list[tuple[int, Any]]:
    """Return the turns that someone said, numbered."""
    roles = [entry.get("role") or entry.get("from") if isinstance(entry, dict) else None for entry in entries]
    unspoken = unspoken_roles(roles)
    return [(n, entry) for n, entry in enumerate(entries) if not (isinstance(roles[n], str) and roles[n] in unspoken)]


def _content(value: Any) -> str:
    if isinstance(value, list):  # the parts of a chat message
        return " ".join(filter(None, (part.get("text") if isinstance(part, dict) else part for part in value)))
    if isinstance(value, dict | bool):
        raise TypeError("text")
    return cell_text(value)


def _turn(entry: Any, number: int) -> tuple[Utterance, Any, Any]:
    if isinstance(entry, str):
        found = read_plain(entry).utterances
        return found[0] if len(found) == 1 and found[0].speaker else Utterance(text=entry), None, None
    keys = list(entry) if isinstance(entry, dict) else []
    at = {field: keys[place] for field, place in find_columns(keys, {}).items()}
    if "text" not in at or (entry[at["text"]] is None and at["text"] != "content"):
        raise InputError(f'utterance {number} has no "text".')
    speaker, role = (
        cell_text(entry[at[field]]).strip() or None if field in at else None for field in ("speaker", "role")
    )
    start, end = (moment(entry[at[field]], time_unit(at[field])) if field in at else None for field in ("start", "end"))
    known = role_of(role)
    utterance = Utterance(speaker=speaker or (None if known else role), role=known, text=_content(entry[at["text"]]))
    with suppress(msgspec.ValidationError):
        utterance.channel = msgspec.convert(entry.get("channel"), int | None)
        utterance.words = msgspec.convert(entry.get("words"), list[Word] | None)
    return utterance, start, end


def read_native(document: dict[str, Any]) -> Call:
    """Read a call whose keys may have other spellings. Keys that the format lacks become metadata."""
    with suppress(msgspec.ValidationError):
        return msgspec.convert(document, Call)
    fields = dict(document)
    key = turns_key(document) or ""
    entries = fields.pop(key) or []
    keeps_all = key == "utterances" or bool(document.get("marks"))  # Marks count every utterance.
    turns = [_turn(entry, number) for number, entry in (enumerate(entries) if keeps_all else _spoken(entries))]
    seconds, started = from_start([turn[1] for turn in turns] + [turn[2] for turn in turns])
    for (utterance, _, _), start, end in zip(turns, seconds, seconds[len(turns) :], strict=False):
        utterance.start, utterance.end = start, end
    named = {simplified(key): key for key in fields}
    marks, metadata, source = (fields.pop(named.get(name, ""), None) for name in ("marks", "metadata", "source"))
    call = Call(utterances=[turn[0] for turn in turns], started_at=written(started), metadata=dict(metadata or {}))
    call.marks = None if marks is None else msgspec.convert(marks, Marks, strict=False)
    keys = list(fields)
    for field, place in find_columns(keys, {}).items():
        if field in ("id", "domain", "language", "started_at") and not isinstance(fields[keys[place]], dict | list):
            setattr(call, field, cell_text(fields.pop(keys[place])) or getattr(call, field))
    call.metadata |= fields | ({} if source is None else {"source": source})
    return call


def standardise_date(call: Call, order: str | None) -> str | None:
    """Rewrite a call's start in ISO 8601 if it is not, or move it to the metadata and return the reason."""
    if not call.started_at or call.started_at[4:5] == call.started_at[7:8] == "-":
        return None
    day_first = day_comes_first([call.started_at], order)
    with suppress(InputError):
        if day_first is not None:
            call.started_at = written(date_of(call.started_at, day_first))
            return None
    call.metadata["started_at"], call.started_at = call.started_at, None
    return "a started_at is unreadable or ambiguous, so it is kept as metadata. Write 2026-03-04, or give --date-order."
