"""A one-layer network that corrects the encoder's scores from each line's context and the papers' models."""

import msgspec
import numpy as np

from callgist.arrays import Floats, multiply, sigmoid
from callgist.summarizer.adam import Adam
from callgist.summarizer.features import WIDTH
from callgist.summarizer.targets import SCORED

_HIDDEN, _ROWS_A_STEP = 48, 256
_RATE, _DECAY, _DROPOUT = 0.006, 0.3, 0.2


class Combiner(msgspec.Struct):
    first: np.ndarray  # [feature, hidden]
    first_bias: np.ndarray
    second: np.ndarray  # [hidden, section]
    second_bias: np.ndarray

    def corrections(self, rows: Floats) -> Floats:
        """Return what to add to each line's log odds."""
        hidden = np.maximum(multiply(rows, self.first) + self.first_bias, 0)
        return multiply(hidden, self.second) + self.second_bias


def gradients(
    combiner: Combiner, rows: Floats, logits: Floats, values: Floats, weights: Floats, kept: Floats
) -> list[Floats]:
    """Return the cross-entropy's gradient for each of the combiner's arrays."""
    hidden = np.maximum(rows @ combiner.first + combiner.first_bias, 0) * kept
    errors = (sigmoid(logits + hidden @ combiner.second + combiner.second_bias) - values) * weights
    at_hidden = errors @ combiner.second.T * kept * (hidden > 0)
    return [rows.T @ at_hidden, at_hidden.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)]


def fit_combiner(
    base: Combiner | None, rows: Floats, logits: Floats, values: Floats, weights: Floats, steps: int,
    pace: float, random: np.random.Generator,
) -> Combiner:  # fmt: skip
    """Train a copy of `base`, or a new combiner, on rows drawn at random."""
    shapes = ((WIDTH, _HIDDEN), (_HIDDEN,), (_HIDDEN, SCORED), (SCORED,))
    fresh = [
        scale * random.standard_normal(shape) for scale, shape in zip((0.15, 0, 0.01, 0), shapes, strict=True)
    ]
    arrays = [array.astype(np.float32) for array in (msgspec.structs.astuple(base) if base else fresh)]
    combiner, adam = Combiner(*arrays), Adam(arrays, _RATE * pace, steps, _DECAY, anchored=base is not None)
    for _ in range(steps if len(rows) else 0):
        some = random.integers(len(rows), size=_ROWS_A_STEP)
        kept = (random.random((len(some), _HIDDEN)) > _DROPOUT) / np.float32(1 - _DROPOUT)
        adam.update(gradients(combiner, rows[some], logits[some], values[some], weights[some], kept))
    return combiner
