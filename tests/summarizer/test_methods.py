from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import callgist
from callgist.papers.coverage import best_cover, greedy_cover
from tests.helpers import call, themed


@st.composite
def problems(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    return (
        random.random((6, 8)) < 0.35,
        random.uniform(-0.5, 3, 8),
        random.integers(1, 9, 6),
        draw(st.integers(0, 25)),
    )


@given(problems())
def test_exact_coverage_is_the_best_of_all_subsets(problem):
    holds, weights, costs, budget = problem

    def worth(chosen):
        return weights.clip(0)[holds[list(chosen)].any(axis=0)].sum()

    subsets = [each for size in range(7) for each in combinations(range(6), size) if costs[list(each)].sum() <= budget]
    chosen = best_cover(*np.nonzero(holds), weights, costs, budget)
    assert costs[chosen].sum() <= budget
    assert worth(chosen) == approx(max(map(worth, subsets)), abs=1e-3)


@given(problems())
def test_lazy_greedy_equals_plain_greedy(problem):
    holds, weights, costs, budget = problem
    weights, (utterance, word) = weights.clip(0), np.nonzero(holds)
    found = greedy_cover(utterance.searchsorted(np.arange(7)), word, weights[word], costs, budget)
    chosen = []
    while (gains := holds @ (weights * ~holds[chosen].any(axis=0)) / costs * (costs <= budget)).max() > 0:
        chosen.append(gains.argmax())
        budget -= costs[chosen[-1]]
    assert found.tolist() == sorted(chosen)


def test_lead_starts_after_the_agent_joins():
    made = call("s Say why you are calling. | c Billing. | a Hello. | c My bill is wrong. | a I see. | c Yes. | a Bye.")
    assert [line.index for line in callgist.summarize(made, method="lead", max_lines=2).summary] == [3, 4]
    assert callgist.summarize(call("c One. | c Two."), method="lead").reason.index == 0


def test_tf_prefers_what_is_repeated_and_dd_what_is_particular(themed_model):
    made = themed(4)[3]
    tf, dd = (callgist.summarize(made, themed_model, method=name, max_lines=1).summary[0].text for name in ("tf", "dd"))
    assert "weather" in tf
    assert "valve" in dd
