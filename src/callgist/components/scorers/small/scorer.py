"""The scorer behind `fast`: the convolution, then the combiner."""

import msgspec
import numpy as np

from callgist.annotated import Annotated, Scores
from callgist.arrays import Floats, Ints
from callgist.components.scorers import Calibration, Thresholds
from callgist.components.scorers.plain import PlainScorer
from callgist.components.scorers.small.answers import QuickAnswers
from callgist.components.scorers.small.combiner import Combiner
from callgist.components.scorers.small.convolution import Convolution
from callgist.components.scorers.small.features import describe_lines
from callgist.schema.names import DETAIL, SCORED

_UNPROMISING = -1.0


class SmallScorer(msgspec.Struct):
    convolution: Convolution
    combiner: Combiner
    learned: list[bool]  # for each section, and for picks; the plain scorer stands in for the others
    picks: float
    calibration: Calibration
    thresholds: Thresholds = Thresholds()
    answers: QuickAnswers | None = None

    def logits(self, annotated: Annotated) -> Floats:
        """Return each line's log odds of belonging to each section, and of being picked."""
        alone = self.convolution.logits(annotated.batch, annotated.lines)
        chosen, rows = describe_lines(annotated, alone)
        return combined(alone, chosen, self.combiner.corrections(rows))

    def score(self, annotated: Annotated) -> Scores:
        """Reads `lines`, `intent` and `domains`."""
        sections = self.logits(annotated)
        if not all(self.learned):
            plain = PlainScorer().score(annotated).sections
            plain[:, DETAIL] -= not self.learned[DETAIL] and any(self.learned[DETAIL + 1 :])
            sections = np.where(self.learned, sections, plain)
        return Scores(sections, *(self.answers.logits(annotated, sections) if self.answers else (None, None)))


def combined(alone: Floats, chosen: Ints, corrections: Floats) -> Floats:
    """Return the convolution's log odds, corrected for the promising lines and lowered for the rest."""
    logits = alone[:, :SCORED] + np.float32(_UNPROMISING)
    logits[chosen] = alone[chosen, :SCORED] + corrections
    return logits
