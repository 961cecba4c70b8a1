"""The words that a model may keep, and their numbers."""

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat

import msgspec
import numpy as np

from callgist.arrays import Ints, owners
from callgist.text import flags as F
from callgist.text.pack import Batch

FEWEST_CALLS = 3  # A rarer word could identify a caller, so no model keeps it.


class Vocabulary(msgspec.Struct, dict=True):
    """Words numbered from 1. Every other word is 0."""

    words: list[str]

    def __len__(self) -> int:
        return len(self.words) + 1

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, range(1, len(self)), strict=True))

    def number(self, words: Sequence[str]) -> Ints:
        """Return each word's number."""
        return np.fromiter(map(self._numbers.get, words, repeat(0)), np.int32, len(words))

    def extended(self, other: "Vocabulary") -> "Vocabulary":
        """Return this vocabulary, numbered as it is, followed by the other's new words."""
        return Vocabulary(self.words + [word for word in other.words if word not in self._numbers])


def common_words(batch: Batch, spellings: Sequence[str]) -> Vocabulary:
    """Return the spellings, one for each of the batch's words, that enough different calls use."""
    distinct = Vocabulary(sorted(set(spellings) - {""}))
    number = distinct.number(spellings)[batch.tokens.word]
    uses = np.unique(batch.origins[owners(batch.call_tokens)] * len(distinct) + number)
    calls = np.bincount(uses % len(distinct), minlength=len(distinct))[1:]
    return Vocabulary([distinct.words[index] for index in np.flatnonzero(calls >= FEWEST_CALLS)])


def storable_stems(batch: Batch) -> list[str]:
    """Return each word's stem, or "" for numbers, hidden words and words that are not content words."""
    plain = (batch.flags & (F.NUMERIC | F.LETTER) == 0).tolist()
    words = zip(batch.word_stems, batch.forms, plain, strict=True)
    return [stem if keep and form[:1] not in "<" else "" for stem, form, keep in words]
