"""Cuts a call into lines: sentences or clauses, which may run over a speaker's fragments.

A learned cutter proposes boundaries where punctuation is missing. Rules veto any that could change meaning.
"""

import msgspec
import numpy as np

from callgist.annotated import Annotated
from callgist.arrays import Bools, Floats, Ints, Ragged, owners, row_totals, sum_rows
from callgist.chain.crf import Examples, fit_crf, untrained
from callgist.jit import inner, kernel
from callgist.schema.names import SECTIONS
from callgist.text import flags as F
from callgist.text.grams import BUCKETS, bucket
from callgist.text.pack import Batch, Lines
from callgist.text.vocabulary import Vocabulary

# What stands before a token.
_JOINED, _CLAUSE_GAP, _WORD_GAP, _BREAK, _SENTENCE, _TURN = range(6)
_CUT = -0.7  # log odds of a boundary, above which a line is cut inside an utterance
_KEEP_APART = -2.6  # and above which two utterances of one speaker stay apart
_SHORTEST, _LONG, _LONGEST = (3, 22, 60)  # tokens; past _LONG the cutter grows keener, and at _LONGEST it must cut
_LONGEST_PUNCTUATED = 45  # tokens a full stop; with fewer stops, an utterance is read as having none
_WIDTH = 9


class Cutter(msgspec.Struct):
    vocabulary: Vocabulary
    weights: np.ndarray  # [bucket, 1] log odds of a boundary


def add_lines(annotated: Annotated, cutter: Cutter | None) -> None:
    """Reads the batch. Sets `lines`."""
    annotated.lines = cut(annotated.batch, cutter)


def cut(batch: Batch, cutter: Cutter | None) -> Lines:
    """Return the batch's lines. With no cutter, they are its sentences."""
    tokens = batch.tokens
    gaps, aside = _find_gaps(batch.token_flags, tokens.shape, tokens.offsets, batch.speaker, batch.offsets)
    odds = np.where(gaps == _BREAK, np.float32(9), np.float32(-9))
    if cutter is not None:
        places, features = _features(batch, cutter.vocabulary, gaps, aside)
        odds[places] = sum_rows(cutter.weights, *features)[:, 0]
    starts = _choose(batch.token_flags, gaps, odds)
    utterance = tokens.offsets.searchsorted(starts, "right") - 1
    offsets = starts.searchsorted(batch.call_tokens)
    return Lines(np.append(starts, len(gaps)), offsets, utterance, gaps[starts] < _BREAK, batch.role[utterance])


def _features(batch: Batch, vocabulary: Vocabulary, gaps: Ints, aside: Bools) -> tuple[Ints, Ragged]:
    places, values = _hash(vocabulary.number(batch.forms), batch.tokens.word, gaps, aside, batch.call_tokens)
    return places, Ragged(values, np.arange(0, len(values) + 1, _WIDTH))


@inner
def _only_listens(flags: Ints, shape: Ints, first: int, stop: int) -> bool:
    listens = stop - first <= 2
    for token in range(first, stop if listens else first):
        listens &= flags[token] & F.BACKCHANNEL != 0 or shape[token] & F.BRACKETED != 0
    return listens


@inner
def _is_abbreviated(flags: Ints, shape: Ints, token: int) -> bool:
    """Whether the dot before a token ends "Dr.", an initial or the "Feb." of a date, and not a sentence."""
    before, runs_on = flags[token - 1], not shape[token] & F.CAPITAL
    shortened = before & (F.ABBREVIATION | F.LETTER) or before & F.SHORT_FORM and runs_on
    return bool(shape[token] & F.AFTER_DOT and shortened)


@inner
def _gaps_inside(flags: Ints, shape: Ints, first: int, stop: int, gaps: Ints) -> None:
    stops = 0
    for token in range(first, stop):
        stops += shape[token] & F.BEFORE_STOP != 0
    punctuated = stop - first < _LONGEST_PUNCTUATED * stops
    for token in range(first + 1, stop):
        if shape[token] & F.AFTER_STOP and not _is_abbreviated(flags, shape, token):
            gaps[token] = _SENTENCE
        elif shape[token] & F.GLUED:
            continue
        elif not punctuated:
            gaps[token] = _WORD_GAP
        elif shape[token] & F.AFTER_COMMA or flags[token] & F.JOINER:
            gaps[token] = _CLAUSE_GAP


@kernel
def _find_gaps(flags: Ints, shape: Ints, tokens: Ints, speaker: Ints, calls: Ints) -> tuple[Ints, Bools]:
    """Classify the gap before each token, and find the back-channels that interrupt a sentence."""
    gaps, aside = np.zeros(len(flags), np.int8), np.zeros(len(flags), np.bool_)
    for call in range(len(calls) - 1):
        talking, last = -1, -1  # the speaker who holds the floor, and their latest token
        for utterance in range(calls[call], calls[call + 1]):
            first, stop = tokens[utterance], tokens[utterance + 1]
            if first == stop:
                continue
            unfinished = last >= 0 and not shape[last] & F.BEFORE_STOP
            resumes = utterance + 1 < calls[call + 1] and speaker[utterance + 1] == talking
            interrupts = unfinished and resumes and speaker[utterance] != talking and last == first - 1
            if interrupts and _only_listens(flags, shape, first, stop):
                aside[first:stop] = True
                continue
            gaps[first] = _TURN if speaker[utterance] != talking else _BREAK if unfinished else _SENTENCE
            _gaps_inside(flags, shape, first, stop, gaps)
            talking, last = speaker[utterance], stop - 1
    return gaps, aside


@kernel
def _hash(number: Ints, word: Ints, gaps: Ints, aside: Bools, calls: Ints) -> tuple[Ints, Ints]:
    places, values = np.empty(len(word), np.int64), np.empty(len(word) * _WIDTH, np.int32)
    count = 0
    for call in range(len(calls) - 1):
        a = b = np.int64(-1)  # the two words before
        for token in range(calls[call], calls[call + 1]):
            if aside[token]:
                continue
            c = np.int64(number[word[token]])
            if _JOINED < gaps[token] < _SENTENCE:
                d = np.int64(number[word[token + 1]]) if token + 1 < calls[call + 1] else -1
                e = np.int64(number[word[token + 2]]) if token + 2 < calls[call + 1] else -1
                at, seen = count * _WIDTH, int(gaps[token] == _CLAUSE_GAP)
                values[at], values[at + 1] = bucket(0, seen, 0, 0), bucket(1, c, seen, 0)
                values[at + 2], values[at + 3] = bucket(2, b, 0, 0), bucket(3, b, c, 0)
                values[at + 4], values[at + 5] = bucket(4, c, d, 0), bucket(5, a, b, 0)
                values[at + 6], values[at + 7] = bucket(6, d, seen, 0), bucket(7, c, d, e)
                values[at + 8] = bucket(8, d, e, seen)
                places[count] = token
                count += 1
            a, b = b, c
    return places[:count], values[: count * _WIDTH]


@kernel
def _choose(flags: Ints, gaps: Ints, odds: Floats) -> Ints:
    """Return the first token of each line."""
    starts, count = np.empty(len(flags), np.int64), 0
    said, length, conditional, opening = 0, 0, False, False  # `said` leaves out an opening "okay so"
    for token in range(len(flags)):
        gap, word = gaps[token], flags[token]
        new = gap >= _SENTENCE
        if _JOINED < gap < _SENTENCE:
            before = flags[token - 1]
            if gap == _BREAK:
                new = odds[token] > _KEEP_APART and not before & F.DANGLING or length > 30
            else:
                new = said >= _SHORTEST + (gap == _WORD_GAP) and odds[token] > _CUT - 0.1 * max(said - _LONG, 0)
                new = new and not before & (F.DANGLING | F.JOINER) and not (before & F.NEGATION and before & F.FUNCTION)
                # A last word or two is no clause: "thursday morning", "between the cabinet and the house".
                joiner = word & F.JOINER != 0
                ends = token + 2 + joiner >= len(gaps)
                ends = ends or max(gaps[token + 1], gaps[token + 2], gaps[token + 2 + joiner]) >= _BREAK
                opens = word & F.LEAD and not (joiner and token + 1 < len(gaps) and flags[token + 1] & F.DETERMINER)
                new = new and not (ends and gap == _WORD_GAP and not opens)
            if word & F.ATTACHED and said >= _SHORTEST and (gap != _BREAK or length <= 30):
                new = False
            elif new and conditional and (gap == _CLAUSE_GAP or opening and gap == _WORD_GAP):
                new = opening = False  # "if it isn't paid" stays with what then happens
        if (
            new
            or (length >= _LONGEST and not conditional and not flags[token - 1] & F.NEGATION)
            or length >= 2 * _LONGEST
        ):
            starts[count] = token
            count, said, length, conditional, opening = count + 1, 0, 0, False, False
        if word & F.CONDITION and not (length and flags[token - 1] & F.WONDER):
            conditional, opening = True, True
        said += said > 0 or not word & F.LEAD
        length += 1
    return starts[:count]


def train_cutter(batch: Batch, vocabulary: Vocabulary) -> Cutter | None:
    """Learn where sentences and marked spans begin and end, from the calls that have punctuation."""
    tokens, flags = batch.tokens, batch.token_flags
    gaps, aside = _find_gaps(flags, tokens.shape, tokens.offsets, batch.speaker, batch.offsets)
    stops = row_totals(tokens.shape & F.BEFORE_STOP > 0, batch.call_tokens)
    call = owners(batch.call_tokens)
    punctuated, spanned = (stops >= 0.8 * np.diff(batch.offsets))[call], np.zeros(len(batch.calls), bool)
    boundary = np.append(gaps >= _BREAK, True)
    for name in SECTIONS:
        marked, known = batch.token_marks(name)
        boundary[1:-1] |= marked[1:] != marked[:-1]
        spanned |= known & (name == "follow_up")
    boundary = boundary[:-1]
    for _ in range(3):  # A boundary belongs before "and" or "okay so", not after.
        late = np.flatnonzero(boundary[1:] & (flags[:-1] & F.LEAD > 0) & (gaps[1:] < _TURN))
        boundary[late], boundary[late + 1] = True, np.isin(late + 1, late)
    seen = np.where((gaps == _CLAUSE_GAP) & spanned[call], gaps, _JOINED)
    stripped = np.where(tokens.shape & F.GLUED, _JOINED, _WORD_GAP)
    views = [_features(batch, vocabulary, (view * punctuated).astype(np.int8), aside) for view in (seen, stripped)]
    labels = np.concatenate([boundary[places] for places, _ in views]).astype(np.int64)
    if labels.sum() < 2000:
        return None
    values = np.concatenate([features.values for _, features in views])
    examples = Examples(Ragged(values, np.arange(0, len(values) + 1, _WIDTH)), labels, np.arange(len(labels) + 1))
    weights = fit_crf(examples, untrained(BUCKETS, 2), 2.0, iterations=100).crf.weights
    return Cutter(vocabulary, weights[:, 1:] - weights[:, :1])
