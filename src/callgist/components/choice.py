"""The budget that every method works under."""

from typing import NamedTuple

import numpy as np

from callgist.annotated import Choice
from callgist.arrays import Ints, row_totals
from callgist.settings import Summarizing
from callgist.text.pack import Batch

RANKED = 10
UNLIMITED = 1 << 60


class Budget(NamedTuple):
    characters: Ints  # [call]
    lines: int
    given: bool  # False where the method chooses the length


def budget_of(batch: Batch, settings: Summarizing) -> Budget:
    """Return each call's budget."""
    characters = np.full(len(batch.calls), settings.max_chars or UNLIMITED)
    if settings.ratio is not None:
        characters = (settings.ratio * row_totals(batch.lengths, batch.offsets)).astype(np.int64)
    return Budget(
        characters, settings.max_lines or UNLIMITED, bool(settings.ratio or settings.max_lines or settings.max_chars)
    )


def same_length(choice: Choice) -> Budget:
    """Return a budget of as many characters, call by call, as a choice used."""
    return Budget(row_totals(choice.parts[:, 2] - choice.parts[:, 1], choice.offsets), UNLIMITED, True)
