"""Flags, checks, codes and the roll-up."""

import re
from collections import defaultdict
from pathlib import Path
from random import Random

import msgspec
import numpy as np

import callgist
from benchmarks.clock import peak_of, scratch
from benchmarks.data import REAL, WORD, real_calls
from benchmarks.pages import table
from benchmarks.summaries import measured, measures_of, real_summaries, with_interval
from callgist import Call, Marks, Utterance
from callgist.io.flat import csv_rows
from callgist.io.writers import json_lines
from training.corpora import load
from training.drafts import Turn, Word
from training.noise import mishear

NOTICE = "this call may be recorded for quality and training purposes"


def flags(corpora: Path) -> str:
    everyday, real = (
        load(corpora, "everyday/dev"),
        [row for name in REAL for row in measures_of(*real_summaries(corpora, name))],
    )
    fast = measured(real_calls(corpora, "test"), method="fast")
    rows = [
        [
            "everyday/dev, all five pooled",
            *(with_interval(measured(everyday, method=m), "flags_f") for m in ("auto", "fast")),
        ]
    ]
    rows += [
        [f"Real test sets, `{name}`", *(with_interval(found, f"{name}_f") for found in (real, fast))]
        for name in ("upset", "repeat")
    ]
    return table(["F of calls flagged", "`auto`", "`fast`"], rows)


def checks(corpora: Path) -> str:
    random = Random(0)
    calls = [
        c for c in load(corpora, "everyday/train") if not any(re.search("recorded", u.text) for u in c.utterances)
    ][:200]
    words = [word for call in calls for said in call.utterances for word in WORD.findall(said.text.lower())]

    def heard(call: Call, planted: bool) -> Call:
        texts = [said.text for said in call.utterances]
        texts[1:1] = [NOTICE] * planted
        turns = mishear([Turn(None, [Word(word, 0) for word in text.split()]) for text in texts], words, 0.15, random)
        return Call(utterances=[Utterance(text=" ".join(word.text for word in turn.words)) for turn in turns])

    scratch("rules.toml").write_text(f'[[check]]\nname = "notice"\nsay = ["{NOTICE}"]\n')
    rows = []
    for name, planted in (("With the sentence", True), ("Without it", False)):
        noisy = [heard(call, planted) for call in calls]
        found = callgist.summarize(noisy, method="fast", rules=scratch("rules.toml"))
        exact = [any(NOTICE in said.text.lower() for said in call.utterances) for call in noisy]
        rows.append([name, float(np.mean([summary.checks[0].passed for summary in found])), float(np.mean(exact))])
    return table(["Share of 200 calls that pass", "callgist", "Exact matching"], rows)


def listed_codes(calls: list[Call], examples: int) -> tuple[list[Call], Path]:
    """Return a codes file with each category's name and, if it has more, so many examples; and the other calls."""
    by_code = defaultdict(list)
    for call in calls:
        by_code[call.marks.category].append(call)
    by_code = {code: some for code, some in by_code.items() if len(some) > examples}
    rows = [
        [code, code, call.utterances[0].text if examples else ""]
        for code, some in by_code.items()
        for call in some[: examples or 1]
    ]
    scratch("codes.csv").write_bytes(csv_rows([["code", "description", "example"], *rows]))
    return [call for some in by_code.values() for call in some[examples:]], scratch("codes.csv")


def codes(corpora: Path) -> str:
    rows = []
    for name, examples in (("codes given by name alone", 0), ("ten examples of each code", 10)):
        calls, path = listed_codes(load(corpora, "requests/dstc11-banking"), examples)
        found = callgist.summarize(calls, codes=path, redact=False)
        rows.append(
            [
                f"dstc11-banking, {name}",
                with_interval(measures_of(calls, found), "code"),
                float(np.mean([s.code_confidence or 0 for s in found])),
            ]
        )
    coded = [
        msgspec.structs.replace(call, domain=None, marks=Marks(category=call.marks.category))
        for call in real_calls(corpora, "dev")
    ]
    calls = real_calls(corpora, "test")
    found = callgist.summarize(calls, callgist.train(coded), redact=False)
    rows.append(
        [
            "Real calls, learned from the development sets",
            with_interval(measures_of(calls, found), "code"),
            float(np.mean([s.code_confidence for s in found])),
        ]
    )
    return table(["", "Code right", "Mean confidence"], rows)


def roll_up(corpora: Path) -> str:
    summaries, random = real_summaries(corpora, "real-home")[1], Random(0)
    with scratch("million.jsonl").open("wb") as file:
        for number in range(1_000_000):
            summary = summaries[number % len(summaries)]
            facts = {
                "started_at": f"2026-03-{random.randint(1, 31):02}T09:00:00Z",
                "customer": f"c-{random.randrange(400_000)}",
            }
            file.write(json_lines([msgspec.structs.replace(summary, metadata={"agent": f"A{number % 300}"}, **facts)]))
    return table(
        ["Command", "Summaries", "Time", "Peak memory"],
        [["`stats --by agent`", "1,000,000", *peak_of("stats", scratch("million.jsonl"), "--by", "agent")]],
    )


TABLES = {"flags": flags, "checks": checks, "codes": codes, "roll-up": roll_up}
