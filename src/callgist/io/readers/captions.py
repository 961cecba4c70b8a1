"""WebVTT and SRT, with voice tags as Teams writes them, "Name:" as Zoom does, and rolling or highlighted captions."""

import html
import re
from itertools import pairwise
from typing import NamedTuple

from callgist.errors import InputError
from callgist.io.readers.labels import PREFIX, speaker_labels
from callgist.io.readers.turns import join, said
from callgist.schema.calls import Call, Utterance

_CLOCK = r"\d{1,3}:\d\d?(?::\d\d?)?(?:[.,]\d{1,9})?"
_TIMING = re.compile(rf"\s*({_CLOCK})\s*[-–—]+>\s*({_CLOCK})(?![\d:.,])")
_START = re.compile(rf"\s*(WEBVTT|(\d+\s*[\r\n]\s*)?{_CLOCK}\s*-->\s*{_CLOCK}[^\r\n\]]*[\r\n])")
_UNPADDED = re.compile(r":\d\b")
_ASIDE = re.compile(r"\s*(WEBVTT|NOTE|STYLE|REGION)\b")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")
_TAG = re.compile(r"</?(?:[cbiuv]|ruby|rt|lang|font)\b[^<>]*>|<[\d:.]+>|\{\\an\d\}")
_HIGHLIGHT = re.compile(r"<(?:u|font)\b")
_PREFIX = re.compile(rf"(?:>>\s*|-\s*)?(?:\[([^\[\]]{{1,60}})\]:|({PREFIX})(?:：|:(?=\s|$|[^\W\d])))\s*")
_ROLLS_WITHIN, _ROLLING_SHARE, _LINES_SHOWN = 0.5, 0.4, 4  # seconds; of the cues that follow another; at once

Voiced = list[tuple[str | None, str]]  # each line, or part of one, with its voice


class _Cue(NamedTuple):
    start: float
    end: float
    payload: list[str]


def is_captions(text: str) -> bool:
    """Whether text starts as WebVTT or SRT does."""
    return _START.match(text[:4096]) is not None


def _seconds(clock: str, unpadded: bool) -> float:
    """Teams pads nothing, so that "0:0:2.90" is 2 seconds and 90 milliseconds."""
    whole, _, fraction = clock.replace(",", ".").partition(".")
    seconds = sum(int(part) * 60**place for place, part in enumerate(reversed(whole.split(":"))))
    return seconds + float("0." + (fraction.zfill(3) if unpadded else fraction or "0"))


def _cues(text: str) -> list[_Cue]:
    lines = re.split(r"\r\n|[\r\n]", text)
    timings = list(map(_TIMING.match, lines))
    unpadded = any(timing and _UNPADDED.search(timing[0]) for timing in timings)
    cues: list[_Cue] = []
    aside, after_blank = False, True
    for number, (line, timing, before_cue) in enumerate(zip(lines, timings, [*timings[1:], None], strict=True), 1):
        if timing:
            cues.append(_Cue(_seconds(timing[1], unpadded), _seconds(timing[2], unpadded), []))
        aside = not timing and bool(line.strip()) and (aside or after_blank and _ASIDE.match(line) is not None)
        if not timing and not aside and re.match(r"\s*\d\S*:\S+\s*-+>", line):
            raise InputError("this cue's times cannot be read. Write 00:00:01.000 --> 00:00:02.000.", line=number)
        names_cue = before_cue and (
            line.strip().isdigit() or after_blank and bool(not cues or cues[-1].payload or " " not in line)
        )
        if cues and line.strip() and not (timing or aside or names_cue):
            cues[-1].payload.append(line.strip())
        after_blank = not line.strip()
    return cues


def _without_highlights(cues: list[_Cue]) -> list[_Cue]:
    """Whisper can show a segment once for each of its words, with that word underlined."""
    kept: list[_Cue] = []
    shown, at = "", -1
    for cue in cues:
        text = "\n".join(cue.payload)
        plain, found = _TAG.sub("", text), _HIGHLIGHT.search(text)
        if kept and plain == shown and at >= 0 and (found is None or found.start() > at):
            kept[-1] = kept[-1]._replace(end=cue.end)
            at = found.start() if found else at
        else:
            kept.append(cue)
            shown, at = plain, found.start() if found else -1
    return kept


def _voiced(cue: _Cue) -> Voiced:
    voiced, voice = [], None
    for line in cue.payload:
        for place, piece in enumerate(_VOICE.split(line)):
            if place % 2:
                voice = html.unescape(piece).strip()
            elif words := html.unescape(_TAG.sub("", piece)).strip():
                voiced.append((voice, words))
    return voiced


def _new_lines(shown: Voiced, voiced: Voiced, brief: bool) -> Voiced:
    """Return what a rolling caption adds: it shows the last cue's lines again, or lengthens its last line."""
    again = next((n for n in range(min(len(voiced), len(shown), _LINES_SHOWN), 0, -1) if voiced[:n] == shown[-n:]), 0)
    if again and (len(voiced) > 1 or len(shown) > 1 or brief):
        return voiced[again:]
    if voiced and shown and voiced[0][0] == shown[-1][0] and voiced[0][1].startswith(shown[-1][1] + " "):
        return (
            voiced
            if shown[-1][1].endswith((".", "?", "!"))
            else [(voiced[0][0], voiced[0][1][len(shown[-1][1]) + 1 :]), *voiced[1:]]
        )
    return voiced


def _unrolled(cues: list[_Cue]) -> list[Voiced]:
    """Captions roll all through a file or not at all. Elsewhere, words that come twice were said twice."""
    every = list(map(_voiced, cues))
    new, shown = every[:1], every[0] if every else []
    for (before, cue), voiced in zip(pairwise(cues), every[1:], strict=True):
        new.append(
            _new_lines(shown, voiced, cue.end - cue.start < 0.1) if cue.start - before.end < _ROLLS_WITHIN else voiced
        )
        shown = voiced or shown
    rolled = sum(ours != theirs for ours, theirs in zip(new, every, strict=True))
    return new if rolled >= max(2, _ROLLING_SHARE * (len(cues) - 1)) else every


def read_captions(text: str) -> Call:
    """Read one call, an utterance for each voice in each cue."""
    cues = _without_highlights(_cues(text))
    parts = [(cue, voice, words) for cue, voiced in zip(cues, _unrolled(cues), strict=True) for voice, words in voiced]
    prefixes = [None if voice else _PREFIX.match(words) for _, voice, words in parts]
    labels = speaker_labels([(found[1] or found[2], True) for found in prefixes if found], len(cues))
    utterances: list[Utterance] = []
    last, speaker = None, None
    for (cue, voice, words), found in zip(parts, prefixes, strict=True):
        named = found is not None and (found[1] or found[2]) in labels
        if found and named:
            speaker, words = found[1] or found[2], words[found.end() :]
        utterance = said(words.removeprefix("- ").removeprefix(">> "), voice or speaker, cue.start, cue.end)
        if (
            cue is last
            and not named
            and utterance.speaker == utterances[-1].speaker
            and not words.startswith(("- ", ">>"))
        ):
            utterances[-1].text = join((utterances[-1].text, utterance.text)).strip()
        else:
            utterances.append(utterance)
        last = cue
    return Call(utterances=utterances)
