"""Builds utterances from timed words, and puts channels together."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress, count, pairwise
from statistics import median
from typing import Any

from callgist.schema.calls import Utterance, Word

PAUSE = 1.0  # seconds of silence that end an utterance
_SENTENCE_END = re.compile(r"(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\b[A-Z])[.?!。？！]$")
_UNSPACED = re.compile(
    r"(?<=[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]) | (?=[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef])"
)
_STOPS, _PUNCTUATION = ".?!。？！", ".?!。？！,;:…、，"
_SAME_SHARE, _SAME_TIME = 0.8, 1.0  # of two channels' word pairs, and the seconds between their utterances
_BARE = str.maketrans(".,?!。、？！", " " * 8)


def said(text: Any, speaker: Any = None, start: Any = None, end: Any = None, unit: float = 1.0) -> Utterance:
    """Return an utterance or word from a vendor's values; `unit` is the length of its time unit in seconds."""
    if not isinstance(text, str | None):
        raise TypeError("text")
    start = None if start is None else round(float(start) * unit, 6)
    end = None if end is None else round(float(end) * unit, 6)
    return Utterance(
        text=(text or "").strip(), speaker=None if speaker in (None, "") else str(speaker), start=start, end=end
    )


def numbered(prefix: str, number: Any) -> str | None:
    """Return a label such as "spk_0" or "ch_1"."""
    return None if number in (None, "") else f"{prefix}_{number}"


def join(parts: Iterable[str]) -> str:
    """Join words or wrapped lines with spaces, except in scripts that have none."""
    text = " ".join(parts)
    return text if text.isascii() else _UNSPACED.sub("", text)


def whole_words(words: Sequence[Word], speakers: Sequence[Any]) -> tuple[list[Word], list[Any]]:
    """Return words and their speakers with no blanks, and with punctuation joined to the word before it."""
    kept, last = [True] * len(words), -1
    # A call has thousands of words, so only those that may need it are looked at.
    for place in [at for at, word in enumerate(words) if not word.text.isalnum()]:
        word, last = words[place], place - 1 if place and kept[place - 1] else last
        word.text = word.text.strip()
        kept[place] = bool(word.text.strip(_PUNCTUATION) or word.text and last < 0)
        if not kept[place] and last >= 0:
            words[last].text += word.text
    return list(compress(words, kept)), list(compress(speakers, kept))


def from_words(words: Sequence[Word], speakers: Sequence[str | None]) -> list[Utterance]:
    """Group words into utterances, which end at a change of speaker, a pause or a full stop."""
    words, speakers = whole_words(words, speakers)
    voices = list(accumulate(speakers, lambda last, voice: voice or last)) if None in speakers else speakers
    firsts = [0] * bool(words) + [
        place
        for place, last, word, before, voice in zip(count(1), words, words[1:], voices, voices[1:], strict=False)
        if voice != before
        or (last.end is not None and word.start is not None and word.start - last.end >= PAUSE)
        or (last.text[-1] in _STOPS and _SENTENCE_END.match(last.text, len(last.text) - 1))
    ]
    return [of_words(words[first:stop], voices[first]) for first, stop in pairwise([*firsts, len(words)])]


def of_words(words: list[Word], speaker: str | None) -> Utterance:
    """Return the utterance that some words make."""
    start, end = words[0].start, words[-1].end
    if start is None or end is None:
        start = next((word.start for word in words if word.start is not None), None)
        end = next((word.end for word in reversed(words) if word.end is not None), None)
    text = join([word.text for word in words])
    return Utterance(speaker=speaker, text=text, start=start, end=end, words=None if start is None else words)


def in_time_order(channels: Iterable[list[Utterance]]) -> list[Utterance]:
    """Interleave lists of utterances. One with no time stays after the one before it."""
    timed: list[tuple[float, Utterance]] = []
    for channel in channels:
        starts = accumulate(
            (u.end if u.start is None else u.start for u in channel),
            lambda last, time: last if time is None else time,
            initial=0.0,
        )
        timed += zip(list(starts)[1:], channel, strict=True)
    return [utterance for _, utterance in sorted(timed, key=lambda entry: entry[0])]


def _at_the_same_times(first: list[Utterance], second: list[Utterance]) -> bool:
    """An agent who reads a request back says it later. With no times, one repeated utterance proves nothing."""
    ours, theirs = (sorted(u.start for u in channel if u.start is not None) for channel in (first, second))
    if not ours or not theirs:
        return min(len(first), len(second)) > 1
    places = (bisect(theirs, start) for start in ours)
    gaps = (
        min(abs(start - near) for near in theirs[max(at - 1, 0) : at + 1])
        for start, at in zip(ours, places, strict=True)
    )
    return median(gaps) <= _SAME_TIME


def are_copies(first: list[Utterance], second: list[Utterance]) -> bool:
    """Whether two channels hold the same words, as both sides of a mono recording do."""
    sizes = [sum(len(utterance.text) for utterance in channel) for channel in (first, second)]
    if min(sizes) < max(_SAME_SHARE * max(sizes), 20) or not _at_the_same_times(first, second):
        return False
    one, other = (
        Counter(pairwise(" ".join(u.text for u in side).lower().translate(_BARE).split())) for side in (first, second)
    )
    return (one & other).total() >= _SAME_SHARE * max(one.total(), other.total(), 1)


def from_channels(pairs: Iterable[tuple[Any, Utterance]]) -> list[Utterance]:
    """Merge (channel, utterance) pairs by time. Channels name the speakers, unless one is only a copy."""
    channels: dict[Any, list[Utterance]] = {}
    for channel, utterance in pairs:
        channels.setdefault(channel, []).append(utterance)
    lists = list(channels.values())
    if len(lists) < 2 or (len(lists) == 2 and are_copies(*lists)):
        return max(lists, key=lambda side: sum(len(utterance.text) for utterance in side), default=[])
    for channel, utterances in channels.items():
        for utterance in utterances:
            number = str(channel).removeprefix("ch_")
            utterance.channel = int(number) if number.isdecimal() else None
            utterance.speaker = (
                utterance.speaker if utterance.role else numbered("ch", number) if number != "None" else None
            )
    return in_time_order(lists)


def without_copy(utterances: list[Utterance]) -> list[Utterance]:
    """Drop a second speaker who only repeats the first, whose label then means nothing."""
    speakers = list(dict.fromkeys(utterance.speaker for utterance in utterances))
    if len(speakers) != 2:
        return utterances
    first, second = ([utterance for utterance in utterances if utterance.speaker == name] for name in speakers)
    if not are_copies(first, second):
        return utterances
    return [Utterance(text=u.text, start=u.start, end=u.end, words=u.words) for u in first]
