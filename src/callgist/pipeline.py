"""From calls to summaries: pack, score, select, mask. Every door comes through here."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import isnan
from typing import TypeVar

import numpy as np

from callgist.arrays import Floats, Ints, sigmoid
from callgist.schema.calls import Call
from callgist.schema.names import ROLES, SECTIONS
from callgist.papers.cshmm.counts import domain_numbers
from callgist.papers.cshmm.model import DomainReading
from callgist.errors import ModelError
from callgist.components.masking.masker import Masker
from callgist.model.model import Model
from callgist.settings import Masking, Method, Summarizing
from callgist.schema.summaries import Line, Reason, Summary
from callgist.components import methods
from callgist.components.choice import Budget, Choice, budget_of
from callgist.components.scorers.small.features import Papers, substance_of
from callgist.components.scorers.plain import plain_logits
from callgist.components.selection import select
from callgist.components.scorers.targets import DETAIL, REASON
from callgist.text.pack import Batch, pack_by_language

Result = TypeVar("Result")
_NEEDS = {"cshmm": ("domains", "calls from two or more domains"), "intent": ("intent", "calls with reason marks")}


def allows(model: Model, method: Method) -> bool:
    """Whether the model has the part that a method needs."""
    return method not in _NEEDS or getattr(model, _NEEDS[method][0]) is not None


def check_method(model: Model, method: Method) -> None:
    """Refuse a method whose part the model lacks."""
    if not allows(model, method):
        raise ModelError(f"This model cannot run {method}. Train it on {_NEEDS[method][1]}, or choose another method.")


class Analysis:
    """What a model makes of a batch in one language. Each part is worked out once, when it is first needed."""

    def __init__(self, batch: Batch, model: Model) -> None:
        self.model = model.speaking(batch.language)
        self.batch, self.lines = self.model.prepare(batch)

    @cached_property
    def domains(self) -> DomainReading:
        if self.model.domains:
            return self.model.domains.read(self.batch)
        undecided = np.full(len(self.batch.role), 0.5)
        return DomainReading(np.full(len(self.batch.calls), -1), undecided, undecided)

    @cached_property
    def domain_names(self) -> list[str | None]:
        """Each call's own domain, else the guess of a model that was trained on the user's domains."""
        own = [call.domain for call in self.batch.calls]
        if all(own) or not (self.model.domains and self.model.domains.guesses):
            return own
        names = [*self.model.domains.domains, None]
        return [given or names[guess] for given, guess in zip(own, self.domains.domain.tolist(), strict=True)]

    @cached_property
    def substance(self) -> Ints:
        return substance_of(self.batch)

    @cached_property
    def logits(self) -> Floats:
        """Each line's log odds for each section."""
        batch, scorer, intent = self.batch, self.model.scorer, self.model.intent
        marginals = intent.marginals(batch) if intent else np.zeros(len(batch.role))
        if scorer:
            logits = scorer.logits(batch, self.lines, self.substance, Papers(marginals, self.domains.uncommon))
            if all(scorer.learned):
                return logits
        plain = plain_logits(batch, self.lines, self.substance, self.domains.uncommon)
        if intent:  # The CRF's reason, even when there were too few marks for a scorer.
            plain[:, REASON] += np.log(4 * marginals[self.lines.utterance] + 0.3)
        if scorer and not scorer.learned[DETAIL] and any(scorer.learned[DETAIL + 1 :]):
            plain[:, DETAIL] -= 1
        return np.where(scorer.learned, logits, plain) if scorer else plain

    def choose(self, method: Method, budget: Budget) -> Choice:
        """Run a method. Where the model does not speak the language, its baseline stands in."""
        batch, model = self.batch, self.model
        if method == "auto":
            picks = model.scorer.picks if model.scorer else 0.0
            choice, evidence = select(batch, self.lines, self.substance, self.logits, budget, picks)
            if model.scorer and model.scorer.learned[REASON]:
                return choice._replace(confidence=sigmoid((evidence * model.scorer.calibration).sum(axis=1)))
            return choice
        if method == "intent" and model.intent:
            return methods.intent(batch, budget, model.intent)
        if method == "cshmm" and model.domains:
            return methods.class_speaker(batch, budget, model.domains, self.domains)
        if method == "dd" and model.counts:
            places = domain_numbers(self.domain_names, model.counts.domains if model.domains else [])
            return methods.domain_dictionary(batch, budget, model.counts, places)
        return methods.lead(batch, budget) if method in ("lead", "intent") else methods.term_frequency(batch, budget)

    def choice_and_masker(self, settings: Summarizing) -> tuple[Choice, Masker | None]:
        """Return what `summaries` takes, for some settings."""
        choice = self.choose(settings.method, budget_of(self.batch, settings))
        return choice, Masker(self.batch, settings.masking) if settings.redact else None

    def summaries(self, choice: Choice, masker: Masker | None) -> list[Summary]:
        """Write a choice out in the summary format."""
        batch = self.batch
        show = masker.text if masker else lambda start, end: batch.text[start:end]
        utterances = choice.parts[:, 0]
        # Where one utterance holds both sides, a part has the role of its own line.
        token = batch.tokens.end.searchsorted(choice.parts[:, 1].astype(np.int32), "right")
        line = np.minimum(self.lines.tokens.searchsorted(token, "right") - 1, len(self.lines.role))
        partial = choice.parts[:, 2] - choice.parts[:, 1] < batch.lengths[utterances]
        roles = np.where(partial, np.append(self.lines.role, 0)[line], batch.role[utterances])
        parts = np.column_stack((choice.parts, batch.characters[utterances], roles)).tolist()
        reasons = np.column_stack((choice.reason, batch.characters[choice.reason[:, 0]])).tolist()
        firsts, offsets, confidences = (
            batch.offsets.tolist(),
            choice.offsets.tolist(),
            choice.confidence.round(3).tolist(),
        )
        results = []
        for number, (call, ranking) in enumerate(zip(batch.calls, choice.ranking.tolist(), strict=True)):
            first, lines, reason = firsts[number], [], None
            for utterance, start, end, section, base, role in parts[offsets[number] : offsets[number + 1]]:
                said = call.utterances[utterance - first]
                speaker = masker.speaker(number, said.speaker) if masker else said.speaker
                span = (start - base, end - base)
                lines.append(
                    Line(
                        utterance - first,
                        span,
                        SECTIONS[section],
                        ROLES[role],
                        speaker,
                        show(start, end),
                        said.start,
                        said.end,
                    )
                )
            utterance, start, end, base = reasons[number]
            if utterance >= 0:
                confidence = None if isnan(confidences[number]) else confidences[number]
                span, time = (start - base, end - base), call.utterances[utterance - first].start
                reason = Reason(utterance - first, span, show(start, end), time, confidence)
            results.append(
                Summary(
                    call.id, call.source, self.domain_names[number], reason,
                    [ranked - first for ranked in ranking if ranked >= 0], lines,
                    masker.metadata(number) if masker else call.metadata,
                    call.started_at, call.duration, len(call.utterances),
                )
            )  # fmt: skip
        return results


def analyse(
    calls: Sequence[Call], model: Model, work: Callable[[Analysis], Sequence[Result]], notes: set[str] | None = None
) -> list[Result]:
    """Do some work on each language's calls, and return its results in input order.

    What the user should be told, once, is added to `notes`.
    """
    results: dict[int, Result] = {}
    for places, batch in pack_by_language(calls, model.language):
        if batch.language != model.language and notes is not None:
            notes.add(
                f"Some calls are in language {batch.language!r}, and the model is for {model.language!r}. They get "
                "a plainer summary that needs no training, and masking by rule alone."
            )
        results.update(zip(places, work(Analysis(batch, model)), strict=True))
    return [results[place] for place in range(len(calls))]


def summarize_calls(
    calls: Sequence[Call], model: Model, settings: Summarizing, notes: set[str] | None = None
) -> list[Summary]:
    """Summarise one batch of calls."""
    check_method(model, settings.method)
    return analyse(calls, model, lambda analysis: analysis.summaries(*analysis.choice_and_masker(settings)), notes)


def redact_calls(calls: Sequence[Call], masking: Masking, notes: set[str] | None = None) -> list[Call]:
    """Mask one batch of whole calls."""

    def work(analysis: Analysis) -> list[Call]:
        return list(map(Masker(analysis.batch, masking).call, range(len(analysis.batch.calls))))

    return analyse(calls, Model.bundled(), work, notes)
