"""Writes a recording with some stretches silenced on every channel."""

import tempfile
import wave
from collections.abc import Sequence
from shutil import copyfileobj

import numpy as np

from callgist.audio.decoding import audio_stream, frames
from callgist.io.recordings import Recording
from callgist.io.writers import output_file
from callgist.schema.calls import Utterance

BEFORE, AFTER = 0.15, 0.2  # seconds of margin, since a recogniser's word times are loose
_REACH = 1.0  # seconds; a pause beside a masked word may hold more of it, that the recogniser missed


def loud_span(utterance: Utterance, start: int, end: int) -> tuple[float, float]:
    """Return the seconds to silence for some characters of an utterance."""
    first, last = utterance.times(start, end)
    assert first is not None and last is not None
    words = utterance.words or []
    before = max((word.end for word in words if word.end is not None and word.end <= first), default=first - 2 * BEFORE)
    after = min(
        (word.start for word in words if word.start is not None and word.start >= last), default=last + 2 * AFTER
    )
    return min(first - BEFORE, max(before, first - _REACH)), max(last + AFTER, min(after, last + _REACH))


def write_silenced(recording: Recording, spans: Sequence[tuple[float, float]], path: str) -> None:
    """Write 16-bit WAV, which holds the samples and nothing else. `spans` are seconds into the recording's call."""
    with tempfile.TemporaryFile() as unfinished:
        with audio_stream(recording.audio) as stream, wave.open(unfinished, "wb") as out:
            out.setparams((stream.channels, 2, stream.rate, 0, "NONE", ""))
            bounds, at = np.rint((np.reshape(spans, (-1, 2)) - recording.start) * stream.rate).astype(int), 0
            for samples in frames(stream, stream.rate):
                for start, end in bounds[(bounds[:, 1] > at) & (bounds[:, 0] < at + samples.shape[1])] - at:
                    samples[:, max(start, 0) : end] = 0
                out.writeframesraw(np.clip(np.rint(samples.T * 32768), -32768, 32767).astype("<i2").tobytes())
                at += samples.shape[1]
        unfinished.seek(0)
        with output_file(path) as file:
            copyfileobj(unfinished, file)
