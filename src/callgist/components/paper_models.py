"""Adds what the two papers' models say about each utterance and call."""

import numpy as np

from callgist.annotated import Annotated, DomainReading
from callgist.papers.cshmm.model import DomainModel
from callgist.papers.intent.voting import IntentModel


def add_intent(annotated: Annotated, model: IntentModel | None) -> None:
    """Reads the batch and its roles. Sets `intent`."""
    annotated.intent = model.marginals(annotated.batch) if model else np.zeros(len(annotated.batch.role))


def add_domains(annotated: Annotated, model: DomainModel | None) -> None:
    """Reads the batch and its roles. Sets `domains` and `domain_names`: a call's own, else a trained model's guess."""
    batch = annotated.batch
    undecided = np.full(len(batch.role), 0.5)
    annotated.domains = (
        model.read(batch) if model else DomainReading(np.full(len(batch.calls), -1), undecided, undecided)
    )
    annotated.domain_names = batch.domains
    if model and model.guesses:
        names, guesses = [*model.domains, None], annotated.domains.domain.tolist()
        annotated.domain_names = [given or names[guess] for given, guess in zip(batch.domains, guesses, strict=True)]
