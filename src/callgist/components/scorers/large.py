"""The scorer behind `auto`: the call network, and what a team's own marks add to it."""

import msgspec
import numpy as np

from callgist.annotated import Annotated, NetworkReading, Scores
from callgist.arrays import Floats, Ints, Ragged, best_rows, owners, sigmoid, softmax, sum_rows
from callgist.components.scorers import Calibration, Thresholds
from callgist.schema.names import FOLLOW_UP, OUTCOME, REASON, STATUSES
from callgist.text import flags as F
from callgist.text.grams import words_and_pairs
from callgist.text.vocabulary import Vocabulary

_NONE, _CUT = STATUSES.index("none"), STATUSES.index("cut")
_TINY = 1e-3
# Chosen on the real development sets.
_NEXT_STEP_ENDS = 0.2  # What will happen next may be all that is said of how a call ended.
# The share of its chance that an outcome loses by standing at a call's start, and by being the caller's.
_EARLY_DOUBT, _CALLER_DOUBT = 0.3, 0.35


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
        sections, status = _reconciled(reading, annotated.lines.offsets)
        if adapter := self.adapter:
            sections += linear(reading.line_states, adapter.lines)
            sections += sum_rows(adapter.grams, *line_grams(annotated, adapter.vocabulary))
            status = status + linear(reading.call_states, adapter.status)
        return Scores(sections, reading.flags, status)


def _reconciled(reading: NetworkReading, offsets: Ints) -> tuple[Floats, Floats]:
    """Return the log odds of the sections and of the status, each in the light of the network's other heads."""
    call, chances, status = owners(offsets), sigmoid(reading.sections.astype(float)), reading.status.copy()
    best = best_rows(chances, offsets)
    for section, ruled_out in ((OUTCOME, _CUT), (REASON, _NONE)):  # A call that has the one is seldom the other.
        status[:, ruled_out] += np.log(1 + _TINY - np.append(chances[:, section], 0)[best[:, section]])
    ended, aimless = 1 - softmax(status)[:, [_NONE, _CUT]].sum(axis=1), status.argmax(axis=1) == _NONE
    chances *= np.where(aimless, _TINY, 1 - softmax(status)[:, _NONE])[call, None]
    chances[:, [OUTCOME, FOLLOW_UP]] *= ended[call, None]

    outcome, still_to_come = chances[:, OUTCOME], (offsets[call + 1] - np.arange(len(call))) / np.diff(offsets)[call]
    outcome += (1 - outcome) * _NEXT_STEP_ENDS * chances[:, FOLLOW_UP]
    outcome *= (1 - _EARLY_DOUBT * still_to_come) * (1 - _CALLER_DOUBT * softmax(reading.roles)[:, F.CALLER])
    chances = np.column_stack((chances, chances.max(axis=1, initial=0))).clip(_TINY**3, 1 - _TINY**2)
    return np.log(chances / (1 - chances)).astype(np.float32), status
