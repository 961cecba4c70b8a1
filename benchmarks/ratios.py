"""Speed as ratios to peers in the same run. Each time is the best of several."""

import importlib.util
import platform
from dataclasses import replace
from pathlib import Path

import numpy as np

import callgist
from benchmarks import peers
from benchmarks.clock import best_time, long_calls, run, scratch
from benchmarks.data import joined, real_calls
from benchmarks.pages import table
from callgist import Training
from callgist.arrays import Ragged
from callgist.chain.hmm import baum_welch, normalise, observe
from callgist.chain.inference import Steps
from callgist.io.writers import json_lines
from callgist.papers.cshmm.topologies import connect
from callgist.papers.intent.voting import intent_labels, train_intent
from callgist.settings import PAPERS
from callgist.text.pack import pack
from callgist.text.vocabulary import Vocabulary
from training.corpora import load

CALLS = 15_000


def _rate(corpora: Path, *options: str) -> float:
    """Return calls a second, file to file. Start-up, which is the time for one call, is set aside."""
    one, many = (
        best_time(
            lambda count=count: run(
                "summarize", long_calls(corpora, count), "-o", scratch("out.jsonl"), "--method", "fast", *options
            ),
            2,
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
        [work, f"{ours:,.0f} calls/s", peer, f"{other:,.0f} calls/s", f"**{ours / other:.1f}**"]
        for work, ours, peer, other in (
            ("`fast`, unmasked, one core", plain, sumy, rates[fastest]),
            ("The same", plain, "hmmlearn and python-crfsuite", theirs),
            ("`fast`, masked, one core", masked, sumy, rates[fastest]),
            ("The same", masked, "`--no-redact`", plain),
            ("`fast`, masked, two cores", both, "one core", masked),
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


def against_networks(corpora: Path) -> str:
    """The default, masked and file to file on one core, beside plain MiniLM and an abstractive model."""
    calls = real_calls(corpora, "test")
    for count in (1, len(calls)):
        scratch(f"real-{count}.jsonl").write_bytes(json_lines(calls[:count]))
    one, many = (
        best_time(
            lambda count=count: run(
                "summarize", scratch(f"real-{count}.jsonl"), "--jobs", 1, "-o", scratch("out.jsonl")
            ),
            2,
        )
        for count in (1, len(calls))
    )
    ours, read = len(calls) / (many - one), peers.plain_minilm()
    rates = {
        "Plain MiniLM, only reading the words": len(calls[::3]) / best_time(lambda: list(map(read, calls[::3])), 1)
    }
    if importlib.util.find_spec("transformers"):  # It comes with the `networks` group.
        summarise = peers.bart()
        rates["`bart-large-cnn`"] = len(calls[::100]) / best_time(lambda: list(map(summarise, calls[::100])), 1)
    rows = [[name, f"{rate:.3g}", f"**{ours / rate:,.1f}**"] for name, rate in rates.items()]
    return table(
        ["On one core", "Calls a second", "The default is this many times as fast"],
        [["`summarize`", f"{ours:.3g}", ""], *rows],
    )


def against_peers(corpora: Path) -> str:
    rows = _end_to_end(corpora)
    for work, (ours, theirs), peer in (
        ("Baum-Welch", _baum_welch("scaling"), "hmmlearn, with `scaling`"),
        ("CRF training, from text", _crf_training(corpora), "python-crfsuite"),
    ):
        rows.append([work, f"{ours:.2f} s", peer, f"{theirs:.2f} s", f"**{theirs / ours:.1f}**"])
    machine = f"Measured on {platform.machine()} {platform.system()} with Python {platform.python_version()}."
    return table(["Work", "callgist", "Peer", "Peer's", "Times as fast"], rows) + f"\n\n{machine}"
