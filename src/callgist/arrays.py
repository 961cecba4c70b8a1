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


@kernel
def sum_rows(table: Floats, items: Ints, offsets: Ints) -> Floats:
    """Return, for each row of items, the sum of the table's rows that they name."""
    totals = np.zeros((len(offsets) - 1, table.shape[1]), table.dtype)
    for row in range(len(offsets) - 1):
        for item in range(offsets[row], offsets[row + 1]):
            source = np.uint32(items[item])
            for column in range(table.shape[1]):
                totals[row, column] += table[source, column]
    return totals


@kernel
def spread_rows(table: Floats, items: Ints, offsets: Ints, amounts: Floats) -> None:
    """Add each row's amounts to the table's rows that its items name: the transpose of sum_rows."""
    for row in range(len(offsets) - 1):
        for item in range(offsets[row], offsets[row + 1]):
            target = np.uint32(items[item])
            for column in range(table.shape[1]):
                table[target, column] += amounts[row, column]


@kernel
def multiply(rows: Floats, weights: Floats) -> Floats:
    """Return rows @ weights. Unlike BLAS, a row's result never depends on its place in the batch."""
    inner, width = weights.shape
    product = np.zeros((len(rows), width), np.float32)
    for row in range(len(rows)):
        for i in range(0, inner - 3, 4):
            a, b, c, d = rows[row, i], rows[row, i + 1], rows[row, i + 2], rows[row, i + 3]
            for j in range(width):
                product[row, j] += (
                    a * weights[i, j] + b * weights[i + 1, j] + c * weights[i + 2, j] + d * weights[i + 3, j]
                )
        for i in range(inner - inner % 4, inner):
            for j in range(width):
                product[row, j] += rows[row, i] * weights[i, j]
    return product
