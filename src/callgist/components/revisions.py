"""Finds outcomes that were only supposed, or were declined, taken back or replaced."""

import re

import numpy as np

from callgist.annotated import Annotated
from callgist.arrays import Floats, best_rows
from callgist.schema.names import FOLLOW_UP, OUTCOME

_LIKELY = -1.5  # the log odds of an outcome, for a line to replace another or to need replacing
_POSSIBLE = -3.5  # and for it to be chosen at all
_REACH, _NEVER = 6, -9.0  # lines from the first version to the second
_SUPPOSED = re.compile(r"(?:\w+,? )?if\b.*\b(?:would|were to|\w+'d)\b", re.IGNORECASE)
_WOULD = re.compile(r"\b(?:would|\w+'d)\b(?! like)", re.IGNORECASE)
_OFFER = re.compile(
    r"\b(?:(?:I|we) (?:can|could)\b(?!['’]t| not)|(?:how|what) about|what if|would you like)", re.IGNORECASE
)
_REFUSAL = re.compile(r"(?:\w+,? )?(?:no,? thank|no\. thank|(?:I['’]m )?not interested)", re.IGNORECASE)
# How people open a correction, as in "Oh wait, I can't do that day".
_REPAIR = re.compile(
    r"\b(?:(?:oh|ah|no|actually|sorry),? (?:wait|hang on|hold on)"
    r"|(?:wait|sorry|actually|hang on|hold on)[,.] no(?=[,.!])"
    r"|scratch that|spoke too soon|on second thoughts?|changed my mind|my mistake|instead(?! of))\b",
    re.IGNORECASE,
)
# Each of those holds one of these, which are far quicker to look for.
_REPAIR_WORDS = frozenset("wait hang hold no scratch soon thought thoughts mind mistake instead".split())  # noqa: SIM905


def revised(annotated: Annotated, logits: Floats) -> Floats:
    """Return scores in which what did not happen is no ending."""
    logits = logits.copy()
    _drop_replaced(annotated, logits)
    _drop_supposed(annotated, logits)
    _drop_declined(annotated, logits)
    return logits


def _drop_declined(annotated: Annotated, logits: Floats) -> None:
    """An offer that the other side turns down in their next words is no ending."""
    lines, tokens, text = annotated.lines, annotated.batch.tokens, annotated.batch.text
    likely = np.flatnonzero(logits[:-1, [OUTCOME, FOLLOW_UP]].max(axis=1) > _POSSIBLE)
    answered = likely[(lines.role[likely] != lines.role[likely + 1]) & ~np.isin(likely + 1, lines.offsets)]
    starts, replies = (tokens.start[lines.tokens[rows]].tolist() for rows in (answered, answered + 1))
    for line, start, reply in zip(answered.tolist(), starts, replies, strict=True):
        if _REFUSAL.match(text, reply) and _OFFER.search(text, start, reply):
            logits[line, [OUTCOME, FOLLOW_UP]] = _NEVER


def _drop_supposed(annotated: Annotated, logits: Floats) -> None:
    """What would follow from an "if" is no follow-up, where the call goes on to end in some other way."""
    lines, tokens = annotated.lines, annotated.batch.tokens
    likely = np.flatnonzero(logits[:, FOLLOW_UP] > _LIKELY)
    call = lines.offsets.searchsorted(likely, "right") - 1
    overtaken = likely < best_rows(logits, lines.offsets)[call, OUTCOME]
    for line, opening in zip(likely[overtaken].tolist(), lines.offsets[call[overtaken]].tolist(), strict=True):
        start, end = tokens.start[lines.tokens[max(line - 1, opening)]], tokens.end[lines.tokens[line + 1] - 1]
        if _SUPPOSED.match(annotated.batch.text, start, end) and _WOULD.search(
            annotated.batch.text, tokens.start[lines.tokens[line]], end
        ):
            logits[line, [OUTCOME, FOLLOW_UP]] = _NEVER


def _drop_replaced(annotated: Annotated, logits: Floats) -> None:
    """A line gives way to the outcome that corrects it."""
    lines, tokens = annotated.lines, annotated.batch.tokens
    likely = np.flatnonzero(logits[:, OUTCOME] > _LIKELY)
    call, ends = lines.offsets.searchsorted(likely, "right"), tokens.end[lines.tokens[likely + 1] - 1].tolist()
    hints = np.flatnonzero(annotated.batch.among(_REPAIR_WORDS).take(tokens.word))
    hinted = np.diff(hints.searchsorted(lines.tokens[likely + 1])) > 0
    for pair in np.flatnonzero(hinted & (np.diff(likely) <= _REACH) & (np.diff(call) == 0)).tolist():
        if _REPAIR.search(annotated.batch.text, ends[pair], ends[pair + 1]):
            first, second = likely[pair : pair + 2]
            logits[second, OUTCOME] = max(logits[first, OUTCOME], logits[second, OUTCOME])
            logits[first] = _NEVER
