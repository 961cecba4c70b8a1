"""Messages and progress, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from callgist.schema.summaries import printable

if TYPE_CHECKING:
    from callgist.io.sources import Source
    from callgist.run.intake import Ledger


def say(message: object) -> None:
    """Print a message. It may hold a file's name, which could hold anything."""
    print(printable(str(message)), file=sys.stderr, flush=True)


@contextmanager
def progress(ledger: "Ledger", sources: "list[Source]", wanted: bool = True) -> Iterator[Callable[[], None]]:
    """Yield a function that brings a progress bar up to date with the ledger. There is none off a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}"), TimeRemainingColumn()
    total, started = sum(source.size for source in sources), time.monotonic()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=total if total > 0 else None)

        def advance() -> None:
            rate = ledger.calls / (time.monotonic() - started)
            done = f"{ledger.seconds / 60:,.1f} minutes of audio" if ledger.seconds else f"{rate:,.0f} a second"
            bar.update(task, completed=ledger.bytes, description=f"{ledger.calls:,} calls, {done}")

        yield advance
