"""A results folder: one row for each call that it was ever given, from that call's latest version."""

import hashlib
import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from itertools import accumulate, count
from typing import Any

import msgspec

from callgist.errors import CallgistError, InputError, UsageError
from callgist.io.pieces import Piece
from callgist.io.sources import Source, contents, is_remote, location_of
from callgist.io.writers import Format
from callgist.run.intake import Account
from callgist.run.jobs import Job, in_tasks
from callgist.run.migration import RELEASED_MODEL, migrate, released_options
from callgist.run.parts import Folder, Share
from callgist.run.records import VERSION, File, Record, Row, Run, digest, file_of
from callgist.run.store import LOCK, RUN, Store, record_name

_ROWS_AT_ONCE = 300_000  # new rows whose keys are in memory
_BUNDLED = "bundled"


@contextmanager
def locked(folder: str) -> Iterator[None]:
    """Keep a second run out of a local folder. Object stores have no locks."""
    if is_remote(folder):
        yield
        return
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(os.path.join(folder, LOCK), timeout=0).acquire()
    except Timeout as error:
        raise CallgistError(f"{folder}: another run is writing here. Wait for it, or use another folder.") from error
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # Readers of a Parquet folder would trip on it.
                os.remove(os.path.join(folder, LOCK))


class Results:
    """A folder's records, and the changes that keep its rows true."""

    def __init__(self, store: Store, run: Run, files: dict[str, File]) -> None:
        self.store, self.run, self.files = store, run, files
        self._states = {file.place: file.state for file in files.values()}

    def records(self) -> Iterator[tuple[int, Record]]:
        """Yield each task's record, oldest first."""
        listing = self.store.listing()
        for task in listing.tasks:
            yield task, self.store.read_record(listing.records[record_name(task)], Record)

    def tidy(self) -> None:
        """Delete what a killed run left unfinished, and forget tasks whose parts are gone."""
        listing, named = self.store.listing(), set[str]()
        for task, record in self.records():
            if listing.parts.issuperset(record.parts):
                named.update(record.parts)
            else:
                self.store.remove(listing.records[record_name(task)])
        for name in (*listing.left_over, *(listing.parts - named)):
            self.store.remove(name)

    def save(self, task: int, record: Record, kept: list[bool] | None = None) -> None:
        """Write a record back, with only the `kept` rows, and with all of the folder's columns."""
        replaced = []
        if kept and not all(kept) or record.columns != self.run.columns:
            kept, replaced = kept or [True] * len(record.rows), record.parts
            if len(entries := self.store.read_parts(replaced)) != len(kept):
                raise CallgistError(f"{self.store.folder}/{replaced[0]} has been edited. Restore it, or delete it.")
            record.rows, record.columns = (
                [row for row, keep in zip(record.rows, kept, strict=True) if keep],
                self.run.columns,
            )
            entries = [entry for entry, keep in zip(entries, kept, strict=True) if keep]
            record.parts = self.store.write_parts(task, entries, record.columns, replaced)
        if record.rows or record.pieces:
            self.store.write_record(record_name(task), record, record.columns)
        else:
            self.store.remove(self.store.file_of(record_name(task)))
        for name in replaced:
            self.store.remove(name)

    def settle(self) -> None:
        """Remove the rows that newer ones replace, and give every part the same columns."""
        unsettled, unchanged = list[tuple[int, int]](), dict[str, tuple[File, int]]()
        for task, record in self.records():
            for name, kind in record.columns.kinds.items():
                self.run.columns.add(name, kind)
            unsettled += [] if record.settled else [(task, len(record.rows))]
            unchanged |= {version: (file, block) for version, file, block in record.unchanged}
        self.store.write_record(RUN, self.run, self.run.columns)
        while unsettled:
            sizes = list(accumulate(size for _, size in unsettled))
            some = max(1, bisect_right(sizes, _ROWS_AT_ONCE))
            self._replace_by({task for task, _ in unsettled[:some]}, unchanged)
            unsettled = unsettled[some:]

    def _replace_by(self, tasks: set[int], unchanged: dict[str, tuple[File, int]]) -> None:
        offered, changed = Counter[str](), set[str]()
        for _, record in ((task, record) for task, record in self.records() if task in tasks):
            offered.update(key for row in record.rows for key in (*row.keys, *row.away_keys, row.file.twin))
        dropped: dict[int, list[bool]] = {}
        for task, record in self.records():
            if record.settled:
                moved = [unchanged.get(row.version, (row.file, row.block)) for row in record.rows]
                kept = [
                    now[0] != row.file or not self._is_replaced(row, offered)
                    for row, now in zip(record.rows, moved, strict=True)
                ]
                left = {
                    row.file.state
                    for row, now, keep in zip(record.rows, moved, kept, strict=True)
                    if not keep or now[0].state != row.file.state
                }
                changed |= left
                dropped |= {task: kept} if left else {}
        for task, record in self.records():
            for row in record.rows:
                row.file, row.block = unchanged.get(row.version, (row.file, row.block))
            # A file that comes back as it once was must be read again.
            pieces = [
                p
                for p in record.pieces
                if p[0].state == self._states.get(p[0].place, p[0].state * (p[0].state not in changed))
            ]
            if task in dropped or task in tasks or pieces != record.pieces or record.columns != self.run.columns:
                record.pieces = pieces
                record.settled, record.unchanged = (True, []) if task in tasks else (record.settled, record.unchanged)
                self.save(task, record, dropped.get(task))

    def _is_replaced(self, row: Row, offered: Counter[str]) -> bool:
        """Each new row replaces one old row at most, by any one key."""
        if (state := self._states.get(row.file.place)) == row.file.state:
            return False
        key = next((key for key in row.keys + ([] if state else row.away_keys) if offered[key] > 0), None)
        if key is not None:
            offered[key] -= 1
        return key is not None


def _identity(job: Job, format: Format) -> Run:
    """Patterns and allow-lists may themselves be personal, so only a hash of the options is kept."""
    plan, reading = job.plan, job.reading
    settings = plan and [plan.settings.method, plan.settings.ratio, plan.settings.max_lines, plan.settings.max_chars]
    masking = plan and [plan.settings.redact, asdict(plan.settings.masking)]
    options = msgspec.json.encode(
        [settings, masking, reading.columns, reading.roles, reading.date_order], order="sorted"
    )
    return Run(
        version=VERSION, command=job.work, format=format,
        model=plan.trained.name if plan and plan.trained else _BUNDLED,
        options=hashlib.sha256(options).hexdigest(),
        key=plan.customers.pseudonym("callgist") if plan and plan.customers else None,
    )  # fmt: skip


def _check(folder: str, before: Run, wanted: Run, job: Job) -> None:
    if before.version > VERSION:
        raise UsageError(f"{folder} was written by a newer callgist. Upgrade to use it.")
    if before.key and wanted.key and before.key != wanted.key:
        raise UsageError(
            f"{folder} holds customers' pseudonyms that were made with another CALLGIST_KEY, and new ones would not "
            "match them. Set the key that made them, or use a new folder."
        )
    if before.version == 1:
        same_model = (before.model == RELEASED_MODEL) == (wanted.model == _BUNDLED)
        same_options = before.options == released_options(job)
        before = msgspec.structs.replace(before, model=wanted.model * same_model, options=wanted.options * same_options)
    if different := [n for n in ("command", "format", "model", "options") if getattr(before, n) != getattr(wanted, n)]:
        raise UsageError(
            f"{folder} holds parts from another run (it differs in: {', '.join(different)}). "
            "Results are never mixed: use a new folder, or empty this one."
        )


class Resumed:
    """A results folder, checked and tidied so that a job can go on in it."""

    def __init__(self, folder: str, job: Job, format: Format, sources: list[Source]) -> None:
        store, run, settings = Store(folder, format), _identity(job, format), job.plan and job.plan.settings
        listing = store.listing()
        rules = digest(
            job.audio_out,
            settings and [settings.customer, *(path and contents(path) for path in (settings.rules, settings.codes))],
        )

        def sides(source: Source) -> object:
            return rules, job.joins.row_for(source.name) if source.is_recording else [
                job.joins.digest,
                job.reading.encoding,
            ]

        files = {source.location: file_of(source, sides) for source in sources}
        if RUN in listing.records:
            before = store.read_record(listing.records[RUN], Run)
            if listing.parts or before.erased:
                _check(folder, before, run, job)
                migrate(store, before, sources, files)
                run.key, run.erased, run.columns = run.key or before.key, before.erased, before.columns
            else:
                for task in listing.tasks:
                    store.remove(listing.records[record_name(task)])
        elif listing.parts:
            raise UsageError(f"{folder} holds parts from another run. Results are never mixed: use a new folder.")
        store.write_record(RUN, run, run.columns)
        self.results, self._sources = Results(store, run, files), sources
        self.results.tidy()
        self.results.settle()
        self.shared = Folder(job, store, rules, frozenset(run.erased), run.columns)
        self._read_records()

    def _read_records(self) -> None:
        files = self.results.files
        names = {files[source.location].place: source.name for source in self._sources}
        states, given = {file.state for file in files.values()}, {file.name: file.state for file in files.values()}
        self._done, self._next_task = set[tuple[str, int]](), 0
        self._versions: dict[tuple[str, int], set[str]] = {}
        self.account = Account()
        for task, record in self.results.records():
            self._next_task = task + 1
            done = [(file, block) for file, block in record.pieces if file.state in states]
            self._done.update((file.state, block) for file, block in done)
            places = {file.place for file, _ in done} & names.keys()
            self.account.refusals += [
                InputError(why, names[at], line) for at, why, line in record.refusals if at in places
            ]
            for row in record.rows:
                if given.get(row.file.name, row.file.state) != row.file.state:
                    self._versions.setdefault((row.file.name, row.block), set()).add(row.version)
        if self._done:
            self.account.resumed = True
            self.account.notes.add(
                f"{self.results.store.folder} already holds results; only what is missing will be done."
            )

    def shares(self, pieces: Iterable[Piece], blocks: int, skipped: Account) -> Iterator[Share]:
        """Yield the tasks that are still to do. The bytes of what is done already are added to `skipped`."""
        files = self.results.files

        def is_missing(piece: Piece) -> bool:
            missing = (files[piece.source.location].state, piece.block) not in self._done
            skipped.bytes += 0 if missing else piece.size
            return missing

        for some, task in zip(in_tasks(filter(is_missing, pieces), blocks), count(self._next_task), strict=False):
            known = (self._versions.get((files[p.source.location].name, max(p.block, 0)), ()) for p in some)
            yield Share(task, some, {p.source.location: files[p.source.location] for p in some}, set().union(*known))


def erase(path: str, ids: Iterable[str]) -> dict[str, int]:
    """Remove calls from a folder, so that no later run brings them back. Return how many rows each id had."""
    folder, wanted = location_of(path), {digest(id): id for id in ids}
    listing = Store(folder, "jsonl").listing()
    if RUN not in listing.records:
        raise UsageError(f"{path} is not a results folder, such as `summarize -o DIR/` writes.")
    with locked(folder):
        run: Any = Store(folder, "jsonl").read_record(listing.records[RUN], Run)
        results = Results(Store(folder, run.format), run, {})
        if run.version > VERSION:
            raise UsageError(f"{path} was written by a newer callgist. Upgrade to use it.")
        migrate(results.store, run, [], {})
        results.store.write_record(RUN, run, run.columns)
        results.tidy()
        found = Counter(dict.fromkeys(wanted.values(), 0))
        for task, record in results.records():
            gone = [row for row in record.rows if not wanted.keys().isdisjoint(row.ids)]
            found.update(wanted[id] for row in gone for id in row.ids if id in wanted)
            if gone:
                run.erased.update(
                    key for row in gone for key in (*row.keys, *row.away_keys, row.file.twin + row.ids[0])
                )
                results.store.write_record(RUN, run, run.columns)
                results.save(task, record, [wanted.keys().isdisjoint(row.ids) for row in record.rows])
    return dict(found)
