"""Hidden Markov models whose states emit for one speaker, trained by Baum-Welch."""

from typing import NamedTuple

import msgspec
import numpy as np

from callgist.arrays import Floats, Ints, Ragged, owners, spread_rows, sum_rows, take_rows
from callgist.chain.inference import Chain, Posterior, Steps, exponentiate, smooth


class Hmm(msgspec.Struct):
    """The full state is (voice, state). For each one, transitions sum to one over (next voice, next state)."""

    chain: Chain
    emissions: np.ndarray  # [voice, symbol, state]; sums to one over symbols


class Observations(NamedTuple):
    """Each step emits a bag of symbols: one topic label in the paper, or several topics or words."""

    steps: Steps
    symbols: Ragged  # for each step, voice * alphabet + symbol
    weights: Floats | None = None  # [step] the power of each of its symbols; None if it has exactly one

    def take(self, sequences: Ints) -> "Observations":
        """Return the chosen sequences."""
        steps, offsets = take_rows(self.steps.offsets, sequences)
        items, bags = take_rows(self.symbols.offsets, steps)
        weights = None if self.weights is None else self.weights[steps]
        return Observations(Steps(offsets, self.steps.voices[steps]), Ragged(self.symbols.values[items], bags), weights)


class Fit(NamedTuple):
    hmm: Hmm
    log_likelihoods: list[float]  # before each update
    converged: bool


def observe(steps: Steps, symbols: Ragged, alphabet: int, weights: Floats | None = None) -> Observations:
    """Tie each step's symbols to its voice."""
    rows = steps.voices.astype(np.int32)[owners(symbols.offsets)] * alphabet + symbols.values
    return Observations(steps, Ragged(rows.astype(np.int32), symbols.offsets), weights)


def log_evidence(hmm: Hmm, seen: Observations) -> Floats:
    """Return log P(a step's symbols | state)."""
    table, items = hmm.emissions.reshape(-1, hmm.emissions.shape[2]), seen.symbols.values
    if len(items) < len(table):  # A few calls need only a few of the logarithms.
        table, items = table[items], np.arange(len(items), dtype=np.int32)
    scores = sum_rows(np.log(table), items, seen.symbols.offsets)
    return scores if seen.weights is None else np.multiply(scores, seen.weights[:, None], out=scores)


def infer(hmm: Hmm, seen: Observations, count_moves: bool = False) -> Posterior:
    """Run forward-backward."""
    if seen.weights is None:
        table = hmm.emissions.reshape(-1, hmm.emissions.shape[2])
        evidence, factor = table.take(seen.symbols.values, axis=0), 0.0
    else:
        evidence, factor = exponentiate(log_evidence(hmm, seen))
    posterior = smooth(hmm.chain, evidence, seen.steps, count_moves)
    return posterior._replace(log_likelihood=posterior.log_likelihood + factor)


def normalise(counts: Floats, axis: int | tuple[int, ...] | None) -> Floats:
    """Scale counts to sum to one; where there are none, every outcome is equally likely."""
    counts = np.where(counts.sum(axis, keepdims=True) > 0, counts, 1.0)
    return counts / counts.sum(axis, keepdims=True)


def baum_welch(
    hmm: Hmm, seen: Observations, iterations: int = 100, tolerance: float = 1e-4, smoothing: float = 0.0
) -> Fit:
    """Run EM until the log likelihood gains less than `tolerance` of itself. `smoothing` is a pseudo-count."""
    history: list[float] = []
    offsets = seen.steps.offsets
    firsts = offsets[:-1][np.diff(offsets) > 0]
    for _ in range(iterations):
        states, moves, log_likelihood = infer(hmm, seen, count_moves=True)
        history.append(log_likelihood)
        start, emissions = np.zeros_like(hmm.chain.start), np.zeros_like(hmm.emissions)
        np.add.at(start, seen.steps.voices[firsts], states[firsts])
        if seen.weights is not None:
            states *= seen.weights[:, None]
        spread_rows(emissions.reshape(-1, states.shape[1]), *seen.symbols, states)
        chain = Chain(normalise(start + smoothing, None), normalise(moves + smoothing, (1, 3)))
        hmm = Hmm(chain, normalise(emissions + smoothing, 1))
        if len(history) > 1 and abs(history[-1] - history[-2]) < tolerance * abs(history[-2]):
            return Fit(hmm, history, True)
    return Fit(hmm, history, False)
