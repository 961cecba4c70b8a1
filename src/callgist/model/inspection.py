"""Describes a model in words: its training, each domain's vocabulary, and its context phrases."""

import textwrap

import numpy as np

from callgist.model.model import Model
from callgist.papers.cshmm.model import DomainModel
from callgist.papers.intent.voting import IntentFeatures
from callgist.schema.summaries import printable

_WORDS, _TOPICS, _TOPIC_WORDS, _PHRASES = 12, 3, 6, 15


def _top(scores: np.ndarray, count: int) -> list[int]:
    return [place for place in np.argsort(-scores, kind="stable")[:count].tolist() if scores[place] > 0]


def _wrapped(title: str, items: list[str]) -> list[str]:
    return textwrap.wrap(f"{title}: {', '.join(items) or 'none'}", 110, initial_indent="  ", subsequent_indent="      ")


def _domains(model: Model, domains: DomainModel) -> list[str]:
    assert model.counts is not None
    counts, topics, stems = model.counts, domains.symbols.topics, ["", *domains.symbols.stems.words]
    everywhere = counts.counts.sum(axis=0)
    rows = []
    for name in domains.domains:
        place = counts.domains.index(name)
        # Weighing the log ratio by the count prefers words that are both particular and common.
        typical = counts.counts[place] * counts.contrast(place)
        rows += ["", f"Domain {name}", *_wrapped("words", [stems[word] for word in _top(typical, _WORDS)])]
        for topic in _top(typical @ topics, _TOPICS):
            rows += _wrapped(
                f"topic {topic}", [stems[word] for word in _top(topics[:, topic] * everywhere**0.25, _TOPIC_WORDS)]
            )
    return rows


def _phrases(features: IntentFeatures) -> list[str]:
    words, where = (["", *features.vocabulary.words], features.ratios.argmax(axis=1) if len(features.ratios) else [])
    rows = ["", "Context phrases (their words may come in any order, with gaps)"]
    for place, title in ((1, "before the reason"), (0, "in the reason"), (2, "after the reason")):
        chosen = features.phrases[np.equal(where, place)][:_PHRASES]
        rows += _wrapped(title, [" ".join(words[word] for word in phrase if word) for phrase in chosen])
    return rows


def describe(model: Model) -> str:
    """Return what `callgist inspect` prints."""
    rows = [*model.notes, *_wrapped("settings", [f"{name}={value}" for name, value in model.settings.items()])]
    rows += _domains(model, model.domains) if model.domains else []
    rows += _phrases(model.intent.features) if model.intent else []
    return "\n".join(map(printable, rows))
