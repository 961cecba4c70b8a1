"""Recordings that have been found, and whose words are still to be recognised."""

from typing import NamedTuple

from callgist.io.readers.turns import in_time_order
from callgist.io.sources import Source
from callgist.schema.calls import Call, Utterance
from callgist.schema.names import Role

Party = tuple[str | None, Role | None]  # a speaker's label and role


class Recording(NamedTuple):
    audio: Source | bytes
    start: float = 0.0  # seconds into its call
    parties: tuple[Party, ...] = ()  # who is on each channel, where that is known


class Recorded(NamedTuple):
    """A call, with all but the words of its recordings."""

    call: Call
    recordings: tuple[Recording, ...]


def placed(utterances: list[Utterance], start: float, parties: tuple[Party, ...]) -> list[Utterance]:
    """Move one leg of a call to its place in time, and name who is on each channel."""
    channels = sorted({utterance.channel for utterance in utterances if utterance.channel is not None})
    first = min(channels, default=0) if len(channels) == len(parties) else 0  # Some vendors count from 1.
    one_voice = len({utterance.speaker for utterance in utterances}) == 1
    for utterance in utterances:
        place = 0 if len(parties) == 1 and one_voice else -1 if utterance.channel is None else utterance.channel - first
        if 0 <= place < len(parties) and parties[place][0]:
            utterance.speaker, utterance.role = parties[place][0], parties[place][1] or utterance.role
        for timed in (utterance, *(utterance.words or ())) if start else ():
            timed.start, timed.end = (
                None if time is None else round(time + start, 3) for time in (timed.start, timed.end)
            )
    return utterances


def merged(legs: list[list[Utterance]]) -> list[Utterance]:
    """Interleave a call's legs by time, or if any has no times, put one after another."""
    timed = all(leg[0].start is not None for leg in legs if leg)
    return in_time_order(legs) if timed else [utterance for leg in legs for utterance in leg]
