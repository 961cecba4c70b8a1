"""The calls that several benchmarks share."""

import re
from pathlib import Path
from random import Random

from callgist import Call
from training.corpora import load, written_calls
from training.drafts import call_of, draft_of
from training.noise import mishear, strip_punctuation

REAL = ("real-home", "real-clinic", "real-bt")
DATA = Path(__file__).with_name("data")
WORD = re.compile(r"[a-z0-9']+")


def hard_calls() -> list[Call]:
    """Return the hard test calls."""
    return written_calls(DATA / "hard_calls.txt")


def misheard(calls: list[Call], seed: int = 0) -> list[Call]:
    """Return the calls at a 30% word error rate, with their marks moved to fit."""
    random = Random(seed)
    words = [word for call in calls for said in call.utterances for word in WORD.findall(said.text.lower())]
    drafts = map(draft_of, calls)
    return [call_of(draft.saying(mishear(strip_punctuation(draft.turns), words, 0.3, random))) for draft in drafts]


def real_calls(corpora: Path, split: str) -> list[Call]:
    """Return one split of all three real sets."""
    return [call for name in REAL for call in load(corpora, f"{name}/{split}")]


def joined(corpora: Path, count: int, utterances: int = 140) -> list[Call]:
    """Return calls of one length, made by joining test dialogues that nothing was tuned on."""
    random = Random(0)
    pool = [call for name in ("star", "sgd", "spoken") for call in load(corpora, f"{name}/test")]
    calls = []
    for number in range(count):
        said = []
        while len(said) < utterances:
            said += random.choice(pool).utterances
        calls.append(Call(id=f"joined-{number}", utterances=said[:utterances]))
    return calls
