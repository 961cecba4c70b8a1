"""Adapts the frozen call network to a team's marks, with linear heads on its states."""

from typing import NamedTuple

import msgspec
import numpy as np

from callgist.annotated import Annotated, Scores
from callgist.arrays import Floats, Ints, best_rows, owners, sum_rows, take_rows
from callgist.components.scorers.large import Adapter, NetworkScorer, line_grams, linear
from callgist.components.scorers.targets import targets_of
from callgist.learn.calibration import calibrated, status_labels
from callgist.learn.linear import class_loss, fit_linear, line_loss, sparse
from callgist.learn.small import FOLDS
from callgist.network.runner import network_checksum
from callgist.schema.names import PICKED, REASON, SCORED
from callgist.text.grams import BUCKETS
from callgist.text.vocabulary import Vocabulary

LINE_PENALTY, WORD_PENALTY, STATUS_PENALTY, RANKING = 20.0, 3.0, 30.0, 2.0  # chosen on development sets
_CLEAR_GAIN = 0.04  # in the share of calls whose best line is marked


class Adapted(NamedTuple):
    scorer: NetworkScorer
    loss: float  # for each call, on calls that the heads had not seen
    base_loss: float


def adapt(annotated: Annotated, base: NetworkScorer, fold: Ints, vocabulary: Vocabulary) -> Adapted:
    """Reads `network`, with its states. A head that does not help on held-out calls is left at zero."""
    before = msgspec.structs.replace(base, adapter=None).score(annotated)
    assert before.status is not None
    targets = targets_of(annotated.batch, annotated.lines)
    on_lines, on_grams, sections, line_losses = _fit_sections(annotated, before.sections, fold, vocabulary)
    on_calls, status, status_losses = _fit_status(annotated, before.status, fold)
    adapter = Adapter(network_checksum(), vocabulary, on_lines, on_grams, on_calls)
    scorer = msgspec.structs.replace(base, adapter=adapter, picks=targets.picks or base.picks)
    scorer.calibration = calibrated(annotated, Scores(sections, None, status), scorer)
    return Adapted(scorer, *((line_losses + status_losses) / len(fold)).tolist())


def _fit_sections(
    annotated: Annotated, before: Floats, fold: Ints, vocabulary: Vocabulary
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return both heads, the held-out log odds, and the held-out loss with and without the heads."""
    assert annotated.network is not None
    offsets, states, targets = (
        annotated.lines.offsets,
        annotated.network.line_states,
        targets_of(annotated.batch, annotated.lines),
    )
    values, known, grams = targets.values[:, :SCORED], targets.known[:, :SCORED], line_grams(annotated, vocabulary)
    words = sparse(grams, BUCKETS + len(vocabulary))

    def heads(calls: Ints) -> tuple[Floats, Floats]:
        rows, bounds = take_rows(offsets, calls)
        loss = line_loss(values[rows], known[rows], bounds, RANKING)
        return fit_linear(loss, before[rows], states[rows], LINE_PENALTY, words[rows], WORD_PENALTY)

    held_out = before.copy()
    for held in np.unique(fold) if len(set(fold)) > 1 else ():
        (on_lines, on_grams), out = heads(np.flatnonzero(fold != held)), fold[owners(offsets)] == held
        held_out[out] += linear(states[out], on_lines) + sum_rows(on_grams, *grams)[out]

    def loss_of(logits: Floats, head: int) -> float:
        return line_loss(values[:, [head]], known[:, [head]], offsets, RANKING)(logits[:, [head]])[0]

    losses = np.array([[loss_of(logits, head) for head in range(SCORED)] for logits in (held_out, before)])
    helps = (losses[0] < losses[1]) | (np.arange(SCORED) == PICKED) & (targets.picks > 0)
    # The bundled reason is so often right that a lower loss may still pick worse lines.
    found = [
        np.append(values[:, REASON], 0)[best_rows(logits, offsets)[:, REASON]].sum() for logits in (held_out, before)
    ]
    helps[REASON] &= found[0] >= found[1] + _CLEAR_GAIN * len(fold)
    on_lines, on_grams = heads(np.arange(len(fold)))
    return (
        on_lines * helps,
        on_grams * helps,
        np.where(helps, held_out, before),
        np.array([np.where(helps, *losses).sum(), losses[1].sum()]),
    )


def _fit_status(annotated: Annotated, before: Floats, fold: Ints) -> tuple[Floats, Floats, Floats]:
    """Return the head, the held-out log odds, and the held-out loss with and without the head."""
    assert annotated.network is not None
    states, labels = annotated.network.call_states, status_labels(annotated.batch)

    def head(given: Ints) -> Floats:
        return fit_linear(class_loss(given), before, states, STATUS_PENALTY)[0]

    held_out = before.copy()
    for held in range(FOLDS):
        held_out[fold == held] += linear(states[fold == held], head(np.where(fold == held, -1, labels)))
    loss, base_loss = (class_loss(labels)(logits)[0] for logits in (held_out, before))
    helps = bool(loss < base_loss)
    return head(labels) * helps, held_out if helps else before, np.array([min(loss, base_loss), base_loss])
