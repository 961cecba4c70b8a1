"""Plain timings of every command, reader and door, and memory as the input grows."""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice, product
from pathlib import Path

import httpx
import msgspec
import numpy as np

import callgist
from benchmarks.clock import best_time, long_calls, peak_of, run, scratch
from benchmarks.data import joined
from benchmarks.pages import table
from callgist import Call
from callgist.io.writers import json_lines
from tests.formats.layouts import Turn, written
from training.corpora import load

_WORD_LEVEL = ("Amazon Transcribe", "Google", "Deepgram")


def _turns(call: Call) -> list[Turn]:
    texts = ((said.role == "caller", " ".join(said.text.replace('"', "").split())) for said in call.utterances)
    return [Turn(int(side), 5.0 * at, 5.0 * at + 4, text) for at, (side, text) in enumerate(texts) if text]


def readers(corpora: Path) -> str:
    """Time one long file through the library, and a folder of small ones through the command."""
    calls, rows, path = joined(corpora, 100), [], scratch("export")
    for name in ("Call format", *_WORD_LEVEL, "Azure batch", "Whisper", "vCon", "Plain text", "WebVTT", "CSV"):
        row = [name]
        for size in (1, 40):
            path.write_bytes(
                written(name, _turns(Call(utterances=[u for call in calls[:size] for u in call.utterances])))
            )
            row.append(f"{1000 * best_time(lambda: callgist.read_calls(path), 5):,.1f}")
        rows.append(row)
    return table(["Milliseconds to read", "140 utterances", "5,600"], rows)


def folders(corpora: Path) -> str:
    calls, rows = joined(corpora, 100), []
    for name in _WORD_LEVEL:
        (folder := scratch(name)).mkdir()
        for number, data in enumerate([written(name, _turns(call)) for call in calls] * 40):
            (folder / f"{number}.json").write_bytes(data)
        start_up, one, two = (
            best_time(
                lambda p=place, j=jobs: run(
                    "summarize", p, "--method", "fast", "--jobs", j, "-o", scratch("out.jsonl")
                ),
                1,
            )
            for place, jobs in ((folder / "0.json", 1), (folder, 1), (folder, 2))
        )
        rows.append([name, *(f"{4000 / (seconds - start_up):,.0f}" for seconds in (one, two))])
    return table(["Files a second, with `fast`", "One core", "Two cores"], rows)


def _marked(corpora: Path, count: int) -> Iterator[Call]:
    pool = [call for name in ("spoken/train", "star/train", "sgd/test") for call in load(corpora, name)]
    return (msgspec.structs.replace(call, id=str(n)) for n, call in enumerate(islice(cycle(pool), count)))


def commands(corpora: Path) -> str:
    out, rows = scratch("output"), []
    for arguments in (
        *(["summarize", "--method", method] for method in ("auto", "fast", "cshmm", "tf")),
        ["summarize", "--method", "fast", "--format", "parquet"],
        ["convert"],
        ["redact"],
        ["report"],
    ):
        times = (
            best_time(lambda n=n, given=arguments: run(*given, long_calls(corpora, n), "-o", out), 1) for n in (1, 100)
        )
        rows.append([f"`{' '.join(arguments)}`", *(f"{seconds:.1f}" for seconds in times)])
    one = joined(corpora, 1)[0]
    rows.append(["`callgist.summarize(call)`, in Python", f"{best_time(lambda: callgist.summarize(one), 10):.3f}", "-"])
    return table(["Seconds, start-up included", "One call", "100 calls"], rows)


def scale(corpora: Path) -> str:
    jobs = [(["summarize"], count) for count in (500, 5000)]
    jobs += [(["summarize", "--method", "fast", "--jobs", "1"], count) for count in (10_000, 100_000)]
    rows = []
    for arguments, count in [*jobs, (["train"], 300)]:
        scratch("calls.jsonl").write_bytes(json_lines(list(_marked(corpora, count))))
        rows.append(
            [
                f"`{' '.join(arguments)}`",
                f"{count:,}",
                *peak_of(*arguments, scratch("calls.jsonl"), "-o", scratch(arguments[0])),
            ]
        )
    return table(["Command", "Calls", "Time", "Peak memory"], rows)


async def _latencies(address: str, bodies: list[bytes], clients: int, method: str) -> list[float]:
    async def client(some: list[bytes]) -> list[float]:
        times = []
        async with httpx.AsyncClient(base_url=address, trust_env=False, timeout=60) as http:
            for body in some:
                started = time.perf_counter()
                (await http.post(f"/v1/summarize?method={method}", content=body)).raise_for_status()
                times.append(time.perf_counter() - started)
        return times

    return sum(await asyncio.gather(*(client(bodies[n::clients]) for n in range(clients))), [])


def service(corpora: Path) -> str:
    command, rows = [sys.executable, "-m", "callgist", "serve", "--port", "0"], []
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | {"CALLGIST_TOKEN": ""}
    ) as server:
        try:
            address = server.stderr.readline().split()[-1]
            for method, clients in product(("auto", "fast"), (1, 32)):
                bodies = [msgspec.json.encode(call) for call in joined(corpora, 160, 35)]
                times = np.percentile(asyncio.run(_latencies(address, bodies, clients, method)), [50, 99])
                rows.append([f"`{method}`", clients, *(f"{1000 * seconds:.1f} ms" for seconds in times)])
        finally:
            server.terminate()
    return table(["Method", "Clients", "Median", "99th percentile"], rows)
