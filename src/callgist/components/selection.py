"""Chooses `auto`'s lines greedily: the best of each section first, then whatever adds new words."""

from math import ceil
from typing import NamedTuple

import numpy as np

from callgist.arrays import Bools, Floats, Ints, sigmoid
from callgist.jit import kernel
from callgist.components.choice import RANKED, Budget, Choice
from callgist.text.pack import Lines
from callgist.components.routine import usable_lines
from callgist.components.scorers.targets import DETAIL, FOLLOW_UP, OUTCOME, PICKED, REASON
from callgist.text import flags as F
from callgist.text.pack import Batch
from callgist.text.tokens import code_points

# For reason, detail, outcome and follow-up: the probability that opens a section, and that adds to it.
_OPENS = (0.06, 0.25, 0.15, 0.25)
_ADDS = (0.45, 0.45, 0.55, 0.62)
_BRIEF_LINES, _OPENS_BRIEF = 3, 0.003  # A message that nobody answers lacks the best sign of a reason.
_COMPLETES = 0.25  # enough for the rest of a sentence that is already in
_SECTION_LINES, _MOST_LINES, _FEWEST_LINES = 3, 8, 4
_FILLS_SHORT, _FILLS_BUDGET = 0.06, 0.02  # the least that a line needs, to fill a short summary or a budget
_NEW_SHARE = 0.34  # of a line's words, not to count as a repeat


class _Text(NamedTuple):
    points: Ints
    flags: Ints
    shape: Ints
    start: Ints
    end: Ints
    substance: Ints
    tokens: Ints  # [utterance + 1]
    characters: Ints  # [utterance + 1]
    speaker: Ints


def select(
    batch: Batch, lines: Lines, substance: Ints, logits: Floats, budget: Budget, picks: float = 0.0
) -> tuple[Choice, Floats]:
    """Return the choice, with no confidence yet, and [call, 3] what a confidence is computed from.

    With `picks`, the summary imitates those of the user's own people, and has about that many lines.
    """
    tokens = batch.tokens
    text = _Text(
        code_points(batch.text), batch.token_flags, tokens.shape, tokens.start, tokens.end, substance,
        tokens.offsets, batch.characters, batch.speaker,
    )  # fmt: skip
    chances = sigmoid(logits)
    worth = chances[:, PICKED] if picks else np.maximum(chances[:, :PICKED].max(axis=1), chances[:, PICKED] / 2)
    usable = usable_lines(lines, text.flags, text.shape, substance)
    usable |= bool(picks) & (lines.role != F.SYSTEM) & (chances[:, PICKED] > _ADDS[DETAIL])  # Their people know best.
    candidates = np.flatnonzero(usable & ((worth > _FILLS_BUDGET) | (chances[:, REASON] > _OPENS[REASON])))
    call = lines.offsets.searchsorted(candidates, "right")
    candidates = candidates[np.lexsort((-worth[candidates], call))]
    best, ranking, evidence = _rank(text, lines, logits, usable)
    least = np.where(np.diff(lines.offsets) <= _BRIEF_LINES, _OPENS_BRIEF, _OPENS[REASON])
    best[sigmoid(evidence[:, 0]) < least] = -1
    section, spare = _choose(
        text, lines, chances, worth, candidates, call.searchsorted(np.arange(len(best) + 1), "right"), best,
        budget, ceil(picks), len(batch.flags),
    )  # fmt: skip
    parts, offsets, reason = _write(text, lines, section, best, spare)
    return Choice(parts, offsets, reason, np.full(len(best), np.nan), ranking), evidence


@kernel
def _parts(text: _Text, lines: Lines, line: int, out: Ints) -> int:
    """Write the line's share of each utterance as (utterance, start, end, tokens), and return how many."""
    first, stop, utterance = lines.tokens[line], lines.tokens[line + 1], lines.utterance[line]
    speaker, count = text.speaker[utterance], 0
    while first < stop - 2 and (text.flags[first] & F.LEAD or text.shape[first] & F.BRACKETED):
        literal = text.flags[first] & F.COURTESY and text.flags[first + 1] & F.FUNCTION == 0  # "right side"
        if literal and not text.shape[first + 1] & F.AFTER_COMMA and not text.flags[first + 1] & F.FILLER:
            break
        first += 1
    while stop > first + 2 and text.flags[stop - 1] & F.LEAD and text.flags[stop - 1] & F.FUNCTION:
        if text.shape[stop - 1] & F.BEFORE_STOP:  # "I hope so."
            break
        stop -= 1
    while utterance < len(text.speaker) and text.tokens[utterance] < stop and count < len(out):
        low, high = max(first, text.tokens[utterance]), min(stop, text.tokens[utterance + 1])
        if low < high and text.speaker[utterance] == speaker:
            # Take in a currency sign or a quotation mark before, and a full stop after.
            start, end = np.int64(text.start[low]), np.int64(text.end[high - 1])
            opens, closes = low == text.tokens[utterance], high == text.tokens[utterance + 1]
            floor = text.characters[utterance] if opens else text.end[low - 1]
            ceiling = text.characters[utterance + 1] - 1 if closes else text.start[high]
            while start > floor and text.points[start - 1] > 32:
                start -= 1
            if start == floor and not opens:
                start = text.start[low]
            while end < ceiling and text.points[end] > 32 and (closes or text.points[end] != 44):
                end += 1
            out[count, 0], out[count, 1], out[count, 2], out[count, 3] = utterance, start, end, high - low
            count += 1
        utterance += 1
    return count


@kernel
def _longest(parts: Ints, count: int) -> int:
    best = 0
    for part in range(count):
        best = part if parts[part, 3] > parts[best, 3] else best
    return best


@kernel
def _rank(text: _Text, lines: Lines, logits: Floats, usable: Bools) -> tuple[Ints, Ints, Floats]:
    """Return each call's best reason line, its best utterances, and the evidence for a confidence."""
    calls = len(lines.offsets) - 1
    best, ranking = np.full(calls, -1, np.int64), np.full((calls, RANKED), -1, np.int64)
    evidence, scores, parts = np.ones((calls, 3)), np.empty(RANKED), np.empty((64, 4), np.int64)
    for call in range(calls):
        for rank in range(RANKED):
            scores[rank] = -np.inf
        taken = 0.0  # Once a likely reason has been given, a later one must be likelier to come first.
        for line in range(lines.offsets[call], lines.offsets[call + 1]):
            score = logits[line, REASON] + taken - (0 if usable[line] else 20)
            if usable[line] and logits[line, REASON] > -4:
                taken += 2 * np.log(1 - 0.5 / (1 + np.exp(-logits[line, REASON])))
            if score <= scores[RANKED - 1]:
                continue
            utterance = parts[_longest(parts, _parts(text, lines, line, parts)), 0]
            rank = 0
            while rank < RANKED - 1 and ranking[call, rank] != utterance:
                rank += 1
            if score > scores[rank]:
                while rank and scores[rank - 1] < score:
                    scores[rank], ranking[call, rank] = scores[rank - 1], ranking[call, rank - 1]
                    rank -= 1
                scores[rank], ranking[call, rank] = score, utterance
                best[call] = line if rank == 0 else best[call]
        evidence[call, 0] = max(scores[0], -30.0)
        evidence[call, 1] = min(evidence[call, 0] - scores[1], 6.0)
    return best, ranking, evidence


@kernel
def _choose(
    text: _Text, lines: Lines, chances: Floats, worth: Floats, candidates: Ints, offsets: Ints, best: Ints,
    budget: Budget, picks: int, stems: int,
) -> tuple[Ints, Ints]:  # fmt: skip
    """Return each line's section or -1, and the characters that each call has to spare."""
    section, spare = np.full(len(lines.role), -1, np.int8), budget.characters.copy()
    covered = np.full((stems, 5), -1, np.int64)  # the call in which each section, or any, last used a stem
    held, negated, parts = np.zeros(4, np.int64), np.zeros(5, np.bool_), np.empty((64, 4), np.int64)
    for call in range(len(best)):
        first, stop, used = offsets[call], offsets[call + 1], 0
        room = budget.lines if budget.given else picks if picks else _MOST_LINES
        for own in range(5):
            held[own % 4], negated[own] = 0, False
        # Steps 0 to 3 open the sections. Then come a pass that adds to them, and one that fills.
        for step in range(4 + 2 * (stop - first)):
            line, own = -1, DETAIL
            if step == 0 and not (picks and best[call] >= 0 and worth[best[call]] < _COMPLETES):
                line, own = best[call], REASON
            elif 0 < step < 4 and not picks:
                own = (OUTCOME, FOLLOW_UP, DETAIL)[step - 1]
                top = _OPENS[own] if best[call] >= 0 else 0.6
                for place in range(first, stop):
                    other = candidates[place]
                    rival = max(chances[other, OUTCOME], chances[other, FOLLOW_UP], chances[other, REASON])
                    if section[other] < 0 and chances[other, own] > max(top, rival * (1 if own == DETAIL else 0.5)):
                        line, top = other, chances[other, own]
            elif step >= 4 and (best[call] >= 0 or picks):
                line = candidates[first + (step - 4) % (stop - first)]
                for other in range(4):
                    own = other if chances[line, other] > chances[line, own] else own
                completes = lines.continues[line] and section[line - 1] == own
                completes |= line + 1 < len(section) and lines.continues[line + 1] and section[line + 1] == own
                needed = _COMPLETES if completes else _ADDS[own]
                belongs = chances[line, own] >= needed and (held[own] < _SECTION_LINES or completes)
                if step - 4 < stop - first and not picks:
                    line = line if belongs else -1
                elif picks or budget.given or (used < _FEWEST_LINES and worth[line] > _FILLS_SHORT):
                    own = own if picks and belongs else DETAIL
                else:
                    line = -1
            if line < 0 or section[line] >= 0:
                continue
            words = new = denies = 0
            for token in range(lines.tokens[line], lines.tokens[line + 1]):
                stem = text.substance[token]
                denies |= text.flags[token] & F.NEGATION != 0
                if stem >= 0:
                    words += 1
                    new += covered[stem, 4 if own == DETAIL else own] != call
            # "I've refunded it" repeats no words of "I can't refund it", and answers "refund it" with none new.
            flips = own != DETAIL and held[own] > 0 and denies != negated[own] and held[own] == 1
            if new < _NEW_SHARE * words and not flips:
                continue
            count, size = _parts(text, lines, line, parts), 0
            for part in range(count):
                size += parts[part, 2] - parts[part, 1]
            if size > spare[call] or used + count > room and (budget.given or used > 0):
                continue
            if held[own] and held[own] + count > _SECTION_LINES and own in (OUTCOME, FOLLOW_UP):
                continue
            section[line], spare[call], used = own, spare[call] - size, used + count
            held[own], negated[own] = held[own] + count, denies
            for token in range(lines.tokens[line], lines.tokens[line + 1]):
                if text.substance[token] >= 0:
                    covered[text.substance[token], own] = covered[text.substance[token], 4] = call
    return section, spare


@kernel
def _write(text: _Text, lines: Lines, section: Ints, best: Ints, spare: Ints) -> tuple[Ints, Ints, Ints]:
    """Turn chosen lines into parts of utterances, joining the clauses of a sentence where the budget allows."""
    written = np.empty((len(section) + len(text.speaker), 4), np.int64)
    offsets, reason = np.zeros(len(best) + 1, np.int64), np.full((len(best), 3), -1, np.int64)
    parts, count = np.empty((64, 4), np.int64), 0
    for call in range(len(best)):
        main = -1
        for line in range(lines.offsets[call], lines.offsets[call + 1]):
            if section[line] < 0 and line != best[call]:
                continue
            found = _parts(text, lines, line, parts)
            longest = _longest(parts, found) if line == best[call] else -1
            for part in range(found):
                if section[line] >= 0:
                    joins = part == 0 and lines.continues[line] and section[line - 1] == section[line]
                    gap = parts[part, 1] - written[count - 1, 2] if joins else 0
                    if joins and written[count - 1, 0] == parts[part, 0] and gap <= spare[call]:
                        spare[call] -= gap
                    else:
                        written[count, 0], written[count, 1] = parts[part, 0], parts[part, 1]
                        count += 1
                    written[count - 1, 2], written[count - 1, 3] = parts[part, 2], section[line]
                if part == longest:
                    main = count - 1 if section[line] == REASON else -1
                    for column in range(3):
                        reason[call, column] = parts[part, column]
        for column in range(3 if main >= 0 else 0):
            reason[call, column] = written[main, column]
        offsets[call + 1] = count
    return written[:count], offsets, reason
