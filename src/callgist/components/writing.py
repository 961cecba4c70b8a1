"""Writes an annotated batch out in the summary format."""

from math import isnan

import numpy as np

from callgist.annotated import Annotated, Quote, Verdict
from callgist.components.masking.shown import Shown
from callgist.components.requests import Request, request_of
from callgist.schema.names import ROLES, SECTIONS, Flag
from callgist.schema.summaries import Checked, Flagged, Line, Reason, Summary
from callgist.settings import Masking


def summaries_of(annotated: Annotated, masking: Masking = Masking(), model: str | None = None) -> list[Summary]:
    """Reads every layer that is set. The text is masked if `masks` is."""
    batch, choice = annotated.batch, annotated.choice
    parts = np.column_stack((choice.parts, batch.characters[choice.parts[:, 0]], _roles(annotated))).tolist()
    reasons = np.column_stack((choice.reason, batch.characters[choice.reason[:, 0]])).tolist()
    offsets, rankings = choice.offsets.tolist(), choice.ranking.tolist()
    sure = np.column_stack((choice.reason_confidence, choice.outcome_confidence)).round(3).tolist()
    summaries = []
    for number, call in enumerate(batch.calls):
        shown = Shown(annotated, number, masking)
        of_reason, of_outcome = (None if isnan(value) else value for value in sure[number])
        summary = Summary(
            *shown.names(), shown.label(annotated.domain_names[number]), _reason(shown, of_reason, *reasons[number]),
            [ranked - shown.first for ranked in rankings[number] if ranked >= 0],
            [_line(shown, *part) for part in parts[offsets[number] : offsets[number + 1]]],
            shown.metadata(), call.started_at, call.duration, len(call.utterances),
            outcome_confidence=of_outcome, checks=[], model=model,
        )  # fmt: skip
        _add_answers(summary, shown, annotated, number)
        summaries.append(summary)
    return summaries


def requests_of(annotated: Annotated, summaries: list[Summary]) -> list[Request | None]:
    """Return each call's request, masked as its summary is."""
    shown = (Shown(annotated, number, Masking()) for number in range(len(summaries)))
    wholes = (
        call.text(call.starts[0], call.starts[1] - 1) if len(call.call.utterances) == 1 else None for call in shown
    )
    return list(map(request_of, summaries, wholes))


def _roles(annotated: Annotated) -> np.ndarray:
    """A part has its own line's role where one utterance may hold both sides, or the network has judged the line."""
    batch, lines, parts = annotated.batch, annotated.lines, annotated.choice.parts
    token = batch.tokens.end.searchsorted(parts[:, 1].astype(np.int32), "right")
    line = np.minimum(lines.tokens.searchsorted(token, "right") - 1, len(lines.role))
    by_line = (parts[:, 2] - parts[:, 1] < batch.lengths[parts[:, 0]]) | annotated.heard_roles
    return np.where(by_line, np.append(lines.role, 0)[line], batch.role[parts[:, 0]])


def _line(shown: Shown, utterance: int, start: int, end: int, section: int, base: int, role: int) -> Line:
    index, span = utterance - shown.first, (start - base, end - base)
    said = shown.call.utterances[index]
    return Line(
        index,
        span,
        SECTIONS[section],
        ROLES[role],
        shown.speaker(said.speaker),
        shown.text(start, end),
        *said.times(*span),
    )


def _reason(shown: Shown, confidence: float | None, utterance: int, start: int, end: int, base: int) -> Reason | None:
    if utterance < 0:
        return None
    index, span = utterance - shown.first, (start - base, end - base)
    return Reason(index, span, shown.text(start, end), shown.call.utterances[index].times(*span)[0], confidence)


def _quoted(shown: Shown, quote: Quote) -> tuple[int, tuple[int, int], str, float | None]:
    """Return a quote's utterance, its span there, its text and its time."""
    index = quote.utterance - shown.first
    start, end = (at - shown.starts[index] for at in quote.spans[0])
    text = " ".join(shown.text(*span) for span in quote.spans)
    return index, (start, end), text, shown.call.utterances[index].times(start, end)[0]


def _flagged(shown: Shown, name: Flag, quote: Quote) -> Flagged:
    return Flagged(name, *_quoted(shown, quote))


def _checked(shown: Shown, verdict: Verdict) -> Checked:
    if verdict.quote is None:
        return Checked(verdict.name, verdict.passed)
    index, _, text, start = _quoted(shown, verdict.quote)
    return Checked(verdict.name, verdict.passed, index, text, start)


def _add_answers(summary: Summary, shown: Shown, annotated: Annotated, number: int) -> None:
    if annotated.status:
        summary.status, summary.status_confidence = annotated.status[number]
    if annotated.flags:
        summary.flags = [_flagged(shown, *flag) for flag in annotated.flags[number]]
    if annotated.checks:
        summary.checks = [_checked(shown, verdict) for verdict in annotated.checks[number]]
    if annotated.measures:
        summary.measures = annotated.measures[number]
    if annotated.codes:
        summary.code, summary.code_confidence = annotated.codes[number]
    if annotated.customers:
        summary.customer = annotated.customers[number]
