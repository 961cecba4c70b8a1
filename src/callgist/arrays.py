"""Array types, and the few operations on ragged data that every layer needs."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from callgist.jit import kernel

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


class Ragged(NamedTuple):
    """Rows of unequal length: row i is values[offsets[i] : offsets[i + 1]]."""

    values: Ints  # int32
    offsets: Ints  # int64


def offsets_of(lengths: ArrayLike) -> Ints:
    """Return where each row starts, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def owners(offsets: Ints) -> Ints:
    """Return the row that each item belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def ranges(starts: Ints, ends: Ints) -> Ints:
    """Return the concatenation of range(start, end) for every pair."""
    offsets = offsets_of(ends - starts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts)


def take_rows(offsets: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Return the items of the chosen rows, and those rows' new offsets."""
    starts, ends = offsets[rows], offsets[rows + 1]
    return ranges(starts, ends), offsets_of(ends - starts)


def row_totals(values: NDArray[Any], offsets: Ints) -> Ints:
    """Return the sum of each row of a ragged array of integers or booleans."""
    return np.diff(offsets_of(values)[offsets])


def sigmoid(logits: Floats) -> Floats:
    """Turn log odds into probabilities."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def softmax(logits: Floats) -> Floats:
    """Turn each row's log odds into probabilities."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True, initial=-np.inf))
    return odds / odds.sum(axis=-1, keepdims=True)


def unit(vectors: Floats) -> Floats:
    """Scale each row to length one; a row of zeros stays as it is."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


@kernel
def best_rows(values: Floats, offsets: Ints) -> Ints:
    """Return, for each run of rows and each column, the first row with the highest value; -1 for an empty run."""
    best = np.full((len(offsets) - 1, values.shape[1]), -1, np.int64)
    for run in range(len(offsets) - 1):
        for column in range(values.shape[1]):
            top = -np.inf
            for row in range(offsets[run], offsets[run + 1]):
                if values[row, column] > top:
                    top, best[run, column] = values[row, column], row
    return best


@kernel
def sum_rows(table: Floats, items: Ints, offsets: Ints) -> Floats:
    """Return, for each row of items, the sum of the table's rows that they name."""
    width = table.shape[1]
    totals = np.zeros((len(offsets) - 1, width), table.dtype)
    flat = table.ravel()
    # A loop over a few columns costs more than its sums, so the usual widths keep theirs in registers.
    for row in range(len(offsets) - 1):
        first, stop, done = np.uint64(offsets[row]), np.uint64(offsets[row + 1]), 0
        while width - done >= 4:
            a = b = c = d = totals[row, done]
            for item in range(first, stop):
                at = np.uint64(items[item] * width + done)
                a, b = a + flat[at], b + flat[at + np.uint64(1)]
                c, d = c + flat[at + np.uint64(2)], d + flat[at + np.uint64(3)]
            totals[row, done], totals[row, done + 1], totals[row, done + 2], totals[row, done + 3] = (a, b, c, d)
            done += 4
        if width - done >= 2:
            a = b = totals[row, done]
            for item in range(first, stop):
                at = np.uint64(items[item] * width + done)
                a, b = a + flat[at], b + flat[at + np.uint64(1)]
            totals[row, done], totals[row, done + 1] = a, b
            done += 2
        if width > done:
            a = totals[row, done]
            for item in range(first, stop):
                a += flat[np.uint64(items[item] * width + done)]
            totals[row, done] = a
    return totals


@kernel
def spread_rows(table: Floats, items: Ints, offsets: Ints, amounts: Floats) -> None:
    """Add each row's amounts to the table's rows that its items name. The table must be contiguous."""
    width, flat = table.shape[1], table.ravel()
    for row in range(len(offsets) - 1):
        first, stop = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        for column in range(0, width - 1, 2):  # in pairs, for the same reason as above
            a, b = amounts[row, column], amounts[row, column + 1]
            for item in range(first, stop):
                at = np.uint64(items[item] * width + column)
                flat[at] += a
                flat[at + np.uint64(1)] += b
        for item in range(first, stop if width % 2 else first):
            flat[np.uint64(items[item] * width + width - 1)] += amounts[row, width - 1]


def multiply(rows: Floats, weights: Floats) -> Floats:
    """Return rows @ weights, with both rounded so that a row's result never depends on its place in the batch.

    BLAS adds in an order that depends on the matrix's size. On these grids every sum under 128 is exact in
    float32, so the order cannot matter.
    """
    rounded = rows * np.float32(1 << 7)
    return np.rint(rounded, out=rounded) @ (np.rint(weights * np.float32(1 << 10)) / np.float32(1 << 17))
