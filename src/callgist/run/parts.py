"""Writes results as parts in a folder, and on a second run does only what is missing.

A task writes its parts, each atomically, and then a record of the input that they came from. The record is the
commit: parts without one are deleted, and their input is done again.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict
from itertools import chain, count, islice
from typing import Any, NamedTuple

import msgspec

from callgist.run.intake import Account
from callgist.run.jobs import Job, in_tasks
from callgist.errors import CallgistError, InputError, UsageError
from callgist.io.pieces import Piece
from callgist.io.sources import Source, filesystem, is_remote
from callgist.io.writers import SUFFIXES, output_file, render, writer

PART_CALLS = 5000
_TASK_BLOCKS = 8
_RUN = "run.callgist"
_OWN = re.compile(r"\.?part-(\d{6,})(-\d{3,}\.\w+|\.inputs)(\.\d+\.unfinished)?|\.?run\.(callgist|lock).*")


class Record(msgspec.Struct):
    """What one task read and wrote."""

    pieces: list[tuple[str, int, str, int]]  # location, size, stamp and block
    parts: list[str]
    refusals: list[tuple[str, str | None, int | None]]


class Share(NamedTuple):
    folder: str
    number: int
    pieces: list[Piece]


def is_own_file(location: str, folder: str) -> bool:
    """Whether a file is one that a run keeps in its output folder."""
    parent, _, name = location.replace("\\", "/").rpartition("/")
    return parent == folder.replace("\\", "/") and _OWN.fullmatch(name) is not None


def write_parts(job: Job, share: Share) -> Account:
    """Do one task. Doing it twice, as a cluster may, writes the same files."""
    account, names = Account(), list[str]()
    results = chain.from_iterable(job.stream(share.pieces, account))
    while some := list(islice(results, PART_CALLS)):
        names.append(f"part-{share.number:06}-{len(names):03}{SUFFIXES[job.format]}")
        with output_file(f"{share.folder}/{names[-1]}") as file, writer(file, job.format) as add:
            add(render(some, job.format))
    # A file that could not be opened is not done: it may open next time.
    failed = {error.source for error in account.refusals if error.cause.startswith("cannot be read")}
    pieces = [(*piece.source[1:4], piece.block) for piece in share.pieces]
    if not failed:
        with output_file(f"{share.folder}/part-{share.number:06}.inputs") as file:
            file.write(msgspec.json.encode(Record(pieces, names, [error.args for error in account.refusals])))
    return account


def _identity(job: Job) -> dict[str, Any]:
    """Everything that a result depends on, but the call."""
    from importlib.metadata import version

    from callgist import storage
    from callgist.model.model import Model

    return {
        "callgist": version("callgist"),
        "command": job.work,
        "format": job.format,
        "model": storage.checksum(*storage.serialise(job.model or Model.bundled())),
        # Patterns and allow-lists may themselves be personal, so only a hash is kept.
        "options": hashlib.sha256(
            msgspec.json.encode([asdict(job.settings), asdict(job.reading)], order="sorted")
        ).hexdigest(),
    }


class PartsFolder:
    """An output folder, checked and tidied so that work can go on in it."""

    def __init__(self, folder: str, job: Job, sources: list[Source]) -> None:
        self.folder = folder
        self._system, self._path = filesystem(folder)
        self._system.invalidate_cache()
        names = {name.rpartition("/")[2] for name in self._system.find(self._path, maxdepth=1)}
        own = {name for name in names if _OWN.fullmatch(name) and not name.lstrip(".").startswith("run.")}
        self._check(job, _RUN in names, any(name.startswith("part-") for name in names))
        current = {source.location: source[1:4] for source in sources}
        self.done: set[tuple[str, int]] = set()
        self.refusals: list[InputError] = []
        self._numbers: set[int] = set()
        for name in sorted(name for name in own if name.endswith(".inputs")):
            record = self._record(name)
            if record and own.issuperset(record.parts):
                unchanged = [current.get(piece[0]) == piece[:3] for piece in record.pieces if piece[0] in current]
                if all(unchanged):
                    self._keep(name, record, own)
                elif len(unchanged) < len(record.pieces):
                    raise UsageError(
                        f"{folder}: an input has changed, and its part also holds calls from files that are not among "
                        "these inputs. Give all the inputs again, or use a new folder."
                    )
        for name in sorted(own, key=lambda name: not name.endswith(".inputs")):
            self._system.rm_file(f"{self._path}/{name}")

    def _record(self, name: str) -> Record | None:
        try:
            return msgspec.json.decode(self._system.cat_file(f"{self._path}/{name}"), type=Record)
        except msgspec.DecodeError:
            return None

    def _keep(self, name: str, record: Record, own: set[str]) -> None:
        own -= {name, *record.parts}
        self.done.update((piece[0], piece[3]) for piece in record.pieces)
        self.refusals += [InputError(*refusal) for refusal in record.refusals]
        self._numbers.add(int(name[len("part-") : -len(".inputs")]))

    def _check(self, job: Job, started: bool, has_parts: bool) -> None:
        identity = _identity(job)
        if not has_parts:
            with output_file(f"{self.folder}/{_RUN}") as file:
                file.write(msgspec.json.encode(identity))
            return
        try:
            before = msgspec.json.decode(self._system.cat_file(f"{self._path}/{_RUN}"), type=dict) if started else {}
        except msgspec.DecodeError:
            before = {}
        if different := [name for name, value in identity.items() if before.get(name) != value]:
            raise UsageError(
                f"{self.folder} holds parts from another run (it differs in: {', '.join(different)}). "
                "Results are never mixed: use a new folder, or empty this one."
            )

    def shares(self, pieces: Iterable[Piece]) -> Iterator[Share]:
        """Yield the tasks that are still to do, numbered to fill the gaps."""
        missing = (piece for piece in pieces if (piece.source.location, piece.block) not in self.done)
        numbers = (number for number in count() if number not in self._numbers)
        return (
            Share(self.folder, number, task)
            for task, number in zip(in_tasks(missing, _TASK_BLOCKS), numbers, strict=False)
        )


def locked(folder: str) -> AbstractContextManager[object]:
    """Keep a second run out of a local folder. Object stores have no locks."""
    return nullcontext() if is_remote(folder) else _lock(folder)


@contextmanager
def _lock(folder: str) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(f"{folder}/run.lock", timeout=0).acquire()
    except Timeout as error:
        raise CallgistError(f"{folder}: another run is writing here. Wait for it, or use another folder.") from error
    with lock:
        yield
