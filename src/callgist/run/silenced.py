"""Masks calls, and writes their recordings with the same words silenced."""

import re
from collections.abc import Sequence

from callgist import pipeline
from callgist.audio.silencing import loud_span, write_silenced
from callgist.components.masking.shown import Shown
from callgist.components.masking.text import masks_within
from callgist.model.plan import Plan
from callgist.run.intake import Taken
from callgist.schema.calls import Call
from callgist.text.pack import Batch

_NOT_IN_NAMES = re.compile(r"[/\\:*?\"<>|\0-\x1f]+")


def redact_with_audio(taken: Sequence[Taken], plan: Plan, folder: str, notes: set[str]) -> list[Call]:
    """Each file is named after its call's masked id, since a recording's own name may be a phone number."""
    recordings = {id(entry.call): entry.recordings for entry in taken}
    if not all(recordings.values()):
        notes.add("Some calls are transcripts, and have no recording to mask.")

    def work(batch: Batch) -> list[Call]:
        annotated, masked = pipeline.with_masks(batch, plan), []
        for number, call in enumerate(batch.calls):
            shown = Shown(annotated, number, plan.masking)
            masked.append(shown.whole())
            spans = [
                loud_span(utterance, start - base, end - base)
                for utterance, base in zip(call.utterances, shown.starts, strict=False)
                for start, end, _ in masks_within(annotated, base, base + len(utterance.text))
                if utterance.words
            ]
            name = _NOT_IN_NAMES.sub("_", masked[-1].id or "").lstrip("._")
            for leg, recording in enumerate(recordings[id(call)], 1):
                write_silenced(recording, spans, f"{folder.rstrip('/')}/{name}{f'-{leg}' * (leg > 1)}.wav")
        return masked

    return pipeline.by_language([entry.call for entry in taken], plan.model, work, notes)
