"""Forward-backward, Viterbi and N-best decoding over many sequences at once.

Every step has a known *voice*, and the transitions depend on the voices on either side. That is a Speaker
HMM, whose states emit for one speaker only, without the states that cannot emit. A plain chain has one voice.
"""

from typing import NamedTuple

import msgspec
import numpy as np

from callgist.arrays import Floats, Ints
from callgist.jit import kernel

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
    total = _smooth(_fixed(evidence), chain.start, chain.transitions, evidence, *steps, states, moves, count_moves)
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


@kernel
def _smooth(
    fixed: Fixed, start: Floats, transitions: Floats, evidence: Floats, offsets: Ints, voices: Ints,
    states: Floats, moves: Floats, count_moves: bool,
) -> float:  # fmt: skip
    size = len(fixed) or evidence.shape[1]
    scale, backward, ahead = np.empty(len(evidence)), np.empty(size), np.empty(size)
    log_likelihood, product = 0.0, 1.0
    for sequence in range(len(offsets) - 1):
        first, stop = offsets[sequence], offsets[sequence + 1]
        for step in range(first, stop):
            voice = np.uint8(voices[step])
            if step == first:
                for j in range(size):
                    ahead[j] = start[voice, j]
            else:
                before, last = np.uint8(voices[step - 1]), np.uint64(step - 1)
                for j in range(size):
                    arriving = 0.0
                    for i in range(size):
                        arriving += states[last, i] * transitions[before, voice, i, j]
                    ahead[j] = arriving
            here, total = np.uint64(step), 0.0
            for j in range(size):
                ahead[j] *= evidence[here, j]
                total += ahead[j]
            scale[here] = inverse = 1.0 / total
            for j in range(size):
                states[here, j] = ahead[j] * inverse
            product *= total
            if not 1e-100 < product < 1e100:  # One logarithm serves many steps.
                log_likelihood, product = log_likelihood + np.log(product), 1.0
        for j in range(size):
            backward[j] = 1.0
        for step in range(stop - 1, first - 1, -1):
            here = np.uint64(step)
            for j in range(size):
                ahead[j] = evidence[here, j] * backward[j] * scale[here]
                states[here, j] *= backward[j]
            if step == first:
                break
            before, voice, last = np.uint8(voices[step - 1]), np.uint8(voices[step]), np.uint64(step - 1)
            for i in range(size):
                leaving = 0.0
                for j in range(size):
                    leaving += transitions[before, voice, i, j] * ahead[j]
                backward[i] = leaving
                if count_moves:
                    forward = states[last, i]
                    for j in range(size):
                        moves[before, voice, i, j] += forward * ahead[j]
    return log_likelihood + np.log(product)


@kernel
def _viterbi(fixed: Fixed, start: Floats, arrivals: Floats, scores: Floats, offsets: Ints, voices: Ints) -> Ints:
    """`arrivals` is the log transitions as [voice, next voice, next state, state]."""
    size = len(fixed) or scores.shape[1]
    path = np.zeros(len(scores), np.int32)
    longest = 0
    for sequence in range(len(offsets) - 1):
        longest = max(longest, offsets[sequence + 1] - offsets[sequence])
    best = np.empty((longest, size))
    for sequence in range(len(offsets) - 1):
        first, length = offsets[sequence], offsets[sequence + 1] - offsets[sequence]
        for step in range(length):
            here, last = np.uint64(first + step), np.uint64(max(step - 1, 0))
            before, voice = np.uint8(voices[first + max(step - 1, 0)]), np.uint8(voices[here])
            for j in range(size):
                top = start[voice, j]
                if step:
                    top = -np.inf
                    for i in range(size):
                        top = max(top, best[last, i] + arrivals[before, voice, j, i])
                best[step, j] = top + scores[here, j]
        # Finding each choice again on the way back is cheaper than recording every one on the way out.
        for step in range(length - 1, -1, -1):
            at, top = first + step, -np.inf
            for i in range(size):
                score = best[step, i]
                if step < length - 1:
                    score += arrivals[voices[at], voices[at + 1], path[at + 1], i]
                if score > top:
                    top, path[at] = score, i
    return path


@kernel
def _n_best(
    start: Floats, transitions: Floats, scores: Floats, offsets: Ints, voices: Ints, paths: Ints, totals: Floats
) -> None:
    """List Viterbi: each state keeps its best partial paths, merged from its predecessors' sorted lists."""
    size, count = scores.shape[1], len(paths)
    heads = np.zeros(size, np.int64)
    for sequence in range(len(offsets) - 1):
        first, length = offsets[sequence], offsets[sequence + 1] - offsets[sequence]
        if length == 0:
            continue
        best = np.full((2, size, count + 1), -np.inf)
        came_from = np.zeros((length + 1, size, count), np.int32)
        for j in range(size):
            best[0, j, 0] = start[voices[first], j] + scores[first, j]
        for step in range(1, length + 1):  # The last step merges all states into the final list.
            at, old, new = first + step, (step - 1) % 2, step % 2
            for j in range(size if step < length else 1):
                for i in range(size):
                    heads[i] = 0
                for rank in range(count):
                    top, choice = -np.inf, 0
                    for i in range(size):
                        score = best[old, i, heads[i]]
                        if step < length:
                            score += transitions[voices[at - 1], voices[at], i, j] + scores[at, j]
                        if score > top:
                            top, choice = score, i
                    best[new, j, rank], came_from[step, j, rank] = top, choice * count + heads[choice]
                    heads[choice] += 1
        for rank in range(count):
            totals[sequence, rank] = best[length % 2, 0, rank]
            if totals[sequence, rank] > -np.inf:
                link = came_from[length, 0, rank]
                for step in range(length - 1, -1, -1):
                    paths[rank, first + step] = link // count
                    link = came_from[step, link // count, link % count]
