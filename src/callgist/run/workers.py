"""Runs tasks on threads, in processes or on a Dask cluster, and returns their results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from callgist.cores import usable_cores
from callgist.errors import CallgistError, UsageError

Task = TypeVar("Task")
Result = TypeVar("Result")
Submit = Callable[[Callable[[Any, Any], Any], Any], Callable[[], Any]]  # starts a task; what it returns waits for it
_THREADS_A_BATCH = 4  # that the call network keeps busy
_shared: Any = None  # in a worker process, what its tasks share


@dataclass(frozen=True)
class Workers:
    count: int = 1
    start: Callable[[Any], AbstractContextManager[Submit]] | None = None  # None works on the calling thread
    remote: bool = False

    def map(self, function: Callable[[Any, Task], Result], shared: Any, tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield function(shared, task) for each task. Only a few are in flight, so memory stays flat."""
        if self.start is None:
            yield from map(partial(function, shared), tasks)
            return
        pending = deque[Callable[[], Result]]()
        with self.start(shared) as submit:
            for task in tasks:
                pending.append(submit(function, task))
                if len(pending) > 2 * self.count:
                    yield pending.popleft()()
            while pending:
                yield pending.popleft()()


def cores_for(jobs: int | None) -> int:
    """Return how many cores to use: one for each job, and by default all."""
    if jobs is not None and not 1 <= jobs <= 1024:
        raise UsageError(f"The number of jobs must be from 1 to 1,024, not {jobs}.")
    return jobs or usable_cores()


def divide(cores: int, with_network: bool) -> tuple[int, int]:
    """Return how many batches to work on at once, and on how many threads each."""
    batches = -(-cores // _THREADS_A_BATCH) if with_network else cores
    return batches, -(-cores // batches)


def threads(count: int) -> Workers:
    """The kernels and the networks release the GIL."""

    @contextmanager
    def start(shared: Any) -> Iterator[Submit]:
        pool = ThreadPoolExecutor(count)
        try:
            yield lambda function, task: pool.submit(function, shared, task).result
        finally:
            pool.shutdown(cancel_futures=True)

    return Workers(count, start if count > 1 else None)


def _share(shared: Any) -> None:
    global _shared
    _shared = shared


def _with_shared(function: Callable[[Any, Any], Any], task: Any) -> Any:
    return function(_shared, task)


def processes(count: int) -> Workers:
    """Readers hold the GIL, so a long job that is mostly reading is worth the second that a process takes to start."""
    from loky import BrokenProcessPool, ProcessPoolExecutor

    @contextmanager
    def start(shared: Any) -> Iterator[Submit]:
        pool = ProcessPoolExecutor(count, initializer=_share, initargs=(shared,), env={"OPENBLAS_NUM_THREADS": "1"})
        try:
            yield lambda function, task: pool.submit(_with_shared, function, task).result
        except BrokenProcessPool as error:
            raise CallgistError("A worker was killed, perhaps for lack of memory. Try fewer --jobs.") from error
        finally:
            pool.shutdown(kill_workers=True)

    return Workers(count, start if count > 1 else None)
