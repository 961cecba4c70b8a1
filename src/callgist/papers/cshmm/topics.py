"""Topic labels for utterances, from LDA over whole calls (Higashinaka et al., section 4)."""

import warnings

import numpy as np

from callgist.arrays import Floats, Ints, Ragged, sum_rows
from callgist.errors import require
from callgist.jit import kernel

_SWEEPS = 200
_MOST_WORDS = 1_000_000  # LDA sees calls up to this many words; more barely moves the topics.


@kernel
def known_words(number: Ints, word: Ints, offsets: Ints) -> Ragged:
    """Return each row's tokens as their numbers in a vocabulary, without those that it lacks."""
    values, kept = np.empty(len(word) + 1, np.int32), np.zeros(len(offsets), np.int64)
    count = 0
    for row in range(len(offsets) - 1):
        for token in range(offsets[row], offsets[row + 1]):
            values[count] = number[word[token]]
            count += values[count] > 0
        kept[row + 1] = count
    return Ragged(values[:count], kept)


def fit_topics(documents: Ragged, words: int, topics: int, seed: int) -> Floats:
    """Return P(topic | word) as [word, topic]. Rows of words that LDA never saw are zero."""
    lda = require("tomotopy", "train").LDAModel(k=topics, seed=seed)
    order = np.random.default_rng(seed).permutation(len(documents.offsets) - 1)
    lengths = np.diff(documents.offsets)[order]
    for call in order[(lengths > 0) & (np.cumsum(lengths) - lengths < _MOST_WORDS)]:
        lda.add_doc(documents.values[documents.offsets[call] : documents.offsets[call + 1]].astype(str).tolist())
    with warnings.catch_warnings(action="ignore"):
        lda.train(_SWEEPS, workers=1)  # More workers would not repeat.
    joint = np.array([lda.get_topic_word_dist(topic) for topic in range(topics)]).T * lda.get_count_by_topics()
    table = np.zeros((words, topics), np.float32)
    table[[int(word) for word in lda.used_vocabs]] = joint / joint.sum(axis=1, keepdims=True)
    return table


def label_utterances(topics: Floats, words: Ragged) -> Ints:
    """Return argmax over z of the sum of P(z | w), counted from 1; 0 labels an utterance with no content word."""
    sums = sum_rows(topics, *words)
    return np.where(np.diff(words.offsets) > 0, sums.argmax(axis=1) + 1, 0).astype(np.int32)
