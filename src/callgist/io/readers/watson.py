"""IBM Watson Speech to Text, which lists who spoke apart from what was said."""

from typing import Any

from callgist.io.readers.turns import from_words, numbered, said
from callgist.schema.calls import Call, Word


def read_watson(document: dict[str, Any]) -> Call:
    """Read a recognition result."""
    speakers = {label["from"]: numbered("spk", label["speaker"]) for label in document.get("speaker_labels") or []}
    utterances = []
    for best in (result["alternatives"][0] for result in document["results"] if result.get("final", True)):
        words = [Word(text, float(start), float(end)) for text, start, end in best.get("timestamps") or []]
        utterances += from_words(words, [speakers.get(word.start) for word in words]) or [said(best["transcript"])]
    return Call(utterances=utterances)
