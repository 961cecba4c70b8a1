"""Reads each line on its own: a small convolution over word vectors, plus weights on words and word pairs."""

from typing import NamedTuple

import msgspec
import numpy as np

from callgist.arrays import Floats, Ints, multiply, offsets_of, ranges, sigmoid, sum_rows
from callgist.components.scorers.small.adam import Adam
from callgist.components.scorers.targets import HEADS
from callgist.jit import kernel
from callgist.text.grams import BUCKETS, words_and_pairs
from callgist.text.pack import Batch, Lines
from callgist.text.table import word_table
from callgist.text.vocabulary import Vocabulary

DIMENSIONS, FILTERS, WINDOW = 64, 64, 3
_STEPS, _LARGEST = (512, 10_000)  # integers to one unit of response, and the most that three can add without overflow
_LINES_A_STEP = 256
_WORD_DROPOUT, _FILTER_DROPOUT = 0.22, 0.25
_RATE, _VECTOR_RATE, _GRAM_RATE, _DECAY = 0.004, 0.03, 0.07, 0.3


class Convolution(msgspec.Struct):
    vocabulary: Vocabulary
    vectors: np.ndarray  # [word, dimension] added to the word table's
    filters: np.ndarray  # [dimension, window * filter]
    role_bias: np.ndarray  # [role, filter]
    output: np.ndarray  # [filter, head]
    bias: np.ndarray  # [role, head]
    grams: np.ndarray  # [bucket + word, head]

    def logits(self, batch: Batch, lines: Lines) -> Floats:
        """Return each line's log odds for each head."""
        number, word = self.vocabulary.number(batch.forms), batch.tokens.word
        responses = multiply(general_vectors(batch) + self.vectors[number], self.filters)
        pooled = _pool(_in_integers(responses), 1 / _STEPS, word, lines.tokens, self.role_bias, lines.role)
        sparse = sum_rows(self.grams, *words_and_pairs(number, word, lines.tokens))
        return multiply(pooled, self.output) + sparse + self.bias[lines.role]


class Sample(NamedTuple):
    """A few lines, with a vector and a number for every token."""

    general: Floats
    number: Ints
    tokens: Ints  # [line + 1]
    role: Ints
    values: Floats  # [line, head]
    weights: Floats  # [line, head]
    kept: Floats  # [line, filter] dropout


def general_vectors(batch: Batch) -> Floats:
    """Return each word's vector in the packaged table, which knows English only."""
    table = word_table()
    rows = table.vocabulary.number(batch.tokens.words)
    missing = np.flatnonzero((rows == 0) | (rows >= len(table.vectors))).tolist()
    rows[missing] = table.vocabulary.number([batch.word_stems[word] for word in missing])
    return table.embed(rows * (batch.language == "en"), DIMENSIONS)


@kernel
def _pool(responses: Floats | Ints, scale: float, word: Ints, tokens: Ints, role_bias: Floats, role: Ints) -> Floats:
    """Return each filter's strongest response in each line, rectified. The last row of responses is zeros."""
    pooled, flat = np.empty((len(role), FILTERS), np.float32), responses.ravel()
    best, row, edge = np.empty(FILTERS, responses.dtype), WINDOW * FILTERS, len(responses) - 1
    for line in range(len(role)):
        first, stop = tokens[line], tokens[line + 1]
        for j in range(FILTERS):
            best[j] = -3 * _LARGEST
        for token in range(first, stop):
            left = np.uint64((word[token - 1] if token > first else edge) * row)
            here = np.uint64(word[token] * row + FILTERS)
            right = np.uint64((word[token + 1] if token + 1 < stop else edge) * row + 2 * FILTERS)
            for j in range(np.uint64(FILTERS)):
                best[j] = max(best[j], responses.dtype.type(flat[left + j] + flat[here + j] + flat[right + j]))
        for j in range(FILTERS):
            value = np.float32(best[j]) * np.float32(scale) + role_bias[role[line], j]
            pooled[line, j] = max(value, np.float32(0))
    return pooled


@kernel
def _in_integers(responses: Floats) -> Ints:
    """Pooling is four times as fast on 16-bit integers, whose rounding is far below the responses' noise."""
    rounded = np.zeros((len(responses) + 1, responses.shape[1]), np.int16)
    source, target, most = responses.ravel(), rounded.ravel(), np.float32(_LARGEST)
    for at in range(len(source)):
        target[at] = np.int16(np.rint(min(max(source[at] * np.float32(_STEPS), -most), most)))
    return rounded


@kernel
def _unpool(responses: Floats, tokens: Ints, gradient: Floats) -> Floats:
    """Send each line's gradient back to the window that won. Here every token has its own responses."""
    spread = np.zeros(responses.shape, np.float32)
    best, winner = np.empty(FILTERS, np.float32), np.empty(FILTERS, np.int32)
    for line in range(len(gradient)):
        first, stop = tokens[line], tokens[line + 1]
        for j in range(FILTERS):
            best[j] = -1e9
        for token in range(first, stop):
            left, right = np.uint32(max(token - 1, first)), np.uint32(min(token + 1, stop - 1))
            has_left, has_right = np.float32(token > first), np.float32(token + 1 < stop)
            for j in range(FILTERS):
                value = has_left * responses[left, j] + responses[np.uint32(token), FILTERS + j]
                value += has_right * responses[right, 2 * FILTERS + j]
                winner[j] = np.int32(token) if value > best[j] else winner[j]
                best[j] = value if value > best[j] else best[j]
        for j in range(FILTERS):
            for place in range(WINDOW):
                if first <= winner[j] + place - 1 < stop:
                    spread[winner[j] + place - 1, place * FILTERS + j] = gradient[line, j]
    return spread


def gradients(convolution: Convolution, sample: Sample) -> tuple[Floats, Floats, list[Floats]]:
    """Return the cross-entropy's gradient for each line's logits, each token's vector and the dense weights."""
    places = np.arange(len(sample.number), dtype=np.int32)
    inputs = sample.general + convolution.vectors[sample.number]
    responses = inputs @ convolution.filters
    padded = np.pad(responses, ((0, 1), (0, 0)))
    pooled = _pool(padded, 1.0, places, sample.tokens, convolution.role_bias, sample.role) * sample.kept
    sparse = sum_rows(convolution.grams, *words_and_pairs(sample.number, places, sample.tokens))
    errors = (
        sigmoid(pooled @ convolution.output + sparse + convolution.bias[sample.role]) - sample.values
    ) * sample.weights
    at_pool = errors @ convolution.output.T * sample.kept * (pooled > 0)
    at_responses = _unpool(responses, sample.tokens, at_pool)
    roles = np.eye(len(convolution.bias), dtype=np.float32)[sample.role].T
    dense = [inputs.T @ at_responses, roles @ at_pool, pooled.T @ errors, roles @ errors]
    return errors, at_responses @ convolution.filters.T, dense


@kernel
def _adagrad(table: Floats, squares: Floats, items: Ints, offsets: Ints, gradient: Floats, rate: float) -> None:
    """Update only the rows that were used, each at its own rate."""
    for row in range(len(offsets) - 1):
        size = 0.0
        for j in range(table.shape[1]):
            size += gradient[row, j] * gradient[row, j]
        for item in range(offsets[row], offsets[row + 1]):
            target = np.uint32(items[item])
            squares[target] += size
            step = np.float32(rate / np.sqrt(squares[target]))
            for j in range(table.shape[1]):
                table[target, j] -= step * gradient[row, j]


def new_convolution(vocabulary: Vocabulary, base: Convolution | None, random: np.random.Generator) -> Convolution:
    """Return a copy of `base` with room for more words, or a random convolution."""

    def noise(scale: float, *shape: int) -> Floats:
        return (scale * random.standard_normal(shape)).astype(np.float32)

    if base is None:
        return Convolution(
            vocabulary, noise(0.1, len(vocabulary), DIMENSIONS), noise(0.08, DIMENSIONS, WINDOW * FILTERS),
            noise(0, 3, FILTERS), noise(0.02, FILTERS, HEADS), noise(0, 3, HEADS) - 3,
            noise(0, BUCKETS + len(vocabulary), HEADS),
        )  # fmt: skip
    vocabulary = base.vocabulary.extended(vocabulary)
    added = np.zeros(len(vocabulary) - len(base.vocabulary), int)  # New words start as the unknown word.
    return Convolution(
        vocabulary, np.vstack((base.vectors, base.vectors[added])), base.filters.copy(), base.role_bias.copy(),
        base.output.copy(), base.bias.copy(), np.vstack((base.grams, base.grams[BUCKETS + added])),
    )  # fmt: skip


def fit_convolution(
    convolution: Convolution, batch: Batch, lines: Lines, values: Floats, weights: Floats, schedule: Ints,
    pace: float, random: np.random.Generator,
) -> None:  # fmt: skip
    """Train in place on the lines of `schedule`, in its order. A `pace` under 1 stays near where it started."""
    general, number = general_vectors(batch), convolution.vocabulary.number(batch.forms)
    steps = np.array_split(schedule, -(-len(schedule) // _LINES_A_STEP))
    dense = [convolution.filters, convolution.role_bias, convolution.output, convolution.bias]
    adam = Adam(dense, _RATE * pace, len(steps), _DECAY, anchored=pace < 1)
    vector_squares, gram_squares = np.ones(len(convolution.vectors)), np.ones(len(convolution.grams))
    for chosen in steps:
        starts, ends = lines.tokens[chosen], lines.tokens[chosen + 1]
        word = batch.tokens.word[ranges(starts, ends)]
        chance = random.random(len(word))
        sample = Sample(
            general[word] * (chance > _WORD_DROPOUT / 2)[:, None],
            number[word] * (chance > _WORD_DROPOUT),
            offsets_of(ends - starts),
            lines.role[chosen],
            values[chosen],
            weights[chosen],
            (random.random((len(chosen), FILTERS)) > _FILTER_DROPOUT) / np.float32(1 - _FILTER_DROPOUT),
        )
        errors, at_inputs, at_dense = gradients(convolution, sample)
        adam.update(at_dense)
        each = np.arange(len(word) + 1)
        _adagrad(convolution.vectors, vector_squares, sample.number, each, at_inputs, _VECTOR_RATE)
        grams = words_and_pairs(sample.number, each[:-1].astype(np.int32), sample.tokens)
        _adagrad(convolution.grams, gram_squares, *grams, errors, _GRAM_RATE)
