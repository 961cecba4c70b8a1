from itertools import product

import numpy as np

import callgist
from callgist.text.pack import pack
from tests.helpers import corpus, needs_shared, themed


def test_utterances_rank_by_votes_of_the_best_paths_with_ties_to_the_earlier(themed_model):
    made, model = themed(2)[1], themed_model.intent
    scores = model.crf.scores(model.features.of(pack([made])))
    paths = np.array(list(product((0, 1), repeat=len(scores))))
    totals = scores[range(len(scores)), paths].sum(axis=1) + model.crf.transitions[paths[:, :-1], paths[:, 1:]].sum(1)
    votes = paths[np.argsort(-totals)[: model.paths]].sum(axis=0)
    summary = callgist.summarize(made, themed_model, method="intent", max_lines=2)
    assert summary.reason_ranking == sorted(range(len(votes)), key=lambda at: (-votes[at], at))
    assert [line.index for line in summary.summary] == sorted(summary.reason_ranking[:2])
    assert summary.reason.index == made.marks.reason[0].index


@needs_shared
def test_three_hundred_calls_teach_it_multidogo():
    model = callgist.train(corpus("multidogo/train")[:300], from_scratch=True)
    calls = corpus("multidogo/test")
    ranks = [
        next((1 / rank for rank, at in enumerate(summary.reason_ranking, 1) if at in each.marks.reason), 0)
        for each, summary in zip(calls, callgist.summarize(calls, model, method="intent", redact=False), strict=True)
        if each.marks.reason
    ]
    assert np.mean(ranks) >= 0.94
