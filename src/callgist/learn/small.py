"""Trains the small scorer. Its combiner learns from scores for calls that their convolution never saw."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from callgist.annotated import Annotated
from callgist.arrays import Bools, Floats, Ints, owners, sigmoid
from callgist.components.scorers import Calibration
from callgist.components.scorers.small.combiner import Combiner, Rows, fit_combiner
from callgist.components.scorers.small.convolution import Convolution, fit_convolution, new_convolution
from callgist.components.scorers.small.features import describe_lines
from callgist.components.scorers.small.scorer import SmallScorer, combined
from callgist.components.scorers.targets import Targets
from callgist.schema.names import REASON, SCORED
from callgist.text.vocabulary import Vocabulary

FOLDS = 4
_PASSES, _FEWEST_LINES, _MOST_LINES, _MOST_PASSES = 3, 60_000, 1_500_000, 40  # what the convolution is shown
_TUNING_PASSES, _TUNING_PACE = 6, 0.5


class Fitted(NamedTuple):
    scorer: SmallScorer
    held_out: Floats  # [line, SCORED] log odds from networks that did not see the line's call
    loss: float  # of those
    base_loss: float | None


@dataclass
class _Lesson:
    annotated: Annotated  # whose `intent` is held out by the same folds
    targets: Targets
    vocabulary: Vocabulary
    base: SmallScorer | None
    random: np.random.Generator

    @property
    def pace(self) -> float:
        return _TUNING_PACE if self.base else 1.0

    def taught(self, before: Floats | None, heads: int) -> tuple[Floats, Floats]:
        """Return values and weights. Where a mark is unknown, the base's answer is the target, not to be forgotten."""
        values, known = self.targets.values[:, :heads], self.targets.known[:, :heads]
        if before is None:
            return values, known.astype(np.float32)
        return np.where(known, values, sigmoid(before)), np.ones_like(values)

    def convolution(self, among: Bools, values: Floats, weights: Floats) -> Convolution:
        """Train on some lines."""
        members, base = np.flatnonzero(among), self.base.convolution if self.base else None
        trained = new_convolution(self.vocabulary, base, self.random)
        shown = _TUNING_PASSES * len(members) if base else max(_PASSES * len(members), _FEWEST_LINES)
        if len(members):
            passes = [self.random.permutation(members) for _ in range(min(-(-shown // len(members)), _MOST_PASSES))]
            schedule, (batch, lines) = (
                np.concatenate(passes)[:_MOST_LINES],
                (self.annotated.batch, self.annotated.lines),
            )
            fit_convolution(trained, batch, lines, values, weights, schedule, self.pace, self.random)
        return trained

    def rows(self, alone: Floats, before: Floats | None) -> tuple[Ints, Rows]:
        """Return the promising lines, and the combiner's examples."""
        chosen, features = describe_lines(self.annotated, alone)
        offsets, known = self.annotated.lines.offsets, self.targets.known[:, REASON]
        call, reason = owners(offsets), (self.targets.values[:, REASON] >= 0.5) & known
        # A call whose reason is not among the promising lines has nothing to rank.
        ranked = known & (np.isin(call, call[chosen[reason[chosen]]]) | ~np.isin(call, call[reason]))
        values, weights = self.taught(before, SCORED)
        return chosen, Rows(
            features, alone[chosen, :SCORED], values[chosen], weights[chosen], reason[chosen], ranked[chosen],
            chosen.searchsorted(offsets),
        )  # fmt: skip

    def combiner(self, among: Bools, rows: Rows) -> Combiner:
        """Train on the calls of some lines."""
        calls = np.unique(owners(self.annotated.lines.offsets)[among])
        return fit_combiner(self.base.combiner if self.base else None, rows, calls, self.pace, self.random)


def fit_scorer(
    annotated: Annotated, targets: Targets, fold: Ints, vocabulary: Vocabulary, base: SmallScorer | None, seed: int,
    progress: Callable[[str], None],
) -> Fitted:  # fmt: skip
    """Train on the marked lines, given each call's fold."""
    lesson, batch, lines = (
        _Lesson(annotated, targets, vocabulary, base, np.random.default_rng(seed)),
        annotated.batch,
        annotated.lines,
    )
    fold, marked = fold[owners(lines.offsets)], targets.known.sum(axis=1) > 0

    taught = lesson.taught(base.convolution.logits(batch, lines) if base else None, targets.known.shape[1])
    alone = np.zeros_like(targets.values)
    for held in range(FOLDS):
        progress(f"the small scorer, fold {held + 1} of {FOLDS}")
        alone[fold == held] = lesson.convolution(marked & (fold != held), *taught).logits(batch, lines)[fold == held]
    progress("the small scorer, on all calls")
    convolution = lesson.convolution(marked, *taught)

    before = base.logits(annotated) if base else None
    chosen, rows = lesson.rows(alone, before)
    corrections = np.zeros((len(chosen), SCORED), np.float32)
    for held in range(FOLDS):
        out = fold[chosen] == held
        corrections[out] = lesson.combiner(marked & (fold != held), rows).corrections(rows.features[out])
    held_out = combined(alone, chosen, corrections)

    scorer = _assembled(convolution, lesson.combiner(marked, rows), targets, base)
    return Fitted(
        scorer, held_out, mean_loss(held_out, targets), None if before is None else mean_loss(before, targets)
    )


def _assembled(convolution: Convolution, combiner: Combiner, targets: Targets, base: SmallScorer | None) -> SmallScorer:
    seen = (targets.values * targets.known)[:, :SCORED].sum(axis=0) > 0
    if base is None:
        return SmallScorer(convolution, combiner, seen.tolist(), targets.picks, Calibration())
    learned, picks = (seen | base.learned).tolist(), targets.picks or base.picks
    return SmallScorer(convolution, combiner, learned, picks, base.calibration, base.thresholds, base.answers)


def mean_loss(logits: Floats, targets: Targets) -> float:
    """Return the cross-entropy of the lines whose marks are known."""
    losses = np.logaddexp(0, logits) - logits * targets.values[:, :SCORED]
    return float(losses[targets.known[:, :SCORED]].mean())
