"""Finds the files that paths, folders, globs and URLs stand for, and opens them."""

import glob
import gzip
import os
import re
import shutil
import stat
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from io import BufferedReader, BytesIO
from typing import IO, Any, NamedTuple, cast

from callgist.errors import InputError, Unreadable, UsageError, require
from callgist.io import limits

STDIN = "-"
_RECORDING = re.compile(r"\.(wav|mp[34]|m4a|flac|ogg|oga|opus|aac|wma|amr|webm|gsm|au|aiff?)$", re.IGNORECASE)
GZIP = b"\x1f\x8b"
_SUFFIXES = re.compile(r"(\.vcon)?(\.[A-Za-z][A-Za-z0-9]{0,6})?(\.gz)?$", re.IGNORECASE)


class Source(NamedTuple):
    name: str  # as the user would write it
    location: str  # where any process can open it
    size: int  # -1 for a stream
    stamp: str  # changes when the file does
    named: bool  # by the user, rather than found in a folder
    stem: str  # the id of a call that has none

    @property
    def is_recording(self) -> bool:
        return _RECORDING.search(self.name) is not None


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

    protocol = url.partition("://")[0]
    if protocol in ("s3", "http", "https"):
        require(*(("s3fs", "s3") if protocol == "s3" else ("aiohttp", "http")))
    try:
        # fsspec reads "::" as a chain of file systems, though after the protocol it is part of a key.
        system, path = fsspec.url_to_fs(protocol + url[len(protocol) :].replace("::", "\0"))
    except (ValueError, ImportError) as error:
        raise UsageError(f"{_shown(url)}: {error}") from error
    return system, path.replace("\0", "::")


def _is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def _shown(url: str) -> str:
    """A web address's query may hold a signature, and its start a password."""
    return re.sub(r"(?<=://)[^/@]*@|[?#].*", "", url) if _is_web(url) else url


def location_of(path: str) -> str:
    """Return the one spelling of a path that sources are known by."""
    if not is_remote(path):
        return os.path.realpath(path)
    system, place = filesystem(path)
    return system.unstrip_protocol(place.rstrip("/"))


def find_sources(paths: Iterable[str | os.PathLike[str]]) -> tuple[list[Source], list[InputError]]:
    """Return every file, in the order given and by name within a folder, and an error for each path that has none."""
    found: dict[str, Source] = {}
    errors: list[InputError] = []
    for path in map(str, paths):
        try:
            files = [Source("<stdin>", STDIN, -1, "", True, "stdin")] if path == STDIN else None
            files = files or list(_remote(path) if is_remote(path) else _local(path, errors))
        except UsageError:
            raise
        except Exception as error:  # Each remote file system has errors of its files.
            errors.append(Unreadable(_cause(error), _shown(path)))
            continue
        if not files:
            errors.append(InputError("there is no such file, or the folder is empty.", path))
        for source in files:
            found.setdefault(source.location, source)
    # Two files called call.txt must not give their calls one id.
    uses = Counter(source.stem for source in found.values())
    return [source._replace(stem=source.name) if uses[source.stem] > 1 else source for source in found.values()], errors


def _cause(error: Exception) -> str:
    if type(error).__name__.endswith("CredentialsError"):
        return (
            "cannot be read, since no credentials were found. "
            "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
        )
    cause = (
        "there is no such file" if isinstance(error, FileNotFoundError) else getattr(error, "strerror", None) or error
    )
    return "cannot be read ({}).".format(re.sub(r"https?://\S+", lambda url: _shown(url[0]), str(cause)))


def _walk(top: str, errors: list[InputError]) -> Iterator[str]:
    """Yield the files under a folder. A linked folder is followed, once."""
    seen = {os.path.realpath(top)}
    for folder, folders, files in os.walk(
        top, onerror=lambda e: errors.append(Unreadable(_cause(e), e.filename)), followlinks=True
    ):
        places = {os.path.realpath(os.path.join(folder, name)): name for name in sorted(folders, reverse=True)}
        folders[:] = sorted(
            name for place, name in places.items() if place not in seen and not name.startswith((".", "__MACOSX"))
        )
        seen.update(places)
        yield from (os.path.join(folder, name) for name in sorted(files))


def _local(path: str, errors: list[InputError]) -> Iterator[Source]:
    real_folder = cache(os.path.realpath)
    for match in [path] if os.path.lexists(path) else sorted(glob.glob(os.path.expanduser(path), recursive=True)):
        for name in _walk(match, errors) if os.path.isdir(match) else [match]:
            shown, (folder, base) = os.fsencode(name).decode(errors="replace"), os.path.split(name)
            try:
                status = os.stat(name)
            except OSError as error:
                errors.append(Unreadable(_cause(error), shown))
                continue
            if stat.S_ISREG(status.st_mode):
                location = os.path.realpath(name) if os.path.islink(name) else os.path.join(real_folder(folder), base)
                yield Source(shown, location, status.st_size, str(status.st_mtime_ns), name == path, stem_of(shown))
            elif name == path:
                yield Source(shown, name, -1, "", True, stem_of(shown))


def _remote(url: str) -> Iterator[Source]:
    system, path = filesystem(url)
    system.invalidate_cache()
    entries = {path: system.info(path)} if _is_web(url) else system.find(path, detail=True)
    if not entries and glob.has_magic(path):  # A name such as "call [1].txt" stands for itself if it can.
        for name, entry in system.glob(path, detail=True).items():
            entries |= system.find(name, detail=True) if entry["type"] == "directory" else {name: entry}
    for name, entry in sorted(entries.items()):
        if _is_web(url) or entry["type"] == "file" and not name.endswith("/"):
            stamp = next(filter(None, map(entry.get, ("ETag", "mtime", "created", "Last-Modified"))), "")
            location, size = system.unstrip_protocol(name), entry["size"]
            yield Source(
                _shown(location),
                location,
                -1 if size is None else size,
                str(stamp),
                name == path,
                stem_of(_shown(name)),
            )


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
    """Open a file, or its data, through gzip if it is compressed. Failures while reading become our files error."""
    try:
        with ExitStack() as stack:
            file: Any
            if data is not None:
                file = BytesIO(data)
            elif source.location == STDIN:
                file = sys.stdin.buffer
            elif is_remote(source.location):
                system, path = filesystem(source.location)
                if _is_web(path):  # Many servers cannot seek.
                    file = stack.enter_context(tempfile.TemporaryFile())
                    shutil.copyfileobj(stack.enter_context(system.open(path, "rb", block_size=0)), file)
                    file.seek(0)
                else:
                    file = stack.enter_context(system.open(path, "rb", block_size=4 << 20))
            else:
                file = stack.enter_context(open(source.location, "rb"))
            file = file if hasattr(file, "peek") else BufferedReader(file, 1 << 16)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == GZIP else file)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(_cause(error), source.name) from error
    except OSError as error:
        raise Unreadable(_cause(error), source.name) from error
