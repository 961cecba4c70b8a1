"""Turns a scorer's log odds into each call's status and flags."""

import numpy as np

from callgist.annotated import Annotated, Quote
from callgist.arrays import best_rows, softmax
from callgist.components.extents import END, START, UTTERANCE, extents_of
from callgist.components.scorers import Scorer
from callgist.schema.names import FLAGS, STATUSES


def add_status(annotated: Annotated, scorer: Scorer) -> None:
    """Reads `scores`. Sets `status`."""
    if (logits := annotated.scores.status) is not None:
        chances = softmax(scorer.calibration.status * logits.astype(float))
        found = zip(chances.argmax(axis=1).tolist(), chances.max(axis=1).round(3).tolist(), strict=True)
        annotated.status = [(STATUSES[status], confidence) for status, confidence in found]


def add_flags(annotated: Annotated, scorer: Scorer) -> None:
    """Reads `lines` and `scores`. Sets `flags`, each with the line that shows it best."""
    if (logits := annotated.scores.flags) is None:
        return
    best = best_rows(logits, annotated.lines.offsets)
    calls, flags = np.nonzero(best >= 0)
    raised = logits[best[calls, flags], flags] > np.array(scorer.thresholds.raises)[flags]
    calls, flags = calls[raised], flags[raised]
    extents = extents_of(annotated, best[calls, flags])
    annotated.flags = [[] for _ in best]
    for call, flag, part in zip(calls.tolist(), flags.tolist(), extents.parts[extents.main].tolist(), strict=True):
        annotated.flags[call].append((FLAGS[flag], Quote(part[UTTERANCE], [(part[START], part[END])])))
