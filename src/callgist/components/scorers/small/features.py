"""Describes each promising line in the context of its call, for the combiner."""

from typing import Any

import numpy as np

from callgist.annotated import Annotated
from callgist.arrays import Floats, Ints, sigmoid
from callgist.components.scorers.targets import ACKNOWLEDGES, AIMLESS, HEADS, INVITES
from callgist.jit import inner, kernel
from callgist.schema.names import DETAIL, FOLLOW_UP, OUTCOME, PICKED, REASON, ROLES, SCORED
from callgist.text import flags as F
from callgist.text.pack import Lines

# Each feature and its width. Stored combiners depend on this order.
_COLUMNS = {
    # The convolution's view of the line, beside the rest of the call.
    "score": HEADS, "below_best": SCORED, "seen_before": SCORED, "seen_after": SCORED,
    "previous": PICKED, "following": PICKED, "asked": 1, "answered": 1, "invited": 1, "invitations": 1,
    "aimless_share": 1, "most_aimless": 1, "best_reason": 1, "best_result": 1,
    # Its place.
    "place": 1, "said_before": 1, "left": 1, "call_length": 1, "callers_lines": 1, "has_agent": 1,
    "joined": 1, "goes_on": 1, "continues": 1, "continued": 1, "role": len(ROLES), "lead": 1, "reason_share": 1,
    # Its words, and how they recur. Backstory is never taken up again.
    "size": 1, "words": 1, "new": 1, "echoed": 1, "repeated": 1, "echoes": 1, "like_reason": 1, "like_result": 1,
    "like_result_share": 1, "numbers": 1, "question": 1, "negation": 1, "unit": 1, "date": 1, "full_stop": 1,
    # How the other side takes it. They nod at a story, and take up a reason.
    "acknowledgements": 1, "just_acknowledged": 1, "best_acknowledgement": 1,
    "reply_echoes": 1, "reply_length": 1, "reply_acknowledges": 1, "reply_nearness": 1,
    # The papers' models.
    "intent": 1, "log_intent": 1, "particular": 1,
}  # fmt: skip
FEATURES = np.dtype([(name, np.float32, (width,) * (width > 1)) for name, width in _COLUMNS.items()])
WIDTH = sum(_COLUMNS.values())

_LOWEST = -1.5  # a scaled score that stands for "none"
_MAY_BE_REASON = -0.75  # scaled; the response to a less likely line is not looked at
# A line with lower log odds than these is left as the convolution scored it. A reason depends more on its context.
_PROMISING, _PROMISING_REASON = -4.0, -5.5


def describe_lines(annotated: Annotated, logits: Floats) -> tuple[Ints, Floats]:
    """Return the promising lines, and a row of features for each."""
    batch, lines, substance = annotated.batch, annotated.lines, annotated.substance
    chosen = _promising(logits, lines.offsets)
    rows, stems = np.zeros(len(chosen), FEATURES), len(batch.flags)
    chances, scaled = sigmoid(logits), np.clip(logits, -10, 6) / np.float32(4) + 1
    _beside_call(lines, scaled, chances, chosen, rows)
    _history(lines, scaled, chances, chosen, rows)
    _neighbours(lines, scaled, chances, chosen, rows)
    _replies(lines, substance, stems, scaled, chosen, rows)
    _wording(lines, batch.token_flags, batch.tokens.shape, substance, stems, chances, chosen, rows)
    utterance = lines.utterance[chosen]
    last = batch.tokens.offsets.searchsorted(lines.tokens[chosen + 1] - 1, "right") - 1
    intent = np.maximum(annotated.intent[utterance], annotated.intent[last])
    rows["intent"], rows["log_intent"] = intent, np.log(intent + 1e-4) / 4 + 1
    rows["particular"] = annotated.domains.uncommon[utterance]
    return chosen, rows.view(np.float32).reshape(-1, WIDTH)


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


@inner
def _squash(value: float) -> float:
    return value / (1 + value)


@kernel
def _beside_call(lines: Lines, scaled: Floats, chances: Floats, chosen: Ints, rows: Any) -> None:
    """Compare each line's scores with the call's best, and with its totals before and after the line."""
    total, best, before, row = np.zeros(HEADS), np.zeros(HEADS), np.zeros(HEADS), 0
    for call in range(len(lines.offsets) - 1):
        first, stop, has_agent = lines.offsets[call], lines.offsets[call + 1], False
        total[:], best[:], before[:] = 0, -9, 0
        for line in range(first, stop):
            has_agent |= lines.role[line] == F.AGENT
            for head in range(HEADS):
                total[head] += chances[line, head]
                best[head] = max(best[head], scaled[line, head])
        for line in range(first, stop):
            if row < len(chosen) and chosen[row] == line:
                out, row = rows[row], row + 1
                for head in range(HEADS):
                    out.score[head] = scaled[line, head]
                for head in range(SCORED):
                    out.below_best[head], out.seen_before[head] = scaled[line, head] - best[head], _squash(before[head])
                    out.seen_after[head] = _squash(max(total[head] - before[head] - chances[line, head], 0))
                out.invitations, out.acknowledgements = _squash(before[INVITES]), _squash(before[ACKNOWLEDGES])
                out.aimless_share, out.most_aimless = total[AIMLESS] / (stop - first) * 3, best[AIMLESS]
                out.best_reason, out.best_result = best[REASON], max(best[OUTCOME], best[FOLLOW_UP], best[DETAIL])
                out.best_acknowledgement, out.has_agent = best[ACKNOWLEDGES], has_agent
                out.reason_share = chances[line, REASON] / total[REASON]
            for head in range(HEADS):
                before[head] += chances[line, head]


@kernel
def _history(lines: Lines, scaled: Floats, chances: Floats, chosen: Ints, rows: Any) -> None:
    """Say how far into its call each line is, and how lately the agent invited a reason."""
    role, row = lines.role, 0
    for call in range(len(lines.offsets) - 1):
        first, stop = lines.offsets[call], lines.offsets[call + 1]
        people = callers = since_invited = 0
        invited, lead = 0.0, _LOWEST
        for line in range(first, stop):
            if row < len(chosen) and chosen[row] == line:
                out, row = rows[row], row + 1
                out.place, out.said_before = (line - first) / (stop - first), _squash(people / 12)
                out.left, out.call_length = _squash((stop - line) / 12), _squash((stop - first) / 30)
                out.callers_lines, out.role[role[line]] = _squash(callers / 4), 1
                out.invited, out.lead = invited * 4 / (4 + since_invited), scaled[line, REASON] - lead
            people += role[line] != F.SYSTEM
            callers += role[line] == F.CALLER
            since_invited += role[line] == F.CALLER
            if chances[line, INVITES] > invited * 4 / (4 + since_invited):
                invited, since_invited = chances[line, INVITES], 0
            lead = max(lead, scaled[line, REASON])


@inner
def _other_sides_best(role: Ints, scaled: Floats, line: int, first: int, stop: int, head: int, fade: float) -> float:
    best = _LOWEST
    for near in range(first, stop):
        if role[near] != role[line]:
            best = max(best, scaled[near, head] - fade * (near - line))
    return best


@kernel
def _neighbours(lines: Lines, scaled: Floats, chances: Floats, chosen: Ints, rows: Any) -> None:
    """Describe the same speaker's lines on either side, and the other side's just before and just after."""
    role, call = lines.role, 0
    for row, line in enumerate(chosen):
        while lines.offsets[call + 1] <= line:
            call += 1
        first, stop, out = lines.offsets[call], lines.offsets[call + 1], rows[row]
        joined, goes_on = (
            line > first and role[line - 1] == role[line],
            line + 1 < stop and role[line + 1] == role[line],
        )
        for section in range(PICKED):
            out.previous[section] = chances[line - 1, section] if joined else 0
            out.following[section] = chances[line + 1, section] if goes_on else 0
        out.joined, out.goes_on = joined, goes_on
        out.continues, out.continued = lines.continues[line], goes_on and lines.continues[line + 1]
        out.asked = _other_sides_best(role, scaled, line, max(first, line - 4), line, INVITES, 0.0)
        out.answered = _other_sides_best(role, scaled, line, line + 1, min(stop, line + 5), ACKNOWLEDGES, 0.15)
        out.just_acknowledged = _other_sides_best(role, scaled, line, max(first, line - 3), line, ACKNOWLEDGES, 0.0)


@kernel
def _replies(lines: Lines, substance: Ints, stems: int, scaled: Floats, chosen: Ints, rows: Any) -> None:
    """Describe the other side's reply to each line that may be a reason."""
    role, said_in, call = lines.role, np.full(stems + 1, -1, np.int64), 0
    for row, line in enumerate(chosen):
        while lines.offsets[call + 1] <= line:
            call += 1
        if scaled[line, REASON] <= _MAY_BE_REASON:
            continue
        for token in range(lines.tokens[line], lines.tokens[line + 1]):
            said_in[substance[token] + 1] = line
        out, echoes, length, reply, replying = rows[row], 0, 0, -1, True
        for near in range(line + 1, min(lines.offsets[call + 1], line + 7)):
            if role[near] == role[line]:
                replying &= reply < 0
                continue
            reply = near if reply < 0 else reply
            for token in range(lines.tokens[near], lines.tokens[near + 1]):
                echoes += substance[token] >= 0 and said_in[substance[token] + 1] == line
                length += replying
        out.reply_echoes, out.reply_length = _squash(echoes), 2 * _squash(length / 6)
        if reply >= 0:
            out.reply_acknowledges, out.reply_nearness = scaled[reply, ACKNOWLEDGES], 1 / (reply - line)


@kernel
def _wording(
    lines: Lines, flags: Ints, shape: Ints, substance: Ints, stems: int, chances: Floats, chosen: Ints, rows: Any
) -> None:
    """Describe each line's size and kinds of word, and where else in the call its words are said."""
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
            out.size, out.words = 2 * _squash((end - start) / 12), 2 * _squash(words / 4)
            out.new, out.echoed, out.repeated = new / (words + 1), echoed / (words + 1), repeated / (words + 1)
            out.echoes, out.like_reason = 2 * _squash(echoed / 2), 2 * _squash(max(like_reason, 0.0))
            out.like_result, out.like_result_share = 2 * _squash(max(like_result, 0.0)), 2 * like_result / (words + 1)
            out.numbers, out.question = numbers / (end - start), shape[end - 1] & F.BEFORE_QUESTION != 0
            out.negation, out.unit = union & F.NEGATION != 0, union & F.UNIT != 0
            out.date, out.full_stop = union & (F.WEEKDAY | F.MONTH) != 0, shape[end - 1] & F.BEFORE_STOP != 0
            row += 1
