"""Speaks calls with the Piper voices, through a telephone channel. python -m benchmarks.voices writes the example."""

from functools import cache
from pathlib import Path
from typing import Any

import av
import numpy as np
from huggingface_hub import hf_hub_download
from scipy.signal import butter, resample_poly, sosfilt

from callgist import Call
from training.corpora import parse

RATE, NOISE, PAUSE = 8000, 0.004, 0.45
_VOICES = ("en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", "en/en_US/john/medium/en_US-john-medium.onnx")
EXAMPLE = [
    "a Thanks for calling. How can I help?",
    "c Hello, the lamp that I ordered arrived broken, and I'd like another one.",
    "a I'm sorry about that. Can I have your name?",
    "c My name is Martin Fletcher.",
    "a Thank you. I've ordered a replacement for you. It will arrive on Friday.",
    "c Great, thank you. Goodbye.",
]


@cache
def _voice(side: int) -> Any:
    from piper import PiperVoice

    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", _VOICES[side] + suffix) for suffix in ("", ".json"))
    )


def speak(call: Call) -> np.ndarray:
    """Return two channels, with the agent on the left, and give the call's utterances their times."""
    parts, at = [], 0.0
    for said in call.utterances:
        side = int(said.role == "caller")
        speech = np.concatenate(
            [np.zeros(1), *(chunk.audio_float_array for chunk in _voice(side).synthesize(said.text))]
        )
        speech = 0.5 * resample_poly(speech, RATE, _voice(side).config.sample_rate)
        parts.append(np.outer(np.arange(2) == side, np.pad(speech, (0, int(PAUSE * RATE)))))
        said.start, said.end, at = at, at + len(speech) / RATE, at + parts[-1].shape[1] / RATE
    heard = sosfilt(butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), np.hstack(parts))
    return heard + NOISE * np.random.default_rng(0).standard_normal(heard.shape)


def write_wav(samples: np.ndarray, path: Path) -> None:
    """Write μ-law, as a phone system does."""
    layout = ("mono", "stereo")[len(samples) - 1]
    with av.open(str(path), "w", options={"fflags": "bitexact"}) as out:
        stream = out.add_stream("pcm_mulaw", rate=RATE, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32), "fltp", layout)
        frame.rate = RATE
        out.mux([*stream.encode(frame), *stream.encode()])


if __name__ == "__main__":
    write_wav(speak(parse(EXAMPLE, "")), Path(__file__).parent.parent / "examples/audio/delivery-06.wav")
