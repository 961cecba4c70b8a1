"""Decodes a recording a few minutes at a time, so that memory stays flat however long it is."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from callgist.errors import InputError, require
from callgist.io.sources import Source, opened

Samples = NDArray[np.float32]  # [channel, sample] or [sample], from -1 to 1
RATE = 16_000  # what the recogniser hears
MOST_HOURS, MOST_CHANNELS = 6, 8
_BLOCK_SECONDS, _CUT_WITHIN, _QUIET_SECONDS = 300, 20, 0.4
# Any other container, such as a playlist, could make the decoder open files or addresses of its own choosing.
_CONTAINERS = {"format_whitelist": "wav,w64,mp3,flac,ogg,mov,aac,asf,amr,matroska,gsm,au,aiff"}
_TOO_LONG = f"this recording is longer than the limit of {MOST_HOURS} hours."


@contextmanager
def audio_stream(audio: Source | bytes) -> Iterator[Any]:
    """Yield a recording's first stream of sound. Whatever goes wrong in decoding it becomes our own error."""
    av = require("av", "audio")
    with io.BytesIO(audio) if isinstance(audio, bytes) else opened(audio) as file:
        try:
            headerless = "gsm" if isinstance(audio, Source) and audio.name.lower().endswith(".gsm") else None
            with av.open(file, "r", headerless, _CONTAINERS, metadata_errors="ignore") as container:
                if not container.streams.audio or container.streams.audio[0].codec_context is None:
                    raise InputError("this file holds no sound that can be decoded.")
                stream = container.streams.audio[0]
                if (container.duration or 0) > MOST_HOURS * 3600 * av.time_base:
                    raise InputError(_TOO_LONG)
                if stream.channels > MOST_CHANNELS:
                    raise InputError(f"this recording has more than the limit of {MOST_CHANNELS} channels.")
                yield stream
        except (av.FFmpegError, ValueError) as error:
            raise InputError("this recording is empty or damaged, or in a format that cannot be decoded.") from error


def frames(stream: Any, rate: int) -> Iterator[Samples]:
    """Yield a stream's samples, a second at a time."""
    resampler, total = require("av", "audio").AudioResampler("fltp", stream.layout, rate, frame_size=rate), 0
    for decoded in chain(stream.container.decode(stream), [None]):
        for frame in resampler.resample(decoded):
            if (total := total + frame.samples) > MOST_HOURS * 3600 * rate:
                raise InputError(_TOO_LONG)
            yield frame.to_ndarray()
    if not total:
        raise InputError("this recording is empty.")


def blocks(audio: Source | bytes) -> Iterator[tuple[float, Samples]]:
    """Yield stretches of a recording with their starts. Each ends where it is quietest, so that no word is cut."""
    held: list[Samples] = []
    start = size = 0
    with audio_stream(audio) as stream:
        for frame in frames(stream, RATE):
            held.append(frame)
            if (size := size + frame.shape[1]) >= _BLOCK_SECONDS * RATE:
                block, width = np.hstack(held), int(_QUIET_SECONDS * RATE)
                tail = np.abs(block[:, -_CUT_WITHIN * RATE :]).sum(axis=0).reshape(-1, width).sum(axis=1)
                cut = size - _CUT_WITHIN * RATE + int(tail.argmin()) * width + width // 2
                yield start / RATE, block[:, :cut]
                held, start, size = [block[:, cut:]], start + cut, size - cut
    yield start / RATE, np.hstack(held)
