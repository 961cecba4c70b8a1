"""Gathers what the report shows of each call."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from callgist import pipeline
from callgist.annotated import Annotated
from callgist.arrays import Floats, sigmoid
from callgist.components.masking.shown import Shown
from callgist.components.writing import requests_of
from callgist.model.plan import Plan
from callgist.reasons.requests import Asked, asked_in
from callgist.schema.calls import Call
from callgist.schema.names import REASON
from callgist.schema.summaries import Summary
from callgist.text.pack import Batch


class Transcript(NamedTuple):
    content: str  # the call's key, to which its marks are tied
    text: str  # a line for each utterance
    rows: bytes  # JSON: each utterance's role, speaker, time and two levels


class Gathered(NamedTuple):
    summary: Summary
    asked: Asked
    transcript: Transcript | None = None
    read_as: tuple[str | None, int] | None = None  # its unmasked id and its length, which named old reports' marks


def of_summary(summary: Summary) -> Gathered:
    """A summary has no transcript."""
    return Gathered(summary, asked_in(summary))


def gather(calls: Sequence[Call], plan: Plan, notes: set[str]) -> list[Gathered]:
    """Summarise one batch, and keep its masked transcripts."""

    def work(batch: Batch) -> list[Gathered]:
        annotated = pipeline.annotate(batch, plan)
        summaries = pipeline.write(annotated, plan)
        found = zip(
            batch.calls, summaries, requests_of(annotated, summaries), _transcripts(annotated, plan), strict=True
        )
        return [Gathered(s, asked_in(s, request), text, (call.id, s.utterances)) for call, s, request, text in found]

    return pipeline.by_language(calls, plan.model, work, notes)


def _levels(values: Floats) -> list[int]:
    return np.round(99 * values).astype(int).tolist()


def _transcripts(annotated: Annotated, plan: Plan) -> list[Transcript]:
    batch, transcripts = annotated.batch, []
    chance = np.zeros(len(batch.role))
    np.maximum.at(chance, annotated.lines.utterance, sigmoid(annotated.scores.sections[:, REASON]))
    roles, reason, particular = batch.role.tolist(), _levels(chance), _levels(annotated.domains.uncommon)
    for number, call in enumerate(batch.calls):
        shown = Shown(annotated, number, plan.masking)
        rows = [
            [roles[at], shown.speaker(u.speaker), u.start, reason[at], particular[at]]
            for at, u in enumerate(call.utterances, shown.first)
        ]
        text = "\n".join(shown.text(start, stop - 1).replace("\n", " ") for start, stop in pairwise(shown.starts))
        transcripts.append(Transcript(call.key, text, msgspec.json.encode(rows)))
    return transcripts
