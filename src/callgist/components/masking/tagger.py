"""A small CRF that tags each token with its kind of personal data. training/tagger.py trains it."""

from functools import cache, lru_cache
from pathlib import Path

import msgspec
import numpy as np

from callgist import storage
from callgist.arrays import Ints, Ragged, owners
from callgist.chain.crf import Crf, Examples, fit_crf, untrained
from callgist.chain.inference import one_voice, viterbi
from callgist.components.masking.context import ADDRESS, CAPITAL, SECRET, Context, context_of
from callgist.components.masking.lexicon import FAMILIAR, LISTED_NAME, ORDINARY, Words, describe, general
from callgist.jit import inner, kernel
from callgist.schema.names import KINDS
from callgist.text import flags as F
from callgist.text.grams import BUCKETS, bucket
from callgist.text.pack import Batch
from callgist.text.table import GIVEN_NAME, LOWER_CASE, SURNAME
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


_NUMBER, _CLUSTER, _GROUP, _SPELLING = range(4)  # a word's traits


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


@lru_cache(maxsize=4096)
def may_be_name(word: str) -> bool:
    """Whether a word is a known name, or at least no known ordinary word."""
    usage = general(word).usage
    familiar = bundled_tagger().vocabulary.number([word])[0]
    return bool(usage & (GIVEN_NAME | SURNAME)) or not (usage & LOWER_CASE or familiar)


def _traits(batch: Batch, words: Words) -> Ints:
    usage, cluster, spelling = words.general.T[:3]
    group = 32 + usage + 16 * (words.number > 0)
    for place, flag in reversed(list(enumerate(_CLASSES, 1))):
        group[batch.flags & flag > 0] = place
    group = np.where(batch.flags & F.DIGITS, 64 + spelling, group)
    return np.stack((words.number, cluster, group, spelling), 1)


def _features(batch: Batch, words: Words, context: Context) -> tuple[Ragged, Ints, Ints]:
    """Return the features, the sequences and the tokens of the stretches that could hold personal data."""
    places, offsets = _worth_tagging(context)
    values = _hash_features(context, batch.tokens.word, _traits(batch, words), places)
    return Ragged(values.ravel(), np.arange(0, values.size + 1, _WIDTH)), offsets, places


@kernel
def _worth_tagging(context: Context) -> tuple[Ints, Ints]:
    """Most speech is familiar lower-case words far from any number, name or question, and is passed over."""
    flags, case = context.flags, context.case
    places, offsets = np.empty(len(flags), np.int64), np.zeros(len(flags) + 1, np.int64)
    count = sequences = 0
    for utterance in range(len(context.asked)):
        first, stop = context.tokens[utterance], context.tokens[utterance + 1]
        answers = (context.asked[utterance] >> _ASK_SHIFT) & 255 and stop - first < 9
        looked, notable, latest = first, first - 9, first - 9
        for token in range(first, stop):
            while looked < min(token + 3, stop):
                plain = flags[looked] & (FAMILIAR | ORDINARY) == FAMILIAR | ORDINARY and case[looked] != CAPITAL
                notable = looked if not plain or flags[looked] & _NOTABLE else notable
                looked += 1
            if notable >= token - 2 or answers:
                places[count] = token
                count, sequences, latest = count + 1, sequences + (latest != token - 1), token
                offsets[sequences] = count
    return places[:count], offsets[: sequences + 1]


@inner
def _trait(word: Ints, traits: Ints, token: int, first: int, stop: int, trait: int) -> int:
    return traits[word[token], trait] if first <= token < stop else -1


@kernel
def _hash_features(context: Context, word: Ints, traits: Ints, places: Ints) -> Ints:
    flags, case, values, utterance = context.flags, context.case, np.empty((len(places), _WIDTH), np.int32), 0
    for row, token in enumerate(places):
        while context.tokens[utterance + 1] <= token:
            utterance += 1
        first, stop, here = context.tokens[utterance], context.tokens[utterance + 1], word[token]
        number, group, short = traits[here, _NUMBER], traits[here, _GROUP], min((stop - first + 1) // 2, 5)
        before, after = (
            _trait(word, traits, token - 1, first, stop, _NUMBER),
            _trait(word, traits, token + 1, first, stop, _NUMBER),
        )
        look_before = traits[word[token - 1], _GROUP] * 4 + case[token - 1] if token > first else -1
        look_after = traits[word[token + 1], _GROUP] * 4 + case[token + 1] if token + 1 < stop else -1
        broad = 0 if flags[token] & F.NUMERIC else 1 if group < 32 else 2 + (flags[token] >> 56 & 3)
        signs = context.shape[token] & (F.AFTER_COMMA | F.AFTER_STOP | F.GLUED | F.MONEY | F.BEFORE_STOP)
        cue, numeric = 0, int(broad == 0)
        for near in range(max(first, token - 5), token):
            cue = (flags[near] >> _ASK_SHIFT) & 255 if flags[near] & (F.ASKS | F.ASK_WORD | F.ENDING) else cue
        values[row, 0] = bucket(0, number, 0, 0)
        values[row, 1] = bucket(1, traits[here, _CLUSTER], 0, 0)
        values[row, 2] = bucket(2, group * 4 + case[token], 0, 0)
        values[row, 3] = bucket(3, traits[here, _SPELLING], int(number > 0), broad)
        values[row, 4], values[row, 5] = bucket(4, before, broad, 0), bucket(5, after, broad, 0)
        values[row, 6] = bucket(6, _trait(word, traits, token - 2, first, stop, _NUMBER), before, int(broad > 1))
        values[row, 7], values[row, 8] = (
            bucket(7, look_before, broad, case[token]),
            bucket(8, look_after, broad, case[token]),
        )
        far_before, far_after = (
            _trait(word, traits, token - 2, first, stop, _GROUP),
            _trait(word, traits, token + 2, first, stop, _GROUP),
        )
        values[row, 9] = bucket(9, far_before, far_after, numeric)
        values[row, 10] = bucket(10, (context.asked[utterance] >> _ASK_SHIFT) & 255, broad, int(short < 4))
        values[row, 11], values[row, 12] = bucket(11, cue, broad, 0), bucket(12, short, group, 0)
        values[row, 13] = bucket(13, signs, broad, 0)
        values[row, 14] = bucket(14, _trait(word, traits, token - 1, first, stop, _CLUSTER), numeric, 0)
        values[row, 15] = bucket(15, _trait(word, traits, token + 1, first, stop, _CLUSTER), numeric, 0)
    return values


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
            kinds[first:stop] = 1 + KINDS.index(kind if kind in KINDS else "secret")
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
    features, offsets, places = _features(batch, words, context_of(batch, words))
    examples = Examples(features, kinds[places], offsets)
    return Tagger(vocabulary, fit_crf(examples, untrained(BUCKETS, 1 + len(KINDS)), _PENALTY, iterations=150).crf)
