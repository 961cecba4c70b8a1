"""Ranks a call's utterances as its reason, and says how clearly the best line leads."""

import numpy as np

from callgist.annotated import Annotated
from callgist.arrays import Bools, Floats, Ints, best_rows
from callgist.components.choice import RANKED
from callgist.components.extents import UTTERANCE, extents_of
from callgist.jit import inner, kernel
from callgist.schema.names import REASON

_UNUSABLE = 20  # taken from the log odds of a line that could never be shown
_LIKELY = -4  # log odds above which a reason counts against later ones
_LEAST_ODDS, _MOST_LEAD = -30.0, 6.0


def rank_reasons(annotated: Annotated, usable: Bools, earlier_reason: float) -> tuple[Ints, Ints, Floats]:
    """Return each call's best line, its best utterances, and the evidence for a confidence."""
    lines = annotated.lines
    scores = _discounted(annotated.scores.sections, usable, lines.offsets, earlier_reason)
    # A line that runs over several utterances stands for the one that holds most of it.
    utterance = lines.utterance.copy()
    running_on = np.flatnonzero(lines.tokens[1:] > annotated.batch.tokens.offsets[utterance + 1])
    extents = extents_of(annotated, running_on)
    utterance[running_on] = extents.parts[extents.main, UTTERANCE]
    best, ranking, top = _rank(scores, utterance, lines.offsets)
    return best, ranking, _evidence(top[:, 0], top[:, 1])


def evidence_for(scores: Floats, offsets: Ints) -> tuple[Floats, Ints]:
    """Return the evidence for each call's best line, or NaN where every score is -inf, and that line."""
    padded = np.append(scores, -np.inf)
    best = best_rows(padded[:, None], offsets)[:, 0]
    top, padded[best] = padded[best], -np.inf
    evidence = _evidence(top, padded[best_rows(padded[:, None], offsets)[:, 0]])
    return np.where(best[:, None] < 0, np.nan, evidence), best


def _evidence(top: Floats, second: Floats) -> Floats:
    top = np.maximum(top, _LEAST_ODDS)
    return np.column_stack((top, np.minimum(top - second, _MOST_LEAD), np.ones(len(top))))


@kernel
def _discounted(logits: Floats, usable: Bools, offsets: Ints, earlier_reason: float) -> Floats:
    """Once a likely reason has been given, a later one must be likelier to come first."""
    scores = np.empty(len(logits))
    for call in range(len(offsets) - 1):
        taken = 0.0
        for line in range(offsets[call], offsets[call + 1]):
            scores[line] = logits[line, REASON] + taken - (0 if usable[line] else _UNUSABLE)
            if usable[line] and logits[line, REASON] > _LIKELY:
                taken += earlier_reason * np.log(1 - 0.5 / (1 + np.exp(-logits[line, REASON])))
    return scores


@inner
def _insert(top: Floats, ranking: Ints, score: float, utterance: int) -> int:
    """Enter an utterance in a sorted list, unless it is there with a better score. Return its rank, or -1."""
    rank = 0
    while rank < RANKED - 1 and ranking[rank] != utterance:
        rank += 1
    if score <= top[rank]:
        return -1
    while rank and top[rank - 1] < score:
        top[rank], ranking[rank] = top[rank - 1], ranking[rank - 1]
        rank -= 1
    top[rank], ranking[rank] = score, utterance
    return rank


@kernel
def _rank(scores: Floats, utterance: Ints, offsets: Ints) -> tuple[Ints, Ints, Floats]:
    calls = len(offsets) - 1
    best, ranking, top = np.full(calls, -1), np.full((calls, RANKED), -1), np.full((calls, RANKED), -np.inf)
    for call in range(calls):
        for line in range(offsets[call], offsets[call + 1]):
            if scores[line] > top[call, -1] and _insert(top[call], ranking[call], scores[line], utterance[line]) == 0:
                best[call] = line
    return best, ranking, top
