"""Turns a call's recordings into its utterances."""

from functools import cache

from callgist.audio.channels import distinct_channels, without_echoes
from callgist.audio.decoding import RATE, blocks
from callgist.audio.recognition import recognise, recogniser, stretches_of
from callgist.errors import UsageError
from callgist.io.encodings import decode
from callgist.io.readers.turns import from_words, in_time_order
from callgist.io.recordings import Recorded, Recording, merged, placed
from callgist.io.sources import contents
from callgist.schema.calls import Call, Utterance
from callgist.settings import RECOGNIZER, Reading

MOST_VOCABULARY = 600  # characters; Whisper has room for about this much


def transcribe(recorded: Recorded, reading: Reading, threads: int) -> tuple[Call, float]:
    """Return the call with its words, and how many seconds of audio they came from."""
    legs = [_leg(recording, reading, threads) for recording in recorded.recordings]
    recorded.call.utterances = merged([recorded.call.utterances, *(utterances for utterances, _ in legs)])
    return recorded.call, sum(seconds for _, seconds in legs)


@cache
def _vocabulary(path: str) -> str:
    terms = ", ".join(line.strip(' ,;"') for line in decode(contents(path)).splitlines() if line.strip())
    if len(terms) > MOST_VOCABULARY:
        raise UsageError(
            f"{path}: a vocabulary holds up to {MOST_VOCABULARY} characters. Keep the names that are misheard most."
        )
    return terms


def _leg(recording: Recording, reading: Reading, threads: int) -> tuple[list[Utterance], float]:
    # A first pass is quick, and finds any damage before minutes are spent on recognition.
    channels = distinct_channels(block for _, block in blocks(recording.audio))
    model, vocabulary = (
        recogniser(reading.recognizer or RECOGNIZER, threads),
        reading.vocabulary and _vocabulary(reading.vocabulary),
    )
    sides: dict[int, list[Utterance]] = {channel: [] for channel in channels}
    seconds = 0.0
    for start, block in blocks(recording.audio):
        voices, seconds = without_echoes(block[channels]), start + block.shape[1] / RATE
        stretches = [
            s for channel, samples in zip(channels, voices, strict=True) for s in stretches_of(samples, channel, start)
        ]
        for stretch, words in zip(stretches, recognise(model, stretches, vocabulary), strict=True):
            sides[stretch.channel] += from_words(words, [None] * len(words))
    # Where only one channel has words, both people are on it.
    for channel, utterances in sides.items() if sum(map(bool, sides.values())) > 1 else ():
        for utterance in utterances:
            utterance.speaker, utterance.channel = f"ch_{channel}", channel
    return placed(in_time_order(sides.values()), recording.start, recording.parties), seconds
