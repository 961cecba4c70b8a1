"""Plain timings of every command, reader and door, and memory as the input grows."""

import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

import httpx
import msgspec
import numpy as np
import pandas as pd

import callgist
from benchmarks.clock import best_time, long_calls, run, scratch
from benchmarks.data import joined
from benchmarks.pages import table
from callgist import Call
from callgist.io.writers import json_lines
from training.corpora import load

Turns = list[tuple[int, int, str]]  # second, side and text
_SIDES = ("AGENT", "CUSTOMER")


def _clock(second: int) -> str:
    return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"


def _words(turns: Turns) -> Iterator[tuple[float, int, str]]:
    return ((at + n / 1000, side, word) for at, side, text in turns for n, word in enumerate(text.split()))


def _frame(turns: Turns) -> pd.DataFrame:
    return pd.DataFrame(
        [(at // 140, at, _SIDES[side], text) for at, side, text in turns], columns=["call", "start", "speaker", "text"]
    )


def _workbook(turns: Turns) -> bytes:
    _frame(turns).to_excel(scratch("book.xlsx"), index=False)
    return scratch("book.xlsx").read_bytes()


def _transcribe(turns: Turns) -> dict:
    items = [
        {
            "start_time": str(at),
            "end_time": str(at),
            "speaker_label": f"spk_{side}",
            "alternatives": [{"content": word}],
        }
        for at, side, word in _words(turns)
    ]
    return {"results": {"transcripts": [], "items": items}}


def _google(turns: Turns) -> dict:
    words = [{"word": word, "startTime": f"{at}s", "speakerTag": side + 1} for at, side, word in _words(turns)]
    return {"results": [{"alternatives": [{"words": words}]}]}


def _deepgram(turns: Turns) -> dict:
    words = [{"word": word, "start": at, "end": at, "speaker": side} for at, side, word in _words(turns)]
    return {"results": {"channels": [{"alternatives": [{"words": words}]}]}}


def _listed(key: str, entry: Callable[[int, int, str], dict], **others: object) -> Callable[[Turns], dict]:
    return lambda turns: {key: [entry(*turn) for turn in turns], **others}


WRITERS: dict[str, Callable[[Turns], object]] = {
    "Call format": _listed("utterances", lambda at, side, text: {"speaker": _SIDES[side], "text": text, "start": at}),
    "Chat messages": _listed("messages", lambda at, side, text: {"role": _SIDES[side], "content": text}),
    "Plain text": lambda turns: "".join(f"[{_clock(at)}] {_SIDES[side]}: {text}\n" for at, side, text in turns),
    "WebVTT": lambda turns: (
        "WEBVTT\n\n"
        + "".join(f"{_clock(at)}.000 --> {_clock(at)}.900\n<v {_SIDES[side]}>{text}\n\n" for at, side, text in turns)
    ),
    "CSV": lambda turns: _frame(turns).to_csv(index=False),
    "Excel": _workbook,
    "Parquet": lambda turns: _frame(turns).to_parquet(),
    "Amazon Transcribe": _transcribe,
    "Amazon analytics": _listed(
        "Transcript", lambda at, side, text: {"ParticipantRole": _SIDES[side], "Content": text}
    ),
    "Google Speech-to-Text": _google,
    "Google Insights": _listed("entries", lambda at, side, text: {"role": _SIDES[side], "text": text}),
    "Azure": _listed(
        "recognizedPhrases", lambda at, side, text: {"channel": side, "offsetInTicks": at, "nBest": [{"display": text}]}
    ),
    "Deepgram": _deepgram,
    "AssemblyAI": _listed("utterances", lambda at, side, text: {"speaker": "AB"[side], "text": text}, audio_url=""),
    "Whisper": _listed("segments", lambda at, side, text: {"text": text, "start": at}),
    "vCon": _listed(
        "dialog",
        lambda at, side, text: {"type": "text", "originator": side, "body": text},
        vcon="0.0.1",
        parties=[{}, {}],
    ),
}


def readers(corpora: Path) -> str:
    said = [own for call in joined(corpora, 400) for own in call.utterances]
    turns = [(at, int(own.role == "caller"), " ".join(own.text.split())) for at, own in enumerate(said)]
    rows, path = [], scratch("export")
    for name, writer in WRITERS.items():
        row = [name]
        for size in (140, 5_600, 56_000):
            data = writer(turns[:size])
            data = json.dumps(data) if isinstance(data, dict) else data
            path.write_bytes(data.encode() if isinstance(data, str) else data)
            row.append(f"{1000 * best_time(lambda: callgist.read_calls(path)):,.1f}")
        rows.append(row)
    return table(["Milliseconds to read", "140 utterances", "5,600", "56,000"], rows)


def _marked(corpora: Path, count: int) -> Iterator[Call]:
    pool = [call for name in ("spoken/train", "star/train", "sgd/test") for call in load(corpora, name)]
    return (msgspec.structs.replace(call, id=str(n)) for n, call in enumerate(islice(cycle(pool), count)))


def commands(corpora: Path) -> str:
    out, rows = scratch("output"), []
    for arguments in (
        *(["summarize", "--method", method] for method in ("auto", "cshmm", "intent", "lead", "tf", "dd")),
        ["summarize", "--format", "csv"],
        ["summarize", "--format", "parquet"],
        ["convert"],
        ["redact"],
        ["reasons"],
        ["report"],
    ):
        times = (
            best_time(lambda n=n, own=arguments: run(*own, long_calls(corpora, n), "-o", out), 2) for n in (1, 500)
        )
        rows.append([f"`{' '.join(arguments)}`", *(f"{own:.1f}" for own in times)])
    one = joined(corpora, 1)[0]
    rows.append(["`callgist.summarize(call)`, in Python", f"{best_time(lambda: callgist.summarize(one), 50):.4f}", "-"])
    return table(["Seconds, start-up included", "One call", "500 calls"], rows)


def _peak(arguments: list[object], calls: Iterator[Call]) -> list[str]:
    """Feed calls to the command, and return its time and its peak memory."""
    command = [sys.executable, "-m", "callgist", *map(str, arguments), "-"]
    started = time.perf_counter()
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        peak = 0
        while some := list(islice(calls, 1000)):
            process.stdin.write(json_lines(some))
        process.stdin.close()
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *(int(line.split()[1]) for line in status.splitlines() if line.startswith("VmHWM"))])
            time.sleep(0.01)
    assert process.returncode == 0
    return [f"{time.perf_counter() - started:.0f} s", f"{peak / 1024:,.0f} MB"]


def scale(corpora: Path) -> str:
    jobs = [(["summarize", "--format", "jsonl"], count) for count in (10_000, 100_000, 1_000_000)]
    jobs += [(["train", "-o", scratch("model")], count) for count in (300, 100_000)]
    jobs += [(["evaluate"], 300), (["report", "-o", scratch("report.html")], 10_000)]
    rows = [[f"`{own[0]}`", f"{count:,}", *_peak(own, _marked(corpora, count))] for own, count in jobs]
    return table(["Command", "Calls", "Time", "Peak memory"], rows)


async def _latencies(address: str, bodies: list[bytes], clients: int) -> list[float]:
    async def client(own: list[bytes]) -> list[float]:
        times = []
        async with httpx.AsyncClient(base_url=address, trust_env=False, timeout=60) as http:
            for body in own:
                started = time.perf_counter()
                (await http.post("/v1/summarize", content=body)).raise_for_status()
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
            for size, clients in ((35, 1), (140, 1), (35, 32), (140, 32)):
                bodies = [msgspec.json.encode(call) for call in joined(corpora, 960, size)]
                times = np.percentile(asyncio.run(_latencies(address, bodies, clients)), [50, 99])
                rows.append([size, clients, *(f"{1000 * own:.1f} ms" for own in times)])
        finally:
            server.terminate()
    return table(["Utterances a call", "Clients", "Median", "99th percentile"], rows)
