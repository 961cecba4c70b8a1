"""How good the summaries are: on real calls first, and then on the others."""

from functools import cache
from pathlib import Path

import numpy as np

import callgist
from benchmarks import peers
from benchmarks.clock import scratch
from benchmarks.data import REAL, hard_calls, misheard, real_calls
from benchmarks.pages import table
from callgist import Call, Model, Summary, pipeline
from callgist.components.choice import budget_of
from callgist.components.scorers import blend
from callgist.components.writing import summaries_of
from callgist.learn.evaluation.metrics import Measures, measure, measure_answers
from callgist.learn.evaluation.statistics import estimate
from callgist.settings import Summarizing
from callgist.text.pack import pack
from training.corpora import load

ROUGE = ("rouge1", "rouge2", "rougeL")
HEADLINE = {
    "reason": "Reason right",
    "outcome_found": "Outcome found",
    "outcome_precision": "Outcome precise",
    "follow_up_found": "Follow-up found",
    "follow_up_precision": "Follow-up precise",
    "status": "Status right",
    "status_when_sure": "Status right where 90% sure",
}


def measures_of(calls: list[Call], summaries: list[Summary]) -> list[Measures]:
    return [measure(c, s, "en") | measure_answers(c, s) for c, s in zip(calls, summaries, strict=True)]


def measured(calls: list[Call], model: Model | None = None, **options: object) -> list[Measures]:
    return measures_of(calls, callgist.summarize(calls, model, redact=False, **options))


def value(measures: list[Measures], name: str) -> float:
    return estimate(measures, name).value


def with_interval(measures: list[Measures], name: str, scale: int = 1) -> str:
    if (score := estimate(measures, name)) is None:
        return "-"
    places = 2 if scale == 1 else 1
    return f"{scale * score.value:.{places}f} ± {scale * (score.high - score.low) / 2:.{places}f}"


def _headline(columns: dict[str, list[Measures]]) -> str:
    rows = [[title, *(with_interval(column, name) for column in columns.values())] for name, title in HEADLINE.items()]
    return table(["", *columns], rows)


@cache
def real_summaries(corpora: Path, name: str) -> tuple[list[Call], list[Summary]]:
    calls = load(corpora, f"{name}/test")
    return calls, callgist.summarize(calls, redact=False)


def real(corpora: Path) -> str:
    apart = {name: measures_of(*real_summaries(corpora, name)) for name in REAL}
    fast = measured(real_calls(corpora, "test"), method="fast")
    return _headline({"All three": sum(apart.values(), []), **apart, "All three, `fast`": fast})


def adapted(corpora: Path) -> str:
    model, test = callgist.train(load(corpora, "real-home/dev")[:50]), load(corpora, "real-home/test")
    before = measures_of(*real_summaries(corpora, "real-home"))
    return _headline(
        {
            "Bundled": before,
            "After 50 marked calls": measured(test, model),
            "The same, `fast`": measured(test, model, method="fast"),
        }
    )


def calibration(corpora: Path) -> str:
    pairs: dict[str, list[tuple[float, bool]]] = {"Reason": [], "Outcome": [], "Status": []}
    for name in REAL:
        for call, summary in zip(*real_summaries(corpora, name), strict=True):
            found = measures_of([call], [summary])[0]
            pairs["Reason"] += [(summary.reason.confidence, found["reason"].part)] if summary.reason else []
            pairs["Outcome"] += [(summary.outcome_confidence, found["outcome_found"].part)] * bool(
                summary.section("outcome")
            )
            pairs["Status"].append((summary.status_confidence, found["status"].part))
    rows = []
    for low, high in ((0, 0.5), (0.5, 0.75), (0.75, 0.9), (0.9, 1)):
        within = ([right for sure, right in found if low < sure <= high] for found in pairs.values())
        rows.append([f"{low} to {high}", *(f"{np.mean(some):.2f} of {len(some)}" if some else "-" for some in within)])
    return table(["Confidence", *(f"{name} right" for name in pairs)], rows)


def written(corpora: Path) -> str:
    spoken = load(corpora, "spoken/test")
    sets = {"spoken/test": spoken, "Hard calls": hard_calls(), "spoken/test, 30% word errors": misheard(spoken)}
    return _headline({name: measured(calls) for name, calls in sets.items()}).rsplit("\n", 2)[0]


def tweetsumm(corpora: Path) -> str:
    train, test = load(corpora, "tweetsumm/train"), load(corpora, "tweetsumm/test")
    rows = []
    for name, calls in (("Bundled", None), ("Trained on 50", train[:50])):
        found = measured(test, calls and callgist.train(calls))
        rows.append([name, *(with_interval(found, metric, 100) for metric in ROUGE), value(found, "reason_mrr")])
    return table(["Model", "ROUGE-1", "ROUGE-2", "ROUGE-L", "Reason MRR"], rows)


def left_out(corpora: Path) -> str:
    train, test = (
        [call for call in load(corpora, f"multidogo/{split}") if call.marked("reason")] for split in ("train", "test")
    )
    rows = []
    for domain in sorted({call.domain for call in test}):
        others, unseen = (
            [call for call in train if call.domain != domain],
            [call for call in test if call.domain == domain],
        )
        row = [domain]
        for heard in (list, misheard):  # CRFsuite is trained on text as noisy as it is tested on.
            peers.train_crfsuite(heard(others), scratch("crf"))
            row += [value(measured(heard(unseen)), "reason_mrr"), peers.crfsuite_mrr(heard(unseen), scratch("crf"))]
        rows.append(row)
    rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0).tolist()])
    return table(["Domain", "`auto`", "CRFsuite", "`auto`, 30% errors", "CRFsuite, 30% errors"], rows)


def papers_as_inputs(corpora: Path) -> str:
    """Take the smaller models out of `auto`'s scores, on the real development sets."""
    calls, model, rows = real_calls(corpora, "dev"), Model.bundled(), []
    annotated, chosen = (
        pipeline.prepare(pack(calls), model, network=True, threads=2),
        (blend.CRF_WEIGHT, blend.SMALL_SHARE),
    )
    for name, weights in (
        ("The network alone", (0, 0)),
        ("With the CRF", (chosen[0], 0)),
        ("With both: `auto`", chosen),
    ):
        blend.CRF_WEIGHT, blend.SMALL_SHARE = weights
        pipeline.score(annotated, model, "auto")
        pipeline.choose(annotated, model, "auto", budget_of(annotated.batch, Summarizing()))
        found = measures_of(calls, summaries_of(annotated))
        rows.append([name, *(value(found, metric) for metric in list(HEADLINE)[:5])])
    return table(["Scores", *list(HEADLINE.values())[:5]], rows)


TABLES = {
    "real": real, "adapted": adapted, "calibration": calibration, "written": written, "tweetsumm": tweetsumm,
    "left-out": left_out, "papers-as-inputs": papers_as_inputs,
}  # fmt: skip
