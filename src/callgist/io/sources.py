"""Finds the files that paths, folders, globs and URLs stand for, and opens them."""

import glob
import gzip
import os
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader, BytesIO
from typing import IO, Any, NamedTuple, cast

from callgist.errors import InputError, Unreadable, UsageError, require
from callgist.io import limits

STDIN = "-"
GZIP = b"\x1f\x8b"
_SUFFIXES = re.compile(r"(\.vcon)?(\.[A-Za-z][A-Za-z0-9]{0,6})?(\.gz)?$", re.IGNORECASE)


class Source(NamedTuple):
    name: str  # as the user would write it
    location: str  # where any process can open it
    size: int  # -1 for a stream
    stamp: str  # changes when the file does
    named: bool  # by the user, rather than found in a folder
    stem: str  # the id of a call that has none


def stem_of(name: str) -> str:
    """Return a file's name without its folder and its suffixes."""
    base = re.split(r"[/\\]", name)[-1]
    return _SUFFIXES.sub("", base, count=1) or base


def is_remote(path: str) -> bool:
    """Whether a path is an fsspec URL."""
    return "://" in path


def filesystem(url: str) -> tuple[Any, str]:
    """Return the fsspec file system for a path or URL, and the path within it."""
    import fsspec

    if url.startswith("s3://"):
        require("s3fs", "s3")
    try:
        return fsspec.url_to_fs(url)
    except (ValueError, ImportError) as error:
        raise UsageError(f"{url}: {error}") from error


def find_sources(paths: Iterable[str | os.PathLike[str]]) -> tuple[list[Source], list[InputError]]:
    """Return every file, in the order given and by name within a folder, and an error for each path that has none."""
    found: dict[str, Source] = {}
    errors: list[InputError] = []
    for path in map(str, paths):
        try:
            own = [Source("<stdin>", STDIN, -1, "", True, "stdin")] if path == STDIN else None
            own = own or list(_remote(path) if is_remote(path) else _local(path, errors))
        except UsageError:
            raise
        except Exception as error:  # Each remote file system has errors of its own.
            errors.append(InputError(_cause(error), path))
            continue
        if not own:
            errors.append(InputError("there is no such file, or the folder is empty.", path))
        for source in own:
            found.setdefault(source.location, source)
    # Two files called call.txt must not give their calls one id.
    uses = Counter(source.stem for source in found.values())
    return [source._replace(stem=source.name) if uses[source.stem] > 1 else source for source in found.values()], errors


def _cause(error: Exception) -> str:
    return f"cannot be read ({getattr(error, 'strerror', None) or error})."


def _local(path: str, errors: list[InputError]) -> Iterator[Source]:
    exact = os.path.lexists(path)
    for match in [path] if exact else sorted(glob.glob(os.path.expanduser(path), recursive=True)):
        names = [match]
        if os.path.isdir(match):
            names = []
            for folder, folders, files in os.walk(
                match, onerror=lambda e: errors.append(InputError(_cause(e), e.filename))
            ):
                folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
                names += [os.path.join(folder, name) for name in sorted(files)]
        for name in names:
            shown = os.fsencode(name).decode(errors="replace")
            try:
                status, regular = os.stat(name), os.path.isfile(name)
            except OSError as error:
                errors.append(InputError(_cause(error), shown))
                continue
            if regular or name == path:
                location = os.path.realpath(name) if regular else name
                size = status.st_size if regular else -1
                yield Source(shown, location, size, str(status.st_mtime_ns), name == path, stem_of(shown))


def _remote(url: str) -> Iterator[Source]:
    system, path = filesystem(url)
    system.invalidate_cache()
    entries = system.glob(path, detail=True) if glob.has_magic(path) else system.find(path, detail=True)
    for name, entry in sorted(entries.items()):
        if entry["type"] == "file" and not name.endswith("/"):
            stamp = entry.get("ETag") or entry.get("mtime") or entry.get("created") or ""
            location = system.unstrip_protocol(name)
            yield Source(location, location, entry["size"], str(stamp), name == path, stem_of(name))


def contents(path: str) -> bytes:
    """Return all of a side file, such as a table of metadata."""
    sources, errors = find_sources([path])
    if errors:
        raise errors[0]
    with opened(sources[0]) as file:
        limits.check_file(len(data := file.read(limits.FILE_BYTES + 1)))
    return data


@contextmanager
def opened(source: Source, data: bytes | None = None) -> Iterator[IO[bytes]]:
    """Open a file, or its data, through gzip if it is compressed. Failures while reading become our own error."""
    try:
        with ExitStack() as stack:
            file: Any
            if data is not None:
                file = BytesIO(data)
            elif source.location == STDIN:
                file = sys.stdin.buffer
            elif is_remote(source.location):
                system, path = filesystem(source.location)
                file = stack.enter_context(system.open(path, "rb", block_size=4 << 20))
            else:
                file = stack.enter_context(open(source.location, "rb"))
            file = file if hasattr(file, "peek") else BufferedReader(file, 1 << 16)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == GZIP else file)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(_cause(error), source.name) from error
