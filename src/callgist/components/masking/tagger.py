"""A small CRF that tags each token with its kind of personal data. training/tagger.py trains it."""

import zlib
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from callgist import storage
from callgist.arrays import Ints, Ragged, owners
from callgist.chain.crf import Crf, Examples, fit_crf, untrained
from callgist.chain.inference import one_voice, viterbi
from callgist.jit import kernel
from callgist.components.masking.context import (
    ADDRESS,
    FAMILIAR,
    KINDS,
    LISTED_NAME,
    ORDINARY,
    SECRET,
    Context,
    context_of,
    word_flags,
)
from callgist.text import flags as F
from callgist.text.grams import BUCKETS, bucket
from callgist.text.pack import Batch
from callgist.text.table import GIVEN_NAME, LOWER_CASE, SURNAME, word_table
from callgist.text.vocabulary import Vocabulary, common_words

FOLDER = Path(__file__).with_name("data")
_WIDTH = 16  # features a token
_PENALTY = 1.5
_CAUTION = 1.0  # taken from the score of "not personal" at each token: a leak costs more than a masked word
_ASK_SHIFT = 28  # brings the ASK_ flags down to the lowest byte
_NOTABLE = F.NUMERIC | F.TITLE | F.STREET | F.MAIL_SIGN | F.MONTH | F.ASK_NAME | F.ASK_WORD | LISTED_NAME
_CLASSES = (
    F.DIGITS, F.CODE, F.DIGIT_WORD, F.TENS, F.SCALE, F.ORDINAL, F.ZERO | F.REPEATER, F.MONTH, F.LETTER, F.TITLE,
    F.UNIT, F.STREET, F.PHONETIC, F.MAIL_END, F.MAIL_SIGN, F.DETERMINER, F.COURTESY, F.FUNCTION,
)  # fmt: skip


class Words(NamedTuple):
    """What is known of each of a batch's distinct words."""

    flags: Ints
    traits: Ints  # [word, 4] its number in the vocabulary, its cluster, its class and its spelling


class Tagger(msgspec.Struct):
    vocabulary: Vocabulary
    crf: Crf

    def tag(self, batch: Batch, words: Words, context: Context) -> Ints:
        """Return each token's kind, or 0."""
        features, offsets, places = _features(batch, words, context)
        scores = self.crf.scores(features)
        scores[:, 0] -= _CAUTION
        kinds = np.zeros(len(context.flags), np.int8)
        kinds[places] = viterbi(self.crf.chain, scores, one_voice(offsets))
        _prune(context, kinds)
        return kinds


@cache
def bundled_tagger() -> Tagger:
    """Load the packaged tagger, once."""
    return storage.load(Tagger, FOLDER, "tagger")


@lru_cache(maxsize=1 << 17)
def _general(word: str) -> tuple[int, int, int]:
    """Return a word's usage, cluster and spelling class. An inflection of an ordinary word is ordinary."""
    table, word = word_table(), word.removesuffix("'s")
    bases = [word.removesuffix(end) + tail for end in ("s", "ed", "ing", "ly") for tail in ("", "e")]
    number, *related = table.vocabulary.number([word, *bases])
    usage = int(table.usage[number]) or int((table.usage[related] & LOWER_CASE).max())
    spelling = min(len(word), 12) if not word.isalpha() or len(word) < 5 else zlib.crc32(word[-2:].encode()) >> 12
    return usage, int(table.cluster[number]), spelling


@lru_cache(maxsize=4096)
def may_be_name(word: str) -> bool:
    """Whether a word is a known name, or at least no known ordinary word."""
    usage = _general(word)[0]
    familiar = bundled_tagger().vocabulary.number([word])[0]
    return bool(usage & (GIVEN_NAME | SURNAME)) or not (usage & LOWER_CASE or familiar)


def describe(batch: Batch, vocabulary: Vocabulary) -> Words:
    """Look each distinct word up."""
    usage, cluster, spelling = np.array(list(map(_general, batch.tokens.words)), np.int32).reshape(-1, 3).T
    number = vocabulary.number(batch.forms)
    group = 32 + usage + 16 * (number > 0)
    for place, flag in reversed(list(enumerate(_CLASSES, 1))):
        group[batch.flags & flag > 0] = place
    group = np.where(batch.flags & F.DIGITS, 64 + spelling, group)
    return Words(word_flags(batch.flags, usage, number), np.stack((number, cluster, group, spelling), 1))


def _features(batch: Batch, words: Words, context: Context) -> tuple[Ragged, Ints, Ints]:
    values, offsets, places = _hash_features(context, batch.tokens.word, words.traits)
    return Ragged(values, np.arange(0, len(values) + 1, _WIDTH)), offsets, places


@kernel
def _hash_features(context: Context, word: Ints, traits: Ints) -> tuple[Ints, Ints, Ints]:
    """Return the features, the sequences and the tokens of the stretches that could hold personal data.

    Most speech is familiar lower-case words far from any number, name or question, and is not worth tagging.
    """
    flags, shape, case = context.flags, context.shape, context.case
    values, places = np.empty(len(word) * _WIDTH, np.int32), np.empty(len(word), np.int64)
    offsets = np.zeros(len(word) + 1, np.int64)
    count = sequences = 0
    for utterance in range(len(context.asked)):
        first, stop = context.tokens[utterance], context.tokens[utterance + 1]
        question = (context.asked[utterance] >> _ASK_SHIFT) & 255
        short, cue, cue_at, notable = min((stop - first + 1) // 2, 5), 0, first - 9, first - 9
        looked, open_ = first, False
        for token in range(first, stop):
            while looked < min(token + 3, stop):
                plain = flags[looked] & (FAMILIAR | ORDINARY) == FAMILIAR | ORDINARY and case[looked] < 3
                if not plain or flags[looked] & _NOTABLE:
                    notable = looked
                looked += 1
            if notable >= token - 2 or (question and short < 5):
                here = word[token]
                number, cluster, group, spelling = (traits[here, 0], traits[here, 1], traits[here, 2], traits[here, 3])
                w1 = w2 = n1 = g1 = g2 = h1 = h2 = c1 = d1 = -1
                if token > first:
                    w1, c1 = traits[word[token - 1], 0], traits[word[token - 1], 1]
                    g1 = traits[word[token - 1], 2] * 4 + case[token - 1]
                if token > first + 1:
                    w2, g2 = traits[word[token - 2], 0], traits[word[token - 2], 2]
                if token + 1 < stop:
                    n1, d1 = traits[word[token + 1], 0], traits[word[token + 1], 1]
                    h1 = traits[word[token + 1], 2] * 4 + case[token + 1]
                if token + 2 < stop:
                    h2 = traits[word[token + 2], 2]
                look = group * 4 + case[token]
                broad = 0 if flags[token] & F.NUMERIC else 1 if group < 32 else 2 + (flags[token] >> 56 & 3)
                marks = shape[token] & (F.AFTER_COMMA | F.AFTER_STOP | F.GLUED | F.MONEY | F.BEFORE_STOP)
                near = cue if token - cue_at <= 5 else 0
                at = count * _WIDTH
                values[at] = bucket(0, number, 0, 0)
                values[at + 1] = bucket(1, cluster, 0, 0)
                values[at + 2] = bucket(2, look, 0, 0)
                values[at + 3] = bucket(3, spelling, int(number > 0), broad)
                values[at + 4] = bucket(4, w1, broad, 0)
                values[at + 5] = bucket(5, n1, broad, 0)
                values[at + 6] = bucket(6, w2, w1, int(broad > 1))
                values[at + 7] = bucket(7, g1, broad, case[token])
                values[at + 8] = bucket(8, h1, broad, case[token])
                values[at + 9] = bucket(9, g2, h2, int(broad == 0))
                values[at + 10] = bucket(10, question, broad, int(short < 4))
                values[at + 11] = bucket(11, near, broad, 0)
                values[at + 12] = bucket(12, short, group, 0)
                values[at + 13] = bucket(13, marks, broad, 0)
                values[at + 14] = bucket(14, c1, int(broad == 0), 0)
                values[at + 15] = bucket(15, d1, int(broad == 0), 0)
                places[count] = token
                count, sequences, open_ = count + 1, sequences + (not open_), True
                offsets[sequences] = count
            else:
                open_ = False
            if flags[token] & (F.ASKS | F.ASK_WORD | F.ENDING):
                cue, cue_at = (flags[token] >> _ASK_SHIFT) & 255, token
    return values[: count * _WIDTH], offsets[: sequences + 1], places[:count]


@kernel
def _prune(context: Context, kinds: Ints) -> None:
    """A chain that has started a long span is slow to stop. Take everyday words back out of it."""
    flags = context.flags
    for utterance in range(len(context.asked)):
        first, stop = context.tokens[utterance], context.tokens[utterance + 1]
        tagged, nearby = False, context.asked[utterance]
        for token in range(first, stop):
            tagged |= kinds[token] > 0
            nearby |= flags[token]
        for token in range(stop - 1 if tagged else first - 1, first - 1, -1):
            word, kind = flags[token], kinds[token]
            last = token + 1 == stop or kinds[token + 1] != kind
            if word & (F.WEEKDAY | F.UNIT) or last and word & F.FUNCTION and not word & F.LETTER:
                kinds[token] = 0
            elif word & ORDINARY and word & FAMILIAR and not word & (F.DIGIT_WORD | F.LETTER):
                grounds = (
                    nearby & (F.STREET | F.ASK_ADDRESS) if kind == ADDRESS else nearby & (F.ASK_WORD | F.ASK_SECRET)
                )
                if kind in (ADDRESS, SECRET) and not grounds:
                    kinds[token] = 0


def personal_kinds(batch: Batch) -> Ints:
    """Return each token's kind according to its call's `personal` marks."""
    kinds = np.zeros(len(batch.tokens.word), np.int64)
    for number, call in enumerate(batch.calls):
        marks = call.marked("personal") or []
        for mark, (first, stop) in zip(marks, batch.marked_tokens(number, marks), strict=True):
            kind = getattr(mark, "kind", None) or "secret"
            kinds[first:stop] = KINDS.index(kind if kind in KINDS else "secret")
    return kinds


def train_tagger(batch: Batch) -> Tagger:
    """Train on calls that all have `personal` marks."""
    kinds = personal_kinds(batch)
    hidden = batch.hiding(kinds > 0)
    vocabulary = common_words(hidden, hidden.forms)
    # Every training word is far likelier to be familiar than a new call's words are, so forget some.
    random = np.random.default_rng(0)
    rare = np.bincount(batch.tokens.word)[batch.tokens.word] < 100
    forgotten = rare & (random.random(len(batch.calls)) < 0.3)[owners(batch.call_tokens)]
    batch = batch.hiding(forgotten & (batch.token_flags & F.FUNCTION == 0))
    words = describe(batch, vocabulary)
    features, offsets, places = _features(batch, words, context_of(batch, words.flags))
    examples = Examples(features, kinds[places], offsets)
    return Tagger(vocabulary, fit_crf(examples, untrained(BUCKETS, len(KINDS)), _PENALTY, iterations=150).crf)
