"""Recognises which format a JSON value is in, from its keys."""

from collections.abc import Callable, Iterator
from typing import Any, TypeGuard

import msgspec

from callgist.schema.calls import Call
from callgist.errors import InputError, NotATranscript
from callgist.io import limits
from callgist.io.readers import amazon, google, recognisers
from callgist.io.columns import find_columns
from callgist.io.readers.grids import record_rows
from callgist.io.readers.native import read_native, turns_key
from callgist.io.readers.tables import Item, read_table
from callgist.io.readers.turns import without_copy
from callgist.io.readers.vcon import read_vcon
from callgist.settings import Reading

Reader = Callable[[dict[str, Any]], Call]
_WRAPPERS = ("calls", "data", "records", "items", "conversations", "response", "results")


def _has(value: Any, key: str) -> bool:
    """Whether an object, or the first in a list, has a key."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and key in first


def _read_vcon(document: dict[str, Any]) -> Call:
    return read_vcon(document, lambda body: list(filter(_or_raise, read_document(body, Reading()))))


def _or_raise(item: Item) -> TypeGuard[Call]:
    if isinstance(item, InputError):
        raise InputError(item.cause)
    return isinstance(item, Call)


_FORMATS: tuple[tuple[str, Callable[[dict[str, Any]], Any], Reader], ...] = (
    ("vCon", lambda d: "vcon" in d or {"parties", "dialog"} <= d.keys(), _read_vcon),
    ("Amazon Transcribe", lambda d: _has(d.get("results"), "transcripts"), amazon.read_transcribe),
    (
        "Amazon analytics",
        lambda d: _has(d.get("Transcript"), "Content") or "Participants" in d or "Segments" in d,
        amazon.read_analytics,
    ),
    ("Deepgram", lambda d: _has(d.get("results"), "channels"), recognisers.read_deepgram),
    (
        "Google Speech-to-Text",
        lambda d: isinstance(r := d.get("results"), list) and any(_has(own, "alternatives") for own in r),
        google.read_speech,
    ),
    ("Contact Center Insights", lambda d: _has(d.get("entries"), "text"), google.read_insights),
    ("Azure", lambda d: "recognizedPhrases" in d, recognisers.read_azure),
    (
        "AssemblyAI",
        lambda d: "audio_url" in d or "acoustic_model" in d or {"status", "words", "text"} <= d.keys(),
        recognisers.read_assemblyai,
    ),
    ("Whisper", lambda d: d.get("segments") == [] or _has(d.get("segments"), "text"), recognisers.read_whisper),
    ("whisper.cpp", lambda d: _has(d.get("transcription"), "text"), recognisers.read_whisper_cpp),
    ("call", turns_key, read_native),
)


def _format_of(document: Any) -> tuple[str, Reader] | None:
    formats = _FORMATS if isinstance(document, dict) and "reason_ranking" not in document else ()
    return next(((name, reader) for name, matches, reader in formats if matches(document)), None)


def is_row(document: Any, named: dict[str, str] | None = None) -> bool:
    """Whether a value is one row of a table, rather than a whole call."""
    if not isinstance(document, dict) or _format_of(document):
        return False
    place = find_columns(list(document), named or {}).get("text")
    return place is not None and isinstance(list(document.values())[place], str)


def read_document(document: Any, reading: Reading, depth: int = 0) -> Iterator[Item]:
    """Yield the calls in a decoded JSON value. In a list of calls, a bad one costs itself alone."""
    if isinstance(document, dict) and depth < 2:
        inner = next((document[key] for key in _WRAPPERS if isinstance(document.get(key), list | dict)), None)
        first = inner[0] if isinstance(inner, list) and inner else inner
        if _format_of(first) or (is_row(first, reading.columns) and not _format_of(document)):
            document = inner
    if found := _format_of(document):
        yield _read(document, *found)
    elif is_row(document, reading.columns):
        yield from read_table(record_rows([document]), reading)
    elif (
        isinstance(document, list)
        and document
        and all(isinstance(own, dict) for own in document)
        and is_row(document[0], reading.columns)
    ):
        yield from read_table(record_rows(document), reading)
    elif isinstance(document, list) and not depth and (not document or any(map(_format_of, document))):
        for number, own in enumerate(document, 1):
            for item in read_document(own, reading, 2):
                yield InputError(f"item {number}: {item.cause}") if isinstance(item, InputError) else item
    else:
        broken = isinstance(document, dict) and "utterances" in document and "reason_ranking" not in document
        yield (InputError if broken else NotATranscript)(
            'this JSON is in no format that callgist reads: a call needs a list of "utterances".'
        )


def _read(document: dict[str, Any], name: str, reader: Reader) -> Call | InputError:
    try:
        call = reader(document)
        if reader is not read_native:
            call.utterances = without_copy([utterance for utterance in call.utterances if utterance.text])
            call.metadata = {key: value for key, value in call.metadata.items() if value not in (None, "")}
            msgspec.convert([call.id, call.language], list[str | None])
        return call
    except InputError as error:
        return error
    except RecursionError:
        return InputError(limits.TOO_DEEP)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, msgspec.MsgspecError) as error:
        # The message of any other error could quote what was said.
        detail = f"it lacks {error}" if isinstance(error, KeyError) else "a field has the wrong type"
        return InputError(f"this is not valid {name} JSON: {detail}.")
