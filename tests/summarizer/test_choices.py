"""Behaviours that a small slip would change without any error."""

import msgspec
import numpy as np
import pytest

import callgist
from benchmarks.data import misheard
from callgist.components.scorers.small.adam import Adam
from callgist.learn import training
from callgist.papers.coverage import SOLVED_UTTERANCES, best_cover
from tests.helpers import call, corpus, indexes, texts, themed, unseen_calls


def test_adam_walks_to_the_bottom_of_a_bowl():
    point = np.zeros(2, np.float32)
    adam = Adam([point], 0.1, 300, 0.0, anchored=False)
    for _ in range(300):
        adam.update([2 * (point - [3, -1]).astype(np.float32)])
    assert point.tolist() == pytest.approx([3, -1], abs=0.05)


@pytest.mark.parametrize("method", ["auto", "fast"])
def test_confidence_is_higher_where_the_answer_is_right(method):
    calls = misheard(corpus("everyday/dev")[:70])
    pairs = list(zip(calls, callgist.summarize(calls, method=method, redact=False), strict=True))
    reasons = [(s.reason.confidence, s.reason.index in indexes(c, "reason")) for c, s in pairs if s.reason]
    statuses = [(s.status_confidence, s.status == c.marks.status) for c, s in pairs]
    for found in (reasons, statuses):
        right, wrong = (np.mean([sure for sure, hit in found if hit == wanted]) for wanted in (True, False))
        assert right > wrong + 0.05


def test_cshmm_under_a_budget_takes_the_domains_words_over_the_commonest(themed_model):
    assert "weather" not in texts(callgist.summarize(themed(4)[3], themed_model, method="cshmm", max_lines=1))


def test_a_retrained_scorer_that_is_worse_is_not_kept(monkeypatch):
    fit_scorer, adapt = training.fit_scorer, training.adapt
    monkeypatch.setattr(training, "fit_scorer", lambda *given: fit_scorer(*given)._replace(loss=9.0))
    monkeypatch.setattr(training, "adapt", lambda *given: adapt(*given)._replace(loss=1e9))
    model = callgist.train([msgspec.structs.replace(each, domain=None) for each in themed(9)])
    assert model.scorer is callgist.Model.bundled().scorer and model.network.adapter is None
    assert repr(model).count("did not improve it") == 2


def test_training_leaves_the_bundled_model_as_it_was():
    before = callgist.summarize(unseen_calls()[:3])
    callgist.train(corpus("everyday/dev")[:10])
    assert callgist.summarize(unseen_calls()[:3]) == before


def test_a_teams_own_idea_of_status_is_learned():
    calls = corpus("everyday/dev")[:50]
    for each in calls:
        each.marks.status = "pending" if each.marks.status == "resolved" else each.marks.status
    model = callgist.train(calls[:35])
    for method in ("auto", "fast"):
        assert [summary.status for summary in callgist.summarize(calls[35:], model, method=method)].count(
            "resolved"
        ) <= 1


def test_the_cover_of_a_long_call_stays_within_its_budget_and_repeats():
    random = np.random.default_rng(0)
    holds, costs = random.random((4 * SOLVED_UTTERANCES, 300)) < 0.03, random.integers(5, 60, 4 * SOLVED_UTTERANCES)
    first, second = (best_cover(*np.nonzero(holds), np.ones(300), costs, 900) for _ in range(2))
    assert first.tolist() == second.tolist() and 800 < costs[first].sum() <= 900


def test_a_recognisers_loop_is_never_quoted():
    loop = "I'll refund the money " * 6
    summary = callgist.summarize(
        call(f"a How can I help? | c My kettle leaks. | a {loop} | a I'll send a new one."), ratio=1.0
    )
    assert "refund" not in texts(summary)
