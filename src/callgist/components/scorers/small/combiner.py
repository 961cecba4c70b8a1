"""A one-layer network that corrects the convolution's scores from each line's context and the papers' models."""

from typing import NamedTuple

import msgspec
import numpy as np

from callgist.arrays import Bools, Floats, Ints, multiply, offsets_of, owners, sigmoid, take_rows
from callgist.components.scorers.small.adam import Adam
from callgist.components.scorers.small.features import WIDTH
from callgist.schema.names import REASON, SCORED

_HIDDEN, _CALLS_A_STEP, _ROWS_A_STEP = 64, 20, 4000
_RATE, _DECAY, _DROPOUT = 0.006, 0.3, 0.1
RANKING = 6.0  # the weight of putting a call's reason first, beside that of judging each line alone


class Rows(NamedTuple):
    """Lines to learn from, call by call."""

    features: Floats
    logits: Floats  # [line, section] the convolution's
    values: Floats
    weights: Floats
    reason: Bools  # [line] marked as the reason
    known: Bools  # [line] whether its call has reason marks, which may say that it has none
    offsets: Ints  # [call + 1]

    def take(self, calls: Ints) -> "Rows":
        """Return the chosen calls."""
        lines, offsets = take_rows(self.offsets, calls)
        return Rows(*(column[lines] for column in self[:-1]), offsets)  # type: ignore[arg-type, call-arg]


class Combiner(msgspec.Struct):
    first: np.ndarray  # [feature, hidden]
    first_bias: np.ndarray
    second: np.ndarray  # [hidden, section]
    second_bias: np.ndarray

    def corrections(self, rows: Floats) -> Floats:
        """Return what to add to each line's log odds."""
        hidden = np.maximum(multiply(rows, self.first) + self.first_bias, 0)
        return multiply(hidden, self.second) + self.second_bias


def gradients(combiner: Combiner, rows: Rows, kept: Floats) -> list[Floats]:
    """Return the gradient of each line's cross-entropy, plus -log of the marked reasons' share of a softmax.

    The softmax is over a call's lines and "no reason", whose log odds are zero.
    """
    hidden = np.maximum(rows.features @ combiner.first + combiner.first_bias, 0) * kept
    logits = rows.logits + hidden @ combiner.second + combiner.second_bias
    errors = (sigmoid(logits) - rows.values) * rows.weights
    call, odds = owners(rows.offsets), np.exp(logits[:, REASON].astype(float))
    marked, everything = (np.bincount(call, some)[call] for some in (odds * rows.reason, odds))
    errors[:, REASON] += RANKING * rows.known * odds * (1 / (1 + everything) - rows.reason / (marked + 1e-300))
    at_hidden = errors @ combiner.second.T * kept * (hidden > 0)
    return [rows.features.T @ at_hidden, at_hidden.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)]


def fit_combiner(base: Combiner | None, rows: Rows, calls: Ints, pace: float, random: np.random.Generator) -> Combiner:
    """Train a copy of `base`, or a new combiner, on draws from the given calls."""
    sizes = np.diff(rows.offsets)
    steps = int(np.clip(sizes[calls].sum() // 24, 30 if base else 300, 8000))
    shapes = ((WIDTH, _HIDDEN), (_HIDDEN,), (_HIDDEN, SCORED), (SCORED,))
    fresh = [scale * random.standard_normal(shape) for scale, shape in zip((0.15, 0, 0.01, 0), shapes, strict=True)]
    arrays = [array.astype(np.float32) for array in (msgspec.structs.astuple(base) if base else fresh)]
    combiner, adam = Combiner(*arrays), Adam(arrays, _RATE * pace, steps, _DECAY, anchored=base is not None)
    for _ in range(steps if len(calls) else 0):
        drawn = random.choice(calls, _CALLS_A_STEP)
        some = rows.take(drawn[offsets_of(sizes[drawn])[:-1] < _ROWS_A_STEP])
        kept = (random.random((len(some.reason), _HIDDEN), np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)
        adam.update(gradients(combiner, some, kept))
    return combiner
