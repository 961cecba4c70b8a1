"""Scores lines with no trained scorer, from what holds in any language: who speaks, when, and how much."""

import re
import tomllib
from functools import cache
from pathlib import Path

import numpy as np

from callgist.annotated import Annotated, Scores
from callgist.arrays import Bools, Floats, Ints, offsets_of, owners, row_totals
from callgist.components.scorers import Calibration, Thresholds
from callgist.schema.names import DETAIL, FOLLOW_UP, OUTCOME, PICKED, REASON, SCORED
from callgist.text import flags as F
from callgist.text.pack import Batch, Lines


@cache
def _cues() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("cues.toml").read_text("utf-8"))


class PlainScorer:
    """Stands in where a model has no trained scorer. It gives no confidence."""

    thresholds, calibration, picks = Thresholds(), Calibration(), 0.0

    def score(self, annotated: Annotated) -> Scores:
        """Reads `lines`, `domains` and `intent`."""
        logits = plain_logits(annotated.batch, annotated.lines, annotated.substance, annotated.domains.uncommon)
        if annotated.intent.any():  # The CRF's reason, even when there were too few marks for a scorer.
            logits[:, REASON] += np.log(4 * annotated.intent[annotated.lines.utterance] + 0.3)
        return Scores(logits)


def plain_logits(batch: Batch, lines: Lines, substance: Ints, particular: Floats) -> Floats:
    """The reason is the caller's first substantial line, and details are rich in the words that the call repeats."""
    call, line = owners(lines.offsets), owners(lines.tokens)
    wordy = (substance >= 0) & (batch.token_flags & F.NUMERIC == 0)
    words = row_totals(wordy, lines.tokens)
    _, which, uses = np.unique(
        call[line[wordy]] * len(batch.flags) + substance[wordy], return_inverse=True, return_counts=True
    )
    recurring = np.bincount(line[wordy], np.log1p(np.minimum(uses[which], 4)), len(call))

    def cued(name: str) -> Bools:
        pattern = _cues().get(batch.language, {}).get(name)
        places = [found.start() for found in re.finditer(pattern, batch.text)] if pattern else []
        found = np.zeros(len(call), bool)
        found[line[batch.tokens.end.searchsorted(places, "right")]] = True
        return found

    asks = batch.tokens.shape[lines.tokens[1:] - 1] & F.BEFORE_QUESTION > 0
    identifies = row_totals(batch.token_flags & (F.PERSON | F.INTRODUCE | F.ASK_NAME) > 0, lines.tokens) > 0
    useful = (words >= 2) & ~((cued("routine") | identifies) & (words < 6))
    caller, agent = useful & (lines.role == F.CALLER), useful & (lines.role == F.AGENT) & ~asks
    before = offsets_of(caller & (words >= 3))
    earlier = before[:-1] - before[lines.offsets[call]]
    late = (np.arange(len(call)) - lines.offsets[call]) / np.diff(lines.offsets)[call]
    size = words / (words + 3)
    chances = np.zeros((len(call), SCORED))
    chances[:, REASON] = caller * size * 0.6**earlier * np.where(cued("reason"), 0.44, 0.25)
    chances[:, DETAIL] = (caller | agent) * recurring / (recurring + 6) * (0.4 + 0.3 * particular[lines.utterance])
    chances[:, OUTCOME] = agent * cued("outcome") * (0.25 + 0.4 * late * size)
    chances[:, FOLLOW_UP] = agent * cued("follow_up") * (0.3 + 0.4 * late * size)
    chances[:, PICKED] = chances.max(axis=1, initial=0)
    return np.log((chances + 1e-6) / (1 - chances)).astype(np.float32)
