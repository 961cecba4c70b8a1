"""Timing, and the temporary files that timed work uses."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks.data import joined
from callgist.io.writers import json_lines


@cache
def _scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory()


def scratch(name: str) -> Path:
    """Return a path that is deleted when the benchmark ends."""
    return Path(_scratch().name, name)


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


@cache
def long_calls(corpora: Path, count: int) -> Path:
    """Return a file of calls of 140 utterances."""
    path = scratch(f"calls-{count}.jsonl")
    path.write_bytes(json_lines(joined(corpora, count)))
    return path


def run(*arguments: object) -> None:
    """Run the command in a new process."""
    subprocess.run([sys.executable, "-m", "callgist", *map(str, arguments)], check=True, capture_output=True)


def peak_of(*arguments: object) -> list[str]:
    """Run the command, and return its time and the peak memory."""
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "callgist", *map(str, arguments)], stdout=subprocess.DEVNULL
    ) as process:
        peak = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *(int(line.split()[1]) for line in status.splitlines() if line.startswith("VmHWM"))])
            time.sleep(0.02)
    assert process.returncode == 0
    return [f"{time.perf_counter() - started:.0f} s", f"{peak / 1024:,.0f} MB"]
