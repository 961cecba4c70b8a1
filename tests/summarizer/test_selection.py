"""What selection makes of given scores."""

import numpy as np
import pytest

import callgist
from callgist import pipeline
from callgist.annotated import Scores
from callgist.components.choice import budget_of
from callgist.components.writing import summaries_of
from callgist.schema.names import FOLLOW_UP, OUTCOME, REASON, SCORED
from callgist.settings import Summarizing
from callgist.text.pack import pack
from tests.helpers import call, texts


def chosen(said, odds, **settings):
    """Summarise a call of one-line utterances, given the log odds of some (line, section) pairs."""
    model = callgist.Model.bundled()
    annotated = pipeline.prepare(pack([call(said)]), model)
    pipeline.score(annotated, model, "fast")
    sections = np.full((said.count("|") + 1, SCORED), -9, np.float32)
    for place, value in odds.items():
        sections[place] = value
    annotated.scores = Scores(sections, None, None)
    pipeline.choose(annotated, model, "auto", budget_of(annotated.batch, Summarizing(**settings)))
    return summaries_of(annotated)[0]


@pytest.mark.parametrize(
    ("offer", "reply", "stands"),
    [
        ("I could send a voucher for twenty pounds.", "No, thank you.", False),
        ("How about a voucher for twenty pounds?", "Oh, I'm not interested.", False),
        ("I could send a voucher for twenty pounds.", "Yes, please.", True),
        ("I can't send a voucher for twenty pounds.", "No thanks to you.", True),
    ],
)
def test_an_offer_that_is_turned_down_is_no_outcome(offer, reply, stands):
    summary = chosen(f"c My kettle leaks badly. | a {offer} | c {reply}", {(0, REASON): 3, (1, OUTCOME): 2})
    assert ("voucher" in texts(summary, "outcome")) == stands


def test_a_line_that_is_best_for_two_sections_leaves_neither_empty():
    said = "c My kettle leaks badly. | a I've ordered a replacement. | a A courier will bring one on Monday."
    odds = {(0, REASON): 3, (1, OUTCOME): 1.8, (2, OUTCOME): 2, (2, FOLLOW_UP): 1.9}
    summary = chosen(said, odds)
    assert "ordered" in texts(summary, "outcome") and "courier" in texts(summary, "follow_up")
    assert "courier" in texts(chosen(said, odds, max_lines=2), "outcome")
