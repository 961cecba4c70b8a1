"""Forward-backward, Viterbi and N-best decoding over many sequences at once.

Every step has a known *voice*, and the transitions depend on the voices on either side. That is a Speaker
HMM, whose states emit for one speaker only, without the states that cannot emit. A plain chain has one voice.
"""

from typing import NamedTuple

import msgspec
import numpy as np

from callgist.arrays import Floats, Ints
from callgist.jit import inner, kernel

_LEAST_EVIDENCE = -150.0  # Relative to a step's best state. It keeps the scaled recursion from underflowing.
_MOST_UNROLLED = 12
Fixed = tuple[int, ...]


class Chain(msgspec.Struct):
    """Weights that need not sum to one, so that a CRF's serve as well as an HMM's."""

    start: np.ndarray  # [voice, state]
    transitions: np.ndarray  # [voice, next voice, state, next state]


class Steps(NamedTuple):
    offsets: Ints  # [sequence + 1]
    voices: Ints  # [step] int8


class Posterior(NamedTuple):
    states: Floats  # [step, state]; each row sums to one
    moves: Floats  # expected uses of each transition, if they were asked for
    log_likelihood: float


class Paths(NamedTuple):
    states: Ints  # [rank, step]
    scores: Floats  # [sequence, rank]; -inf where a sequence has fewer paths


def one_voice(offsets: Ints) -> Steps:
    """Return the steps of plain sequences."""
    return Steps(offsets, np.zeros(offsets[-1], np.int8))


def exponentiate(scores: Floats) -> tuple[Floats, float]:
    """Turn log scores into evidence, in place, and return the log of the factor that was taken out."""
    factor = _subtract_best(scores)
    return np.exp(scores, out=scores), factor


def smooth(chain: Chain, evidence: Floats, steps: Steps, count_moves: bool = False) -> Posterior:
    """Return P(state | whole sequence) for every step, given [step, state] evidence."""
    states, moves = np.empty_like(evidence), np.zeros_like(chain.transitions)
    fixed, scale = _fixed(evidence), np.empty(len(evidence))
    total = _forward(fixed, chain.start, chain.transitions, evidence, *steps, states, scale)
    _backward(fixed, chain.transitions, evidence, *steps, states, scale, moves, count_moves)
    return Posterior(states, moves * chain.transitions, total)


def viterbi(chain: Chain, scores: Floats, steps: Steps) -> Ints:
    """Return the best state for every step, given [step, state] log evidence."""
    start, transitions = _logs(chain)
    return _viterbi(_fixed(scores), start, transitions.swapaxes(2, 3).copy(), scores, *steps)


def n_best(chain: Chain, scores: Floats, steps: Steps, count: int) -> Paths:
    """Return exactly the `count` best paths through each sequence, best first."""
    paths = Paths(np.zeros((count, len(scores)), np.int8), np.full((len(steps.offsets) - 1, count), -np.inf))
    _n_best(*_logs(chain), scores, *steps, *paths)
    return paths


def _fixed(evidence: Floats) -> Fixed:
    """A tuple's length is part of its type, so a kernel is compiled for that many states, with its loops unrolled."""
    return (0,) * evidence.shape[1] if evidence.shape[1] <= _MOST_UNROLLED else ()


def _logs(chain: Chain) -> tuple[Floats, Floats]:
    with np.errstate(divide="ignore"):
        return np.log(chain.start), np.log(chain.transitions)


@kernel
def _subtract_best(scores: Floats) -> float:
    total = 0.0
    for step in range(len(scores)):
        best = scores[step, 0]
        for state in range(1, scores.shape[1]):
            best = max(best, scores[step, state])
        for state in range(scores.shape[1]):
            scores[step, state] = max(scores[step, state] - best, _LEAST_EVIDENCE)
        total += best
    return total


@inner
def _arrive(size: int, chain_step: Floats, before: Floats, ahead: Floats) -> None:
    """ahead = before @ chain_step, without the cost of calling BLAS for a few states."""
    for j in range(size):
        arriving = 0.0
        for i in range(size):
            arriving += before[i] * chain_step[i, j]
        ahead[j] = arriving


@kernel
def _forward(
    fixed: Fixed, start: Floats, transitions: Floats, evidence: Floats, offsets: Ints, voices: Ints, states: Floats,
    scale: Floats,
) -> float:  # fmt: skip
    """Fill in P(state | steps so far) and each step's scaling, and return the log likelihood."""
    size = len(fixed) or evidence.shape[1]
    ahead, log_likelihood, product = np.empty(size), 0.0, 1.0
    for sequence in range(len(offsets) - 1):
        for step in range(offsets[sequence], offsets[sequence + 1]):
            here, voice, total = np.uint64(step), np.uint8(voices[step]), 0.0
            if step == offsets[sequence]:
                for j in range(size):
                    ahead[j] = start[voice, j]
            else:
                _arrive(size, transitions[np.uint8(voices[step - 1]), voice], states[np.uint64(step - 1)], ahead)
            for j in range(size):
                ahead[j] *= evidence[here, j]
                total += ahead[j]
            scale[here] = inverse = 1.0 / total
            for j in range(size):
                states[here, j] = ahead[j] * inverse
            product *= total
            if not 1e-100 < product < 1e100:  # One logarithm serves many steps.
                log_likelihood, product = log_likelihood + np.log(product), 1.0
    return log_likelihood + np.log(product)


@kernel
def _backward(
    fixed: Fixed, transitions: Floats, evidence: Floats, offsets: Ints, voices: Ints, states: Floats, scale: Floats,
    moves: Floats, count_moves: bool,
) -> None:  # fmt: skip
    """Turn the forward pass's states into posteriors, and add up the expected moves, less their transitions."""
    size = len(fixed) or evidence.shape[1]
    backward, ahead = np.empty(size), np.empty(size)
    for sequence in range(len(offsets) - 1):
        backward[:] = 1.0
        for step in range(offsets[sequence + 1] - 1, offsets[sequence] - 1, -1):
            here = np.uint64(step)
            for j in range(size):
                ahead[j] = evidence[here, j] * backward[j] * scale[here]
                states[here, j] *= backward[j]
            if step == offsets[sequence]:
                break
            before, voice, last = np.uint8(voices[step - 1]), np.uint8(voices[step]), np.uint64(step - 1)
            for i in range(size):
                leaving = 0.0
                for j in range(size):
                    leaving += transitions[before, voice, i, j] * ahead[j]
                backward[i] = leaving
                for j in range(size if count_moves else 0):
                    moves[before, voice, i, j] += states[last, i] * ahead[j]


@inner
def _trace_back(size: int, best: Floats, arrivals: Floats, voices: Ints, path: Ints) -> None:
    """Finding each choice again on the way back is cheaper than recording every one on the way out."""
    for step in range(len(path) - 1, -1, -1):
        top = -np.inf
        for i in range(size):
            score = best[step, i]
            if step < len(path) - 1:
                score += arrivals[voices[step], voices[step + 1], path[step + 1], i]
            if score > top:
                top, path[step] = score, i


@kernel
def _viterbi(fixed: Fixed, start: Floats, arrivals: Floats, scores: Floats, offsets: Ints, voices: Ints) -> Ints:
    """`arrivals` is the log transitions as [voice, next voice, next state, state]."""
    size = len(fixed) or scores.shape[1]
    path, longest = np.zeros(len(scores), np.int32), 0
    for sequence in range(len(offsets) - 1):
        longest = max(longest, offsets[sequence + 1] - offsets[sequence])
    best = np.empty((longest, size))
    for sequence in range(len(offsets) - 1):
        first, stop = offsets[sequence], offsets[sequence + 1]
        for step in range(stop - first):
            here, last = np.uint64(first + step), np.uint64(max(step - 1, 0))
            before, voice = np.uint8(voices[first + max(step - 1, 0)]), np.uint8(voices[here])
            for j in range(size):
                top = start[voice, j]
                if step:
                    top = -np.inf
                    for i in range(size):
                        top = max(top, best[last, i] + arrivals[before, voice, j, i])
                best[step, j] = top + scores[here, j]
        _trace_back(size, best, arrivals, voices[first:stop], path[first:stop])
    return path


@inner
def _merge(lists: Floats, gains: Floats, heads: Ints, merged: Floats, came_from: Ints) -> None:
    """Take the best entries of each state's sorted list, plus that state's gain, noting where each came from."""
    heads[:] = 0
    for rank in range(len(came_from)):
        top, choice = -np.inf, 0
        for i in range(len(lists)):
            if lists[i, heads[i]] + gains[i] > top:
                top, choice = lists[i, heads[i]] + gains[i], i
        merged[rank], came_from[rank] = top, choice * len(came_from) + heads[choice]
        heads[choice] += 1


@inner
def _follow_links(came_from: Ints, rank: int, path: Ints) -> None:
    count, link = came_from.shape[2], came_from[-1, 0, rank]
    for step in range(len(path) - 1, -1, -1):
        path[step] = link // count
        link = came_from[step, link // count, link % count]


@kernel
def _n_best(
    start: Floats, transitions: Floats, scores: Floats, offsets: Ints, voices: Ints, paths: Ints, totals: Floats
) -> None:
    """List Viterbi: each state keeps its best partial paths, merged from its predecessors' sorted lists."""
    size, count = scores.shape[1], len(paths)
    heads, gains = np.zeros(size, np.int64), np.zeros(size)
    for sequence in range(len(offsets) - 1):
        first, length = offsets[sequence], offsets[sequence + 1] - offsets[sequence]
        if length == 0:
            continue
        best = np.full((2, size, count + 1), -np.inf)
        came_from = np.zeros((length + 1, size, count), np.int32)
        for j in range(size):
            best[0, j, 0] = start[voices[first], j] + scores[first, j]
        for step in range(1, length):
            at = first + step
            for j in range(size):
                for i in range(size):
                    gains[i] = transitions[voices[at - 1], voices[at], i, j] + scores[at, j]
                _merge(best[(step - 1) % 2], gains, heads, best[step % 2, j], came_from[step, j])
        _merge(best[(length - 1) % 2], np.zeros(size), heads, totals[sequence], came_from[length, 0])
        for rank in range(count):
            if totals[sequence, rank] > -np.inf:
                _follow_links(came_from, rank, paths[rank, first : first + length])
