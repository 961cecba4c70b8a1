"""Calls and commands that many tests use."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import msgspec
import pytest

from callgist import Word
from callgist.io.writers import json_lines
from training.corpora import DATA, load, parse, written_calls

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
DATA_FILES = Path(__file__).with_name("data")
CASES = DATA_FILES / "cases"
SHARED = Path(os.environ.get("CALLGIST_SHARED", ROOT.parent / "shared"))
COMMAND = [sys.executable, "-m", "callgist"]
needs_shared = pytest.mark.skipif(
    not (SHARED / "corpora").is_dir(), reason="the corpora and samples are absent; set CALLGIST_SHARED"
)
REFUND = (
    "a Thanks for calling, how can I help? | c {R I was charged twice for my order and I'd like a refund.} | "
    "a Can I have your name? | c {name Priscilla Okonkwo}. | a And the card number? | "
    "c {number 4111 1111 1111 1111}. | a {O I've refunded the second payment of $40, {name Priscilla}.} | "
    "a {F You'll get an email within two days.} | c Thanks, bye."
)


def call(text=REFUND, id="call", domain=None):
    """Make a call from annotated text: "a Hello | c {R I need a new card}"."""
    return parse(text.split(" | "), id, domain)


def corpus(name):
    return load(SHARED / "corpora", name)


@cache
def unseen_calls():
    """Thirty long, marked calls that the bundled model was not trained on."""
    return written_calls(ROOT / "benchmarks" / "data" / "hard_dev.txt")


@cache
def scenarios():
    return written_calls(DATA / "scenarios.txt")


def write(path, calls):
    path.write_bytes(json_lines(calls))
    return path


def run(*arguments, status=0, **options):
    """Run the command in a new process."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr
    assert done.returncode == status, done.stderr
    return done


def rows(text):
    return [json.loads(line) for line in text.split("\n") if line]


def said(call):
    return [(each.speaker, each.text) for each in call.utterances]


def themed(count, domains=("boiler", "parcel", "mortgage")):
    """Marked calls whose domains differ in their middle lines alone."""
    words = {
        "boiler": ["radiator", "pressure", "valve", "heating"],
        "parcel": ["courier", "depot", "package", "label"],
        "mortgage": ["interest", "lender", "deposit", "equity"],
    }
    calls = []
    for number in range(count):
        domain = domains[number % len(domains)]
        a, b, c = (words[domain][(number // 3 + step) % 4] for step in range(3))
        chat = "c Lovely weather today. | a Yes, lovely weather. | " * (number % 4)
        text = (
            f"a Hello, thanks for calling. | {chat}a How can I help? | c {{R The {a} and the {b} went wrong.}} | "
            f"a {{O I have replaced the {b} and the {c}.}} | c Thanks, goodbye. | a Thanks, goodbye."
        )
        calls.append(call(text, f"{domain}-{number}", domain))
    return calls


def indexes(call, section):
    """Return the utterances that a call's marks give for a section."""
    return {index for index, _, _ in call.spans(call.marked(section) or [])}


def texts(summary, section=None):
    return " | ".join(line.text for line in summary.summary if section in (None, line.section))


def timed(text=REFUND, id="call", **fields):
    """Make a call whose words are half a second each, with a second between utterances."""
    made, at = call(text, id), 0.0
    for utterance in made.utterances:
        utterance.words = [Word(word, at + n / 2, at + n / 2 + 0.5) for n, word in enumerate(utterance.text.split())]
        utterance.start, utterance.end = at, utterance.words[-1].end
        at = utterance.end + 1
    return msgspec.structs.replace(made, marks=None, **fields)
