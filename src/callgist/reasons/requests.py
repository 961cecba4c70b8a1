"""Takes from each call the words that say why it was made."""

from collections.abc import Sequence
from typing import NamedTuple

from callgist.schema.calls import Call
from callgist.io.readers.turns import join
from callgist.components.masking.masker import Masker
from callgist.model.model import Model
from callgist.pipeline import Analysis, analyse
from callgist.settings import Summarizing
from callgist.schema.summaries import Summary
from callgist.components.choice import Choice

_SAME_REQUEST = 2  # Reason lines within this many utterances of the main one belong to it.
_SHORT = 400  # characters; a longer lone utterance is a whole conversation with no speakers


class Request(NamedTuple):
    text: str | None  # masked, unless masking is off; None for a call with no reason
    language: str
    resolved: bool
    summary: Summary


def requests_of(analysis: Analysis, choice: Choice, masker: Masker | None) -> list[Request]:
    """Return each call's main request. A call of one utterance is its own."""
    batch, found = analysis.batch, []
    for number, summary in enumerate(analysis.summaries(choice, masker)):
        text = None
        if reason := summary.reason:
            near = [line.text for line in summary.section("reason") if abs(line.index - reason.index) <= _SAME_REQUEST]
            text = join(near) or reason.text
        start, stop = batch.characters[batch.offsets[number : number + 2]].tolist()
        if summary.utterances == 1 and (text is None or stop - start < _SHORT):
            text = (masker.text(start, stop - 1) if masker else batch.text[start:stop]).strip() or None
        found.append(Request(text, batch.language, bool(summary.section("outcome")), summary))
    return found


def find_requests(calls: Sequence[Call], model: Model, settings: Summarizing, notes: set[str]) -> list[Request]:
    """Return one batch's requests, without the summaries' lines, which grouping does not need."""
    found = analyse(calls, model, lambda analysis: requests_of(analysis, *analysis.choice_and_masker(settings)), notes)
    for request in found:
        request.summary.summary, request.summary.metadata = [], {}
    return found
