"""The papers' methods and baselines, which choose whole utterances."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from callgist.annotated import Annotated, Choice, DomainReading
from callgist.arrays import Floats, Ints, offsets_of, owners
from callgist.components.choice import RANKED, UNLIMITED, Budget
from callgist.papers.coverage import best_cover, greedy_cover
from callgist.papers.cshmm.counts import WordCounts, domain_numbers, log_ratio
from callgist.papers.cshmm.model import DomainModel
from callgist.papers.intent.voting import IntentModel
from callgist.schema.names import DETAIL, REASON
from callgist.text import flags as F
from callgist.text.pack import Batch

_LEAD_LINES = 3
OTHERS_WEIGHT = 0.5  # of an agent's words beside the caller's, for cshmm under a budget; chosen on star/dev
_BASELINE_RATIO = 0.3  # the compression rate of the paper's best model


class _Picked(NamedTuple):
    """One call's result, counting its utterances from 0."""

    chosen: Iterable[int]
    ranking: Ints
    reasons: int = 1  # how many from the top of the ranking are reason lines


def _each_call(batch: Batch, pick: Callable[[int, slice], _Picked]) -> Choice:
    calls = len(batch.calls)
    parts, counts = [], []
    reason, ranking = np.full((calls, 3), -1), np.full((calls, RANKED), -1)
    starts, ends = batch.characters[:-1], batch.characters[1:] - 1
    for call in range(calls):
        part = slice(*batch.offsets[call : call + 2])
        picked = pick(call, part) if part.stop > part.start else _Picked([], np.zeros(0, int))
        top = picked.ranking[:RANKED] + part.start
        ranking[call, : len(top)], reasons = top, top[: picked.reasons].tolist()
        if reasons and ends[top[0]] > starts[top[0]]:
            reason[call] = top[0], starts[top[0]], ends[top[0]]
        chosen = [u for u in sorted(part.start + place for place in picked.chosen) if ends[u] > starts[u]]
        parts += [(u, starts[u], ends[u], REASON if u in reasons else DETAIL) for u in chosen]
        counts.append(len(chosen))
    unknown = np.full(calls, np.nan)
    return Choice(np.array(parts, np.int64).reshape(-1, 4), offsets_of(counts), reason, ranking, unknown, unknown)


def _within(order: Ints, lengths: Ints, characters: int, lines: int) -> list[int]:
    """Take utterances in order, passing over those that no longer fit."""
    chosen: list[int] = []
    for utterance, length in zip(order.tolist(), lengths[order].tolist(), strict=True):
        if 0 < length <= characters and len(chosen) < lines:
            chosen.append(utterance)
            characters -= length
    return chosen


def _callers_first(chosen: Iterable[int], role: Ints) -> _Picked:
    """These methods look for no reason, so theirs is the first caller utterance that they chose."""
    inside = np.isin(np.arange(len(role)), list(chosen))
    return _Picked(chosen, np.lexsort((role != F.CALLER, ~inside)), int(inside.any()))


def lead(batch: Batch, budget: Budget) -> Choice:
    """Ikbal et al.'s initial-N: from the first caller utterance after the agent joins."""

    def pick(call: int, part: slice) -> _Picked:
        role = batch.role[part]
        joined = np.cumsum(role == F.AGENT) > 0
        order = np.roll(np.arange(len(role)), -(first := int(np.argmax(joined & (role == F.CALLER)))))
        run = order[: min(len(role) - first, budget.lines if budget.given else _LEAD_LINES)]
        fits = np.cumsum(batch.lengths[part][run]) <= budget.characters[call]
        return _Picked(run[fits], order)

    return _each_call(batch, pick)


def intent(batch: Batch, budget: Budget, model: IntentModel) -> Choice:
    """Ikbal et al.: the top utterances by vote, ties to the earlier. With no budget, those that most paths flag."""
    votes = model.votes(batch).astype(np.int64)

    def pick(call: int, part: slice) -> _Picked:
        order = np.argsort(-votes[part], kind="stable")
        reasons = max(1, int((2 * votes[part] > model.paths).sum()))
        lines = budget.lines if budget.given else reasons
        return _Picked(_within(order, batch.lengths[part], budget.characters[call], lines), order, reasons)

    choice = _each_call(batch, pick)
    return choice._replace(reason_confidence=np.append(model.marginals(batch), np.nan)[choice.reason[:, 0]])


def _holdings(batch: Batch, part: slice) -> tuple[Ints, Ints, Ints, Ints]:
    """Return a call's distinct (utterance, word) pairs, and each word's count and an example of it."""
    bounds = batch.tokens.offsets[part.start : part.stop + 1]
    word = batch.tokens.word[bounds[0] : bounds[-1]]
    content = batch.stem[word] >= 0
    _, first, which, counts = np.unique(batch.stem[word[content]], True, True, True)
    # Words are numbered as this call first says them, so that the batch cannot sway a tie.
    order = np.argsort(first)
    pairs = np.unique(owners(bounds - bounds[0])[content] * max(len(order), 1) + np.argsort(order)[which])
    return *np.divmod(pairs, max(len(order), 1)), counts[order], word[content][first[order]]


def _costs(batch: Batch, budget: Budget, call: int, part: slice) -> tuple[Ints, int]:
    """Return what each of a call's utterances costs, and how much may be spent."""
    lengths = batch.lengths[part]
    if budget.lines < UNLIMITED:
        return np.ones_like(lengths), budget.lines
    return lengths, int(budget.characters[call] if budget.given else _BASELINE_RATIO * lengths.sum())


def _cover(batch: Batch, budget: Budget, weigh: Callable[[int, Ints, Ints], Floats]) -> Choice:
    def pick(call: int, part: slice) -> _Picked:
        utterance, word, counts, examples = _holdings(batch, part)
        chosen = best_cover(utterance, word, weigh(call, counts, examples), *_costs(batch, budget, call, part))
        return _callers_first(chosen, batch.role[part])

    return _each_call(batch, pick)


def term_frequency(batch: Batch, budget: Budget) -> Choice:
    """BL-TF: a word weighs its count in the call."""
    return _cover(batch, budget, lambda _, counts, __: counts.astype(float))


def domain_dictionary(batch: Batch, budget: Budget, known: WordCounts, domain: Ints) -> Choice:
    """BL-DD: a word weighs log(P(word | domain) / P(word | other domains)), smoothed.

    The paper prints a ratio of logarithms but calls it a log likelihood ratio; this is the latter. A call whose
    domain is unknown (-1) is itself contrasted with the training calls.
    """
    number, everywhere = known.stems.number(batch.word_stems), known.counts.sum(axis=0)
    contrasts = {place: known.contrast(place) for place in set(domain.tolist()) if place >= 0}

    def weigh(call: int, counts: Ints, examples: Ints) -> Floats:
        if domain[call] >= 0:
            return contrasts[domain[call]][number[examples]]
        outside = everywhere[number[examples]]
        return log_ratio(counts.astype(float), float(counts.sum()), outside, everywhere.sum(), len(counts))

    return _cover(batch, budget, weigh)


def class_speaker(
    batch: Batch, budget: Budget, model: DomainModel, reading: DomainReading, others_weight: float = OTHERS_WEIGHT
) -> Choice:
    """Higashinaka et al.: the utterances that Viterbi gives to the call's domain.

    Under a budget, it covers the call's words instead, each weighing its count times the posterior that its
    utterance is in that domain.
    """
    decoded = None if budget.given else model.summary(batch, reading)

    def pick(call: int, part: slice) -> _Picked:
        if decoded is not None:
            return _callers_first(np.flatnonzero(decoded[part]), batch.role[part])
        utterance, word, counts, _ = _holdings(batch, part)
        role = batch.role[part]
        worth = reading.particular[part] * np.where(role == F.CALLER, 1, others_weight)
        offsets = utterance.searchsorted(np.arange(len(role) + 1))
        values = worth[utterance] * counts[word]
        return _callers_first(greedy_cover(offsets, word, values, *_costs(batch, budget, call, part)), role)

    return _each_call(batch, pick)


def choose_utterances(
    annotated: Annotated, method: str, budget: Budget, intent_model: IntentModel | None, domains: DomainModel | None,
    counts: WordCounts | None,
) -> Choice:  # fmt: skip
    """Reads the batch, `domains` and `domain_names`. Where a method's model is missing, its baseline stands in."""
    batch = annotated.batch
    if method == "intent" and intent_model:
        return intent(batch, budget, intent_model)
    if method == "cshmm" and domains:
        return class_speaker(batch, budget, domains, annotated.domains)
    if method == "dd" and counts:
        return domain_dictionary(
            batch, budget, counts, domain_numbers(annotated.domain_names, counts.domains if domains else [])
        )
    return lead(batch, budget) if method in ("lead", "intent") else term_frequency(batch, budget)
