"""Mines and matches gapped, unordered phrases around the caller's intent (Ikbal et al., section 2).

A phrase is a row of three word numbers in ascending order, with zeros in front if it is shorter. Its
frequency in a set is the number of the set's utterances that hold it.
"""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from callgist.arrays import Bools, Floats, Ints, Ragged, owners, take_rows
from callgist.jit import inner, kernel

PAIR_WINDOW, TRIPLE_WINDOW = 3, 7
_BITS = 20  # for each word of a phrase packed into one integer
_MOST_WORDS = 1500  # frequent words in a set; the matcher's table is quadratic in them
_MOST_PHRASES = 1500


class Matcher(NamedTuple):
    """Phrases indexed by the words that they use, which are numbered afresh from 1."""

    local: Ints  # [vocabulary]
    singles: Ints  # [word] its phrase + 1
    pairs: Ints  # [word, word] 2 * (their phrase + 1), plus 1 if they are part of a triple
    triple_keys: Ints  # an open-addressed hash table
    triples: Ints
    size: int


class Mined(NamedTuple):
    phrases: Ints  # [phrase, 3]
    ratios: Floats  # [phrase, 3] its frequency in, before and after the intent, over its frequency anywhere


def index_phrases(phrases: Ints, words: int) -> Matcher:
    """Prepare phrases for matching."""
    used = np.union1d(phrases, [0])
    local = np.zeros(words, np.int32)
    local[used] = np.arange(len(used))
    a, b, c = local[phrases].T.astype(np.int64)
    single, pair, triple = np.flatnonzero(b == 0), np.flatnonzero((a == 0) & (b > 0)), np.flatnonzero(a > 0)
    singles, pairs = np.zeros(len(used), np.int32), np.zeros((len(used), len(used)), np.int32)
    singles[c[single]] = single + 1
    pairs[b[pair], c[pair]] = 2 * (pair + 1)
    for left, right in combinations((a[triple], b[triple], c[triple]), 2):
        pairs[left, right] |= 1
    slots = 1 << (8 * len(triple)).bit_length()
    keys, triples = np.zeros(slots, np.int64), np.zeros(slots, np.int32)
    _fill(keys, triples, _packed(a, b, c)[triple], triple)
    return Matcher(local, singles, np.maximum(pairs, pairs.T), keys, triples, len(phrases))


def match(matcher: Matcher, words: Ragged) -> Ragged:
    """Return the distinct phrases in each utterance."""
    return _match(matcher.local.take(words.values), words.offsets, *matcher[1:])


def _packed(a: Ints, b: Ints, c: Ints) -> Ints:
    return (a << _BITS | b) << _BITS | c


@inner
def _slot(keys: Ints, key: int) -> int:
    slot = (key * 0x1E3779B97F4A7C15 >> 40) & (len(keys) - 1)
    while keys[slot] and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return slot


@kernel
def _fill(keys: Ints, values: Ints, new_keys: Ints, new_values: Ints) -> None:
    for place in range(len(new_keys)):
        slot = _slot(keys, new_keys[place])
        keys[slot], values[slot] = new_keys[place], new_values[place]


@inner
def _add_triples(
    word: Any, partners: Ints, pairs: Ints, triple_keys: Ints, triples: Ints, hits: Ints, count: int
) -> int:
    """Add to `hits` the phrases that a word makes with two of its partners, and return their new count."""
    for second in range(len(partners)):
        for third in range(second + 1, len(partners)):
            b, c = partners[second], partners[third]
            if pairs[b, c] & 1:
                low, high = min(word, b, c), max(word, b, c)
                slot = _slot(triple_keys, (low << _BITS | word + b + c - low - high) << _BITS | high)
                hits[count] = triples[slot]
                count += triple_keys[slot] != 0
    return count


@kernel
def _match(
    words: Ints, offsets: Ints, singles: Ints, pairs: Ints, triple_keys: Ints, triples: Ints, size: int
) -> Ragged:
    found = [np.int32(0)][:0]
    ends, seen_in = np.zeros(len(offsets), np.int64), np.full(size, -1, np.int64)
    hits, partners = np.empty(32, np.int32), np.empty(TRIPLE_WINDOW, np.int64)
    for utterance in range(len(offsets) - 1):
        for at in range(offsets[utterance], offsets[utterance + 1]):
            word = np.int64(words[at])
            if word == 0:
                continue
            hits[0] = singles[word] - 1
            count, near = int(hits[0] >= 0), 0
            for other in range(at + 1, min(at + TRIPLE_WINDOW, offsets[utterance + 1])):
                entry = pairs[np.uint32(word), np.uint32(words[other])]
                hits[count], partners[near] = (entry >> 1) - 1, words[other]
                count += (entry > 1) & (other - at < PAIR_WINDOW)
                near += entry & 1
            if near > 1:
                count = _add_triples(word, partners[:near], pairs, triple_keys, triples, hits, count)
            for hit in range(count):
                if seen_in[hits[hit]] != utterance:
                    seen_in[hits[hit]] = utterance
                    found.append(hits[hit])
        ends[utterance + 1] = len(found)
    values = np.empty(len(found), np.int32)
    for place in range(len(found)):
        values[place] = found[place]
    return Ragged(values, ends)


def frequent_phrases(words: Ragged, support: int) -> Ints:
    """Return, packed, the phrases that at least `support` utterances hold: the a-priori algorithm."""
    utterance, values = owners(words.offsets), words.values.astype(np.int64)

    def frequent(keys: Ints, where: Ints, most: int | None = None) -> Ints:
        distinct, number = np.unique(keys, return_inverse=True)
        counts = np.bincount(np.unique(utterance[where] * len(distinct) + number) % max(len(distinct), 1))
        best = np.argsort(-counts, kind="stable")[:most]
        return distinct[best[counts[best] >= support]]

    singles = frequent(values[values > 0], np.flatnonzero(values), _MOST_WORDS)
    values[~np.isin(values, singles)] = 0

    def groups(size: int, window: int, parts: Ints | None = None) -> Ints:
        keys, places = [], []
        for gaps in combinations(range(1, window), size - 1):
            at = np.flatnonzero(utterance[: -gaps[-1]] == utterance[gaps[-1] :])
            group = np.sort([values[at + gap] for gap in (0, *gaps)], axis=0)
            keep = (group[0] > 0) & (np.diff(group, axis=0) > 0).all(axis=0)
            for left, right in combinations(group, 2) if parts is not None else ():
                keep &= np.isin(left << _BITS | right, parts)  # type: ignore[arg-type]
            keys.append(_packed(group[0] * (size == 3), group[-2], group[-1])[keep])
            places.append(at[keep])
        return frequent(np.concatenate(keys), np.concatenate(places))

    # A frequent triple's pairs are frequent within the triple's window, which is wider than their own.
    triples = groups(3, TRIPLE_WINDOW, parts=groups(2, TRIPLE_WINDOW))
    return np.concatenate((singles, groups(2, PAIR_WINDOW), triples))


def unpack(keys: Ints) -> Ints:
    """Turn packed phrases into rows of three words."""
    return (keys[:, None] >> np.array([2 * _BITS, _BITS, 0]) & (1 << _BITS) - 1).astype(np.int32)


def mine(words: Ragged, size: int, intent: Bools, offsets: Ints, threshold: float, support: int) -> Mined:
    """Keep the phrases for which f_int / f_all, or |f_pre - f_fol| / f_all, reaches the threshold."""
    call = owners(offsets)
    adjacent = call[1:] == call[:-1]
    sets = (intent, np.append(intent[1:] & adjacent, False), np.append(False, intent[:-1] & adjacent))
    frequent = []
    for members in sets:
        items, rows = take_rows(words.offsets, np.flatnonzero(members))
        frequent.append(frequent_phrases(Ragged(words.values[items], rows), support))
    keys = np.unique(np.concatenate(frequent))
    found = match(index_phrases(unpack(keys), size), words)
    holder = owners(found.offsets)
    counts = np.stack([np.bincount(found.values[members[holder]], minlength=len(keys)) for members in sets], 1)
    ratios = counts / np.maximum(np.bincount(found.values, minlength=len(keys)), 1)[:, None]
    inside = np.isin(keys, frequent[0]) & (ratios[:, 0] >= threshold)
    around = np.isin(keys, np.concatenate(frequent[1:])) & (abs(ratios[:, 1] - ratios[:, 2]) >= threshold)
    kept = np.flatnonzero(inside | around)
    kept = kept[np.argsort(-(counts * ratios).max(axis=1)[kept], kind="stable")[:_MOST_PHRASES]]
    return Mined(unpack(keys[kept]), ratios[kept].astype(np.float32))
