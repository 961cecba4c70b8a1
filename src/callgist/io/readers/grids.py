"""Gets rows of cells out of CSV text, spreadsheets, Parquet files, data frames and lists of objects."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import Any

from callgist.errors import InputError, NotATranscript, require
from callgist.io import limits
from callgist.io.columns import find_columns
from callgist.io.encodings import opened_as_text
from callgist.io.readers.tables import HEADER_ROWS, Replay, Row, find_header

SEPARATORS = ",;\t|"
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_PARSED_ONCE = 16 * limits.MEGABYTE
_MOST_CELLS = 50_000_000
csv.field_size_limit(limits.LINE_BYTES)


def text_rows(data: bytes, encoding: str, separator: str) -> Iterable[Row]:
    """Return the rows of a file. A big one is parsed again for each pass, so that its rows are never all in memory."""
    unquoted = separator == "\t" and _is_unquoted(opened_as_text(data, encoding))
    rows = Replay(lambda: csv_rows(opened_as_text(data, encoding), separator, unquoted))
    return rows if len(data) > _PARSED_ONCE else list(rows)


def _is_unquoted(lines: Iterable[str]) -> bool:
    """Tabs need no quoting, and Whisper uses none: each line has every tab, and some cell only starts with a quote."""
    widths, stray = set(), False
    for line in filter(str.strip, lines):
        widths.add(line.count("\t"))
        cells = line.rstrip("\r\n").split("\t") if '"' in line else ()
        stray = stray or any(cell.startswith('"') and not _QUOTED.fullmatch(cell) for cell in cells)
    return stray and len(widths) == 1


def csv_rows(lines: Iterable[str], separator: str, unquoted: bool = False) -> Iterator[Row]:
    """Yield each record with the line that it starts on."""
    quoting: Any = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=True, quoting=quoting)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"this is not valid CSV ({error}). Check its quotation marks.", line=line) from error


def find_separator(text: str, field: str, named: dict[str, str]) -> tuple[str, int]:
    """Return the separator under which a header is best recognised, and how many fields that header names."""

    def quality(separator: str) -> tuple[int, int]:
        lines = islice(filter(str.strip, text[: 1 << 16].splitlines()), HEADER_ROWS)
        rows: list[Row] = [
            (0, next(csv.reader([line], delimiter=separator, skipinitialspace=separator != "\t"))) for line in lines
        ]
        place = find_header(rows, field, named)
        if place is None:
            return 0, min((len(cells) for _, cells in rows[:2]), default=0)
        return len(find_columns(rows[place][1], named)), len(rows[place][1])

    qualities = {separator: quality(separator) for separator in SEPARATORS if separator in text[: 1 << 16]} or {
        ",": quality(",")
    }
    best = max(qualities, key=qualities.__getitem__)
    return best, qualities[best][0]


def is_binary_table(data: bytes) -> bool:
    """Whether data may be a spreadsheet or Parquet."""
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"))


def sheets(data: bytes) -> list[Iterable[Row]]:
    """Return the rows of each sheet of a spreadsheet, or of a Parquet file."""
    if data.startswith(b"PAR1"):
        return [Replay(lambda: _parquet(data))]
    from python_calamine import CalamineWorkbook

    try:
        if data.startswith(b"PK"):
            entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
            if not any(entry.filename.startswith(("xl/", "content.xml")) for entry in entries):
                raise NotATranscript("this archive or document is not a spreadsheet. Unpack it, or save it as text.")
            limits.check_file(sum(entry.file_size for entry in entries))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            list(enumerate(book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False), 1))
            for name in book.sheet_names
        ]
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # A damaged workbook can make the parser panic, which is not an Exception.
        raise InputError(f"this spreadsheet is damaged or protected by a password ({type(error).__name__}).") from error


def _parquet(data: bytes) -> Iterator[Row]:
    arrow, parquet = require("pyarrow", "tables"), require("pyarrow.parquet", "tables")
    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        groups = (file.metadata.row_group(number) for number in range(file.num_row_groups))
        limits.check_file(sum(group.total_byte_size for group in groups))
        limits.check_file(file.metadata.num_rows * file.metadata.num_columns * limits.FILE_BYTES // _MOST_CELLS)
        yield 0, file.schema_arrow.names
        size, numbers = 0, count(1)
        for batch in file.iter_batches(1024):  # Repeated values take far more room once decoded.
            limits.check_file(size := size + batch.nbytes)
            yield from (
                (next(numbers), cells) for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True)
            )
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"this Parquet file is damaged ({type(error).__name__}).") from error


def record_rows(records: list[dict[str, Any]]) -> Iterator[Row]:
    """Yield a header of the objects' keys, then a row for each."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    yield 0, keys
    for number, record in enumerate(records, 1):
        yield number, [record.get(key) for key in keys]


def frame_records(frame: Any) -> list[dict[str, Any]]:
    """Return the rows of a pandas, Polars or Arrow table, with None for what is missing."""
    if hasattr(frame, "notna"):
        frame = frame.reset_index() if any(frame.index.names) else frame
        return frame.astype(object).where(frame.notna(), None).to_dict("records")
    return frame.to_dicts() if hasattr(frame, "to_dicts") else frame.to_pylist()
