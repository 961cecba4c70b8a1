from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from callgist.chain.inference import Chain, Steps, exponentiate, n_best, one_voice, smooth, viterbi


@st.composite
def chains(draw):
    """Two short sequences. Thirteen states take the kernels that are not unrolled."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    states, voices = draw(st.sampled_from([2, 13])), draw(st.integers(1, 3))
    lengths = [draw(st.integers(1, 6 if states == 2 else 2)) for _ in range(2)]
    chain = Chain(random.random((voices, states)), random.random((voices, voices, states, states)))
    steps = Steps(np.cumsum([0, *lengths]), random.integers(voices, size=sum(lengths), dtype=np.int8))
    return chain, random.normal(size=(sum(lengths), states)), steps


def every_path(chain, scores, steps, sequence):
    """Return (log score, path) for all paths, best first."""
    part = slice(*steps.offsets[sequence : sequence + 2])
    rows, voices, found = scores[part], steps.voices[part], []
    for path in product(range(scores.shape[1]), repeat=len(rows)):
        moves = chain.transitions[voices[:-1], voices[1:], path[:-1], path[1:]] if len(path) > 1 else 1
        weight = np.log(chain.start[voices[0], path[0]]) + np.log(moves).sum()
        found.append((weight + rows[range(len(rows)), path].sum(), path))
    return sorted(found, reverse=True)


@given(chains())
def test_forward_backward_sums_over_all_paths(case):
    chain, scores, steps = case
    states, moves, likelihood = np.zeros_like(scores), np.zeros_like(chain.transitions), 0
    for sequence, first in enumerate(steps.offsets[:-1]):
        paths = every_path(*case, sequence)
        total = np.logaddexp.reduce([score for score, _ in paths])
        likelihood += total
        for score, path in paths:
            for at, state in enumerate(path, first):
                states[at, state] += np.exp(score - total)
                if at > first:
                    moves[(*steps.voices[at - 1 : at + 1], path[at - first - 1], state)] += np.exp(score - total)
    posterior = smooth(chain, np.exp(scores), steps, count_moves=True)
    assert posterior.states == approx(states)
    assert posterior.moves == approx(moves)
    assert posterior.log_likelihood == approx(likelihood)


@given(chains())
def test_viterbi_is_the_best_of_all_paths(case):
    assert tuple(viterbi(*case)) == every_path(*case, 0)[0][1] + every_path(*case, 1)[0][1]


@given(chains(), st.integers(1, 9))
def test_n_best_is_the_top_of_all_paths(case, count):
    found = n_best(*case, count)
    for sequence in range(2):
        best, part = every_path(*case, sequence)[:count], slice(*case[2].offsets[sequence : sequence + 2])
        assert found.scores[sequence] == approx([score for score, _ in best] + [-np.inf] * (count - len(best)))
        assert [tuple(path[part]) for path in found.states[: len(best)]] == [path for _, path in best]


def test_a_long_chain_of_extreme_evidence_stays_finite():
    scores = np.random.default_rng(0).normal(size=(100_000, 2)) * 500
    chain = Chain(np.ones((1, 2)), np.array([[[[0.9, 0.1], [0.1, 0.9]]]]))
    posterior = smooth(chain, exponentiate(scores)[0], one_voice(np.array([0, len(scores)])))
    assert posterior.states.sum(axis=1) == approx(1)
    assert np.isfinite(posterior.log_likelihood)
