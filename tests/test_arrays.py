import numpy as np
import pytest
from pytest import approx

from callgist.arrays import multiply, spread_rows, sum_rows


@pytest.mark.parametrize("width", range(1, 12))
def test_sums_and_spreads_equal_matrix_products(width):
    random = np.random.default_rng(width)
    table, items, offsets = (random.random((9, width)), random.integers(9, size=30, dtype=np.int32), [0, 0, 7, 30])
    counts = np.array([np.bincount(items[a:b], minlength=9) for a, b in zip(offsets, offsets[1:], strict=False)])
    assert sum_rows(table, items, np.array(offsets)) == approx(counts @ table)
    amounts, spread = random.random((3, width)), table.copy()
    spread_rows(spread, items, np.array(offsets), amounts)
    assert spread == approx(table + counts.T @ amounts)


def test_a_row_of_a_product_does_not_depend_on_the_others():
    random = np.random.default_rng(0)
    rows, weights = random.normal(size=(999, 79)).astype("f4"), random.normal(0, 0.3, (79, 64)).astype("f4")
    product = multiply(rows, weights)
    assert product == approx(rows @ weights, abs=0.05)
    assert all((multiply(rows[at : at + 1], weights) == product[at]).all() for at in range(0, 999, 37))
