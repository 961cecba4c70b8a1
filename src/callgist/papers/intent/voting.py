"""Labels each utterance as intent or not, and ranks them by N-best vote (Ikbal et al., section 3)."""

from functools import cached_property

import msgspec
import numpy as np

from callgist.arrays import Bools, Floats, Ints, Ragged, row_totals, take_rows
from callgist.chain.crf import Crf, Examples, Fit, fit_crf, untrained
from callgist.chain.inference import n_best, one_voice
from callgist.jit import kernel
from callgist.papers.intent.phrases import Matcher, index_phrases, match, mine
from callgist.settings import Training
from callgist.text import flags as F
from callgist.text.pack import Batch
from callgist.text.vocabulary import Vocabulary

PENALTY = 1.0
_ROLES, _POSITIONS = 4, 41  # Utterances past the fortieth share one position.


class IntentFeatures(msgspec.Struct, dict=True):
    """Words, speaker, position, and flags for the phrases in this, the previous and the next utterance."""

    vocabulary: Vocabulary
    phrases: np.ndarray
    ratios: np.ndarray

    def __len__(self) -> int:
        return len(self.vocabulary) + _ROLES + _POSITIONS + 3 * len(self.phrases)

    @cached_property
    def _matcher(self) -> Matcher:
        return index_phrases(self.phrases, len(self.vocabulary))

    def of(self, batch: Batch) -> Ragged:
        """Return the features that are on for each utterance."""
        words = Ragged(self.vocabulary.number(batch.forms).take(batch.tokens.word), batch.tokens.offsets)
        found = match(self._matcher, words)
        return _assemble(*words, *found, batch.role, batch.offsets, len(self.vocabulary), len(self.phrases))


class IntentModel(msgspec.Struct):
    features: IntentFeatures
    crf: Crf
    paths: int

    def marginals(self, batch: Batch) -> Floats:
        """Return P(intent) for each utterance."""
        return self.crf.marginals(self.features.of(batch), batch.offsets)[:, 1]

    def votes(self, batch: Batch) -> Ints:
        """Return how many of the best paths flag each utterance: the paper's equation 1."""
        scores = self.crf.scores(self.features.of(batch))
        return n_best(self.crf.chain, scores, one_voice(batch.offsets), self.paths).states.sum(axis=0)


@kernel
def _assemble(
    words: Ints, word_offsets: Ints, found: Ints, found_offsets: Ints, role: Ints, offsets: Ints,
    vocabulary: int, phrases: int,
) -> Ragged:  # fmt: skip
    values = np.empty(len(words) + 3 * len(found) + 2 * len(role) + 1, np.int32)
    ends, seen_in = np.zeros(len(role) + 1, np.int64), np.full(vocabulary, -1, np.int64)
    count = 0
    for call in range(len(offsets) - 1):
        for utterance in range(offsets[call], offsets[call + 1]):
            for at in range(word_offsets[utterance], word_offsets[utterance + 1]):
                values[count] = word = words[at]
                count += seen_in[word] != utterance
                seen_in[word] = utterance
            values[count] = vocabulary + role[utterance]
            values[count + 1] = vocabulary + _ROLES + min(utterance - offsets[call], _POSITIONS - 1)
            count += 2
            for near in range(max(utterance - 1, offsets[call]), min(utterance + 2, offsets[call + 1])):
                block = vocabulary + _ROLES + _POSITIONS + (near - utterance + 1) * phrases
                for at in range(found_offsets[near], found_offsets[near + 1]):
                    values[count] = block + found[at]
                    count += 1
            ends[utterance + 1] = count
    return Ragged(values[:count], ends)


def intent_labels(batch: Batch) -> tuple[Bools, Bools]:
    """Return which utterances are marked as the reason, and for which calls that is known."""
    marked, known = batch.token_marks("reason")
    return row_totals(marked, batch.tokens.offsets) > 0, known


def train_intent(
    batch: Batch, intent: Bools, calls: Ints, vocabulary: Vocabulary, settings: Training, base: IntentModel | None
) -> tuple[IntentModel, Fit]:
    """Train on the given calls, all of which have reason marks, starting from `base` if there is one."""
    utterances, offsets = take_rows(batch.offsets, calls)
    vocabulary = base.features.vocabulary.extended(vocabulary) if base else vocabulary
    phrases: Ints
    ratios: Floats
    phrases, ratios = np.zeros((0, 3), np.int32), np.zeros((0, 3), np.float32)
    if settings.phrases:
        tokens, rows = take_rows(batch.tokens.offsets, utterances)
        # A phrase of number words could spell a repeat caller's account number.
        number = np.where(batch.flags & F.NUMERIC, 0, vocabulary.number(batch.forms))
        words = Ragged(number[batch.tokens.word[tokens]], rows)
        phrases, ratios = mine(
            words, len(vocabulary), intent[utterances], offsets, settings.phrase_threshold, settings.phrase_support
        )
    features, prior = _widen(IntentFeatures(vocabulary, phrases, ratios), base)
    found = features.of(batch)
    items, rows = take_rows(found.offsets, utterances)
    fit = fit_crf(Examples(Ragged(found.values[items], rows), intent[utterances].astype(int), offsets), prior, PENALTY)
    return IntentModel(features, fit.crf, settings.paths), fit


def _widen(new: IntentFeatures, base: IntentModel | None) -> tuple[IntentFeatures, Crf]:
    """Put the base's phrases before the new ones, and lay the base's weights out to match."""
    if base is None:
        return new, untrained(len(new), 2)
    old, known = base.features, set(map(tuple, base.features.phrases))
    fresh = np.array([tuple(phrase) not in known for phrase in new.phrases], bool)
    both = IntentFeatures(
        new.vocabulary, np.vstack((old.phrases, new.phrases[fresh])), np.vstack((old.ratios, new.ratios[fresh]))
    )
    blocks = len(old.vocabulary) + _ROLES + _POSITIONS + len(old.phrases) * np.arange(1, 4)
    gaps = np.repeat([len(old.vocabulary), *blocks], [len(new.vocabulary) - len(old.vocabulary), *[fresh.sum()] * 3])
    return both, Crf(np.insert(base.crf.weights, gaps, 0, axis=0), base.crf.transitions)
