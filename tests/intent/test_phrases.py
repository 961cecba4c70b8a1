from collections import Counter
from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from callgist.arrays import Ragged, offsets_of
from callgist.papers.intent.phrases import frequent_phrases, index_phrases, match, mine, unpack

utterances = st.lists(st.lists(st.integers(0, 7), max_size=11), min_size=1, max_size=12)


def ragged(rows):
    return Ragged(np.array([word for row in rows for word in row], np.int32), offsets_of([*map(len, rows)]))


def phrases_in(row):
    """Every set of 1, 2 or 3 known words within a window of 1, 3 or 7."""
    return {
        (0,) * (3 - size) + group
        for size, window in ((1, 1), (2, 3), (3, 7))
        for at in range(len(row))
        for group in combinations(sorted(set(row[at : at + window]) - {0}), size)
    }


@given(utterances, st.integers(1, 3))
def test_a_priori_finds_what_counting_everything_does(rows, support):
    counts = Counter(phrase for row in rows for phrase in phrases_in(row))
    found = unpack(frequent_phrases(ragged(rows), support))
    assert set(map(tuple, found.tolist())) == {phrase for phrase, count in counts.items() if count >= support}


@given(utterances)
def test_matching_finds_exactly_the_phrases_that_are_there(rows):
    phrases = sorted(phrases_in([1, 2, 3, 4, 5]))
    found = match(index_phrases(np.array(phrases, np.int32), 8), ragged(rows))
    for row, each in zip(rows, np.split(found.values, found.offsets[1:-1]), strict=True):
        assert sorted(phrases[place] for place in each) == sorted(phrases_in(row) & set(phrases))


def test_mining_keeps_what_marks_the_intent_or_one_side_of_it():
    before, inside, after, both_sides, everywhere = 1, 2, 3, 4, 5
    rows = [[before, 0, 0, 0, both_sides], [inside, 0, 0, 0, everywhere], [after, 0, 0, 0, both_sides]]
    rows = [*rows, [everywhere], [everywhere]] * 4
    mined = mine(ragged(rows), 6, np.arange(20) % 5 == 1, np.arange(0, 21, 5), 0.5, 3)
    assert sorted(mined.phrases[:, 2]) == [before, inside, after]
