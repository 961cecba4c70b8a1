"""Turns a piece of input into calls, whatever its format."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from callgist.schema.calls import Call
from callgist.errors import InputError, NotATranscript
from callgist.io import limits
from callgist.io.readers import grids
from callgist.io.readers.captions import is_captions, read_captions
from callgist.io.readers.documents import is_row, read_document
from callgist.io.readers.native import standardise_date
from callgist.io.pieces import BOM, WHOLE, Piece, load
from callgist.io.readers.plain import read_plain
from callgist.io.sources import Source
from callgist.io.readers.tables import Item, Row, read_table
from callgist.io.readers.turns import without_copy
from callgist.settings import Reading

_CALL = msgspec.json.Decoder(Call)
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252", "cp932"]
_JSON_START = re.compile(r"\s*(\{\s*[\"}]|\[\s*[\[{\]\"])")
_TABLE_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
_TEXT_NAME = re.compile(r"\.te?xt(\.gz)?$", re.IGNORECASE)
_OTHER_NAME = re.compile(
    r"(^|[/\\])((licen[cs]e|readme|copying|notice|changelog|requirements)[^/\\]*|(\.|~\$)[^/\\]+)$"
    r"|\.(py|js|sh|html?|xml|ya?ml|toml|ini|cfg|md|rst|safetensors|callgist|inputs|unfinished|lock)$",
    re.IGNORECASE,
)


def decode(data: bytes) -> str:
    """Turn a file's bytes into text."""
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    # Accents in UTF-8 can read more smoothly as Shift JIS, but other text is never valid UTF-8 by chance.
    best = min(readings, key=lambda own: own.encoding != "utf_8" or b"\0" in data[:4], default=None)
    if best is None:
        raise NotATranscript("this is not text in UTF-8, UTF-16, Windows-1252 or Shift JIS.")
    return str(best)


def table_rows(data: bytes, named: dict[str, str]) -> Iterable[Row]:
    """Return the rows of a side table, whose header has an id, however it was saved."""
    if grids.is_binary_table(data):
        return grids.sheets(data)[0]
    text = decode(data)
    return grids.csv_rows(text, grids.find_separator(text, "id", named)[0])


def read_piece(piece: Piece, reading: Reading) -> Iterator[Item]:
    """Yield a piece's calls, refusals and notices in order. Every call gets an id and its source."""
    source = piece.source
    if not source.named and _OTHER_NAME.search(source.name):
        yield NotATranscript("this is not a transcript.", source.name)
        return
    try:
        for loaded in load(piece):
            if loaded.data is not None and loaded.block != WHOLE:
                yield from _read_lines(loaded.data, loaded.first_line, source, reading)
            elif loaded.data is not None:
                yield from finish(_read_file(loaded.data, source, reading), source.name, source.stem, reading)
            if loaded.error:
                yield loaded.error
    except InputError as error:
        yield error.at(source.name)


def finish(
    items: Iterable[Item], name: str | None, stem: str, reading: Reading, line: int | None = None
) -> Iterator[Item]:
    """Check calls against the limits, and name them and their errors after where they came from."""
    items, number = list(items), 0
    alone = sum(not isinstance(item, str) for item in items) == 1
    for item in items:
        number += not isinstance(item, str)
        if isinstance(item, Call):
            try:
                limits.check_call(item, measure_text=line is None)
            except InputError as error:
                item = error
            else:
                if notice := standardise_date(item, reading.date_order):
                    yield _placed(notice, name)
                item.id, item.source = item.id or (stem if alone else f"{stem}:{number}"), name
        yield (
            item if isinstance(item, Call) else _placed(item, name) if isinstance(item, str) else item.at(name, line)
        )


def _placed(notice: str, name: str | None) -> str:
    return f"{name}: {notice}" if name else notice


def _decode_json(data: bytes | str) -> Any:
    try:
        return msgspec.json.decode(data)
    except RecursionError as error:
        raise InputError(limits.TOO_DEEP) from error
    except UnicodeError as error:
        raise InputError("this is not valid UTF-8, which JSON Lines must be. Save the file as UTF-8.") from error
    except msgspec.DecodeError as error:
        raw, place = data if isinstance(data, bytes) else data.encode(), re.search(r"byte (\d+)", str(error))
        line = raw.rstrip().count(b"\n", 0, int(place[1]) if place else len(raw)) + 1
        raise InputError(f"this is not valid JSON ({error}).", line=line) from error


def _read_lines(data: bytes, first: int, source: Source, reading: Reading) -> Iterator[Item]:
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
            if isinstance(item, NotATranscript) and number == 1 and b'"reason_ranking"' in line:
                yield NotATranscript("this file holds summaries, not calls.", source.name)
                return
            yield InputError(item.cause, source.name, number) if isinstance(item, InputError) else item


def _read_file(data: bytes, source: Source, reading: Reading) -> Iterator[Item]:
    if grids.is_binary_table(data):
        yield from _read_sheets(grids.sheets(data), reading)
        return
    text = decode(data)
    if not text.strip():
        raise NotATranscript("this file is empty.")
    if (
        _JSON_START.match(text)
        or re.search(r"\.jsonl?(\.gz)?$", source.name.lower())
        and not text.lstrip()[0].isalnum()
    ):
        yield from _read_json(text, source, reading)
        return
    if is_captions(text):
        call = read_captions(text)
    else:
        separator, recognised = grids.find_separator(text, "text", reading.columns)
        if _TABLE_NAME.search(source.name) or recognised >= 2 or (recognised and "text" in reading.columns):
            yield from _read_sheets([grids.csv_rows(text, separator)], reading, separator)
            return
        if text.count("\n") > 4 * limits.UTTERANCES:
            raise InputError(f"this file has more lines than one call may: the limit is {4 * limits.UTTERANCES:,}.")
        call = read_plain(text)
        anonymous = not any(utterance.speaker for utterance in call.utterances)
        if "\0" in text[:4096]:
            raise NotATranscript("this file holds NUL bytes, so it is not text, or it is damaged.")
        if anonymous and not (source.named or _TEXT_NAME.search(source.name)):
            raise NotATranscript("this is not a transcript in any format that callgist reads.")
    call.utterances = without_copy(call.utterances)
    yield call


def _read_json(text: str, source: Source, reading: Reading) -> Iterator[Item]:
    lines = [line for line in text.split("\n", 8)[:8] if line.strip()]
    if len(lines) > 1 and lines[0].lstrip().startswith("{") and lines[0].rstrip().endswith("}"):
        rows = []
        for number, line in enumerate(text.split("\n"), 1):
            try:
                rows += [(number, _decode_json(line))] if line.strip() else []
            except InputError as error:
                yield InputError(error.cause, line=number)
        if rows and is_row(rows[0][1], reading.columns):  # JSON Lines with one utterance a line
            yield from (
                InputError("this line is not an object.", line=number)
                for number, row in rows
                if not isinstance(row, dict)
            )
            yield from _read_sheets([grids.record_rows([row for _, row in rows if isinstance(row, dict)])], reading)
        else:
            yield from read_document([row for _, row in rows], reading)
    else:
        yield from read_document(_decode_json(text), reading)


def _read_sheets(sheets: list[Iterable[Row]], reading: Reading, separator: str = " ") -> Iterator[Item]:
    """Read every sheet that holds calls. A workbook may also have sheets of notes."""
    errors = []
    for rows in sheets:
        try:
            for item in read_table(rows, reading, separator):
                if isinstance(item, Call):
                    item.utterances = without_copy(item.utterances)
                yield item
        except InputError as error:
            errors.append(error)
    if errors and len(errors) == len(sheets):
        yield min(errors, key=lambda error: isinstance(error, NotATranscript))
