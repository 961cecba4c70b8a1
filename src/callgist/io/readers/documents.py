"""Recognises which format a JSON value is in, from its keys."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeGuard

import msgspec

from callgist.errors import InputError, NotATranscript
from callgist.io import limits
from callgist.io.columns import find_columns
from callgist.io.copies import without_speech
from callgist.io.readers import amazon, google
from callgist.io.readers.events import documents_of, is_event
from callgist.io.readers.grids import record_rows
from callgist.io.readers.layouts import layouts
from callgist.io.readers.native import read_native, turns_key
from callgist.io.readers.paths import leads_somewhere, value_at
from callgist.io.readers.tables import Item, read_table
from callgist.io.readers.turns import without_copy
from callgist.io.readers.vcon import read_vcon
from callgist.io.readers.watson import read_watson
from callgist.io.recordings import Recorded
from callgist.schema.calls import Call
from callgist.settings import Reading

Reader = Callable[[dict[str, Any]], Call | Recorded]
_WRAPPERS = ("calls", "data", "records", "items", "conversations", "response", "results", "call", "message")
_WRONG_SHAPE = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, msgspec.MsgspecError)


def _read_vcon(document: dict[str, Any]) -> Call | Recorded:
    return read_vcon(document, lambda body: list(filter(_or_raise, read_document(body, Reading()))))


def _or_raise(item: Item) -> TypeGuard[Call]:
    if isinstance(item, InputError):
        raise InputError(item.cause)
    return isinstance(item, Call)


def _unfinished(_: dict[str, Any]) -> Call:
    raise InputError("this AssemblyAI transcript did not complete, so it holds no words.")


def _signs(*signs: str) -> Callable[[dict[str, Any]], bool]:
    return lambda document: all(leads_somewhere(document, sign) for sign in signs)


def _is_connect(document: dict[str, Any]) -> bool:
    turns = "Transcript.0.ParticipantRole|Transcript.0.ParticipantId|Transcript.0.Content|Transcript.0.ContentType"
    ours = "Participants" in document or "ContactId" in document or "InitialContactId" in document
    empty = ours and (document.get("Transcript") == [] or document.get("Segments") == [])
    segments = "Segments.*.Transcript.Content|Segments.*.Utterance.PartialContent"
    return empty or leads_somewhere(document, f"{turns}|{segments}")


@cache
def _formats() -> list[tuple[str, Callable[[dict[str, Any]], Any], Reader]]:
    """Those that need code of their own stand around those that layouts.toml describes."""
    return [
        ("vCon", lambda d: "vcon" in d or {"parties", "dialog"} <= d.keys(), _read_vcon),
        ("Amazon Transcribe", _signs("results.transcripts[]"), amazon.read_transcribe),
        ("Amazon analytics", _is_connect, amazon.read_analytics),
        ("IBM Watson", _signs("result_index|speaker_labels[]|results.0.final", "results[]"), read_watson),
        (
            "AssemblyAI",
            lambda d: "audio_url" in d and d.get("status") in ("error", "queued", "processing"),
            _unfinished,
        ),
        *((layout.name, layout.fits, layout.read) for layout in layouts()),
        ("Google Speech-to-Text", _signs("results.*.alternatives"), google.read_speech),
        ("Contact Center Insights", _signs("entries.0.text"), google.read_insights),
        ("call", turns_key, read_native),
    ]


def _format_of(document: Any) -> tuple[str, Reader] | None:
    formats = _formats() if isinstance(document, dict) and "reason_ranking" not in document else ()
    return next(((name, reader) for name, matches, reader in formats if matches(document)), None)


def _gathered(document: Any) -> Any:
    """Put the few layouts that are not one object for each call into that shape."""
    if isinstance(document, list) and document and all(map(is_event, document)):
        return documents_of(document)
    if isinstance(document, list) and leads_somewhere(document, "0.media_channel|0.mediaChannel"):
        return {"sentences": document}
    files = value_at(document, "results|response.results")
    if (
        isinstance(files, dict)
        and files
        and all(leads_somewhere(value_at(f, google.INLINE), "results[]") for f in files.values())
    ):
        return [value_at(file, google.INLINE) | {"recording": uri.rpartition("/")[2]} for uri, file in files.items()]
    return document


def is_row(document: Any, named: dict[str, str] | None = None) -> bool:
    """Whether a value is one row of a table, rather than a whole call."""
    if not isinstance(document, dict) or _format_of(document):
        return False
    place = find_columns(list(document), named or {}).get("text")
    return place is not None and isinstance(list(document.values())[place], str)


def read_document(document: Any, reading: Reading, depth: int = 0) -> Iterator[Item]:
    """Yield the calls in a decoded JSON value. In a list of calls, a bad one costs itself alone."""
    try:
        document = _gathered(document)
    except _WRONG_SHAPE:
        yield InputError("an event of this stream lacks a field, or has one of the wrong type.")
        return
    found = _format_of(document)
    if isinstance(document, dict) and depth < 2 and (found is None or found[1] is read_native):
        inner = next((document[key] for key in _WRAPPERS if isinstance(document.get(key), list | dict)), None)
        first = inner[0] if isinstance(inner, list) and inner else inner
        if _format_of(first) or (is_row(first, reading.columns) and not found):
            document, found = inner, _format_of(inner)
    rows = document if isinstance(document, list) else [document]
    if found:
        yield _read(document, *found)
    elif rows and all(isinstance(row, dict) for row in rows) and is_row(rows[0], reading.columns):
        yield from read_table(record_rows(rows), reading)
    elif isinstance(document, list) and not depth and (not document or any(map(_format_of, document))):
        for number, inner in enumerate(document, 1):
            for item in read_document(inner, reading, 2):
                yield InputError(f"item {number}: {item.cause}") if isinstance(item, InputError) else item
    else:
        broken = isinstance(document, dict) and "utterances" in document and "reason_ranking" not in document
        yield (InputError if broken else NotATranscript)(
            'this JSON is in no format that callgist reads: a call needs a list of "utterances".'
        )


def _read(document: dict[str, Any], name: str, reader: Reader) -> Item:
    try:
        found = reader(document)
        call = found.call if isinstance(found, Recorded) else found
        if reader is not read_native:
            call.utterances = without_copy([utterance for utterance in call.utterances if utterance.text])
            call.metadata = {key: value for key, value in call.metadata.items() if value not in (None, "")}
            msgspec.convert([call.id, call.language], list[str | None])
        elif not document.keys() <= set(Call.__struct_fields__):
            call.metadata = without_speech(call.metadata, call.utterances)
        return found
    except InputError as error:
        return error
    except RecursionError:
        return InputError(limits.TOO_DEEP)
    except _WRONG_SHAPE as error:
        # The message of any other error could quote what was said.
        detail = f"it lacks {error}" if isinstance(error, KeyError) else "a field has the wrong type"
        return InputError(f"this is not valid {name} JSON: {detail}.")
