"""Fits linear heads by L-BFGS, on dense states, sparse words, or both."""

from collections.abc import Callable
from typing import Any

import numpy as np

from callgist.arrays import Bools, Floats, Ints, Ragged, owners, sigmoid, softmax

Loss = Callable[[Floats], tuple[float, Floats]]  # from log odds to the loss and its gradient
_ITERATIONS = 120
_BIAS = 3.0  # the constant input; the larger it is, the less a bias is penalised


def sparse(features: Ragged, width: int) -> Any:
    """Return rows of feature numbers as a matrix of counts."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(features.values), np.float32), *features), (len(features.offsets) - 1, width))


def class_loss(labels: Ints) -> Loss:
    """The cross-entropy of a softmax. A label of -1 is unknown."""
    rows = np.flatnonzero(labels >= 0)

    def loss(logits: Floats) -> tuple[float, Floats]:
        gradient = softmax(logits) * (labels >= 0)[:, None]
        total = -np.log(gradient[rows, labels[rows]] + 1e-300).sum()
        gradient[rows, labels[rows]] -= 1
        return total, gradient

    return loss


def line_loss(values: Floats, known: Bools, offsets: Ints, ranking: float) -> Loss:
    """Each line's cross-entropy, plus -log of the marked lines' share of a softmax over its call and "none"."""
    call, marked, calls = owners(offsets), (values >= 0.5) & known, len(offsets) - 1

    def totals(amounts: Floats) -> Floats:
        return np.stack([np.bincount(call, column, calls) for column in amounts.T], axis=1)

    no_mark = totals(marked.astype(float)) == 0

    def loss(logits: Floats) -> tuple[float, Floats]:
        odds = np.exp(np.clip(logits, -60, 60)) * known
        everything, right = 1 + totals(odds), no_mark + totals(odds * marked)
        total = ((np.logaddexp(0, logits) - logits * values) * known).sum() + ranking * np.log(everything / right).sum()
        return total, (sigmoid(logits) - values) * known + ranking * odds * (
            1 / everything[call] - marked / right[call]
        )

    return loss


def fit_linear(
    loss: Loss, base: Floats, states: Floats, penalty: float, words: Any = None, word_penalty: float = 1.0
) -> tuple[Floats, Floats]:
    """Return weights for the states, with a bias last, and for the words, that correct `base`, the log odds so far.

    A penalty is on the sum of the squared weights.
    """
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    words = csr_array((len(states), 0), dtype=np.float32) if words is None else words
    used, centre = np.unique(words.indices), states.mean(axis=0)
    # Dividing by the penalty's root makes one penalty serve all, and centring keeps the weights from acting as a bias.
    dense = np.column_stack(((states - centre) / penalty**0.5, np.full(len(states), _BIAS))).astype(np.float32)
    counts, split = words[:, used] / np.float32(word_penalty**0.5), dense.shape[1]

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(-1, base.shape[1]).astype(np.float32)
        total, errors = loss((base + dense @ weights[:split] + counts @ weights[split:]).astype(float))
        errors = errors.astype(np.float32)
        return float(total + flat @ flat), np.vstack((dense.T @ errors, counts.T @ errors)).ravel() + 2 * flat

    start, options = np.zeros((split + len(used)) * base.shape[1]), {"maxiter": _ITERATIONS, "ftol": 1e-5, "maxcor": 6}
    weights = minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x.reshape(-1, base.shape[1])
    on_states, on_words = weights[: split - 1] / penalty**0.5, np.zeros((words.shape[1], base.shape[1]), np.float32)
    on_words[used] = weights[split:] / word_penalty**0.5
    return np.vstack((on_states, _BIAS * weights[split - 1] - centre @ on_states)).astype(np.float32), on_words
