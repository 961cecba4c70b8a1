"""How good `auto` is, with the bundled model and with a team's own marks."""

from pathlib import Path

import msgspec
import numpy as np

import callgist
from benchmarks import peers
from benchmarks.clock import scratch
from benchmarks.data import hard_calls, misheard
from benchmarks.pages import table
from callgist import Call, Marks, Model, Utterance
from callgist.learn.evaluation.metrics import Measures, measure
from callgist.learn.evaluation.results import METRICS
from callgist.learn.evaluation.statistics import estimate
from callgist.schema.summaries import Summary
from callgist.text.pack import pack
from training.corpora import load
from training.recipe import build_model

ROUGE = ("rouge1", "rouge2", "rougeL")


def _measured(calls: list[Call], model: Model | None = None, **options: object) -> list[Measures]:
    summaries = callgist.summarize(calls, model, redact=False, **options)
    return [measure(call, summary, "en") for call, summary in zip(calls, summaries, strict=True)]


def _value(measures: list[Measures], name: str) -> float:
    return estimate(measures, name).value


def _with_interval(measures: list[Measures], name: str, scale: int = 1) -> str:
    score, places = estimate(measures, name), 3 if scale == 1 else 1
    return f"{scale * score.value:.{places}f} ± {scale * (score.high - score.low) / 2:.{min(places, 2)}f}"


def _uncut(call: Call, summary: Summary) -> Measures:
    for line in summary.summary:
        line.span = (0, len(call.utterances[line.index].text))
    return measure(call, summary, "en")


def _hidden_roles(calls: list[Call]) -> float:
    anonymous = []
    for call in calls:
        labels = list(dict.fromkeys(said.role for said in call.utterances))
        turns = [Utterance(speaker=f"spk_{labels.index(said.role)}", text=said.text) for said in call.utterances]
        anonymous.append(Call(utterances=turns))
    return float(np.mean(Model.bundled().prepare(pack(anonymous))[0].role == pack(calls).role))


def bundled(corpora: Path) -> str:
    spoken = load(corpora, "spoken/test")
    noisy = [call for seed in range(5) for call in misheard(spoken, seed)]
    columns = []
    for calls in (spoken, hard_calls(), noisy):
        own = _measured(calls)
        uncut = list(map(_uncut, calls, callgist.summarize(calls, redact=False)))
        column = {
            "Reason top-1": _with_interval(own, "reason_top1") if calls is not noisy else _value(own, "reason_top1")
        }
        for method in ("intent", "cshmm", "lead"):
            column[f"The same for `{method}`"] = _value(_measured(calls, method=method), "reason_top1")
        for name in ("outcome_found", "outcome_precision", "follow_up_found", "follow_up_precision", "span_f"):
            column[METRICS[name]] = _value(own, name)
        column["The same lines as whole utterances"] = _value(uncut, "span_f")
        column["Share of the call's characters"] = _value(own, "compression")
        columns.append(column | {"Roles right, when hidden": _hidden_roles(calls)})
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return table(["", "spoken/test", "Hard calls", "spoken/test, 30% word errors"], rows)


def calibration(corpora: Path) -> str:
    calls = [*load(corpora, "spoken/test"), *hard_calls()]
    calls += [*misheard(calls), *load(corpora, "multidogo/test")[:200]]
    pairs = np.array([
        (summary.reason.confidence, own["reason_top1"].part if "reason_top1" in own else 0)
        for summary, own in zip(callgist.summarize(calls), _measured(calls), strict=True)
        if summary.reason
    ])  # fmt: skip
    rows = []
    for low, high in ((0, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1)):
        own = pairs[(pairs[:, 0] > low) & (pairs[:, 0] <= high)]
        rows.append([f"{low} to {high}", len(own), *own.mean(axis=0).tolist()])
    return table(["Confidence", "Calls", "Mean confidence", "Right"], rows)


def tweetsumm(corpora: Path) -> str:
    train, test = load(corpora, "tweetsumm/train"), load(corpora, "tweetsumm/test")
    rows = []
    for name, calls in (("Bundled", None), ("Trained on 50", train[:50]), (f"Trained on all {len(train)}", train)):
        own = _measured(test, calls and callgist.train(calls))
        rows.append([name, *(_with_interval(own, metric, 100) for metric in ROUGE), _value(own, "reason_mrr")])
    return table(["Model", "ROUGE-1", "ROUGE-2", "ROUGE-L", "Reason MRR"], rows)


def own_calls(corpora: Path) -> str:
    """What a little of a team's own data does, on calls like it and on unlike ones."""
    star, multidogo = load(corpora, "star/dev"), load(corpora, "multidogo/dev")
    unmarked = [msgspec.structs.replace(call, marks=Marks()) for call in load(corpora, "spoken/train")]
    models = {
        "Bundled": None,
        "50 marked calls of multidogo/dev": callgist.train(multidogo[:50]),
        "50 marked calls of star/dev": callgist.train(star[:50]),
        "47 marked calls of spoken/dev": callgist.train(load(corpora, "spoken/dev")),
        "Domains of spoken/train, unmarked": callgist.train(unmarked),
    }
    tests = [
        (load(corpora, "multidogo/test"), "reason_mrr"),
        (load(corpora, "star/test"), "outcome_found"),
        (load(corpora, "spoken/test"), "reason_mrr"),
        (load(corpora, "spoken/test"), "span_f"),
    ]
    rows = [
        [name, *(_value(_measured(calls, model), metric) for calls, metric in tests)] for name, model in models.items()
    ]
    header = [
        "multidogo/test, reason MRR",
        "star/test, outcome found",
        "spoken/test, reason MRR",
        "spoken/test, characters F",
    ]
    return table(["Trained on", *header], rows)


def left_out(corpora: Path) -> str:
    train, test = (
        [call for call in load(corpora, f"multidogo/{split}") if call.marked("reason")] for split in ("train", "test")
    )
    rows = []
    for domain in sorted({call.domain for call in test}):
        model, row = build_model(corpora, domain), [domain]
        others, own = (
            [call for call in train if call.domain != domain],
            [call for call in test if call.domain == domain],
        )
        for heard in (list, misheard):  # CRFsuite is trained on text as noisy as it is tested on.
            peers.train_crfsuite(heard(others), scratch("crf"))
            row += [_value(_measured(heard(own), model), "reason_mrr"), peers.crfsuite_mrr(heard(own), scratch("crf"))]
        rows.append(row)
    rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0).tolist()])
    return table(["Domain left out", "`auto`", "CRFsuite", "`auto`, 30% errors", "CRFsuite, 30% errors"], rows)


TABLES = {
    "bundled": bundled,
    "calibration": calibration,
    "tweetsumm": tweetsumm,
    "own-calls": own_calls,
    "left-out": left_out,
}
