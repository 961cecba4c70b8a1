"""Describes each promising line in the context of its call, for the combiner."""

from typing import NamedTuple

import numpy as np

from callgist.arrays import Floats, Ints, sigmoid
from callgist.jit import kernel
from callgist.text.pack import Lines
from callgist.components.scorers.targets import (
    ACKNOWLEDGES,
    AIMLESS,
    DETAIL,
    FOLLOW_UP,
    HEADS,
    INVITES,
    OUTCOME,
    PICKED,
    REASON,
    SCORED,
)
from callgist.text import flags as F
from callgist.text.pack import Batch

WIDTH = 79
_MAY_BE_REASON = -0.75  # scaled; the response to a less likely line is not looked at
# A line with lower log odds than these is left as the encoder scored it. A reason depends more on its context.
_PROMISING, _PROMISING_REASON = -4.0, -5.5


class Papers(NamedTuple):
    """What the two papers' models say about each utterance."""

    intent: Floats  # the CRF's marginal
    particular: Floats  # the HMM's posterior of not being in a common state


def substance_of(batch: Batch) -> Ints:
    """Return each token's stem, or -1 if it is a filler or a recogniser's note."""
    stems = np.where(batch.flags & F.FILLER, -1, batch.stem).take(batch.tokens.word)
    stems[batch.tokens.shape & F.BRACKETED > 0] = -1
    return stems


def describe_lines(batch: Batch, lines: Lines, substance: Ints, logits: Floats, papers: Papers) -> tuple[Ints, Floats]:
    """Return the promising lines, and a row of features for each."""
    chosen = _promising(logits, lines.offsets)
    rows = np.zeros((len(chosen), WIDTH), np.float32)
    chances = sigmoid(logits)
    scaled = np.clip(logits, -10, 6) / np.float32(4) + 1
    _scores_around(lines, scaled, chances, chosen, rows)
    _response(lines, substance, len(batch.flags), scaled, chances, chosen, rows)
    _wording(lines, batch.token_flags, batch.tokens.shape, substance, len(batch.flags), chances, chosen, rows)
    utterance = lines.utterance[chosen]
    last = batch.tokens.offsets.searchsorted(lines.tokens[chosen + 1] - 1, "right") - 1
    intent = np.maximum(papers.intent[utterance], papers.intent[last])
    rows[:, -3], rows[:, -2] = intent, np.log(intent + 1e-4) / 4 + 1
    rows[:, -1] = papers.particular[utterance]
    return chosen, rows


@kernel
def _promising(logits: Floats, offsets: Ints) -> Ints:
    chosen, count = np.empty(len(logits), np.int64), 0
    for call in range(len(offsets) - 1):
        top = -np.inf
        for line in range(offsets[call], offsets[call + 1]):
            top = max(top, logits[line, REASON])
        for line in range(offsets[call], offsets[call + 1]):
            best = max(logits[line, DETAIL], logits[line, OUTCOME], logits[line, FOLLOW_UP], logits[line, PICKED] - 1)
            chosen[count] = line
            count += best > _PROMISING or logits[line, REASON] > min(top - 1, _PROMISING_REASON)
    return chosen[:count]


@kernel
def _squash(value: float) -> float:
    return value / (1 + value)


@kernel
def _scores_around(lines: Lines, scaled: Floats, chances: Floats, chosen: Ints, rows: Floats) -> None:
    """Fill columns 0 to 53: the encoder's view of the line, its neighbours and the call, and the line's place."""
    total, best, before = np.zeros(HEADS), np.zeros(HEADS), np.zeros(HEADS)
    role, row = lines.role, 0
    for call in range(len(lines.offsets) - 1):
        first, stop = lines.offsets[call], lines.offsets[call + 1]
        agents = 0
        for head in range(HEADS):
            total[head], best[head], before[head] = 0, -9, 0
        for line in range(first, stop):
            agents += role[line] == F.AGENT
            for head in range(HEADS):
                total[head] += chances[line, head]
                best[head] = max(best[head], scaled[line, head])
        people = own_side = since_invited = 0
        invited, lead = 0.0, -1.5
        for line in range(first, stop):
            if row < len(chosen) and chosen[row] == line:
                out = rows[row]
                previous, following = max(line - 1, first), min(line + 1, stop - 1)
                joined = line > first and role[previous] == role[line]
                goes_on = line + 1 < stop and role[following] == role[line]
                for head in range(HEADS):
                    out[head] = scaled[line, head]
                for head in range(SCORED):
                    out[8 + head] = scaled[line, head] - best[head]
                    out[13 + head] = _squash(before[head])
                    out[18 + head] = _squash(max(total[head] - before[head] - chances[line, head], 0))
                for head in range(FOLLOW_UP + 1):
                    out[23 + head] = chances[previous, head] if joined else 0
                    out[27 + head] = chances[following, head] if goes_on else 0
                asked = answered = -1.5  # by the other side, just before and just after
                for near in range(max(first, line - 4), line):
                    asked = max(asked, scaled[near, INVITES] if role[near] != role[line] else -1.5)
                for near in range(line + 1, min(stop, line + 5)):
                    if role[near] != role[line]:
                        answered = max(answered, scaled[near, ACKNOWLEDGES] - 0.15 * (near - line))
                out[31], out[32] = asked, answered
                out[33], out[34] = invited * 4 / (4 + since_invited), _squash(before[INVITES])
                out[35], out[36] = total[AIMLESS] / (stop - first) * 3, best[AIMLESS]
                out[37], out[38] = best[REASON], max(best[OUTCOME], best[FOLLOW_UP], best[DETAIL])
                out[39], out[40] = (line - first) / (stop - first), _squash(people / 12)
                out[41], out[42] = _squash((stop - line) / 12), _squash((stop - first) / 30)
                out[43], out[44] = _squash(own_side / 4), agents > 0
                out[45], out[46] = joined, goes_on
                out[47], out[48] = lines.continues[line], goes_on and lines.continues[following]
                out[49 + role[line]] = 1
                out[52], out[53] = scaled[line, REASON] - lead, chances[line, REASON] / total[REASON]
                row += 1
            people += role[line] != F.SYSTEM
            own_side += role[line] == F.CALLER
            since_invited += role[line] == F.CALLER
            if chances[line, INVITES] > invited * 4 / (4 + since_invited):
                invited, since_invited = chances[line, INVITES], 0
            lead = max(lead, scaled[line, REASON])
            for head in range(HEADS):
                before[head] += chances[line, head]


@kernel
def _wording(
    lines: Lines, flags: Ints, shape: Ints, substance: Ints, stems: int, chances: Floats, chosen: Ints, rows: Floats
) -> None:
    """Fill columns 54 to 68: the line's size, and how its words recur. Backstory is never taken up again."""
    in_reason, in_result = np.zeros(stems, np.float32), np.zeros(stems, np.float32)
    first_line, last_line = np.full(stems, -1, np.int64), np.zeros((stems, 3), np.int64) - 1
    row = 0
    for call in range(len(lines.offsets) - 1):
        first, stop = lines.offsets[call], lines.offsets[call + 1]
        for line in range(first, stop):
            result = chances[line, DETAIL] + chances[line, OUTCOME] + chances[line, FOLLOW_UP]
            for token in range(lines.tokens[line], lines.tokens[line + 1]):
                stem = substance[token]
                if stem >= 0 and last_line[stem, lines.role[line]] != line:
                    if first_line[stem] < first:
                        first_line[stem], in_reason[stem], in_result[stem] = line, 0, 0
                    in_reason[stem] += chances[line, REASON]
                    in_result[stem] += result
                    last_line[stem, lines.role[line]] = line
        while row < len(chosen) and chosen[row] < stop:
            line, out = chosen[row], rows[row]
            result = chances[line, DETAIL] + chances[line, OUTCOME] + chances[line, FOLLOW_UP]
            start, end, side = lines.tokens[line], lines.tokens[line + 1], min(lines.role[line], F.AGENT)
            words = new = echoed = repeated = numbers = union = 0
            like_reason = like_result = 0.0
            for token in range(start, end):
                stem = substance[token]
                union |= flags[token]
                numbers += flags[token] & F.NUMERIC != 0
                if stem >= 0 and not flags[token] & F.NUMERIC:
                    words += 1
                    new += first_line[stem] == line
                    echoed += last_line[stem, 1 - side] > line
                    repeated += last_line[stem, side] > line
                    like_reason += min(in_reason[stem] - chances[line, REASON], 1)
                    like_result += min(in_result[stem] - result, 1)
            out[54], out[55] = 2 * _squash((end - start) / 12), 2 * _squash(words / 4)
            out[56], out[57], out[58] = new / (words + 1), echoed / (words + 1), repeated / (words + 1)
            out[59], out[60] = 2 * _squash(echoed / 2), 2 * _squash(max(like_reason, 0.0))
            out[61], out[62] = 2 * _squash(max(like_result, 0.0)), 2 * like_result / (words + 1)
            out[63], out[64] = numbers / (end - start), shape[end - 1] & F.BEFORE_QUESTION != 0
            out[65], out[66] = union & F.NEGATION != 0, union & F.UNIT != 0
            out[67], out[68] = union & (F.WEEKDAY | F.MONTH) != 0, shape[end - 1] & F.BEFORE_STOP != 0
            row += 1


@kernel
def _response(
    lines: Lines, substance: Ints, stems: int, scaled: Floats, chances: Floats, chosen: Ints, rows: Floats
) -> None:
    """Fill columns 69 to 75: how the other side takes the line. They nod at a story, and take up a reason."""
    role, said_in, row = lines.role, np.full(stems + 1, -1, np.int64), 0
    for call in range(len(lines.offsets) - 1):
        first, stop = lines.offsets[call], lines.offsets[call + 1]
        best, before = -1.5, 0.0
        for line in range(first, stop):
            best = max(best, scaled[line, ACKNOWLEDGES])
        for line in range(first, stop):
            if row < len(chosen) and chosen[row] == line:
                out, row = rows[row], row + 1
                out[69], out[70], out[71] = _squash(before), -1.5, best
                for near in range(max(first, line - 3), line):
                    out[70] = max(out[70], scaled[near, ACKNOWLEDGES] if role[near] != role[line] else -1.5)
                if scaled[line, REASON] > _MAY_BE_REASON:
                    for token in range(lines.tokens[line], lines.tokens[line + 1]):
                        said_in[substance[token] + 1] = line
                    echoes, length, reply, replying = 0, 0, -1, True
                    for near in range(line + 1, min(stop, line + 7)):
                        if role[near] == role[line]:
                            replying &= reply < 0
                            continue
                        reply = near if reply < 0 else reply
                        for token in range(lines.tokens[near], lines.tokens[near + 1]):
                            echoes += substance[token] >= 0 and said_in[substance[token] + 1] == line
                            length += replying
                    out[72], out[73] = _squash(echoes), 2 * _squash(length / 6)
                    if reply >= 0:
                        out[74], out[75] = scaled[reply, ACKNOWLEDGES], 1 / (reply - line)
            before += chances[line, ACKNOWLEDGES]
