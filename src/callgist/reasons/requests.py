"""Takes from each call, or from its summary, the words that say why it was made."""

from collections.abc import Sequence
from typing import NamedTuple

from callgist import pipeline
from callgist.components.requests import Request, request_of
from callgist.components.writing import requests_of
from callgist.model.plan import Plan
from callgist.schema.calls import Call
from callgist.schema.summaries import Summary
from callgist.text.pack import Batch


class Asked(NamedTuple):
    id: str | None
    source: str | None
    request: Request | None  # masked, unless masking is off


def asked_in(summary: Summary, request: Request | None = None) -> Asked:
    """Return what grouping needs of a summary."""
    return Asked(summary.id, summary.source, request or request_of(summary))


def find_requests(calls: Sequence[Call], plan: Plan, notes: set[str]) -> list[Asked]:
    """Summarise one batch, and keep only its requests."""

    def work(batch: Batch) -> list[Asked]:
        annotated = pipeline.annotate(batch, plan)
        summaries = pipeline.write(annotated, plan)
        return list(map(asked_in, summaries, requests_of(annotated, summaries)))

    return pipeline.by_language(calls, plan.model, work, notes)
