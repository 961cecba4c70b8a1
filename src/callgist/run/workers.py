"""Runs tasks here or on a Dask cluster, and returns their results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from callgist.errors import CallgistError, UsageError, require

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    submit: Callable[..., Any] | None  # None does the work on the calling thread
    count: int
    share: Callable[[Any], Any] = lambda value: value
    remote: bool = False

    def map(self, function: Callable[[Any, Task], Result], shared: Any, tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield function(shared, task) for each task. Only a few are in flight, so memory stays flat."""
        if self.submit is None:
            yield from map(partial(function, shared), tasks)
            return
        shared, pending = self.share(shared), deque[Any]()
        for task in tasks:
            pending.append(self.submit(function, shared, task))
            if len(pending) > 2 * self.count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def usable_cores() -> int:
    """Return how many cores this process may use, within a container's limit."""
    from loky import cpu_count

    return cpu_count()


@contextmanager
def local_workers(jobs: int | None) -> Iterator[Workers]:
    """Yield threads, one a core by default. The kernels release the GIL."""
    if jobs is not None and not 1 <= jobs <= 1024:
        raise UsageError(f"The number of jobs must be from 1 to 1,024, not {jobs}.")
    count = jobs or usable_cores()
    if count == 1:
        yield Workers(None, 1)
        return
    pool = ThreadPoolExecutor(count)
    try:
        yield Workers(pool.submit, count)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    """Yield the workers of a Dask scheduler."""
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CallgistError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError as error:
            raise CallgistError(f"The scheduler at {address} has no workers. Start some with `dask worker`.") from error
        # A task's result can be computed again if its worker dies, which scattered data cannot.
        submit = partial(client.submit, pure=False)
        yield Workers(submit, sum(client.nthreads().values()), lambda value: submit(_same, value), remote=True)


def _same(value: Any) -> Any:
    return value
