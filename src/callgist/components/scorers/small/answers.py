"""Linear models that give `fast` its flags and its status, from words and word pairs."""

import msgspec
import numpy as np

from callgist.annotated import Annotated
from callgist.arrays import Floats, Ints, Ragged, best_rows, offsets_of, ranges, sigmoid, sum_rows
from callgist.components.scorers.large import line_grams, linear
from callgist.schema.names import FOLLOW_UP, OUTCOME, PICKED, STATUSES
from callgist.text import flags as F
from callgist.text.grams import BUCKETS
from callgist.text.vocabulary import Vocabulary

_LAST_LINES = 3
_NEVER = -20.0


class QuickAnswers(msgspec.Struct):
    vocabulary: Vocabulary
    status_grams: np.ndarray  # [bucket, status]
    status_facts: np.ndarray  # [fact + 1, status]
    flag_grams: np.ndarray | None = None  # [bucket + word + 1, flag] whose last row is a bias

    def logits(self, annotated: Annotated, sections: Floats) -> tuple[Floats | None, Floats]:
        """Return each line's log odds for each flag, and each call's for each status."""
        grams, lines = line_grams(annotated, self.vocabulary), annotated.lines
        flags = None
        if self.flag_grams is not None:
            flags = sum_rows(self.flag_grams, *grams) + self.flag_grams[-1]
            flags[lines.role != F.CALLER] = _NEVER
        said, facts = status_features(grams, sections, lines.offsets)
        status = sum_rows(self.status_grams, *said) + linear(facts, self.status_facts)
        status[np.diff(lines.offsets) == 0] = _NEVER * (np.array(STATUSES) != "none")
        return flags, status


def status_features(grams: Ragged, sections: Floats, offsets: Ints) -> tuple[Ragged, Floats]:
    """Return the words of each call's best outcome, best follow-up and last lines, and its best scores and length."""
    best = best_rows(sections, offsets)[:, :PICKED]
    firsts = np.column_stack((best[:, [OUTCOME, FOLLOW_UP]], np.maximum(offsets[1:] - _LAST_LINES, offsets[:-1])))
    stops = np.column_stack((best[:, [OUTCOME, FOLLOW_UP]] + 1, offsets[1:]))
    starts, ends = (grams.offsets[np.maximum(lines, 0).ravel()] for lines in (firsts, stops))
    source = np.tile(np.arange(3), len(best)).repeat(ends - starts)
    values = (grams.values[ranges(starts, ends)] + 20_011 * source) % BUCKETS
    chances = np.vstack((sigmoid(sections[:, :PICKED]), np.zeros(PICKED)))[best, np.arange(PICKED)]
    after = (offsets[1:, None] - best) * (best >= 0)
    facts = np.column_stack((chances, after / (after + 10), np.log1p(np.diff(offsets)) / 3))
    return Ragged(values.astype(np.int32), offsets_of(ends - starts)[::3].copy()), facts
