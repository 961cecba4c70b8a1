"""Learns a centre's own codes from its calls."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from callgist.arrays import Floats, Ints
from callgist.components.codes import LearnedCodes
from callgist.components.scorers.large import linear
from callgist.errors import ModelError
from callgist.io.codes import MOST_CODES
from callgist.io.columns import field_named
from callgist.io.readers.tables import cell_text
from callgist.learn.calibration import sharpness
from callgist.learn.linear import class_loss, fit_linear
from callgist.network.requests import requests_checksum
from callgist.network.runner import network_checksum
from callgist.schema.calls import Call
from callgist.text.vocabulary import FEWEST_CALLS

PENALTY, STATE_SCALE = 0.03, 0.03  # chosen on development sets; the second weighs the call's state beside its request


def code_of(call: Call, field: str | None = None) -> str | None:
    """Return the code that a call is known to have: from a field of its metadata, or else from its marks."""
    marked = call.marked("category")
    return cell_text(field_named(call.metadata, field) if field and marked is None else marked).strip() or None


def code_labels(calls: Sequence[Call], field: str | None) -> tuple[list[str], Ints]:
    """Return the codes that enough calls have, in their commonest spellings, and each call's place among them or -1."""
    given = [code_of(call, field) or "" for call in calls]
    uses = Counter(code.casefold() for code in given if code)
    spellings = {code.casefold(): code for code, _ in reversed(Counter(given).most_common())}
    kept = {code: place for place, code in enumerate(sorted(code for code in uses if uses[code] >= FEWEST_CALLS))}
    if len(kept) > MOST_CODES:
        raise ModelError(f"The calls have {len(kept):,} codes, and the limit is {MOST_CODES:,}.")
    return [spellings[code] for code in kept], np.array([kept.get(code.casefold(), -1) for code in given])


def fit_codes(names: list[str], labels: Ints, vectors: Floats, call_states: Floats | None, fold: Ints) -> LearnedCodes:
    """Fit on the requests' vectors, and again with the call network's states where there are any."""
    by_request = _calibrated_weights(vectors, labels, len(names), fold)
    if call_states is None:
        return LearnedCodes(names, requests_checksum(), None, by_request, None)
    by_call = _calibrated_weights(np.hstack((vectors, STATE_SCALE * call_states)), labels, len(names), fold)
    by_call[vectors.shape[1] : -1] *= STATE_SCALE
    return LearnedCodes(names, requests_checksum(), network_checksum(), by_request, by_call)


def _calibrated_weights(states: Floats, labels: Ints, codes: int, fold: Ints) -> Floats:
    def weights(rows: np.ndarray) -> Floats:
        return fit_linear(class_loss(labels[rows]), np.zeros((rows.sum(), codes)), states[rows], PENALTY)[0]

    held_out = np.zeros((len(labels), codes))
    for held in np.unique(fold):
        held_out[fold == held] = linear(states[fold == held], weights(fold != held))
    return weights(labels >= 0) * np.float32(sharpness(held_out, labels, 1.0))
