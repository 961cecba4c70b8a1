"""The scorer behind `auto`: the call network, and what a team's own marks add to it."""

import msgspec
import numpy as np

from callgist.annotated import Annotated, Scores
from callgist.arrays import Floats, Ragged, softmax, sum_rows
from callgist.components.scorers import Calibration, Thresholds
from callgist.schema.names import FOLLOW_UP, OUTCOME, PICKED, REASON, STATUSES
from callgist.text.grams import words_and_pairs
from callgist.text.vocabulary import Vocabulary

_NONE, _CUT = STATUSES.index("none"), STATUSES.index("cut")


def linear(states: Floats, weights: Floats) -> Floats:
    """Apply weights whose last row is a bias. In double precision, the order of the sums cannot show."""
    return (states @ weights[:-1].astype(np.float64) + weights[-1]).astype(np.float32)


def line_grams(annotated: Annotated, vocabulary: Vocabulary) -> Ragged:
    """Return each line's words and word pairs."""
    batch = annotated.batch
    return words_and_pairs(vocabulary.number(batch.forms), batch.tokens.word, annotated.lines.tokens)


class Adapter(msgspec.Struct):
    """Linear corrections to the frozen network's log odds."""

    network: str  # the checksum of the network that they were fitted on
    vocabulary: Vocabulary
    lines: np.ndarray  # [line state + 1, SCORED]
    grams: np.ndarray  # [bucket + word, SCORED]
    status: np.ndarray  # [call state + 1, status]


class NetworkScorer(msgspec.Struct):
    thresholds: Thresholds
    calibration: Calibration
    picks: float = 0.0
    adapter: Adapter | None = None

    def score(self, annotated: Annotated) -> Scores:
        """Reads `lines` and `network`."""
        reading = annotated.network
        assert reading is not None
        sections, status = np.column_stack((reading.sections, reading.sections.max(axis=1))), reading.status
        # A call that had no purpose has no reason, and one that was cut short has no ending.
        chances = softmax(status).repeat(np.diff(annotated.lines.offsets), axis=0)
        sections[:, [REASON, PICKED]] += np.log(1.001 - chances[:, [_NONE]])
        sections[:, [OUTCOME, FOLLOW_UP]] += np.log(1.001 - chances[:, [_NONE]] - chances[:, [_CUT]])
        if adapter := self.adapter:
            sections += linear(reading.line_states, adapter.lines)
            sections += sum_rows(adapter.grams, *line_grams(annotated, adapter.vocabulary))
            status = status + linear(reading.call_states, adapter.status)
        return Scores(sections, reading.flags, status)
