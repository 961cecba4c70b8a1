"""Turns a piece of input into calls, whatever its format."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import msgspec

from callgist.errors import InputError, NotATranscript
from callgist.io import limits
from callgist.io.columns import find_columns
from callgist.io.encodings import decode, encoding_of, opened_as_text
from callgist.io.pieces import BOM, WHOLE, Piece, load
from callgist.io.readers import grids
from callgist.io.readers.captions import is_captions, read_captions
from callgist.io.readers.documents import is_row, read_document
from callgist.io.readers.events import is_event
from callgist.io.readers.labels import is_role
from callgist.io.readers.native import standardise_date
from callgist.io.readers.plain import read_plain, split_calls
from callgist.io.readers.tables import Item, Row, cell_text, read_table
from callgist.io.readers.turns import without_copy
from callgist.io.readers.word import document_text, is_document
from callgist.io.recordings import Recorded, Recording
from callgist.io.sources import Source
from callgist.io.summaries import HEAD_BYTES, format_of_summaries
from callgist.schema.calls import Call
from callgist.settings import Reading

_CALL = msgspec.json.Decoder(Call)
_JSON_START = re.compile(r"\s*(\{\s*[\"}]|\[\s*[\[{\]\"])")
_JSON_NAME = re.compile(r"\.jsonl?(\.gz)?$", re.IGNORECASE)
_TABLE_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
_TEXT_NAME = re.compile(r"\.te?xt(\.gz)?$", re.IGNORECASE)
_NEVER_READ = re.compile(
    r"(^|[/\\])(\.|~\$)[^/\\]+$|\.(safetensors|onnx|png|jpe?g|gif|svg|pdf|mov|html?|py|js)$", re.IGNORECASE
)
# Under such a name, text is a transcript only if it plainly is one.
_DOUBTFUL = re.compile(
    r"(^|[/\\])(licen[cs]e|readme|copying|notice|changelog|requirements)[^/\\]*$|\.(sh|xml|ya?ml|toml|ini|cfg|md|rst|lock)$",
    re.IGNORECASE,
)
_SUMMARIES = "this file holds summaries, not calls."


def table_rows(data: bytes, named: dict[str, str], encoding: str | None = None) -> Iterable[Row]:
    """Return the rows of a side table, whose header has an id, however it was saved."""
    if grids.is_binary_table(data):
        return grids.sheets(data)[0]
    text = decode(data, encoding)
    return grids.csv_rows(io.StringIO(text, newline=""), grids.find_separator(text, "id", named)[0])


def read_piece(piece: Piece, reading: Reading) -> Iterator[Item]:
    """Yield a piece's calls, refusals and notices in order. Every call gets an id and its source."""
    source = piece.source
    try:
        if not source.named and _NEVER_READ.search(source.name):
            raise NotATranscript("this is not a transcript.")
        if source.is_recording:
            yield Recorded(Call(id=source.stem, source=source.name, utterances=[]), (Recording(piece.data or source),))
            return
        for loaded in load(piece):
            if loaded.data is not None and format_of_summaries(loaded.data):
                raise NotATranscript(_SUMMARIES)
            if loaded.data is not None and loaded.block != WHOLE:
                yield from _read_lines(loaded.data, loaded.first_line, source, reading)
            elif loaded.data is not None:
                yield from finish(_read_file(loaded.data, source, reading), source.name, source.stem, reading)
            if loaded.error:
                yield loaded.error
    except NotATranscript as error:
        yield from [error.at(source.name)] * (piece.block <= 0)
    except InputError as error:
        yield error.at(source.name)


def finish(
    items: Iterable[Item], name: str | None, stem: str, reading: Reading, line: int | None = None
) -> Iterator[Item]:
    """Check calls against the limits, and name them and their errors after where they came from."""
    items, first, number = iter(items), list[Item](), 0
    for item in items:  # Read on to a second call, to know whether the first is alone.
        first.append(item)
        if (number := number + (not isinstance(item, str))) == 2:
            break
    alone, number = number == 1, 0
    for item in chain(first, items):
        number += not isinstance(item, str)
        if isinstance(item, str | InputError):
            yield _placed(item, name) if isinstance(item, str) else item.at(name, line)
            continue
        call = item.call if isinstance(item, Recorded) else item
        try:
            limits.check_call(call)
        except InputError as error:
            yield error.at(name, line)
            continue
        if notice := standardise_date(call, reading.date_order):
            yield _placed(notice, name)
        call.id, call.source = call.id or (stem if alone else f"{stem}:{number}"), name
        yield item


def _placed(notice: str, name: str | None) -> str:
    return f"{name}: {notice}" if name else notice


def _decode_json(data: bytes | str) -> Any:
    try:
        return msgspec.json.decode(data)
    except RecursionError as error:
        raise InputError(limits.TOO_DEEP) from error
    except UnicodeError as error:
        raise InputError("this is not valid UTF-8, which JSON Lines must be. Name its --encoding.") from error
    except msgspec.DecodeError as error:
        raw, place = data if isinstance(data, bytes) else data.encode(), re.search(r"byte (\d+)", str(error))
        line = raw.rstrip().count(b"\n", 0, int(place[1]) if place else len(raw)) + 1
        raise InputError(f"this is not valid JSON ({error}).", line=line) from error


def _holds_no_call(data: bytes) -> bool:
    """Whether JSON Lines is some other kind of data, such as what `reasons` and `stats` write."""
    try:
        lines = msgspec.json.Decoder().decode_lines(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return False
    return all(isinstance(item, NotATranscript) for line in lines for item in read_document(line, Reading()))


def _read_lines(data: bytes, first: int, source: Source, reading: Reading) -> Iterator[Item]:
    data = decode(data, reading.encoding).encode() if reading.encoding else data
    for number, line in enumerate(() if data.isspace() else data.splitlines(), first):
        if not line or line.isspace():
            continue
        items: Iterable[Item]
        try:
            if len(line) > limits.LINE_BYTES:
                raise InputError(limits.LINE_TOO_LONG)
            try:
                items = [_CALL.decode(line)]
            except (msgspec.DecodeError, UnicodeError, RecursionError):
                items = list(read_document(_decode_json(line.removeprefix(BOM)), reading))
        except InputError as error:
            items = [InputError(error.cause)]
        for item in finish(items, source.name, f"{source.stem}:{number}", reading, number):
            if isinstance(item, NotATranscript) and number == first and not source.named and _holds_no_call(data):
                raise item
            yield InputError(item.cause, source.name, number) if isinstance(item, InputError) else item


def _read_file(data: bytes, source: Source, reading: Reading) -> Iterator[Item]:
    if is_document(data):
        yield from _read_text(document_text(data), source, doubtful=not source.named)
        return
    if grids.is_binary_table(data):
        yield from _read_sheets(grids.sheets(data), reading)
        return
    encoding = reading.encoding or encoding_of(data)
    head = opened_as_text(data, encoding).read(HEAD_BYTES)
    if not head.strip() and len(head) < HEAD_BYTES:
        raise NotATranscript("this file is empty.")
    is_json = _JSON_START.match(head) or _JSON_NAME.search(source.name) and not head.lstrip()[:1].isalnum()
    separator, recognised = (
        (",", 0) if is_json or is_captions(head) else grids.find_separator(head, "text", reading.columns)
    )
    named_table = _TABLE_NAME.search(source.name) and not is_json and not is_captions(head)
    if named_table or recognised >= 2 or (recognised and "text" in reading.columns):
        yield from _read_sheets([grids.text_rows(data, encoding, separator)], reading, separator)
        return
    limits.check_whole(len(data))
    if is_json:
        yield from _read_json(decode(data, encoding), reading)
    else:
        yield from _read_text(decode(data, encoding), source, not source.named and bool(_DOUBTFUL.search(source.name)))


def _read_text(text: str, source: Source, doubtful: bool) -> Iterator[Call]:
    if text.count("\n") > 4 * limits.UTTERANCES:
        raise InputError(f"this file has more lines than one call may: the limit is {4 * limits.UTTERANCES:,}.")
    if "\0" in text[:4096]:
        raise NotATranscript("this file holds NUL bytes, so it is not text, or it is damaged.")
    captions = is_captions(text)
    calls = [read_captions(text)] if captions else list(map(read_plain, split_calls(text)))
    unlabelled = not any(utterance.speaker for call in calls for utterance in call.utterances)
    unasked = unlabelled and not (source.named or _TEXT_NAME.search(source.name))
    if not captions and (unasked or doubtful and not _is_dialogue(calls[0], text)):
        raise NotATranscript("this is not a transcript in any format that callgist reads.")
    for call in calls:
        call.utterances = without_copy(call.utterances)
        yield call


def _is_dialogue(call: Call, text: str) -> bool:
    """Whether people take turns from the top of a text, as they do not in a read-me that quotes a call."""
    speakers = [utterance.speaker for utterance in call.utterances]
    back_again = len(set(speakers)) <= len(speakers) / 2 or all(is_role(speaker or "") for speaker in speakers)
    return len(set(speakers)) > 1 and None not in speakers and back_again and "```" not in text


def _read_json(text: str, reading: Reading) -> Iterator[Item]:
    lines = [line for line in text[:HEAD_BYTES].split("\n", 8)[:8] if line.strip()]
    if len(lines) < 2 or not (lines[0].lstrip().startswith("{") and lines[0].rstrip().endswith("}")):
        yield from read_document(_decode_json(text), reading)
        return
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            rows += [(number, _decode_json(line))] if line.strip() else []
        except InputError as error:
            yield InputError(error.cause, line=number)
    if rows and not is_event(rows[0][1]) and is_row(rows[0][1], reading.columns):  # one utterance a line
        yield from (InputError("this line is not an object.", line=n) for n, row in rows if not isinstance(row, dict))
        yield from read_document([row for _, row in rows if isinstance(row, dict)], reading)
    else:
        yield from read_document([row for _, row in rows], reading)


def _read_sheets(sheets: list[Iterable[Row]], reading: Reading, separator: str = " ") -> Iterator[Item]:
    """Read every sheet that holds calls. A workbook may also have sheets of notes, and the user is told of those."""
    errors: dict[int, InputError] = {}
    for number, rows in enumerate(sheets, 1):
        try:
            for item in read_table(rows, _like_first(rows, sheets[0], reading) if number > 1 else reading, separator):
                if isinstance(item, Call):
                    item.utterances = without_copy(item.utterances)
                yield item
        except InputError as error:
            errors[number] = error
    if len(errors) == len(sheets):
        yield from sorted(errors.values(), key=lambda error: isinstance(error, NotATranscript))[:1]
    else:
        yield from (f"sheet {n} was passed over: {error.cause}" for n, error in errors.items() if any(sheets[n - 1]))


def _like_first(rows: Iterable[Row], first: Iterable[Row], reading: Reading) -> Reading:
    """A sheet with the first one's headings, but for that of the text, has its text in the same column."""
    ours, theirs = (
        next((list(map(cell_text, cells)) for _, cells in sheet if any(cells)), []) for sheet in (rows, first)
    )
    different = [place for place, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b]
    if len(ours) == len(theirs) > 1 and different == [find_columns(theirs, reading.columns).get("text")]:
        return replace(reading, columns=reading.columns | {"text": ours[different[0]]})
    return reading
