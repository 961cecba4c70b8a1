"""Runs a job over files, into standard output, a file or a folder of parts."""

import os
from collections.abc import Callable, Iterable
from functools import partial

from callgist.run.intake import Account, Ledger
from callgist.run.jobs import Job, in_tasks, rendered
from callgist.run.workers import Workers, cluster_workers, local_workers
from callgist.errors import UsageError
from callgist.io.pieces import BLOCK_BYTES, count_lines, pieces_of
from callgist.io.sources import Source, filesystem, is_remote
from callgist.io.writers import output_file, writer


def location_of(path: str) -> str:
    """Return the one spelling of a path that sources are known by."""
    if not is_remote(path):
        return os.path.realpath(path)
    system, place = filesystem(path)
    return system.unstrip_protocol(place.rstrip("/"))


def is_folder(output: str | None) -> bool:
    """Whether an output path asks for parts."""
    return output is not None and (output.endswith(("/", os.sep)) or os.path.isdir(output))


def check_output(output: str | None, inputs: Iterable[str | None]) -> None:
    """Refuse to write over an input."""
    if output is None:
        return
    target = location_of(output)
    exists = not is_remote(output) and os.path.isfile(output)
    for path in filter(None, inputs):
        if path == target or (exists and os.path.exists(path) and os.path.samefile(path, output)):
            raise UsageError(f"{output} is one of the inputs, and would be overwritten. Write somewhere else.")


def run(
    job: Job, sources: list[Source], output: str | None, ledger: Ledger, advance: Callable[[], None],
    jobs: int | None = None, scheduler: str | None = None,
) -> None:  # fmt: skip
    """Do the job, entering each task in the ledger and calling `advance` as it finishes."""
    if scheduler and any(source.size < 0 for source in sources):
        raise UsageError("A cluster's workers cannot read a pipe. Give files or URLs that they can open.")
    small = len(sources) < 200 and all(0 <= source.size < BLOCK_BYTES // 16 for source in sources)
    ledger.enter(Account(notes=set(job.joins.notices)))
    with cluster_workers(scheduler) if scheduler else local_workers(jobs or (1 if small else None)) as workers:
        for account in (_into_parts if is_folder(output) else _into_file)(job, sources, output, workers):
            ledger.enter(account)
            advance()
    ledger.close()


def _line_counter(workers: Workers) -> Callable[[Source, Iterable[int]], Iterable[int]] | None:
    return partial(workers.map, count_lines) if workers.remote else None


def _into_file(job: Job, sources: list[Source], output: str | None, workers: Workers) -> Iterable[Account]:
    with output_file(output) as file, writer(file, job.format) as add:
        for data, account in workers.map(rendered, job, in_tasks(pieces_of(sources, _line_counter(workers)))):
            add(data)
            yield account


def _into_parts(job: Job, sources: list[Source], output: str | None, workers: Workers) -> Iterable[Account]:
    from callgist.run.parts import PartsFolder, is_own_file, locked, write_parts

    if any(source.size < 0 for source in sources):
        raise UsageError("A folder of parts records its input files, so it cannot take a pipe. Use -o FILE.")
    folder = location_of(output or "")
    sources = [source for source in sources if not is_own_file(source.location, folder)]
    if not is_remote(folder):
        os.makedirs(folder, exist_ok=True)
    with locked(folder):
        parts = PartsFolder(folder, job, sources)
        if parts.done:
            sizes = {source.location: min(source.size, BLOCK_BYTES) for source in sources}
            note = f"{output} already holds results; only what is missing will be done."
            yield Account(
                bytes=sum(sizes.get(location, 0) for location, _ in parts.done),
                refusals=parts.refusals,
                notes={note},
                resumed=True,
            )
        yield from workers.map(write_parts, job, parts.shares(pieces_of(sources, _line_counter(workers))))
