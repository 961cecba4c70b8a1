"""Chooses lines by their scores: the best of each section first, then whatever adds new words."""

from math import ceil
from typing import NamedTuple

import numpy as np

from callgist.annotated import Annotated, Choice
from callgist.arrays import Bools, Floats, Ints, owners, sigmoid
from callgist.components.choice import Budget
from callgist.components.extents import END, START, UTTERANCE, Extents, extents_of
from callgist.components.ranking import evidence_for, rank_reasons
from callgist.components.revisions import revised
from callgist.components.routine import glitched_lines, usable_lines
from callgist.components.scorers import Scorer, Thresholds
from callgist.jit import inner, kernel
from callgist.schema.names import DETAIL, FOLLOW_UP, OUTCOME, PICKED, REASON
from callgist.text import flags as F

_BRIEF_LINES = 3
_NEW_SHARE = 0.34  # of a line's words, not to count as a repeat
_ANYWHERE = PICKED  # the column, after the sections', for what any of them holds
_NONE = -1


class Evidence(NamedTuple):
    """What each confidence is computed from, as `Calibration` weighs it."""

    reason: Floats  # [call, 3]
    outcome: Floats  # [call, 3] NaN where no outcome was chosen
    outcome_line: Ints  # [call] the chosen line that it is about, or -1


class _Candidates(NamedTuple):
    """The lines that could be chosen, in call order."""

    line: Ints
    chances: Floats  # [candidate, SCORED]
    worth: Floats
    by_worth: Ints  # the candidates, each call's worthiest first
    continues: Bools  # [candidate + 1] whether it goes on with the sentence of the candidate before
    parts: Ints  # how many lines of the summary it would take
    characters: Ints
    first_token: Ints
    stop_token: Ints
    flags: Ints  # [token]
    substance: Ints  # [token]


class _Basket(NamedTuple):
    """What has been chosen. All but `section` describe the call in hand."""

    section: Ints  # [candidate] or _NONE
    covered: Ints  # [stem, section + 1] the call in which it was last used
    held: Ints  # [section + 1] lines
    negated: Bools  # [section] whether its latest line denies something
    spare: Ints  # [call] characters


class _Call(NamedTuple):
    number: int
    first: int  # its candidates
    stop: int
    reason: int  # the best candidate, or _NONE
    room: int  # lines
    strict: bool  # whether even a first line must fit the room
    section_lines: int


def select(annotated: Annotated, scorer: Scorer, budget: Budget) -> tuple[Choice, Evidence]:
    """Reads `lines` and `scores`. With `scorer.picks`, the summary imitates those of the user's own people."""
    lines, logits, thresholds = annotated.lines, annotated.scores.sections, scorer.thresholds
    if thresholds.follows_corrections:
        logits = revised(annotated, logits)
    chances, usable = sigmoid(logits), usable_lines(annotated)
    if thresholds.drops_glitches:
        usable &= ~glitched_lines(annotated)
    if scorer.picks:  # Their people know best.
        usable |= (lines.role != F.SYSTEM) & (chances[:, PICKED] > thresholds.adds[DETAIL])
    best, ranking, for_reason = rank_reasons(annotated, usable, thresholds.earlier_reason)
    least = np.where(np.diff(lines.offsets) <= _BRIEF_LINES, thresholds.opens_brief, thresholds.opens[REASON])
    best[sigmoid(for_reason[:, 0]) < least] = _NONE

    candidates, extents = _candidates(annotated, chances, usable, best, scorer)
    offsets, reasons = (
        candidates.line.searchsorted(lines.offsets),
        np.where(best < 0, _NONE, candidates.line.searchsorted(best)),
    )
    basket = _Basket(
        np.full(len(candidates.line) + 1, _NONE, np.int8), np.full((len(annotated.batch.flags), _ANYWHERE + 1), _NONE),
        np.zeros(_ANYWHERE + 1, np.int64), np.zeros(_ANYWHERE, bool), budget.characters.copy(),
    )  # fmt: skip
    _choose(candidates, basket, offsets, reasons, budget.lines, budget.given, ceil(scorer.picks), thresholds)

    parts, part_offsets, reason = _write(candidates.continues, extents, basket.section, offsets, reasons, basket.spare)
    outcomes = np.full(len(logits), -np.inf)
    chosen = candidates.line[basket.section[:-1] == OUTCOME]
    outcomes[chosen] = logits[chosen, OUTCOME]
    evidence = Evidence(for_reason, *evidence_for(outcomes, lines.offsets))
    of_reason = _confidence(evidence.reason, scorer.calibration.reason)
    of_outcome = _confidence(evidence.outcome, scorer.calibration.outcome)
    return Choice(parts, part_offsets, reason, ranking, of_reason, of_outcome), evidence


def _confidence(evidence: Floats, weights: list[float] | None) -> Floats:
    return sigmoid((evidence * (weights or np.nan)).sum(axis=1))


def _candidates(
    annotated: Annotated, chances: Floats, usable: Bools, best: Ints, scorer: Scorer
) -> tuple[_Candidates, Extents]:
    lines, thresholds = annotated.lines, scorer.thresholds
    worth = chances[:, PICKED] if scorer.picks else np.maximum.reduce([*chances.T[:PICKED], chances[:, PICKED] / 2])
    possible = usable & ((worth > thresholds.fills_budget) | (chances[:, REASON] > thresholds.opens[REASON]))
    possible[best[best >= 0]] = True
    line = np.flatnonzero(possible)
    extents = extents_of(annotated, line)
    return _Candidates(
        line, chances[line], worth[line], np.lexsort((-worth[line], owners(lines.offsets)[line])),
        np.append(lines.continues[line] & (np.diff(line, prepend=-2) == 1), False), np.diff(extents.offsets),
        extents.characters, lines.tokens[line], lines.tokens[line + 1], annotated.batch.token_flags,
        annotated.substance,
    ), extents  # fmt: skip


@kernel
def _choose(
    candidates: _Candidates, basket: _Basket, offsets: Ints, reasons: Ints, lines: int, budgeted: bool, picks: int,
    thresholds: Thresholds,
) -> None:  # fmt: skip
    """The order of these steps is the order in which lines outlast a budget."""
    room = lines if budgeted else picks if picks else thresholds.most_lines
    for number in range(len(reasons)):
        first, stop = offsets[number], offsets[number + 1]
        extra = 0 if budgeted or picks else _further_requests(candidates.chances, first, stop, thresholds)
        call = _Call(number, first, stop, reasons[number], room + 2 * extra, budgeted, thresholds.section_lines + extra)
        basket.held[:], basket.negated[:] = 0, False
        if call.reason >= 0 and not (picks and candidates.worth[call.reason] < thresholds.completes):
            _take(candidates, basket, call, call.reason, REASON)
        if not picks:
            _open_sections(candidates, basket, call, thresholds)
        if not picks and call.reason >= 0:
            _add_to_sections(candidates, basket, call, thresholds)
            _answer_requests(candidates, basket, call, thresholds)
        if picks or call.reason >= 0:
            _fill(candidates, basket, call, picks > 0, thresholds)


@inner
def _further_requests(chances: Floats, first: int, stop: int, thresholds: Thresholds) -> int:
    """Count the requests, beyond two, that each follow the outcome of the one before. They are given more room."""
    requests, answered = 0, True
    for line in range(first, stop):
        if answered and chances[line, REASON] >= thresholds.adds[REASON]:
            requests, answered = requests + 1, False
        answered |= chances[line, OUTCOME] > thresholds.answers
    return max(requests - 2, 0)


@inner
def _best_for(chances: Floats, chosen: Ints, first: int, stop: int, section: int, least: float, rivalry: float) -> int:
    """Return the free candidate that scores highest for a section, of those that no other section claims."""
    best = _NONE
    for other in range(first, stop):
        rival = max(chances[other, OUTCOME], chances[other, FOLLOW_UP], chances[other, REASON])
        if chosen[other] < 0 and chances[other, section] > max(least, rival * (1 if section == DETAIL else rivalry)):
            best, least = other, chances[other, section]
    return best


@inner
def _suits_follow_up(chances: Floats, chosen: Ints, call: _Call, thresholds: Thresholds) -> int:
    """Return the best outcome if it is worth more as the follow-up, with the next best outcome in its place."""
    best = _best_for(chances, chosen, call.first, call.stop, OUTCOME, thresholds.opens[OUTCOME], thresholds.rivalry)
    if best < 0:
        return _NONE
    next_outcome = next_follow_up = 0.0
    for line in range(call.first, call.stop):
        if line != best and chosen[line] < 0:
            next_outcome = max(next_outcome, chances[line, OUTCOME])
            next_follow_up = max(next_follow_up, chances[line, FOLLOW_UP])
    gained, lost = chances[best, FOLLOW_UP] - next_follow_up, chances[best, OUTCOME] - next_outcome
    return best if thresholds.follow_up_worth * gained > lost else _NONE


@inner
def _open_sections(candidates: _Candidates, basket: _Basket, call: _Call, thresholds: Thresholds) -> None:
    if call.reason >= 0 and thresholds.follow_up_worth > 0 and not call.strict:
        shared = _suits_follow_up(candidates.chances, basket.section, call, thresholds)
        if shared >= 0:
            _take(candidates, basket, call, shared, FOLLOW_UP)
    for section in (OUTCOME, FOLLOW_UP, DETAIL):
        least = thresholds.opens[section] if call.reason >= 0 else thresholds.opens_with_no_reason
        best = _best_for(candidates.chances, basket.section, call.first, call.stop, section, least, thresholds.rivalry)
        if best >= 0 and (section != FOLLOW_UP or not basket.held[FOLLOW_UP]):
            _take(candidates, basket, call, best, section)


@inner
def _section_for(candidates: _Candidates, basket: _Basket, call: _Call, line: int, thresholds: Thresholds) -> int:
    """Return the section that a candidate belongs in, beside what is there already, or _NONE."""
    chances, continues, chosen, section = candidates.chances, candidates.continues, basket.section, DETAIL
    for other in range(PICKED):
        section = other if chances[line, other] > chances[line, section] else section
    completes = continues[line] and chosen[line - 1] == section or continues[line + 1] and chosen[line + 1] == section
    needed = thresholds.completes if completes else thresholds.adds[section]
    belongs = chances[line, section] >= needed and (basket.held[section] < call.section_lines or completes)
    return section if belongs else _NONE


@inner
def _add_to_sections(candidates: _Candidates, basket: _Basket, call: _Call, thresholds: Thresholds) -> None:
    for line in candidates.by_worth[call.first : call.stop]:
        section = _section_for(candidates, basket, call, line, thresholds)
        if section >= 0:
            _take(candidates, basket, call, line, section)


@inner
def _answer_requests(candidates: _Candidates, basket: _Basket, call: _Call, thresholds: Thresholds) -> None:
    """Give each request that stands with no outcome the best one said before the next request."""
    chosen, waiting = basket.section, _NONE
    for line in range(call.first, call.stop + 1):
        if waiting >= 0 and (line == call.stop or chosen[line] == REASON):
            best = _best_for(candidates.chances, chosen, waiting, line, OUTCOME, thresholds.answers, thresholds.rivalry)
            if best >= 0:
                _take(candidates, basket, call, best, OUTCOME)
        if line < call.stop and chosen[line] in (REASON, OUTCOME):
            waiting = line if chosen[line] == REASON else _NONE


@inner
def _fill(candidates: _Candidates, basket: _Basket, call: _Call, picks: bool, thresholds: Thresholds) -> None:
    """Use the room that a budget or a very short summary leaves."""
    for line in candidates.by_worth[call.first : call.stop]:
        short = basket.held[_ANYWHERE] < thresholds.fewest_lines and candidates.worth[line] > thresholds.fills_short
        if picks or call.strict or short:
            section = _section_for(candidates, basket, call, line, thresholds) if picks else _NONE
            _take(candidates, basket, call, line, DETAIL if section < 0 else section)


@inner
def _take(candidates: _Candidates, basket: _Basket, call: _Call, line: int, section: int) -> None:
    """Put a candidate in a section, if it fits and says something new."""
    held, count = basket.held, candidates.parts[line]
    no_room = held[_ANYWHERE] + count > call.room and (call.strict or held[_ANYWHERE] > 0)
    crowded = held[section] and held[section] + count > call.section_lines and section in (OUTCOME, FOLLOW_UP)
    if basket.section[line] >= 0 or no_room or crowded or candidates.characters[line] > basket.spare[call.number]:
        return
    tokens, substance = range(candidates.first_token[line], candidates.stop_token[line]), candidates.substance
    words = new = denies = 0
    for token in tokens:
        denies |= candidates.flags[token] & F.NEGATION != 0
        if substance[token] >= 0:
            words += 1
            new += basket.covered[substance[token], _ANYWHERE if section == DETAIL else section] != call.number
    # "I've refunded it" repeats no words of "I can't refund it", and answers "refund it" with none new.
    flips = section != DETAIL and held[section] == 1 and denies != basket.negated[section]
    if new < _NEW_SHARE * words and not flips:
        return
    basket.section[line], basket.negated[section] = section, denies
    basket.spare[call.number] -= candidates.characters[line]
    held[section], held[_ANYWHERE] = held[section] + count, held[_ANYWHERE] + count
    for token in tokens:
        if substance[token] >= 0:
            basket.covered[substance[token], section] = basket.covered[substance[token], _ANYWHERE] = call.number


@kernel
def _write(
    continues: Bools, extents: Extents, section: Ints, offsets: Ints, reasons: Ints, spare: Ints
) -> tuple[Ints, Ints, Ints]:
    """Turn chosen lines into parts of utterances, joining the clauses of a sentence where the budget allows."""
    parts, written, count = extents.parts, np.empty((len(extents.parts), 4), np.int64), 0
    stops, reason = np.zeros(len(reasons) + 1, np.int64), np.full((len(reasons), 3), _NONE, np.int64)
    for call in range(len(reasons)):
        main, shown = extents.main[reasons[call]] if reasons[call] >= 0 else _NONE, _NONE
        for line in range(offsets[call], offsets[call + 1]):
            for part in range(extents.offsets[line], extents.offsets[line + 1] if section[line] >= 0 else 0):
                joins = part == extents.offsets[line] and continues[line] and section[line - 1] == section[line]
                gap = parts[part, START] - written[count - 1, END] if joins else 0
                if joins and written[count - 1, UTTERANCE] == parts[part, UTTERANCE] and gap <= spare[call]:
                    spare[call] -= gap
                else:
                    written[count, UTTERANCE], written[count, START] = parts[part, UTTERANCE], parts[part, START]
                    count += 1
                written[count - 1, END], written[count - 1, -1] = parts[part, END], section[line]
                shown = count - 1 if part == main and section[line] == REASON else shown
        for column in range(3 if main >= 0 else 0):
            reason[call, column] = written[shown, column] if shown >= 0 else parts[main, column]
        stops[call + 1] = count
    return written[:count], stops, reason
