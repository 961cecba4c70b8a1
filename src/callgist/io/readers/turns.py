"""Builds utterances from timed words, and puts channels together."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any

from callgist.schema.calls import Utterance

_PAUSE = 1.0  # seconds of silence that end an utterance
_SENTENCE_END = re.compile(r"(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\b[A-Z])[.?!。？！]$")
_UNSPACED = re.compile(
    r"(?<=[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]) | (?=[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef])"
)
_SAME_SHARE = 0.8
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


def from_words(words: Iterable[Utterance]) -> list[Utterance]:
    """Group words into utterances, which end at a change of speaker, a pause or a full stop."""
    groups: list[list[Utterance]] = []
    for word in (word for word in words if word.text):
        last = groups[-1][-1] if groups else None
        paused = last and last.end is not None and word.start is not None and word.start - last.end >= _PAUSE
        if (
            last is None
            or paused
            or word.speaker not in (None, groups[-1][0].speaker)
            or (not last.text[-1].isalnum() and _SENTENCE_END.search(last.text[-6:]))
        ):
            groups.append([])
        groups[-1].append(word)
    return [
        Utterance(
            speaker=group[0].speaker,
            text=join(word.text for word in group),
            start=next((word.start for word in group if word.start is not None), None),
            end=next((word.end for word in reversed(group) if word.end is not None), None),
        )
        for group in groups
    ]


def in_time_order(channels: Iterable[list[Utterance]]) -> list[Utterance]:
    """Interleave lists of utterances. One with no time stays after the one before it."""
    timed: list[tuple[float, Utterance]] = []
    for channel in channels:
        starts = accumulate(
            (u.end if u.start is None else u.start for u in channel),
            lambda last, own: last if own is None else own,
            initial=0.0,
        )
        timed += zip(list(starts)[1:], channel, strict=True)
    return [utterance for _, utterance in sorted(timed, key=lambda entry: entry[0])]


def are_copies(first: list[Utterance], second: list[Utterance]) -> bool:
    """Whether two channels hold the same words, as both sides of a mono recording do."""
    sizes = [sum(len(utterance.text) for utterance in channel) for channel in (first, second)]
    if min(sizes) < max(_SAME_SHARE * max(sizes), 20):
        return False
    one, other = (
        Counter(pairwise(" ".join(u.text for u in own).lower().translate(_BARE).split())) for own in (first, second)
    )
    return (one & other).total() >= _SAME_SHARE * max(one.total(), other.total(), 1)


def from_channels(pairs: Iterable[tuple[Any, Utterance]]) -> list[Utterance]:
    """Merge (channel, utterance) pairs by time. Channels name the speakers, unless one is only a copy."""
    channels: dict[Any, list[Utterance]] = {}
    for channel, utterance in pairs:
        channels.setdefault(channel, []).append(utterance)
    lists = list(channels.values())
    if len(lists) < 2 or (len(lists) == 2 and are_copies(*lists)):
        return max(lists, key=lambda own: sum(len(utterance.text) for utterance in own), default=[])
    for channel, utterances in channels.items():
        for utterance in utterances:
            utterance.speaker = channel if str(channel).startswith("ch_") else numbered("ch", channel)
    return in_time_order(lists)


def without_copy(utterances: list[Utterance]) -> list[Utterance]:
    """Drop a second speaker who only repeats the first, whose label then means nothing."""
    speakers = list(dict.fromkeys(utterance.speaker for utterance in utterances))
    if len(speakers) != 2:
        return utterances
    first, second = ([utterance for utterance in utterances if utterance.speaker == own] for own in speakers)
    if not are_copies(first, second):
        return utterances
    return [Utterance(text=utterance.text, start=utterance.start, end=utterance.end) for utterance in first]
