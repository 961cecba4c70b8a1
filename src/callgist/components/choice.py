"""What every method returns, and the budget that it works under."""

from typing import NamedTuple

import numpy as np

from callgist.arrays import Floats, Ints, row_totals
from callgist.settings import Summarizing
from callgist.text.pack import Batch

RANKED = 10
UNLIMITED = 1 << 60


class Budget(NamedTuple):
    characters: Ints  # [call]
    lines: int
    given: bool  # False where the method chooses the length


class Choice(NamedTuple):
    """Parts of utterances, as offsets into the batch's text."""

    parts: Ints  # [part, 4] utterance, start, end and section, in call order
    offsets: Ints  # [call + 1]
    reason: Ints  # [call, 3] utterance, start and end; -1 where there is none
    confidence: Floats  # [call] NaN where the method has none
    ranking: Ints  # [call, RANKED] utterances, best first, then -1


def budget_of(batch: Batch, settings: Summarizing) -> Budget:
    """Return each call's budget."""
    characters = np.full(len(batch.calls), settings.max_chars or UNLIMITED)
    if settings.ratio is not None:
        characters = (settings.ratio * row_totals(batch.lengths, batch.offsets)).astype(np.int64)
    return Budget(
        characters, settings.max_lines or UNLIMITED, bool(settings.ratio or settings.max_lines or settings.max_chars)
    )
