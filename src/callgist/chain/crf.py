"""A linear-chain conditional random field over sparse indicator features."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec
import numpy as np

from callgist.arrays import Floats, Ints, Ragged, spread_rows, sum_rows
from callgist.chain.inference import Chain, exponentiate, one_voice, smooth

_CURVATURE = 0.005  # of the loss, for each use of a feature


class Crf(msgspec.Struct):
    weights: np.ndarray  # [feature, label] float32
    transitions: np.ndarray  # [label, next label] log weights

    @property
    def chain(self) -> Chain:
        return _chain(self.transitions)

    def scores(self, features: Ragged) -> Floats:
        """Return each step's log evidence for each label."""
        return sum_rows(self.weights, *features).astype(np.float64)

    def marginals(self, features: Ragged, offsets: Ints) -> Floats:
        """Return P(label | whole sequence) for every step."""
        return smooth(self.chain, exponentiate(self.scores(features))[0], one_voice(offsets)).states


class Examples(NamedTuple):
    features: Ragged  # for each step, the features that are on
    labels: Ints  # [step]
    offsets: Ints  # [sequence + 1]


class Fit(NamedTuple):
    crf: Crf
    loss: float
    converged: bool


def _chain(transitions: Floats) -> Chain:
    return Chain(np.ones((1, len(transitions))), np.exp(transitions)[None, None])


def objective(
    examples: Examples, features: int, labels: int, penalty: float, centre: Floats | float = 0.0
) -> Callable[[Floats], tuple[float, Floats]]:
    """Return a function from flat weights, then transitions, to the loss and its gradient.

    The loss is the negative log likelihood plus `penalty` times the squared distance from `centre`,
    as CRFsuite's c2.
    """
    steps = one_voice(examples.offsets)
    observed = np.zeros((features + labels, labels))
    spread_rows(observed, *examples.features, np.eye(labels)[examples.labels])
    later = np.setdiff1d(np.arange(len(examples.labels)), examples.offsets)
    np.add.at(observed[features:], (examples.labels[later - 1], examples.labels[later]), 1)

    def evaluate(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(-1, labels)
        evidence, factor = exponentiate(sum_rows(weights, *examples.features))
        posterior = smooth(_chain(weights[features:]), evidence, steps, count_moves=True)
        away = weights - centre
        gradient = 2 * penalty * away - observed
        spread_rows(gradient, *examples.features, posterior.states)
        gradient[features:] += posterior.moves[0, 0]
        loss = posterior.log_likelihood + factor + (penalty * away * away - weights * observed).sum()
        return loss, gradient.ravel()

    return evaluate


def untrained(features: int, labels: int) -> Crf:
    """Return a CRF whose weights are all zero."""
    return Crf(np.zeros((features, labels), np.float32), np.zeros((labels, labels)))


def fit_crf(examples: Examples, prior: Crf, penalty: float, iterations: int = 300, tolerance: float = 1e-6) -> Fit:
    """Fit by L-BFGS, staying near the prior's weights. Features that never occur keep theirs."""
    from scipy.optimize import minimize

    features, labels = prior.weights.shape
    counts = np.bincount(examples.features.values, minlength=features)
    used = np.flatnonzero(counts)
    renumber = (np.cumsum(counts > 0) - 1).astype(np.int32)
    compact = examples._replace(features=Ragged(renumber[examples.features.values], examples.features.offsets))
    centre = np.vstack((prior.weights[used], prior.transitions))
    evaluate = objective(compact, len(used), labels, penalty, centre)
    # Frequent features curve the loss far more than rare ones. Evening that out saves most of the iterations.
    uses = np.concatenate((counts[used], np.full(labels, len(examples.labels))))
    scale = np.repeat((2 * penalty + _CURVATURE * uses) ** -0.5, labels)

    def scaled(point: Floats) -> tuple[float, Floats]:
        loss, gradient = evaluate(point * scale)
        return loss, gradient * scale

    options = {"maxiter": iterations, "ftol": tolerance, "maxcor": 6}
    result = minimize(scaled, centre.ravel() / scale, jac=True, method="L-BFGS-B", options=options)
    solution = (result.x * scale).reshape(-1, labels)
    weights = prior.weights.copy()
    weights[used] = solution[: len(used)]
    return Fit(Crf(weights, solution[len(used) :]), float(result.fun), bool(result.success))
