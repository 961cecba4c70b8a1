"""Fits the linear models that give `fast` its status and its flags."""

import msgspec
import numpy as np

from callgist.annotated import Annotated
from callgist.arrays import Floats, Ints, sum_rows
from callgist.components.scorers.large import line_grams, linear
from callgist.components.scorers.small.answers import QuickAnswers, status_features
from callgist.learn.linear import class_loss, fit_linear, line_loss, sparse
from callgist.schema.names import STATUSES
from callgist.text.grams import BUCKETS
from callgist.text.vocabulary import Vocabulary

_FACT_PENALTY, _STATUS_WORD_PENALTY, _FLAG_WORD_PENALTY = 1.0, 12.0, 0.6
_FLAG_PRIOR = -6.0  # log odds


def fit_status(
    annotated: Annotated, sections: Floats, labels: Ints, vocabulary: Vocabulary, base: QuickAnswers | None
) -> QuickAnswers:
    """Learn each call's status from the lines that `sections` puts first, as a correction to `base`."""
    grams = line_grams(annotated, base.vocabulary if base else vocabulary)
    said, facts = status_features(grams, sections, annotated.lines.offsets)
    blank = (np.zeros((rows, len(STATUSES)), np.float32) for rows in (BUCKETS, facts.shape[1] + 1))
    base = base or QuickAnswers(vocabulary, *blank)
    before = sum_rows(base.status_grams, *said) + linear(facts, base.status_facts)
    words = sparse(said, BUCKETS)
    on_facts, on_grams = fit_linear(class_loss(labels), before, facts, _FACT_PENALTY, words, _STATUS_WORD_PENALTY)
    return msgspec.structs.replace(
        base, status_grams=base.status_grams + on_grams, status_facts=base.status_facts + on_facts
    )


def fit_flags(annotated: Annotated, values: Floats, known: Floats, answers: QuickAnswers) -> QuickAnswers:
    """Learn which lines raise each flag. `values` and `known` are [line, flag]."""
    words = sparse(line_grams(annotated, answers.vocabulary), BUCKETS + len(answers.vocabulary))
    loss, no_states = line_loss(values, known > 0, annotated.lines.offsets, 1.0), np.zeros((len(values), 0))
    bias, on_grams = fit_linear(loss, np.full(values.shape, _FLAG_PRIOR), no_states, 1.0, words, _FLAG_WORD_PENALTY)
    return msgspec.structs.replace(answers, flag_grams=np.vstack((on_grams, bias + np.float32(_FLAG_PRIOR))))
