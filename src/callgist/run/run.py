"""Runs a job over files, into standard output, a file or a results folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from callgist.errors import UsageError
from callgist.io.limits import MEGABYTE
from callgist.io.pieces import Piece, count_lines, pieces_of
from callgist.io.sources import Source, is_remote, location_of
from callgist.io.writers import Format, entries_of, output_file, writer
from callgist.run.inputs import Inputs
from callgist.run.intake import Account
from callgist.run.jobs import Job, in_tasks, work_bytes
from callgist.run.workers import Workers, cores_for, divide, processes, threads

_WORTH_PROCESSES = 40 * MEGABYTE
_BLOCKS_A_PART, _BLOCKS_A_PART_WITH_NETWORK = 8, 2  # A kill loses no more work than this.


def is_folder(output: str | None) -> bool:
    """Whether an output path asks for parts."""
    return output is not None and (output.endswith(("/", os.sep)) or os.path.isdir(output))


def run(
    job: Job, inputs: Inputs, output: str | None, format: Format, jobs: int | None = None, scheduler: str | None = None
) -> None:
    """Do the job, entering each task in the ledger as it finishes."""
    if any(source.size < 0 for source in inputs.sources) and (scheduler or is_folder(output)):
        raise UsageError("A cluster, and a folder of parts, need files that can be opened again, and not a pipe.")
    job, pool = _workers(job, inputs.sources, jobs, scheduler)
    with pool as workers:
        for account in (_into_folder if is_folder(output) else _into_file)(
            job, inputs.sources, output, format, workers
        ):
            inputs.ledger.enter(account)
            inputs.advance()
    inputs.close()


def _with_network(job: Job) -> bool:
    return job.plan is not None and job.plan.settings.method != "fast"


def _workers(
    job: Job, sources: list[Source], jobs: int | None, scheduler: str | None
) -> tuple[Job, AbstractContextManager[Workers]]:
    if scheduler:
        from callgist.run.cluster import cluster_workers

        return job, cluster_workers(scheduler)
    cores, recordings = cores_for(jobs), sum(source.is_recording for source in sources)
    batches, each = divide(cores, _with_network(job) or recordings > 0)
    job = replace(job, threads=each, plan=job.plan and replace(job.plan, threads=each))
    long = sum(work_bytes(Piece(source)) for source in sources) > _WORTH_PROCESSES
    in_memory = any(source.location.startswith("memory://") for source in sources)
    apart = long and not (_with_network(job) or recordings or in_memory)
    return job, nullcontext((processes if apart else threads)(batches))


def _pieces(sources: list[Source], workers: Workers) -> Iterator[Piece]:
    return pieces_of(sources, partial(workers.map, count_lines) if workers.remote else None)


def _entries(format: Format, job: Job, pieces: list[Piece]) -> tuple[list[Any], Account]:
    account = Account()
    batches = job.stream(job.take(pieces, account), account.notes)
    return [entry for results in batches for entry in entries_of(results, format)], account


def _into_file(
    job: Job, sources: list[Source], output: str | None, format: Format, workers: Workers
) -> Iterable[Account]:
    with output_file(output) as file, writer(file, format) as add:
        for entries, account in workers.map(partial(_entries, format), job, in_tasks(_pieces(sources, workers))):
            add(entries)
            yield account


def _into_folder(
    job: Job, sources: list[Source], output: str | None, format: Format, workers: Workers
) -> Iterable[Account]:
    from callgist.run.folder import Resumed, locked
    from callgist.run.parts import write_share

    if not is_remote(folder := location_of(output or "")):
        os.makedirs(folder, exist_ok=True)
    with locked(folder):
        resumed, skipped = Resumed(folder, job, format, sources), Account()
        yield resumed.account
        blocks = _BLOCKS_A_PART_WITH_NETWORK if _with_network(job) else _BLOCKS_A_PART
        for account in workers.map(
            write_share, resumed.shared, resumed.shares(_pieces(sources, workers), blocks, skipped)
        ):
            account.bytes, skipped.bytes = account.bytes + skipped.bytes, 0
            yield account
        resumed.results.settle()
