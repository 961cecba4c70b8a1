"""Divides the input into pieces that can be read apart: whole files, or blocks of a JSON Lines file."""

import gzip
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, repeat
from typing import IO, NamedTuple

import msgspec

from callgist.errors import InputError, NotATranscript
from callgist.io import limits
from callgist.io.readers.documents import is_row
from callgist.io.readers.events import is_event
from callgist.io.sources import Source, opened, stem_of

BLOCK_BYTES = 2 * limits.MEGABYTE  # Block k holds the lines that start in [k, k + 1) times this.
WHOLE = -1
BOM = b"\xef\xbb\xbf"
_OBJECT_LINE = re.compile(rb"^\{.*\}[ \t\r]*$", re.MULTILINE)


class Piece(NamedTuple):
    source: Source
    block: int = WHOLE
    first_line: int = 1
    data: bytes | None = None  # None until someone reads it
    error: InputError | None = None
    packed: int | None = None  # its bytes on disk, if it was compressed

    @property
    def size(self) -> int:
        """About how many of its file's bytes it stands for."""
        if self.data is not None:
            return len(self.data) if self.packed is None else self.packed
        return max(
            self.source.size if self.block == WHOLE else min(BLOCK_BYTES, self.source.size - self.block * BLOCK_BYTES),
            0,
        )


def is_json_lines(head: bytes, name: str) -> bool:
    """Whether a file that starts this way holds one call a line. A damaged first line must not hide that."""
    text = head[: 1 << 20].removeprefix(BOM).lstrip()
    first, _, rest = text.partition(b"\n")
    if b"\0" in first[:8] or first.strip() == b"{" or (first.startswith(b"[") and not first.rstrip().endswith(b"]")):
        return False
    named, sample = ".jsonl" in name.lower() or ".ndjson" in name.lower(), _OBJECT_LINE.search(text)
    if not rest.strip():  # One line, or the start of a very long one.
        return first.startswith(b"{") and (
            named or b'"utterances"' in first[:4096] and b'"results"' not in first[:4096]
        )
    if sample is None:
        return named and first.startswith(b"{")
    try:
        value = msgspec.json.decode(sample[0])
        return (named or sample.start() <= len(first) + 2) and not is_row(value) and not is_event(value)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return True


def _finish_line(stream: IO[bytes], data: bytes) -> tuple[bytes, int]:
    """Read on to the end of the line. Return the data, cut short if the line is over the limit, and the bytes read."""
    rest = b"" if data.endswith(b"\n") else stream.readline(limits.LINE_BYTES + 1)
    size, tail = len(data) + len(rest), rest
    while len(rest) > limits.LINE_BYTES and tail and not tail.endswith(b"\n"):
        if size > limits.FILE_BYTES:
            raise InputError(limits.LINE_TOO_LONG + " The rest of the file was not read.")
        size += len(tail := stream.readline(BLOCK_BYTES))
    return data + rest + b"\n" * (tail is not rest), size


def _read_whole(source: Source, stream: IO[bytes], head: bytes) -> bytes:
    spreadsheet = head.startswith((b"PK", b"PAR1", b"\xd0\xcf\x11\xe0"))
    if b"\0\0\0" in head[:512] and not spreadsheet and not head.startswith((b"\xff\xfe", b"\0\0\xfe\xff")):
        raise NotATranscript("this is not a transcript: it is not text, a spreadsheet or Parquet.")
    if len(head) < BLOCK_BYTES:
        return head
    limits.check_file(source.size)
    if isinstance(stream, gzip.GzipFile) and source.size >= 0:  # Measure it before holding any of it.
        limits.check_file(stream.seek(limits.FILE_BYTES + 1))
        stream.seek(len(head))
    whole = io.BytesIO()
    chunk = head
    while chunk:
        whole.write(chunk)
        limits.check_file(whole.tell())
        chunk = stream.read(16 * BLOCK_BYTES)
    return whole.getvalue()


def split_stream(source: Source, stream: IO[bytes], read_whole: bool = True) -> Iterator[Piece]:
    """Yield an open file's pieces, with their data."""
    data = stream.read(BLOCK_BYTES)
    if not is_json_lines(data, source.name):
        yield Piece(source, data=_read_whole(source, stream, data) if read_whole else None)
        return
    at, line, on_disk = 0, 1, 0
    packed = stream.fileobj if isinstance(stream, gzip.GzipFile) and source.size >= 0 else None
    while data:
        try:
            data, size = _finish_line(stream, data)
        except InputError as error:
            complete = data[: data.rfind(b"\n") + 1]
            yield Piece(source, at // BLOCK_BYTES, line, complete, error.at(source.name, line + complete.count(b"\n")))
            return
        before, on_disk = on_disk, packed.tell() if packed else 0
        yield Piece(source, at // BLOCK_BYTES, line, data, packed=on_disk - before if packed else None)
        at, line = at + size, line + data.count(b"\n")
        data = stream.read(BLOCK_BYTES - at % BLOCK_BYTES)


def load(piece: Piece) -> Iterator[Piece]:
    """Yield a piece with its data. A whole file may turn out to be several blocks."""
    if piece.data is not None or piece.error:
        yield piece
    elif piece.block != WHOLE:
        yield piece._replace(data=read_block(piece.source, piece.block))
    else:
        yield from _split(piece.source, read_whole=True)


def _split(source: Source, read_whole: bool, data: bytes | None = None) -> Iterator[Piece]:
    block = WHOLE
    try:
        with opened(source, data) as stream:
            for piece in split_stream(source, stream, read_whole):
                block = piece.block
                yield piece
    except InputError as error:
        yield Piece(source, block + (block != WHOLE), error=error.at(source.name))


def read_block(source: Source, block: int) -> bytes:
    """Read one block of an uncompressed file, as `split_stream` would have cut it."""
    with opened(source) as stream:
        start = block * BLOCK_BYTES
        if start:
            stream.seek(start - 1)
            start += _finish_line(stream, b"")[1] - 1
        size = (block + 1) * BLOCK_BYTES - start
        return _finish_line(stream, stream.read(size))[0] if size > 0 else b""


def count_lines(source: Source, block: int) -> int:
    """Return how many lines a block holds."""
    return read_block(source, block).count(b"\n")


def pieces_of(
    sources: Iterable[Source], counter: Callable[[Source, Iterable[int]], Iterable[int]] | None = None
) -> Iterator[Piece]:
    """Yield the input's pieces in order. Small files are left for whoever takes them to read.

    With `counter`, a big uncompressed file is not read here either: workers count its lines and read its blocks.
    """
    for source in sources:
        if source.is_recording or 0 <= source.size <= (
            BLOCK_BYTES // 16 if source.name.endswith(".gz") else BLOCK_BYTES
        ):
            yield Piece(source)
        elif counter and source.size > 0 and _divisible(source):
            blocks = range(-(-source.size // BLOCK_BYTES))
            firsts = accumulate(counter(source, blocks), initial=1)
            yield from map(Piece, repeat(source), blocks, firsts)
        else:
            yield from _split(source, read_whole=source.size < 0)


def _divisible(source: Source) -> bool:
    try:
        with opened(source) as stream:
            return not isinstance(stream, gzip.GzipFile) and is_json_lines(stream.read(BLOCK_BYTES), source.name)
    except InputError:
        return False


def pieces_in(data: bytes, name: str) -> Iterator[Piece]:
    """Yield the pieces of a file that is already in memory."""
    source = Source(name, name, len(data), "", True, stem_of(name))
    return iter([Piece(source, data=data)]) if source.is_recording else _split(source, read_whole=True, data=data)
