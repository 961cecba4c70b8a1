"""Hashes combinations of word numbers into a fixed number of features."""

from typing import Any

import numpy as np

from callgist.arrays import Ints, Ragged
from callgist.jit import inner, kernel

BUCKETS = 1 << 16


@inner
def bucket(template: int, a: Any, b: Any, c: Any) -> int:
    """Return the feature for three values in a numbered template. Stored weights depend on this hash."""
    mixed = ((template * 0x2545F491 + a) * 0x1E3779B97F4A7C15 + b) * 0x2545F4914F6CDD1D + c
    return (mixed * 0x1E3779B97F4A7C15 >> 40) & (BUCKETS - 1)


@kernel
def words_and_pairs(number: Ints, word: Ints, offsets: Ints) -> Ragged:
    """Return each row's word pairs, hashed, and its words, numbered after the buckets."""
    values = np.empty(2 * len(word), np.int32)
    for row in range(len(offsets) - 1):
        before = np.int64(-1)
        for token in range(offsets[row], offsets[row + 1]):
            here = np.int64(number[word[token]])
            values[2 * token], values[2 * token + 1] = bucket(0, before, here, 0), BUCKETS + here
            before = here
    return Ragged(values, 2 * offsets)
