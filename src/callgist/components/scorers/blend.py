"""Tempers the call network's scores with what the smaller models say, since they err in other places."""

import numpy as np

from callgist.annotated import Annotated, Scores
from callgist.arrays import Floats
from callgist.schema.names import REASON

SMALL_SHARE, CRF_WEIGHT = 0.35, 0.25  # chosen on the real development sets
_RULED_OUT, _LEAST_FLAG = -12.0, -10.0  # log odds


def blend(annotated: Annotated, small: Scores) -> None:
    """Reads `intent` and `scores`, and changes `scores`. `small` is what the small scorer says."""
    sections, flags, status = annotated.scores
    sections = np.where(sections > _RULED_OUT, _mixed(sections, small.sections), sections)
    sections[:, REASON] += CRF_WEIGHT * np.log(2 * annotated.intent[annotated.lines.utterance] + 0.02)
    if flags is not None and small.flags is not None:
        flags = _mixed(flags, np.maximum(small.flags, _LEAST_FLAG))
    if status is not None and small.status is not None:
        status = _mixed(status, small.status)
    annotated.scores = Scores(sections, flags, status)


def _mixed(large: Floats, small: Floats) -> Floats:
    return large + SMALL_SHARE * (small - large)
