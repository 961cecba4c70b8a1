import pytest
from pytest import approx
from rouge_score.rouge_scorer import RougeScorer
from scipy.stats import wilcoxon

import callgist
from callgist import Marks
from callgist.learn.evaluation.metrics import Share, measure
from callgist.learn.evaluation.statistics import estimate
from callgist.learn.evaluation.statistics import wilcoxon as compare
from tests.helpers import call, indexes, themed, unseen_calls

TEXT = "a Hello there. | c The flights were cancelled. | a I rebooked your flight. | c Running late, thanks."


def lead(made):
    return callgist.summarize(made, method="lead", max_lines=2, redact=False)


def test_measures_of_a_summary_that_can_be_checked_by_eye():
    made = call(TEXT)
    made.marks = Marks(reason=[3], references=["A cancelled flight and a refund"])
    found = measure(made, lead(made), "en")
    assert (found["reason_top1"].part, found["reason_mrr"].part) == (0, approx(1 / 3))
    assert (found["content_precision"].part, found["content_recall"].part) == approx((2 / 3, 2 / 3))
    assert found["compression"].part == approx(50 / 83)


def test_rouge_is_rouge_scores_averaged_over_people():
    made = call(TEXT)
    made.marks = Marks(summary=[[1, 3], [2]])
    scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)
    picks = "The flights were cancelled. Running late, thanks.", "I rebooked your flight."
    theirs = [scorer.score(pick, "The flights were cancelled. I rebooked your flight.") for pick in picks]
    for name in theirs[0]:
        assert measure(made, lead(made), "en")[name].part == approx(sum(each[name].fmeasure for each in theirs) / 2)


def test_the_interval_of_a_coin():
    score = estimate([{"x": Share(number % 2)} for number in range(400)], "x")
    assert (score.low, score.value, score.high) == approx((0.451, 0.5, 0.549), abs=0.01)


def test_the_significance_test_is_scipys_on_paired_calls():
    ours, theirs = [0.9, 0.7, 0.8, 0.2, 0.6, 0.95], [0.5, 0.65, 0.1, 0.3, 0.25, 0.4]
    assert compare(*([{"x": Share(value)} for value in side] for side in (ours, theirs)), "x") == approx(
        wilcoxon(ours, theirs).pvalue
    )


def test_status_and_flags_are_scored_and_a_trained_model_stands_beside_the_old(themed_model):
    calls = [
        call(),
        call("a How can I help? | c My boiler is broken. | a Okay. | c I want to speak to your supervisor."),
    ]
    calls[0].marks.status, calls[0].marks.flags = "resolved", {"legal": True}
    calls[1].marks.status, calls[1].marks.flags = "resolved", {"manager": [3]}
    scores = callgist.evaluate(calls, themed_model).methods
    assert (scores["before"]["status"].value, scores["before"]["flags_f"].value) == (0.5, approx(2 / 3))
    assert "status" not in scores["auto"]


def test_the_table_compares_methods_and_lists_masked_misses():
    calls = unseen_calls()[:10]
    result = callgist.evaluate(calls, worst=2)
    assert {"auto", "fast", "cshmm", "intent", "lead", "tf", "dd"} <= result.methods.keys()
    score = result.methods["auto"]["reason_top1"]
    ours = [
        summary.reason.index in indexes(each, "reason")
        for each, summary in zip(calls, callgist.summarize(calls), strict=True)
    ]
    assert score.value == approx(sum(ours) / 10)
    assert score.baseline_value == max(result.methods[name]["reason_top1"].value for name in ("lead", "tf", "dd"))
    assert score.p < 0.05
    assert result.methods["tf"]["compression"].value <= result.methods["auto"]["compression"].value
    assert len(result.worst) == 2 and result.trained_on == 0
    assert "Priscilla" not in repr(callgist.evaluate([call()], worst=1))


def test_it_says_when_the_model_saw_the_calls_and_folds_avoid_that(themed_model):
    assert "trained on 12 of these 12" in repr(callgist.evaluate(themed(12), themed_model))
    folded = callgist.evaluate(themed(24), folds=2, training=callgist.Training(from_scratch=True, topics=4))
    assert (folded.calls, folded.trained_on) == (24, 0)


def test_calls_with_no_marks_are_refused():
    with pytest.raises(callgist.InputError, match="No call has marks"):
        callgist.evaluate([{"utterances": [{"text": "Hello"}]}])
