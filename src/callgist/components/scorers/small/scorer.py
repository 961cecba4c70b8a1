"""The learned scorer behind `auto`: the encoder, then the combiner."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec
import numpy as np

from callgist.arrays import Bools, Floats, Ints, owners, sigmoid
from callgist.components.scorers.small.combiner import Combiner, Rows, fit_combiner
from callgist.components.scorers.small.convolution import Encoder, fit_encoder, new_encoder
from callgist.components.scorers.small.features import Papers, describe_lines, substance_of
from callgist.text.pack import Lines
from callgist.components.scorers.targets import REASON, SCORED, Targets
from callgist.text.pack import Batch
from callgist.text.vocabulary import Vocabulary

FOLDS = 4
_PASSES, _FEWEST_LINES, _MOST_LINES = 3, 60_000, 1_500_000  # how many lines the encoder is shown
_TUNING_PASSES, _TUNING_PACE = 6, 0.5
_UNPROMISING = -1.0


class Scorer(msgspec.Struct):
    encoder: Encoder
    combiner: Combiner
    learned: list[bool]  # for each section, and for picks
    picks: float  # how many lines the user's own people pick, or 0
    calibration: list[float]  # weights on the reason's log odds, its lead over the next utterance, and 1

    def logits(self, batch: Batch, lines: Lines, substance: Ints, papers: Papers) -> Floats:
        """Return each line's log odds of belonging to each section, and of being picked."""
        encoded = self.encoder.logits(batch, lines)
        chosen, rows = describe_lines(batch, lines, substance, encoded, papers)
        return _combined(encoded, chosen, self.combiner.corrections(rows))


class Fitted(NamedTuple):
    scorer: Scorer
    held_out: Floats  # [line, section] log odds from networks that did not see the line's call
    loss: float  # of those
    base_loss: float | None


def _combined(encoded: Floats, chosen: Ints, corrections: Floats) -> Floats:
    logits = encoded[:, :SCORED] + np.float32(_UNPROMISING)
    logits[chosen] = encoded[chosen, :SCORED] + corrections
    return logits


def fit_scorer(
    batch: Batch, lines: Lines, targets: Targets, papers: Papers, fold: Ints, vocabulary: Vocabulary,
    base: Scorer | None, seed: int, progress: Callable[[str], None],
) -> Fitted:  # fmt: skip
    """Train on the marked lines. The combiner learns from scores for calls that their encoder never saw.

    `fold` is each call's fold, and `papers.intent` must be held out in the same way.
    """
    random, substance = np.random.default_rng(seed), substance_of(batch)
    call = owners(lines.offsets)
    fold, marked = fold[call], targets.known.sum(axis=1) > 0
    pace = _TUNING_PACE if base else 1.0

    def taught(before: Floats | None, heads: int) -> tuple[Floats, Floats]:
        """Where a mark is unknown, the base's own answer is the target, so that it is not forgotten."""
        values, known = targets.values[:, :heads], targets.known[:, :heads]
        if before is None:
            return values, known.astype(np.float32)
        return np.where(known, values, sigmoid(before)), np.ones_like(values)

    values, weights = taught(base.encoder.logits(batch, lines) if base else None, targets.known.shape[1])

    def trained(members: Ints) -> Encoder:
        encoder = new_encoder(vocabulary, base.encoder if base else None, random)
        shown = _TUNING_PASSES * len(members) if base else max(_PASSES * len(members), _FEWEST_LINES)
        if len(members):
            passes = [random.permutation(members) for _ in range(min(-(-shown // len(members)), 40))]
            fit_encoder(encoder, batch, lines, values, weights, np.concatenate(passes)[:_MOST_LINES], pace, random)
        return encoder

    encoded = np.zeros_like(values)
    for held in range(FOLDS):
        progress(f"the scorer, fold {held + 1} of {FOLDS}")
        encoded[fold == held] = trained(np.flatnonzero(marked & (fold != held))).logits(batch, lines)[fold == held]
    progress("the scorer, on all calls")
    encoder = trained(np.flatnonzero(marked))

    before = base.logits(batch, lines, substance, papers) if base else None
    values, weights = taught(before, SCORED)
    chosen, rows = describe_lines(batch, lines, substance, encoded, papers)

    reason = (targets.values[:, REASON] > 0) & targets.known[:, REASON]
    # A call whose reason is not among the promising lines has nothing to rank.
    ranked = targets.known[:, REASON] & (np.isin(call, call[chosen[reason[chosen]]]) | ~np.isin(call, call[reason]))
    arrays = (own[chosen] for own in (encoded[:, :SCORED], values, weights, reason, ranked))
    examples = Rows(rows, *arrays, chosen.searchsorted(lines.offsets))  # type: ignore[arg-type, call-arg]

    def combined(among: Bools) -> Combiner:
        calls = np.unique(call[among])
        return fit_combiner(base.combiner if base else None, examples, calls, pace, random)

    corrections = np.zeros((len(chosen), SCORED), np.float32)
    for held in range(FOLDS):
        out = fold[chosen] == held
        corrections[out] = combined(marked & (fold != held)).corrections(rows[out])
    held_out = _combined(encoded, chosen, corrections)

    def loss(logits: Floats) -> float:
        losses = np.logaddexp(0, logits) - logits * targets.values[:, :SCORED]
        return float(losses[targets.known[:, :SCORED]].mean())

    seen = (targets.values * targets.known)[:, :SCORED].any(axis=0)
    learned = (seen | np.array(base.learned if base else False)).tolist()
    calibration = base.calibration if base else [1.0, 0.0, 0.0]
    picks = targets.picks or (base.picks if base else 0.0)
    scorer = Scorer(encoder, combined(marked), learned, picks, calibration)
    return Fitted(scorer, held_out, loss(held_out), None if before is None else loss(before))
