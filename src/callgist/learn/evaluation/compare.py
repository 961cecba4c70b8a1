"""Runs every method on marked calls, each baseline at the length of the summary that it is compared with."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from callgist import pipeline
from callgist.annotated import Annotated
from callgist.components.choice import Budget, budget_of, same_length
from callgist.components.writing import summaries_of
from callgist.errors import InputError, UsageError
from callgist.learn.codes import code_of
from callgist.learn.evaluation.metrics import Measures, Share, measure, measure_answers
from callgist.learn.evaluation.results import BEFORE, COMPARED, METRICS, Evaluation, Miss
from callgist.learn.evaluation.statistics import Score, estimate, wilcoxon
from callgist.learn.training import is_marked, train_model
from callgist.model.model import Model, fingerprints
from callgist.model.plan import Plan, allows
from callgist.schema.calls import Call, in_batches
from callgist.schema.names import SECTIONS
from callgist.settings import Method, Training
from callgist.text.pack import Batch

OURS: tuple[Method, ...] = ("auto", "cshmm", "intent")
_BASELINES: tuple[Method, ...] = ("tf", "dd")
# What the worst calls are ranked by.
_QUALITY = (
    "reason_top1", "no_reason", "content_f", "rouge1", "outcome_found", "follow_up_found", "span_f", "status", "code",
)  # fmt: skip


class _Scored(NamedTuple):
    call: Call
    plan: Plan
    rows: dict[str, Measures]


def measured(annotated: Annotated, answers: bool = False, code_field: str | None = None) -> list[Measures]:
    """Measure each call's summary. `answers` is False for the methods that give only lines, with no sections."""
    rows = []
    for call, summary in zip(annotated.batch.calls, summaries_of(annotated), strict=True):
        rows.append(measure(call, summary, annotated.batch.language, answers))
        rows[-1] |= measure_answers(call, summary, code_field) if answers else {}
        if annotated.codes is None:
            rows[-1].pop("code", None)
    return rows


def baseline_row(baseline: str, method: str) -> str:
    """Name a baseline that was run at a method's length."""
    return baseline if method == "auto" else f"{baseline}@{method}"


def _annotated(batch: Batch, plan: Plan, method: Method) -> Annotated:
    return pipeline.annotate(batch, plan.with_settings(replace(plan.settings, method=method, redact=False)))


def _measure_methods(
    batch: Batch, plan: Plan, before: Model | None, code_field: str | None
) -> list[dict[str, Measures]]:
    model, budget = plan.model.speaking(batch.language), budget_of(batch, plan.settings)
    best, quick = _annotated(batch, plan, "auto"), _annotated(batch, plan, "fast")
    rows = {"auto": measured(best, True, code_field), "fast": measured(quick, True, code_field)}
    if before:
        rows[BEFORE] = measured(_annotated(batch, replace(plan, trained=before), "auto"), True, code_field)

    def run(method: Method, budget: Budget) -> list[Measures]:
        pipeline.choose(quick, model, method, budget)
        return measured(quick)

    written = [bool(call.marks and (call.marks.references or call.marks.summary)) for call in batch.calls]
    rows |= {name: run(name, same_length(best.choice)) for name in _BASELINES}
    for method in (method for method in OURS[1:] if allows(plan.model, method)):
        rows[method], length = run(method, budget), same_length(quick.choice)
        for baseline in _BASELINES if any(written) else ():
            pairs = zip(run(baseline, length), written, strict=True)
            rows[baseline_row(baseline, method)] = [measures if wanted else {} for measures, wanted in pairs]
    rows["lead"] = run("lead", budget)
    return [{name: row[call] for name, row in rows.items()} for call in range(len(batch.calls))]


def _score(
    calls: Iterable[Call], plan: Plan, before: Model | None, code_field: str | None, notes: set[str]
) -> Iterator[_Scored]:
    model = plan.model
    for some in in_batches(calls):
        results = pipeline.by_language(some, model, lambda b: _measure_methods(b, plan, before, code_field), notes)
        if model.domains and model.domains.guesses:
            hidden = [msgspec.structs.replace(call, domain=None) for call in some]
            guesses = pipeline.by_language(hidden, model, lambda batch: _annotated(batch, plan, "fast").domain_names)
            for call, rows, guess in zip(some, results, guesses, strict=True):
                if call.domain:
                    rows["auto"]["domain_accuracy"] = Share((guess or "").casefold() == call.domain.strip().casefold())
        yield from (_Scored(call, plan, rows) for call, rows in zip(some, results, strict=True))


def _cross_validate(
    calls: list[Call], folds: int, training: Training, plan: Plan, before: Model | None, notes: set[str]
) -> Iterator[_Scored]:
    # Copies of a call share a fold, so that none is scored by a model that saw its twin.
    distinct, number = np.unique(fingerprints(calls), return_inverse=True)
    if not 2 <= folds <= len(distinct):
        raise UsageError(f"The number of folds must be from 2 to the number of different calls, {len(distinct)}.")
    fold = np.random.default_rng(training.seed).permutation(len(distinct))[number] % folds
    notes.add(f"Each call was scored by a model trained on the other {folds - 1} of {folds} folds.")
    for held in range(folds):
        model = train_model([calls[place] for place in np.flatnonzero(fold != held)], training, plan.settings.masking)
        unseen = [calls[place] for place in np.flatnonzero(fold == held)]
        yield from _score(unseen, replace(plan, trained=model), before, training.code_field, notes)


def evaluate_calls(
    calls: Iterable[Call], plan: Plan, against: Model | None, training: Training, folds: int | None, worst: int
) -> Evaluation:
    """Score the calls with a model, or with `folds`, with models trained on the other calls.

    A trained model stands beside `against`, or else beside the bundled one.
    """
    notes: set[str] = set()
    before = against or (Model.bundled() if plan.trained or folds else None)
    field = training.code_field or plan.model.settings.get("code_field")
    usable = (
        call
        for call in calls
        if call.domain or is_marked(call) or call.marked("references") or call.marked("flags") or code_of(call, field)
    )
    results = (
        _score(usable, plan, before, field, notes)
        if folds is None
        else _cross_validate(list(usable), folds, training, plan, before, notes)
    )
    scored: list[dict[str, Measures]] = []
    lowest: list[tuple[float, int, _Scored]] = []
    seen = 0
    for result in results:
        scored.append(result.rows)
        known, digest = result.plan.model.trained_on, fingerprints([result.call])
        seen += int(known.searchsorted(digest, "right")[0] > known.searchsorted(digest)[0])
        shares = [share for name, share in result.rows["auto"].items() if name in _QUALITY and share.whole]
        if worst and shares:
            heapq.heappush(lowest, (-sum(share.part for share in shares) / len(shares), -len(scored), result))
            if len(lowest) > worst:
                heapq.heappop(lowest)
    if not any(len(rows["auto"].keys() - {"compression"}) for rows in scored):
        raise InputError("No call has marks to score: give reason, outcome, follow_up, status, summary or references.")
    if seen:
        notes.add(
            f"The model was trained on {seen:,} of these {len(scored):,} calls, so it scores too high. Try --folds."
        )
    misses = [_miss(abs(score), result) for score, _, result in sorted(lowest, reverse=True)]
    return Evaluation(len(scored), seen, _tabulate(scored), misses, sorted(notes))


def _tabulate(scored: Sequence[dict[str, Measures]]) -> dict[str, dict[str, Score]]:
    names = dict.fromkeys(name for rows in scored for name in rows)
    columns = {name: [rows.get(name, {}) for rows in scored] for name in names}
    table = {
        name: {metric: score for metric in METRICS if (score := estimate(column, metric))}
        for name, column in columns.items()
    }
    for method in (method for method in OURS if method in table):
        for metric in (metric for metric in COMPARED if metric in table[method]):
            score = table[method][metric]
            rivals = ["lead", *(baseline_row(baseline, method) for baseline in _BASELINES)]
            rivals = [
                name for name in rivals if metric in table.get(name, {}) and table[name][metric].calls == score.calls
            ]
            score.baseline = max(rivals, key=lambda name: table[name][metric].value)  # noqa: B023
            score.baseline_value = table[score.baseline][metric].value
            score.p = wilcoxon(columns[method], columns[score.baseline], metric)
    return table


def _miss(score: float, result: _Scored) -> Miss:
    plan = result.plan.with_settings(replace(result.plan.settings, method="auto"))
    summary = pipeline.summarize_calls([result.call], plan)[0]
    call = pipeline.redact_calls([result.call], plan)[0] if plan.settings.redact else result.call
    marked = {
        name: [call.utterances[i].text[a:b] for i, a, b in call.spans(call.marked(name) or [])] for name in SECTIONS
    }
    return Miss(score, summary, {name: texts for name, texts in marked.items() if texts})
