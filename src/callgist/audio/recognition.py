"""Recognises speech with faster-whisper. It pays for 30 seconds whatever a window holds, so windows are packed."""

import os
import re
import threading
import warnings
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from callgist.audio.decoding import RATE, Samples
from callgist.errors import CallgistWarning, ModelError, require
from callgist.schema.calls import Word

_WINDOW, _GAP = 29.5, 0.5  # seconds: in all, and between two stretches
# Generous, since a clipped or missed "yes" costs more than a little silence does.
_VOICE = {
    "threshold": 0.3,
    "min_speech_duration_ms": 120,
    "min_silence_duration_ms": 800,
    "speech_pad_ms": 450,
    "max_speech_duration_s": 28,
}
_WINDOWS_AT_ONCE = 4
_LOOPS = 2.4  # how well a window's text compresses, when Whisper has got stuck on a phrase
_STOPS = (".", "?", "!")
_NO_SPEECH, _GUESSED = 0.6, -1.0  # a window's probability of holding no speech, and its mean log probability
# What Whisper learned from the ends of videos, and says when it hears music.
_INVENTED = re.compile(
    r"\W*(thanks?( you)?( so much)? for watching|(please )?(like and )?subscribe\b|subtitles by|music\W*$|$)", re.I
)
_loading, _loaded = threading.Lock(), threading.local()


class Stretch(NamedTuple):
    """Some speech on one channel."""

    channel: int
    start: float
    samples: Samples

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE


@cache
def _folder_of(name: str) -> str:
    if os.path.isdir(name):
        return name
    whisper = require("faster_whisper", "audio")
    if name not in whisper.available_models() and not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        raise ModelError(
            f"{name}: a recogniser is a folder, or a name such as {', '.join(whisper.available_models()[:8])}."
        )
    with suppress(OSError):
        if os.path.exists(os.path.join(folder := whisper.download_model(name, local_files_only=True), "model.bin")):
            return folder
    warnings.warn(
        f"Downloading the speech model {name}, once. No audio or text is sent.", CallgistWarning, stacklevel=2
    )
    try:
        return whisper.download_model(name)
    except Exception as error:  # The hub client lets its HTTP library's errors through.
        raise ModelError(
            f"Could not download the speech model {name} ({type(error).__name__}). With no network, copy a "
            "faster-whisper model's folder here, and give it as --recognizer."
        ) from error


def recogniser(name: str, threads: int) -> Any:
    """Load a model, once for each thread that recognises. It runs on a GPU where there is one."""
    with _loading:
        if getattr(_loaded, "key", None) != (name, threads):
            whisper, folder = require("faster_whisper", "audio"), _folder_of(name)
            on_gpu = require("ctranslate2", "audio").get_cuda_device_count() > 0
            try:
                model = whisper.WhisperModel(folder, compute_type="auto" if on_gpu else "int8", cpu_threads=threads)
            except (RuntimeError, ValueError, OSError) as error:
                raise ModelError(f"{name}: this is not a faster-whisper model that can be loaded ({error}).") from error
            _loaded.key, _loaded.model = (name, threads), whisper.BatchedInferencePipeline(model)
    return _loaded.model


def stretches_of(samples: Samples, channel: int, start: float) -> list[Stretch]:
    """Find the speech on a channel. Silence, music and key tones never reach the recogniser."""
    vad = require("faster_whisper.vad", "audio")
    found = vad.get_speech_timestamps(samples, vad.VadOptions(**_VOICE))
    return [Stretch(channel, start + span["start"] / RATE, samples[span["start"] : span["end"]]) for span in found]


def windows_of(stretches: Sequence[Stretch]) -> Iterator[list[Stretch]]:
    """Fill each window with as many stretches as fit, in order."""
    window, used = list[Stretch](), 0.0
    for stretch in stretches:
        if window and used + stretch.seconds > _WINDOW:
            yield window
            window, used = [], 0.0
        window.append(stretch)
        used += stretch.seconds + _GAP
    yield from [window] * bool(window)


def recognise(model: Any, stretches: Sequence[Stretch], vocabulary: str | None) -> list[list[Word]]:
    """Return each stretch's words, timed as in the recording."""
    words: list[list[Word]] = [[] for _ in stretches]
    if not stretches:
        return words
    gap = np.zeros(int(_GAP * RATE), np.float32)
    starts = np.cumsum([0] + [stretch.seconds + _GAP for stretch in stretches]).tolist()
    firsts = np.cumsum([0, *map(len, windows_of(stretches))]).tolist()
    samples = np.concatenate([part for stretch in stretches for part in (stretch.samples, gap)])
    clips = [{"start": starts[a], "end": starts[b] - _GAP} for a, b in pairwise(firsts)]
    for segment in _segments(model, samples, clips, vocabulary):
        for word in _whole(segment.words):
            # Whisper stretches a word back over the pause before it, so its end says where it belongs.
            place = min(
                bisect(starts, max(word.end - 0.1, (word.start + word.end) / 2) + _GAP / 2) - 1, len(stretches) - 1
            )
            stretch = stretches[place]
            times = (
                stretch.start + min(max(time - starts[place], 0), stretch.seconds) for time in (word.start, word.end)
            )
            words[place].append(Word(word.word.strip(), *(round(float(time), 2) for time in times)))
    _return_strays(words, stretches)
    return [[] if _INVENTED.match(" ".join(word.text for word in said)) else said for said in words]


def _segments(model: Any, samples: Samples, clips: list[dict[str, float]], vocabulary: str | None) -> Iterator[Any]:
    """Yield each window's speech. Greedy decoding is quick, and a window in which it loops is done again with care."""
    transcribe = partial(
        model.transcribe, samples, language="en", multilingual=model.model.model.is_multilingual, hotwords=vocabulary,
        word_timestamps=True, batch_size=_WINDOWS_AT_ONCE,
    )  # fmt: skip
    for segment in list(transcribe(clip_timestamps=clips, beam_size=1)[0]):
        heard = [segment]
        if segment.compression_ratio > _LOOPS:
            clip = next((clip for clip in clips if clip["end"] > segment.start + _GAP), clips[-1])
            heard = list(transcribe(clip_timestamps=[clip], beam_size=5, repetition_penalty=1.2)[0])
        yield from (part for part in heard if part.no_speech_prob < _NO_SPEECH or part.avg_logprob > _GUESSED)


def _return_strays(words: list[list[Word]], stretches: Sequence[Stretch]) -> None:
    """Give back to a stretch its opening word, where Whisper timed that at the end of the stretch before."""
    for (said, following), stretch in zip(pairwise(words), stretches[1:], strict=True):
        opens = len(said) > 1 and said[-2].text.endswith(_STOPS) and said[-1].text[-1:].isalnum()
        if opens and following and following[0].text[:1].islower():
            following.insert(0, Word(said.pop().text, round(stretch.start, 2), following[0].start))


def _whole(words: list[Any]) -> list[Any]:
    """Join the parts of such words as "555-0134" and "$12.50", which Whisper times apart."""
    joined: list[Any] = []
    for word in words:
        if joined and word.word.isascii() and not word.word.startswith(" "):
            joined[-1].word, joined[-1].end = joined[-1].word + word.word, word.end
        else:
            joined.append(word)
    return joined
