"""Both papers' experiments, and their future work, trained from scratch."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from random import Random

import msgspec
import numpy as np

import callgist
from benchmarks.data import REAL, misheard
from benchmarks.pages import table
from callgist import Call, Masking, Model, Training, pipeline
from callgist.annotated import Choice
from callgist.components.choice import UNLIMITED, Budget, budget_of, same_length
from callgist.components.methods import class_speaker
from callgist.learn.evaluation.compare import measured
from callgist.learn.evaluation.metrics import Measures, measure
from callgist.learn.evaluation.statistics import estimate, wilcoxon
from callgist.learn.evaluation.tuning import tune
from callgist.learn.training import masked_batch, with_roles
from callgist.papers.cshmm.counts import count_words, domain_numbers
from callgist.papers.cshmm.model import train_domains
from callgist.papers.intent.voting import intent_labels, train_intent
from callgist.settings import PAPERS, Method, Summarizing
from callgist.text.pack import Batch, pack
from callgist.text.vocabulary import common_words
from training.corpora import load

OURS, PAPER = Training(from_scratch=True), Training(from_scratch=True, **PAPERS)
# The papers' own figures. Higashinaka's Table 4: F, BL-TF, BL-DD and the compression rate.
HIGASHINAKA = {
    **{("ergodic", common): (0.177, 0.171, 0.189, 0.42) for common in range(4)},
    ("concat", 1): (0.187, 0.168, 0.189, 0.37),
    ("concat", 2): (0.198, 0.164, 0.187, 0.30),
    ("concat", 3): (0.199, 0.163, 0.187, 0.30),
}
IKBAL = [
    ["The paper", 300, "manual", 0.88, 0.89, 0.88, 0.93, 0.88],
    ["The paper", 300, "recognised", 0.56, 0.63, 0.57, 0.63, 0.50],
    ["The paper", 1000, "recognised", 0.57, 0.70, 0.59, 0.67, 0.50],
]


class Trial:
    """A batch, and a model whose methods are tried on it."""

    def __init__(self, batch: Batch, model: Model) -> None:
        self.model, self.annotated = model, pipeline.prepare(batch, model)
        pipeline.score(self.annotated, model, "fast")
        self.batch, self.domain_names = self.annotated.batch, self.annotated.domain_names

    def choose(self, method: Method, budget: Budget) -> Choice:
        pipeline.choose(self.annotated, self.model, method, budget)
        return self.annotated.choice

    def measure(self, choice: Choice) -> list[Measures]:
        self.annotated.choice = choice
        return measured(self.annotated)


@cache
def _training_batch(corpora: Path) -> Batch:
    return masked_batch(load(corpora, "star/train"), Masking())


def _star(corpora: Path, settings: Training, calls: list[Call] | None = None) -> Trial:
    batch = _training_batch(corpora)
    counts = count_words(batch)
    domains = train_domains(batch, counts.stems, counts.domains, settings)[0]
    model = Model(language="en", counts=counts, domains=domains)
    return Trial(pack(calls or load(corpora, "star/test")), model)


def _run(trial: Trial, method: Method, budget: Budget) -> list[Measures]:
    return trial.measure(trial.choose(method, budget))


def _ratio(trial: Trial, ratio: float | None) -> Budget:
    return budget_of(trial.batch, Summarizing(ratio=ratio))


def _mean(measures: list[Measures], name: str = "content_f") -> float:
    return estimate(measures, name).value


def _own_length(trial: Trial) -> list[float]:
    choice = trial.choose("cshmm", _ratio(trial, None))
    measures = trial.measure(choice)
    baselines = (_mean(_run(trial, name, same_length(choice))) for name in ("tf", "dd"))
    return [_mean(measures), *baselines, _mean(measures, "compression")]


def topologies(corpora: Path) -> str:
    rows = []
    for (topology, common), theirs in HIGASHINAKA.items():
        trial = _star(corpora, replace(PAPER, topology=topology, common_speakers=common))
        rows.append([f"{topology}{common}", *_own_length(trial), *theirs])
    names = ["F", "BL-TF", "BL-DD", "Length"]
    return table(["Model", *names, *(f"Paper's {name}" for name in names)], rows)


def compression(corpora: Path) -> str:
    ours, paper, rows = _star(corpora, OURS), _star(corpora, PAPER), []
    for ratio in (0.1, 0.3, 0.5, 0.7):
        weighted, tf, dd = (_run(ours, method, _ratio(ours, ratio)) for method in ("cshmm", "tf", "dd"))
        labelled, plain = (
            trial.measure(
                class_speaker(trial.batch, _ratio(trial, ratio), trial.model.domains, trial.annotated.domains, 1.0)
            )
            for trial in (paper, ours)
        )
        rows.append(
            [
                str(ratio),
                *map(_mean, (tf, dd, labelled, plain)),
                f"{wilcoxon(plain, dd, 'content_f'):.2g}",
                _mean(weighted),
            ]
        )
    return table(["`--ratio`", "`tf`", "`dd`", "The paper's HMM", "Our HMM", "p against `dd`", "`cshmm`"], rows)


def variants(corpora: Path) -> str:
    chosen = tune(load(corpora, "star/train"), PAPER, Masking())[0]
    settings = {
        "The paper's concat3": PAPER,
        f"with `--tune` ({chosen.topics} topics, {chosen.common_speakers} common)": chosen,
        "with one voice for both speakers": replace(PAPER, speakers=("agent",)),
        "with `--emission mixture`": replace(PAPER, emission="mixture"),
        "with `--emission words`": replace(PAPER, emission="words"),
        "concat1": replace(PAPER, common_speakers=1),
        "concat1 with `--emission mixture`": replace(OURS, emission="mixture"),
        "concat1 with `--emission words`: the default": OURS,
    }
    rows = []
    for name, each in settings.items():
        row: list[object] = [name]
        for split in ("dev", "test"):
            calls = load(corpora, f"star/{split}")
            trial = _star(corpora, each, calls)
            row.append(_mean(_run(trial, "cshmm", _ratio(trial, 0.3))))
        hidden = Trial(pack([msgspec.structs.replace(call, domain=None) for call in calls]), trial.model)
        f, _, dd, length = _own_length(trial)
        rows.append([*row, f, dd, length, float(np.mean(np.array(hidden.domain_names) == trial.batch.domains))])
    header = [
        "Model",
        "Dev F at 0.3",
        "Test F at 0.3",
        "F, own length",
        "BL-DD at that length",
        "Length",
        "Domain accuracy",
    ]
    return table(header, rows)


def direct_moves(corpora: Path) -> str:
    """Join the start of one dialogue to the middle of another, and ask which domain each utterance is in."""
    random, test, calls, truth = Random(0), load(corpora, "star/test"), [], []
    while len(calls) < 500:
        first, second = random.sample(test, 2)
        parts = (first.utterances[: len(first.utterances) * 2 // 3], second.utterances[len(second.utterances) // 4 :])
        if first.domain != second.domain:
            calls.append(Call(utterances=[*parts[0], *parts[1]]))
            truth += [first.domain] * len(parts[0]) + [second.domain] * len(parts[1])
    rows = []
    for (name, settings), direct in product((("The paper's concat3", PAPER), ("The default", OURS)), (False, True)):
        trial = _star(corpora, replace(settings, direct_moves=direct), calls)
        model = trial.model.domains
        decoded = model.decode(trial.batch)
        right = decoded == domain_numbers(truth, model.domains)
        rows.append([name, "yes" if direct else "no", float(right.mean()), float(right[decoded >= 0].mean())])
    return table(["Model", "`--direct-moves`", "Utterances given their domain", "Of those given any, right"], rows)


def intent_scores(train: list[Call], test: list[Call], settings: Training, paths: list[int]) -> Iterator[float]:
    """Yield the MRR of one CRF for each number of paths."""
    batch = masked_batch(train, Masking())
    labels, known = intent_labels(batch)
    intent = train_intent(batch, labels, np.flatnonzero(known), common_words(batch, batch.forms), settings, None)[0]
    for intent.paths in paths:
        trial = Trial(pack(test), Model(language="en", intent=intent))
        yield _mean(_run(trial, "intent", _ratio(trial, None)), "reason_mrr")


def _with_reasons(corpora: Path, name: str) -> list[Call]:
    calls = [call for call in load(corpora, name) if call.marked("reason")]
    return [msgspec.structs.replace(call, marks=type(call.marks)(reason=call.marks.reason)) for call in calls]


def ikbal(corpora: Path) -> str:
    rows = list(IKBAL)
    for corpus in ("spoken", "multidogo", "tweetsumm"):
        train, test = (_with_reasons(corpora, f"{corpus}/{split}") for split in ("train", "test"))
        for size, noisy in product(sorted({min(300, len(train)), min(1000, len(train))}), (False, True)):
            some, held = (misheard(calls) if noisy else calls for calls in (train[:size], test))
            scores = [
                score
                for phrases in (False, True)
                for score in intent_scores(some, held, replace(OURS, phrases=phrases), [1, OURS.paths])
            ]
            trial = Trial(pack(held), Model(language="en"))
            initial = _mean(_run(trial, "lead", _ratio(trial, None)), "reason_mrr")
            rows.append([corpus, size, "30% errors" if noisy else "clean", *scores, initial])
    return table(["Calls", "Trained on", "Text", "Basic CRF", "N-best", "Phrases", "Both", "Initial-N"], rows)


def intent_settings(corpora: Path) -> str:
    splits = [
        [_with_reasons(corpora, f"{corpus}/{split}") for split in ("train", "dev")]
        for corpus in ("spoken", "multidogo")
    ]
    paths, rows = [5, 10, 20, 50], []
    for threshold, support in product((0.3, 0.5, 0.7), (3, 5, 10)):
        settings = replace(OURS, phrase_threshold=threshold, phrase_support=support)
        scores = [list(intent_scores(train[:300], dev, settings, paths)) for train, dev in splits]
        rows.append(
            [
                str(threshold),
                support,
                *(" / ".join(f"{each:.3f}" for each in pair) for pair in zip(*scores, strict=True)),
            ]
        )
    return table(["T", "Support", *(f"{count} paths" for count in paths)], rows)


def on_real_calls(corpora: Path) -> str:
    """Train both papers' models on the real development sets, with each set as a domain."""

    def labelled(split: str) -> list[Call]:
        return [
            msgspec.structs.replace(call, domain=name) for name in REAL for call in load(corpora, f"{name}/{split}")
        ]

    batch, bundled = masked_batch(labelled("dev"), Masking()), Model.bundled()
    batch = with_roles(batch, bundled).batch
    (marked, known), counts, rows = intent_labels(batch), count_words(batch), []
    model = Model(language="en", cutter=bundled.cutter, roles=bundled.roles, counts=counts)
    model.domains = train_domains(batch, counts.stems, counts.domains, OURS)[0]
    trial = Trial(pack(labelled("test")), model)
    best = callgist.summarize(labelled("test"), redact=False)
    length = Budget(np.array([sum(len(line.text) for line in summary.summary) for summary in best]), UNLIMITED, True)
    found = {f"`{name}`": _run(trial, name, length) for name in ("lead", "tf", "dd", "cshmm")}
    for name, phrases, paths in (
        ("Basic CRF", False, 1),
        ("N-best", False, OURS.paths),
        ("Phrases", True, 1),
        ("Both: `intent`", True, OURS.paths),
    ):
        settings = replace(OURS, phrases=phrases, paths=paths)
        model.intent = train_intent(
            batch, marked, np.flatnonzero(known), common_words(batch, batch.forms), settings, None
        )[0]
        found[name] = _run(trial, "intent", length)
    found["`auto`, which saw no real call"] = [
        measure(call, summary, "en") for call, summary in zip(labelled("test"), best, strict=True)
    ]
    rows = [
        [name, *(_mean(measures, metric) for metric in ("reason_mrr", "reason_top1", "content_f"))]
        for name, measures in found.items()
    ]
    return table(["Method", "Reason MRR", "Reason top-1", "Content F"], rows)


TABLES = {
    "papers-real": on_real_calls,
    "topologies": topologies,
    "compression": compression,
    "variants": variants,
    "direct-moves": direct_moves,
    "intent-settings": intent_settings,
    "ikbal": ikbal,
}
