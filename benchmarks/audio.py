"""Recordings, on synthetic speech. CALLGIST_TEST_RECOGNIZER names the speech model."""

import os
import time
from collections import Counter
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

import callgist
from benchmarks.clock import scratch
from benchmarks.data import WORD
from benchmarks.masking import words
from benchmarks.pages import table
from benchmarks.voices import speak, write_wav
from callgist import Call
from callgist.settings import RECOGNIZER
from training.corpora import load

MODEL = os.environ.get("CALLGIST_TEST_RECOGNIZER", RECOGNIZER)
CALLS, MASKED, TIMED, MOST_WORDS = 30, 10, 4, 330


@cache
def _spoken(corpora: Path) -> list[Call]:
    """Return the first calls of everyday/dev that have an outcome and are not long, and write their recordings."""
    calls = [
        c
        for c in load(corpora, "everyday/dev")
        if c.marked("reason") and c.marked("outcome") and len(_words(c)) <= MOST_WORDS
    ][:CALLS]
    for call in calls:
        samples = speak(call)
        for name, channels in (("stereo", samples), ("mono", samples.sum(axis=0, keepdims=True))):
            scratch(name).mkdir(exist_ok=True)
            write_wav(channels, _path(call, name))
    return calls


def _path(call: Call, kind: str = "stereo") -> Path:
    return scratch(kind) / f"{call.id}.wav"


def _words(call: Call, keep=lambda _: True) -> list[str]:
    return [word for said in call.utterances if keep(said) for word in WORD.findall(said.text.lower())]


def _right(call: Call, summary: callgist.Summary) -> list[bool]:
    """A line is right if its middle falls within a marked utterance."""

    def marked(section: str, line: object) -> bool:
        turns = (call.utterances[index] for index, _, _ in call.spans(call.marked(section)))
        return any(turn.start <= (line.start + line.end) / 2 <= turn.end for turn in turns)

    main = [line for line in summary.section("reason") if line.index == summary.reason.index]
    return [
        any(marked("reason", line) for line in main),
        any(marked("outcome", line) for line in summary.section("outcome")[:3]),
    ]


def accuracy(corpora: Path) -> str:
    calls, rows = _spoken(corpora), []
    for kind in ("text", "stereo", "mono"):
        summaries = callgist.summarize(
            calls if kind == "text" else [_path(call, kind) for call in calls], recognizer=MODEL
        )
        rows.append([kind.title(), *np.mean(list(map(_right, calls, summaries)), axis=0).tolist()])
    return table([f"{len(calls)} calls", "Reason right", "Outcome found"], rows)


def silenced(corpora: Path) -> str:
    """Count the words that the recogniser hears again, within their own utterance's time."""
    calls, totals = [call for call in _spoken(corpora) if call.marked("personal")][:MASKED], Counter()
    callgist.redact([_path(call) for call in calls], audio_out=scratch("masked"), recognizer=MODEL)
    for call in calls:
        (again,) = callgist.read_calls(_path(call, "masked"), recognizer=MODEL)
        heard = [word for said in again.utterances for word in said.words]
        kinds = words([call], [[]] * len(call.utterances))
        for said in call.utterances:
            near = Counter(
                WORD.findall(" ".join(w.text for w in heard if said.start - 0.3 < w.start < said.end).lower())
            )
            for word, kind, _ in sorted(
                islice(kinds, len(WORD.findall(said.text.lower()))), key=lambda found: bool(found[1])
            ):
                totals[bool(kind), near[word.lower()] > 0] += 1
                near[word.lower()] -= 1
    rows = [
        [name, totals[k, True] + totals[k, False], totals[k, True] / (totals[k, True] + totals[k, False])]
        for name, k in (("Personal", True), ("Other", False))
    ]
    return table(["Words", "Spoken", "Heard in the masked recording"], rows)


def speed(corpora: Path) -> str:
    from faster_whisper import BatchedInferencePipeline, WhisperModel, decode_audio

    # The first calls chose the voice detector's settings.
    calls, model = _spoken(corpora)[-TIMED:], WhisperModel(MODEL, device="cpu", compute_type="int8", cpu_threads=1)

    def theirs(transcribe, **options):
        def run(path: Path) -> list[list[str]]:
            channels = decode_audio(str(path), split_stereo=True)
            return [WORD.findall(" ".join(s.text for s in transcribe(c, **options)[0]).lower()) for c in channels]

        return run

    def ours(path: Path) -> list[list[str]]:
        callgist.convert(path, scratch("heard.jsonl"), jobs=1, recognizer=MODEL)
        (heard,) = callgist.read_calls(scratch("heard.jsonl"))
        return [_words(heard, lambda said, side=side: said.channel == side) for side in (0, 1)]

    ways = {
        "callgist, with word times": ours,
        "faster-whisper, as its README has it": theirs(model.transcribe, beam_size=5),
        "faster-whisper, tuned: batched, greedy, with word times": theirs(
            BatchedInferencePipeline(model).transcribe, beam_size=1, language="en", word_timestamps=True
        ),
    }
    truth = [_words(call, lambda said, side=side: (said.role == "caller") == side) for call in calls for side in (0, 1)]
    rows, seconds = [], sum(call.duration for call in calls)
    for name, run in ways.items():
        started = time.perf_counter()
        heard = [side for call in calls for side in run(_path(call))]
        errors = sum(map(Levenshtein.distance, truth, heard)) / sum(map(len, truth))
        rows.append([name, f"{seconds / (time.perf_counter() - started):.1f}", f"{errors:.1%}"])
    return table(["One core, stereo", "Times real time", "Word error rate"], rows)


TABLES = {"audio": accuracy, "silenced": silenced, "audio-speed": speed}
