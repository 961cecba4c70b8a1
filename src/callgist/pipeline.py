"""The order in which the components annotate a batch. Every door comes through here."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from callgist.annotated import Annotated
from callgist.components.answers import add_flags, add_status
from callgist.components.checks import add_checks
from callgist.components.choice import Budget, budget_of
from callgist.components.codes import add_codes
from callgist.components.customers import add_customers
from callgist.components.lines import add_lines
from callgist.components.masking.finding import add_masks
from callgist.components.masking.shown import Shown
from callgist.components.measures import add_measures
from callgist.components.methods import choose_utterances
from callgist.components.paper_models import add_domains, add_intent
from callgist.components.roles import cast_speakers, follow_network, follow_turns
from callgist.components.scorers.blend import blend
from callgist.components.selection import select
from callgist.components.writing import requests_of, summaries_of
from callgist.model.model import Model
from callgist.model.plan import Plan, scorer_for, uses_network
from callgist.network.runner import read_with_network
from callgist.schema.calls import Call
from callgist.schema.summaries import Summary
from callgist.settings import Method
from callgist.text.pack import Batch, pack, pack_by_language

Result = TypeVar("Result")


def prepare(
    batch: Batch, model: Model, network: bool = False, threads: int = 1, keep_states: bool = False
) -> Annotated:
    """Cut a batch into lines, cast its labelled speakers, and let the network read it if that is wanted."""
    annotated = Annotated(batch)
    add_lines(annotated, model.cutter)
    cast_speakers(annotated, model.roles)
    if network:
        annotated.network = read_with_network(annotated.batch, annotated.lines, threads, keep_states)
    return annotated


def add_roles(annotated: Annotated, model: Model, method: Method) -> None:
    """Give every line a role."""
    if uses_network(model, method):
        follow_network(annotated)
    else:
        follow_turns(annotated, model.roles)


def score(annotated: Annotated, model: Model, method: Method) -> None:
    """Add the roles, what the papers' models say, and the method's scores."""
    add_roles(annotated, model, method)
    add_intent(annotated, model.intent)
    add_domains(annotated, model.domains)
    annotated.scores = scorer_for(model, method).score(annotated)
    if uses_network(model, method) and model.scorer and model.intent:
        blend(annotated, model.scorer.score(annotated))


def choose(annotated: Annotated, model: Model, method: Method, budget: Budget) -> None:
    """Add a method's choice of lines."""
    if method in ("auto", "fast"):
        annotated.choice = select(annotated, scorer_for(model, method), budget)[0]
    else:
        annotated.choice = choose_utterances(annotated, method, budget, model.intent, model.domains, model.counts)


def mask(annotated: Annotated, plan: Plan) -> None:
    """Add masks. Whatever a call's language, its words are read as English too."""
    english, network = annotated, plan.settings.method != "fast"
    if annotated.batch.language != "en" or network and annotated.network is None:
        batch = annotated.batch if annotated.batch.language == "en" else pack(annotated.batch.calls)
        english = prepare(batch, Model.bundled(), network, plan.threads)
    add_masks(annotated, english, plan.masking)


def annotate(batch: Batch, plan: Plan) -> Annotated:
    """Add every layer that the plan asks for."""
    model, settings = plan.model.speaking(batch.language), plan.settings
    scorer, network = scorer_for(model, settings.method), uses_network(model, settings.method)
    annotated = prepare(batch, model, network, plan.threads, bool(network and model.network and model.network.adapter))
    score(annotated, model, settings.method)
    choose(annotated, model, settings.method, budget_of(batch, settings))
    add_status(annotated, scorer)
    add_flags(annotated, scorer)
    add_measures(annotated)
    if plan.rules:
        add_checks(annotated, plan.rules)
    if coder := batch.language == "en" and (plan.codebook or model.codes):
        add_codes(annotated, requests_of(annotated, summaries_of(annotated)), coder, network)
    if plan.customers:
        add_customers(annotated, plan.customers)
    if settings.redact:
        mask(annotated, plan)
    return annotated


def by_language(
    calls: Sequence[Call], model: Model, work: Callable[[Batch], Sequence[Result]], notes: set[str] | None = None
) -> list[Result]:
    """Do some work on each language's calls, and return its results in input order.

    What the user should be told, once, is added to `notes`.
    """
    results: dict[int, Result] = {}
    for places, batch in pack_by_language(calls, model.language):
        if batch.language != model.language and notes is not None:
            notes.add(
                f"Some calls are in language {batch.language!r}, and the model is for {model.language!r}. They get "
                "a plainer summary that needs no training, with no status or flags, and masking misses more names."
            )
        results.update(zip(places, work(batch), strict=True))
    return [results[place] for place in range(len(calls))]


def summarize_calls(calls: Sequence[Call], plan: Plan, notes: set[str] | None = None) -> list[Summary]:
    """Summarise one batch of calls."""
    plan.note_missing_fields(calls, notes)
    return by_language(calls, plan.model, lambda batch: write(annotate(batch, plan), plan), notes)


def write(annotated: Annotated, plan: Plan) -> list[Summary]:
    """Write an annotated batch out."""
    return summaries_of(annotated, plan.masking, plan.model.name)


def with_masks(batch: Batch, plan: Plan) -> Annotated:
    """Add roles and masks alone."""
    model = plan.model.speaking(batch.language)
    annotated = prepare(batch, model, uses_network(model, plan.settings.method), plan.threads)
    add_roles(annotated, model, plan.settings.method)
    mask(annotated, plan)
    return annotated


def redact_calls(calls: Sequence[Call], plan: Plan, notes: set[str] | None = None) -> list[Call]:
    """Mask one batch of whole calls."""

    def work(batch: Batch) -> list[Call]:
        annotated = with_masks(batch, plan)
        return [Shown(annotated, number, plan.masking).whole() for number in range(len(batch.calls))]

    return by_language(calls, plan.model, work, notes)
