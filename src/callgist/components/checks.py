"""Judges each call by the centre's rules, matching phrases as a recogniser might have written them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from callgist.annotated import Annotated, Quote, Verdict
from callgist.arrays import Floats, Ints, owners
from callgist.io.rules import Rule
from callgist.jit import inner, kernel
from callgist.schema.calls import Call, Utterance
from callgist.schema.names import ROLES
from callgist.text import flags as F
from callgist.text.pack import Batch, pack

# A match may lose words, or gain some, up to a share of the phrase's weight. A long content word weighs most.
_FUNCTION_WEIGHT, _LETTERS_A_UNIT, _MOST_WEIGHT = 0.5, 4, 2.0
_LOSS_SHARE, _SAFE_WEIGHT = 0.46, 1.5  # The share is of what a phrase weighs beyond that, so short ones lose little.
_FEWEST_TO_LOSE_ONE = 4  # words; a shorter phrase must be whole
_EXTRA_WORD = 0.45
_ALIKE, _ALIKE_LETTERS, _ALIKE_COST = 0.65, 5, 0.2  # "reported" for "recorded" costs a fifth of its weight
_HESITATION = F.LEAD | F.FUNCTION
_SPELLED_OUT = {
    "ca": "can",
    "wo": "will",
    "cannot": "can",
    "m": "am",
    "re": "are",
    "ll": "will",
    "ve": "have",
    "s": "is",
    "d": "would",
}


class _Phrase(NamedTuple):
    keys: list[str]  # its words' stems, less hesitations and negations
    weights: Floats
    negated: bool
    allowance: float


class _Stream(NamedTuple):
    """One side's tokens, call by call, so that the other side's "mm-hm" does not break a phrase."""

    tokens: Ints
    offsets: Ints  # [call + 1]


def _key(word: str, stem: str) -> str:
    """Return what stands for a word in all its forms. "Don't" is "do", since negation is counted apart."""
    bare = re.sub(r"n't$|'.*", "", word)
    return stem or _SPELLED_OUT.get(bare, bare)


def _is_skipped(flags: Ints) -> np.ndarray:
    return (flags & _HESITATION == _HESITATION) & (flags & F.JOINER == 0)


@lru_cache(maxsize=4096)
def _phrase(text: str, language: str) -> _Phrase:
    batch = pack([Call(utterances=[Utterance(text=text)])], language)
    words, flags = batch.tokens.word, batch.token_flags
    only_negates = np.array([batch.tokens.words[word] == "not" for word in words], bool)
    kept = ~(_is_skipped(flags) | only_negates)
    kept |= not kept.any()
    keys = [_key(batch.tokens.words[word], batch.word_stems[word]) for word in words[kept]]
    sizes = np.minimum((batch.tokens.end - batch.tokens.start) / _LETTERS_A_UNIT, _MOST_WEIGHT)
    weights = np.where(flags & F.FUNCTION, _FUNCTION_WEIGHT, np.maximum(sizes, _FUNCTION_WEIGHT))[kept]
    may_lose = _LOSS_SHARE * (weights.sum() - _SAFE_WEIGHT) if len(keys) >= _FEWEST_TO_LOSE_ONE else 0
    allowance = max(may_lose, _EXTRA_WORD + 0.01)
    return _Phrase(keys, weights, bool((flags & F.NEGATION).any()), allowance)


def add_checks(annotated: Annotated, rules: Sequence[Rule]) -> None:
    """Reads the batch and its roles. Sets `checks`."""
    batch = annotated.batch
    keys = list(map(_key, batch.tokens.words, batch.word_stems))
    utterance_of = owners(batch.tokens.offsets)
    streams = {who: _streams(annotated, utterance_of, who) for who in {rule.who for rule in rules}}
    verdicts = [_judge(batch, rule, streams[rule.who], keys, utterance_of) for rule in rules]
    annotated.checks = list(map(list, zip(*verdicts, strict=True)))


def _streams(annotated: Annotated, utterance_of: Ints, who: str | None) -> list[_Stream]:
    batch = annotated.batch
    spoken = ~_is_skipped(batch.token_flags) & (batch.tokens.shape & F.BRACKETED == 0)
    sides = [batch.role == number for number, role in enumerate(ROLES) if who in (None, role)]
    if who != "caller" and annotated.unlabelled.any():  # With no labels, an agent's script sounds like a recording.
        sides.append(annotated.unlabelled & ((batch.role != F.CALLER) | (who is None)))
    tokens = [np.flatnonzero(spoken & side[utterance_of]) for side in sides]
    return [_Stream(some, some.searchsorted(batch.call_tokens)) for some in tokens]


def _judge(batch: Batch, rule: Rule, streams: list[_Stream], keys: list[str], utterance_of: Ints) -> Iterator[Verdict]:
    quotes: dict[int, Quote] = {}
    for text in rule.phrases:
        phrase = _phrase(text, batch.language)
        costs = _costs(phrase, keys)
        for stream in streams:
            wanted: Any = (costs, *phrase[1:])
            found = _first_matches(*stream, batch.tokens.word, batch.token_flags, batch.tokens.shape, *wanted)
            for place in np.flatnonzero(found[:, 1]).tolist():
                match = _quote(batch, stream.tokens[slice(*found[place])], utterance_of)
                quotes[place] = min(match, quotes.get(place, match))
    speaks = (
        sum(np.diff(stream.offsets) for stream in streams) > 0
        if rule.who != "system"
        else np.diff(batch.call_tokens) > 0
    )
    for number, call in enumerate(batch.calls):
        quote, judged = quotes.get(number), bool(speaks[number])  # type: ignore[index]
        said = quote is not None
        if rule.within_seconds is not None:
            times = [_time_of(batch, number, quote)] if quote else [turn.start for turn in call.utterances]
            judged, said = (
                judged and any(time is not None for time in times),
                said and (times[0] or 0) <= rule.within_seconds,
            )
        yield Verdict(rule.name, said == rule.required if judged else None, quote if said or rule.required else None)


def _time_of(batch: Batch, call: int, quote: Quote) -> float | None:
    said, base = batch.calls[call].utterances[quote.utterance - batch.offsets[call]], batch.characters[quote.utterance]
    return said.times(quote.spans[0][0] - base, quote.spans[0][1] - base)[0]


def _quote(batch: Batch, tokens: Ints, utterance_of: Ints) -> Quote:
    parts = [list(part) for _, part in groupby(tokens.tolist(), utterance_of.__getitem__)]
    spans = [(int(batch.tokens.start[part[0]]), int(batch.tokens.end[part[-1]])) for part in parts]
    return Quote(int(utterance_of[tokens[0]]), spans)


def _costs(phrase: _Phrase, keys: list[str]) -> Floats:
    """Return [batch's word, phrase's word] what it costs to hear the one for the other."""
    from rapidfuzz import distance, process

    alike = process.cdist(keys, phrase.keys, scorer=distance.Levenshtein.normalized_similarity, score_cutoff=_ALIKE)
    long_enough = np.array([len(key) >= _ALIKE_LETTERS for key in phrase.keys])
    return phrase.weights * np.select([alike == 1, (alike > 0) & long_enough], [0, _ALIKE_COST], 1)


@inner
def _is_negated(tokens: Ints, flags: Ints, shape: Ints, first: int, stop: int, floor: int) -> bool:
    """Whether a "not" stands in a match, or governs it from just before: "I can't", "never to"."""
    for at in range(first, stop):
        if flags[tokens[at]] & F.NEGATION:
            return True
    for at in range(first - 1, max(first - 3, floor - 1), -1):
        if shape[tokens[at + 1]] & (F.AFTER_STOP | F.AFTER_COMMA | F.FIRST) or flags[tokens[at]] & F.COURTESY:
            return False
        if flags[tokens[at]] & F.NEGATION or not flags[tokens[at]] & F.FUNCTION:
            return flags[tokens[at]] & F.NEGATION != 0
    return False


@inner
def _advance(cost: Floats, began: Ints, heard: Floats, weights: Floats, at: int) -> None:
    """One token's step of the edit distance: cost[n] is the least for the phrase's first n words to end here."""
    diagonal, diagonal_began = 0.0, at
    began[0] = at + 1
    for word in range(len(weights)):
        best, best_began = diagonal + heard[word], diagonal_began
        diagonal, diagonal_began = cost[word + 1], began[word + 1]
        if diagonal + _EXTRA_WORD < best:
            best, best_began = diagonal + _EXTRA_WORD, diagonal_began
        if cost[word] + weights[word] <= best:
            best, best_began = cost[word] + weights[word], began[word]
        cost[word + 1], began[word + 1] = best, best_began


@kernel
def _first_matches(
    tokens: Ints, offsets: Ints, word: Ints, flags: Ints, shape: Ints, costs: Floats, weights: Floats, negated: bool,
    allowance: float,
) -> Ints:  # fmt: skip
    """Return where each call's first match starts and stops in the stream, or zeros."""
    found, began = np.zeros((len(offsets) - 1, 2), np.int64), np.zeros(len(weights) + 1, np.int64)
    for call in range(len(offsets) - 1):
        cost, best, idle = np.append(0.0, np.cumsum(weights)), allowance, 0
        began[:] = offsets[call]
        for at in range(offsets[call], offsets[call + 1] + 1):
            if at < offsets[call + 1]:
                _advance(cost, began, costs[word[tokens[at]]], weights, at)
                if cost[-1] < best:  # A match may yet grow better, so it is judged once it has stopped doing so.
                    best, idle, found[call, 0], found[call, 1] = cost[-1], 0, began[-1], at + 1
            idle += 1
            if found[call, 1] and (idle > 3 or at == offsets[call + 1]):
                if _is_negated(tokens, flags, shape, found[call, 0], found[call, 1], offsets[call]) == negated:
                    break
                best, found[call, 1] = allowance, 0
                cost[1:], began[:] = np.cumsum(weights), at + 1
    return found
