"""Speed as ratios to peers in the same run. Each time is the best of several."""

import platform
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import callgist
from benchmarks import peers
from benchmarks.clock import best_time, long_calls, run, scratch
from benchmarks.data import joined
from benchmarks.pages import table
from callgist import Training
from callgist.arrays import Ragged
from callgist.chain.hmm import baum_welch, normalise, observe
from callgist.chain.inference import Steps
from callgist.papers.cshmm.topologies import connect
from callgist.papers.intent.voting import intent_labels, train_intent
from callgist.settings import PAPERS
from callgist.text.pack import pack
from callgist.text.vocabulary import Vocabulary
from training.corpora import load

CALLS = 15_000
EXAMPLE = Path(__file__).parent.parent / "examples" / "billing-01.txt"


def _rate(corpora: Path, *options: str) -> float:
    """Return calls a second, file to file. Start-up, which is the time for one call, is set aside."""
    one, many = (
        best_time(
            lambda count=count: run("summarize", long_calls(corpora, count), "-o", scratch("out.jsonl"), *options)
        )
        for count in (1, CALLS)
    )
    return CALLS / (many - one)


def _end_to_end(corpora: Path) -> list[list[str]]:
    texts = [[said.text for said in call.utterances] for call in joined(corpora, 100)]
    rates = {
        name: len(texts) / best_time(lambda summarise=summarise: list(map(summarise, texts)))
        for name, summarise in ((name, peers.sumy(name)) for name in peers.SUMY_METHODS)
    }
    fastest = max(rates, key=rates.get)
    star = [callgist.Call(domain=call.domain, utterances=call.utterances) for call in load(corpora, "star/train")]
    peers.train_crfsuite(load(corpora, "spoken/train"), scratch("crf"))
    pipeline = peers.papers_pipeline(callgist.train(star, from_scratch=True, **PAPERS), scratch("crf"))
    theirs = 500 / best_time(lambda: pipeline(long_calls(corpora, 500), scratch("peer.jsonl")))
    plain, masked = _rate(corpora, "--jobs", "1", "--no-redact"), _rate(corpora, "--jobs", "1")
    both = _rate(corpora, "--jobs", "2")
    sumy = f"sumy's {fastest.replace('_', ' ').title().replace(' ', '')}"
    return [
        [work, f"{ours:,.0f} calls/s", peer, f"{other:,.0f} calls/s", f"**{ours / other:.1f}**", target]
        for work, ours, peer, other, target in (
            ("`summarize --no-redact`, one core", plain, sumy, rates[fastest], "30"),
            ("The same", plain, "hmmlearn and python-crfsuite", theirs, "5"),
            ("`summarize`, masked, one core", masked, sumy, rates[fastest], "15"),
            ("The same", masked, "`--no-redact`", plain, "0.5"),
            ("`summarize`, masked, two cores", both, "one core", masked, "1.8"),
        )
    ]


def _baum_welch(way: str) -> tuple[float, float]:
    """The paper's concat3 on six domains: 18 states, two speakers, 100 topics; 1,000 calls, 10 iterations."""
    random, steps = np.random.default_rng(0), 140_000
    hmm = connect([normalise(random.uniform(0.5, 1.5, (2, 101, 9)), 1)])
    order = Steps(np.arange(0, steps + 1, 140), random.integers(2, size=steps, dtype=np.int8))
    seen = observe(order, Ragged(random.integers(101, size=steps), np.arange(steps + 1)), 101)
    theirs = best_time(lambda: peers.hmmlearn_model(hmm, 10, way).fit(seen.symbols.values[:, None], [140] * 1000), 2)
    return best_time(lambda: baum_welch(hmm, seen, 10, 0.0)), theirs


def _crf_training(corpora: Path) -> tuple[float, float]:
    """Both fit the basic CRF on multidogo/train; CRFsuite stops as soon as it reaches our loss."""
    calls = [call for call in load(corpora, "multidogo/train") if call.marked("reason")]

    def ours() -> float:
        batch = pack(calls)
        words = Vocabulary(batch.tokens.words)
        settings, batch = (Training(phrases=False), replace(batch, forms=batch.tokens.words))  # digits too, as theirs
        return train_intent(batch, intent_labels(batch)[0], np.arange(len(calls)), words, settings, None)[1].loss

    options = {"feature.possible_states": True, "feature.possible_transitions": True}
    losses = np.array(peers.train_crfsuite(calls, scratch("crf"), **options))
    needed = int(np.argmax(losses <= max(ours(), losses[-1]) * 1.0001)) + 1
    theirs = best_time(lambda: peers.train_crfsuite(calls, scratch("crf"), max_iterations=needed, **options))
    return best_time(ours), theirs


def _one_call() -> tuple[float, float]:
    # sumy's command, with a simpler tokeniser than its own, which needs a download.
    script = (
        "import re; from sumy import __main__ as m; m.Tokenizer = lambda _: type('T', (), {'language': 'english', "
        "'to_words': staticmethod(str.split), 'to_sentences': staticmethod(re.compile('(?<=[.?!]) ').split)})()"
        "; m.main()"
    )
    commands = (
        [sys.executable, "-m", "callgist", "summarize", str(EXAMPLE)],
        [sys.executable, "-c", script, "luhn", f"--file={EXAMPLE}", "--format=plaintext", "--length=8"],
    )
    ours, theirs = (
        best_time(lambda own=own: subprocess.run(own, check=True, capture_output=True), 7) for own in commands
    )
    return ours, theirs


def against_peers(corpora: Path) -> str:
    rows = _end_to_end(corpora)
    for work, (ours, theirs), peer, target in (
        ("Baum-Welch", _baum_welch("log"), "hmmlearn, as it comes", "20"),
        ("The same", _baum_welch("scaling"), "hmmlearn, with `scaling`", "20"),
        ("CRF training, from text", _crf_training(corpora), "python-crfsuite", "3"),
        ("One call from the command line", _one_call(), "sumy's command", "1"),
    ):
        rows.append([work, f"{ours:.2f} s", peer, f"{theirs:.2f} s", f"**{theirs / ours:.1f}**", target])
    machine = f"Measured on {platform.machine()} {platform.system()} with Python {platform.python_version()}."
    return table(["Work", "callgist", "Peer", "Peer's", "Times as fast", "Goal"], rows) + f"\n\n{machine}"
