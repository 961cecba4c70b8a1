"""Fits a scorer's confidences on scores for calls that it did not learn from."""

import numpy as np

from callgist.annotated import Annotated, Scores
from callgist.arrays import Bools, Floats, Ints, sigmoid
from callgist.components.choice import budget_of
from callgist.components.scorers import Calibration, Scorer
from callgist.components.selection import select
from callgist.learn.linear import class_loss
from callgist.schema.names import STATUSES
from callgist.settings import Summarizing
from callgist.text.pack import Batch

_PRIOR_WEIGHT = 3.0  # On few calls, a calibration stays near the one that it started from.
_UNCALIBRATED = [1.0, 0.0, 0.0]


def status_labels(batch: Batch) -> Ints:
    """Return each call's marked status, or -1."""
    return np.array(
        [STATUSES.index(call.marks.status) if call.marks and call.marks.status else -1 for call in batch.calls]
    )


def marked_utterances(batch: Batch, section: str) -> tuple[Bools, Bools]:
    """Return which utterances carry a section's mark, and for which calls its marks are known."""
    marked = np.zeros(len(batch.role), bool)
    for first, call in zip(batch.offsets, batch.calls, strict=False):
        marked[[first + index for index, _, _ in call.spans(call.marked(section) or [])]] = True
    return marked, np.array([call.marked(section) is not None for call in batch.calls], bool)


def calibrated(annotated: Annotated, held_out: Scores, scorer: Scorer) -> Calibration:
    """Return the scorer's calibration, refitted wherever the calls have the marks for it."""
    batch, before = annotated.batch, scorer.calibration
    annotated.scores = held_out
    choice, evidence = select(annotated, scorer, budget_of(batch, Summarizing()))
    outcome = np.append(annotated.lines.utterance, -1)[evidence.outcome_line]
    return Calibration(
        _line_weights(evidence.reason, choice.reason[:, 0], *marked_utterances(batch, "reason"), before.reason),
        _line_weights(evidence.outcome, outcome, *marked_utterances(batch, "outcome"), before.outcome),
        before.status if held_out.status is None else sharpness(held_out.status, status_labels(batch), before.status),
    )


def _line_weights(
    evidence: Floats, found: Ints, marked: Bools, known: Bools, prior: list[float] | None
) -> list[float] | None:
    """Fit P(the utterance found is a marked one)."""
    from scipy.optimize import minimize

    scored = known & (found >= 0)
    if not scored.any() or not marked.any():
        return prior
    evidence, right, start = evidence[scored], marked[found[scored]], np.array(prior or _UNCALIBRATED)

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, away = evidence @ weights, weights - start
        total = (np.logaddexp(0, odds) - odds * right).sum() + _PRIOR_WEIGHT * away @ away
        return total, (sigmoid(odds) - right) @ evidence + 2 * _PRIOR_WEIGHT * away

    return minimize(loss, start, jac=True).x.tolist()


def sharpness(logits: Floats, labels: Ints, prior: float) -> float:
    """Return what to multiply log odds by, for their softmax to be as sure as it is right."""
    from scipy.optimize import minimize_scalar

    if (labels < 0).all():
        return prior
    loss = class_loss(labels)
    return float(minimize_scalar(lambda x: loss(x * logits)[0] + _PRIOR_WEIGHT * (x - prior) ** 2, bounds=(0.1, 5)).x)
