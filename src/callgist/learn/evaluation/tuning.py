"""Chooses the numbers of topics and of common speakers on held-out calls."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import msgspec
import numpy as np

from callgist import pipeline
from callgist.components.choice import budget_of
from callgist.errors import ModelError
from callgist.learn.evaluation.compare import measured
from callgist.learn.training import base_model, masked_batch, with_roles
from callgist.papers.cshmm.counts import count_words, domain_numbers
from callgist.papers.cshmm.model import train_domains
from callgist.schema.calls import Call
from callgist.settings import Masking, Summarizing, Training
from callgist.text.pack import pack

TOPICS, COMMON_SPEAKERS = (25, 50, 100, 200), (1, 2, 3, 4)
_HELD_OUT, _MOST_CALLS, _FEWEST_CALLS = 0.25, 2000, 20


def tune(calls: Sequence[Call], settings: Training, masking: Masking) -> tuple[Training, str]:
    """Return the best settings and a note on them.

    The measure is content-word F where the calls have references, and otherwise domain accuracy.
    """
    calls = [call for call in calls if call.domain]
    if len(calls) < _FEWEST_CALLS or len({call.domain for call in calls}) < 2:
        raise ModelError(f"Tuning needs {_FEWEST_CALLS} calls from two or more domains.")
    order = np.random.default_rng(settings.seed).permutation(len(calls))[:_MOST_CALLS]
    held, kept = ([calls[place] for place in part] for part in np.split(order, [int(_HELD_OUT * len(order))]))
    batch = masked_batch(kept, masking)
    base = base_model(settings, batch.language)
    batch, counts = with_roles(batch, base).batch, count_words(batch)
    written = [call for call in held if call.marked("references")]
    test = pack(written or [msgspec.structs.replace(call, domain=None) for call in held], batch.language)

    def quality(candidate: Training) -> float:
        domains = train_domains(batch, counts.stems, counts.domains, candidate)[0]
        model = msgspec.structs.replace(base, domains=domains)
        annotated = pipeline.prepare(test, model)
        pipeline.score(annotated, model, "cshmm")
        if not written:
            return float(
                np.mean(annotated.domains.domain == domain_numbers([call.domain for call in held], counts.domains))
            )
        pipeline.choose(annotated, model, "cshmm", budget_of(test, Summarizing()))
        return float(np.mean([call["content_f"].part for call in measured(annotated)]))

    topics = (settings.topics,) if settings.emission == "words" else TOPICS  # States that emit words use no topics.
    candidates = [
        replace(settings, topics=count, common_speakers=common) for count, common in product(topics, COMMON_SPEAKERS)
    ]
    scores = [quality(candidate) for candidate in candidates]
    best = candidates[int(np.argmax(scores))]
    return best, (
        f"Tuning chose {best.topics} topics and "
        f"{best.common_speakers} common speakers, of {len(candidates)} settings: "
        f"{'content-word F' if written else 'domain accuracy'} {max(scores):.3f} on {len(test.calls)} held-out calls."
    )
