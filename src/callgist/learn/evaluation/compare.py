"""Runs every method on marked calls, each baseline at the length of the summary that it is compared with."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from callgist.arrays import row_totals
from callgist.schema.calls import Call, in_batches
from callgist.schema.names import SECTIONS
from callgist.errors import InputError, UsageError
from callgist.learn.evaluation.metrics import Measures, Share, measure
from callgist.learn.evaluation.results import COMPARED, METRICS, Evaluation, Miss
from callgist.learn.evaluation.statistics import Score, estimate, wilcoxon
from callgist.model.model import Model, fingerprints
from callgist.learn.training import is_marked, train_model
from callgist.pipeline import Analysis, allows, analyse, redact_calls, summarize_calls
from callgist.settings import Method, Summarizing, Training
from callgist.components.choice import UNLIMITED, Budget, Choice, budget_of

OURS: tuple[Method, ...] = ("auto", "cshmm", "intent")
# What the worst calls are ranked by.
_QUALITY = ("reason_top1", "no_reason", "content_f", "rouge1", "outcome_found", "follow_up_found", "span_f")


class _Scored(NamedTuple):
    call: Call
    model: Model
    rows: dict[str, Measures]


def same_length(choice: Choice) -> Budget:
    """Return a budget of as many characters, call by call, as a choice used."""
    return Budget(row_totals(choice.parts[:, 2] - choice.parts[:, 1], choice.offsets), UNLIMITED, True)


def measured(analysis: Analysis, choice: Choice, sections: bool = False) -> list[Measures]:
    """Measure a choice for each of a batch's calls."""
    pairs = zip(analysis.batch.calls, analysis.summaries(choice, None), strict=True)
    return [measure(call, summary, analysis.batch.language, sections) for call, summary in pairs]


def baseline_row(baseline: str, method: str) -> str:
    """Name a baseline that was run at a method's length."""
    return baseline if method == "auto" else f"{baseline}@{method}"


def _score(calls: Iterable[Call], model: Model, settings: Summarizing, notes: set[str]) -> Iterator[_Scored]:
    def work(analysis: Analysis) -> list[dict[str, Measures]]:
        batch, rows = analysis.batch, dict[str, list[Measures]]()
        budget = budget_of(batch, settings)
        written = [bool(call.marks and (call.marks.references or call.marks.summary)) for call in batch.calls]
        for method in (method for method in OURS if allows(model, method)):
            choice = analysis.choose(method, budget)
            rows[method] = measured(analysis, choice, sections=method == "auto")
            for baseline in ("tf", "dd") if method == "auto" or any(written) else ():
                own = measured(analysis, analysis.choose(baseline, same_length(choice)))
                rows[baseline_row(baseline, method)] = [
                    measures if method == "auto" or wanted else {}
                    for measures, wanted in zip(own, written, strict=True)
                ]
        rows["lead"] = measured(analysis, analysis.choose("lead", budget))
        return [{name: row[call] for name, row in rows.items()} for call in range(len(batch.calls))]

    for batch in in_batches(calls):
        results = analyse(batch, model, work, notes)
        if model.domains and model.domains.guesses:
            hidden = [msgspec.structs.replace(call, domain=None) for call in batch]
            for call, rows, guess in zip(batch, results, analyse(hidden, model, lambda a: a.domain_names), strict=True):
                if call.domain:
                    rows["auto"]["domain_accuracy"] = Share((guess or "").casefold() == call.domain.strip().casefold())
        yield from (_Scored(call, model, rows) for call, rows in zip(batch, results, strict=True))


def _cross_validate(
    calls: list[Call], folds: int, training: Training, settings: Summarizing, notes: set[str]
) -> Iterator[_Scored]:
    # Copies of a call share a fold, so that none is scored by a model that saw its twin.
    distinct, number = np.unique(fingerprints(calls), return_inverse=True)
    if not 2 <= folds <= len(distinct):
        raise UsageError(f"The number of folds must be from 2 to the number of different calls, {len(distinct)}.")
    fold = np.random.default_rng(training.seed).permutation(len(distinct))[number] % folds
    notes.add(f"Each call was scored by a model trained on the other {folds - 1} of {folds} folds.")
    for held in range(folds):
        model = train_model([calls[place] for place in np.flatnonzero(fold != held)], training, settings.masking)
        yield from _score([calls[place] for place in np.flatnonzero(fold == held)], model, settings, notes)


def evaluate_calls(
    calls: Iterable[Call], model: Model, settings: Summarizing, training: Training, folds: int | None, worst: int
) -> Evaluation:
    """Score the calls with a model, or with `folds`, with models trained on the other calls."""
    notes: set[str] = set()
    usable = (call for call in calls if call.domain or is_marked(call) or call.marked("references"))
    results = (
        _score(usable, model, settings, notes)
        if folds is None
        else _cross_validate(list(usable), folds, training, settings, notes)
    )
    scored: list[dict[str, Measures]] = []
    lowest: list[tuple[float, int, _Scored]] = []
    seen = 0
    for result in results:
        scored.append(result.rows)
        known, own = result.model.trained_on, fingerprints([result.call])
        seen += int(known.searchsorted(own, "right")[0] > known.searchsorted(own)[0])
        shares = [share for name, share in result.rows["auto"].items() if name in _QUALITY and share.whole]
        if worst and shares:
            heapq.heappush(lowest, (-sum(share.part for share in shares) / len(shares), -len(scored), result))
            if len(lowest) > worst:
                heapq.heappop(lowest)
    if not any(len(rows["auto"].keys() - {"compression"}) for rows in scored):
        raise InputError("No call has marks to score: give reason, outcome, follow_up, summary or references.")
    if seen:
        notes.add(
            f"The model was trained on {seen:,} of these {len(scored):,} calls, so it scores too high. Try --folds."
        )
    misses = [_miss(abs(score), result, settings) for score, _, result in sorted(lowest, reverse=True)]
    return Evaluation(len(scored), seen, _tabulate(scored), misses, sorted(notes))


def _tabulate(scored: Sequence[dict[str, Measures]]) -> dict[str, dict[str, Score]]:
    names = dict.fromkeys(name for rows in scored for name in rows)
    columns = {name: [rows.get(name, {}) for rows in scored] for name in names}
    table = {
        name: {metric: score for metric in METRICS if (score := estimate(own, metric))} for name, own in columns.items()
    }
    for method in (method for method in OURS if method in table):
        for metric in (metric for metric in COMPARED if metric in table[method]):
            score = table[method][metric]
            rivals = ["lead", *(baseline_row(baseline, method) for baseline in ("tf", "dd"))]
            rivals = [
                name for name in rivals if metric in table.get(name, {}) and table[name][metric].calls == score.calls
            ]
            score.baseline = max(rivals, key=lambda name: table[name][metric].value)  # noqa: B023
            score.baseline_value = table[score.baseline][metric].value
            score.p = wilcoxon(columns[method], columns[score.baseline], metric)
    return table


def _miss(score: float, result: _Scored, settings: Summarizing) -> Miss:
    summary = summarize_calls([result.call], result.model, replace(settings, method="auto"))[0]
    call = redact_calls([result.call], settings.masking)[0] if settings.redact else result.call
    marked = {
        name: [call.utterances[i].text[a:b] for i, a, b in call.spans(call.marked(name) or [])] for name in SECTIONS
    }
    return Miss(score, summary, {name: texts for name, texts in marked.items() if texts})
