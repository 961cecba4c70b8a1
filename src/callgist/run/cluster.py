"""Workers on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from callgist.errors import CallgistError, require
from callgist.run.workers import Submit, Workers

PATIENCE = 60  # seconds to wait for a first worker, or for another after the last is lost
_POLL = 2


def _installed() -> Callable[[], str | None]:
    """The function is nested so that Dask sends its code, which then runs where callgist is missing."""

    def digest() -> str | None:
        import hashlib
        import importlib.util
        from pathlib import Path

        if (found := importlib.util.find_spec("callgist")) is None or found.origin is None:
            return None
        files = sorted(
            path for path in Path(found.origin).parent.rglob("*") if path.suffix in (".py", ".json", ".toml")
        )
        return hashlib.sha256(b"".join(path.read_bytes().replace(b"\r", b"") for path in files)).hexdigest()

    return digest


class _Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self.client, self._address, self._checked, self._ours = client, address, set[str](), _installed()()

    def check_workers(self, when: str) -> None:
        """Refuse to go on with no worker, or with one whose results could differ from this machine's."""
        try:
            self.client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError as error:
            raise CallgistError(f"The scheduler at {self._address} {when}. Start some with `dask worker`.") from error
        new = [worker for worker in self.client.nthreads() if worker not in self._checked]
        for worker, theirs in self.client.run(_installed(), workers=new, on_error="ignore").items() if new else ():
            if theirs != self._ours:
                has = "another version of callgist" if theirs else "no callgist"
                raise CallgistError(f"The Dask worker at {worker} has {has}. Install this one on every machine.")
            self._checked.add(worker)

    def result(self, future: Any) -> Any:
        """Wait for a task, watching the workers meanwhile."""
        distributed = require("distributed", "cluster")
        try:
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(timeout=_POLL)
                self.check_workers("has lost its last worker")
            return future.result()
        except distributed.KilledWorker as error:
            raise CallgistError("A task killed every Dask worker that tried it, perhaps for lack of memory.") from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise CallgistError(f"The scheduler at {self._address} has gone. Run the command again.") from error

    @contextmanager
    def start(self, shared: Any) -> Iterator[Submit]:
        """A task's result can be computed again if its worker dies, which scattered data cannot."""
        sent = self.client.submit(_same, shared, pure=False)
        yield lambda function, task: partial(self.result, self.client.submit(function, sent, task, pure=False))


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    """Yield the workers of a Dask scheduler."""
    try:
        client = require("distributed", "cluster").Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CallgistError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from error
    with client:
        cluster = _Cluster(client, address)
        cluster.check_workers("has no workers")
        yield Workers(sum(client.nthreads().values()), cluster.start, remote=True)


def _same(value: Any) -> Any:
    return value
