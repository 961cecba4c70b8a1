"""One task of a run into a results folder."""

from typing import Any, NamedTuple

from callgist.errors import Unreadable
from callgist.io.flat import Columns
from callgist.io.pieces import Piece
from callgist.io.writers import entries_of
from callgist.run.intake import Account, Taken
from callgist.run.jobs import Job
from callgist.run.records import VERSION, File, Record, Row, digest, row_of
from callgist.run.store import Store, record_name


class Folder(NamedTuple):
    """What every task of a run needs."""

    job: Job
    store: Store
    rules: str  # a digest of the rules, the codes and the customer's field
    erased: frozenset[str]
    columns: Columns


class Share(NamedTuple):
    task: int
    pieces: list[Piece]
    files: dict[str, File]  # by location
    versions: set[str]  # that the folder already holds from these pieces


def write_share(folder: Folder, share: Share) -> Account:
    """Do one task. Doing it twice, as a cluster may, writes the same files."""
    job, store, account = folder.job, folder.store, Account()
    record = Record(version=VERSION, pieces=[], parts=[], rows=[], columns=Columns(dict(folder.columns.kinds)))

    def is_new(taken: Taken) -> bool:
        file, block = share.files[taken.piece.source.location], max(taken.piece.block, 0)
        if (version := digest(taken.call, folder.rules)) in share.versions:
            record.unchanged.append((version, file, block))
            return False
        row = row_of(taken.call, file, block, version)
        if wanted := folder.erased.isdisjoint((*row.keys, *row.away_keys, file.twin + row.ids[0])):
            record.rows.append(row)
        return wanted

    entries: list[Any] = []
    for results in job.stream(filter(is_new, job.take(share.pieces, account)), account.notes):
        _add_shown_ids(record.rows[len(entries) :], results)
        entries += entries_of(results, store.format)
    record.parts = store.write_parts(share.task, entries, record.columns, [])
    # A file that could not be opened is not done: it may open next time.
    failed = {error.source for error in account.refusals if isinstance(error, Unreadable)}
    done = {
        piece.source.name: share.files[piece.source.location]
        for piece in share.pieces
        if piece.source.name not in failed
    }
    record.pieces = [(done[piece.source.name], piece.block) for piece in share.pieces if piece.source.name in done]
    record.refusals = [(done[e.source].place, e.cause, e.line) for e in account.refusals if e.source in done]
    store.write_record(record_name(share.task), record, record.columns)
    return account


def _add_shown_ids(rows: list[Row], results: Any) -> None:
    for row, result in zip(rows, results, strict=False):
        row.ids += [shown] if (shown := digest(result.id)) not in row.ids else []
