"""WebVTT and SRT, with voice tags as Teams writes them, "Name:" as Zoom does, and rolling captions."""

import html
import re

from callgist.schema.calls import Call, Utterance
from callgist.errors import InputError
from callgist.io.readers.plain import speaker_labels
from callgist.io.times import CLOCK, moment
from callgist.io.readers.turns import join, said

_TIMING = re.compile(rf"\s*({CLOCK})\s*-->\s*({CLOCK})")
_START = re.compile(rf"\s*(WEBVTT|(\d+\s*[\r\n]\s*)?{CLOCK}\s*-->\s*{CLOCK}[^\r\n\]]*[\r\n])")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")
_TAG = re.compile(r"</?(?:[cbiuv]|ruby|rt|lang|font)\b[^<>]*>|<[\d:.]+>|\{\\an\d\}")
_PREFIX = re.compile(r"(?:>>\s*|-\s*)?(?:\[([^\[\]]{1,40})\]:|([^\s:<>][^:<>.?!]{0,40})[:：])\s*(?!\d|//)")


def is_captions(text: str) -> bool:
    """Whether text starts as WebVTT or SRT does."""
    return _START.match(text[:4096]) is not None


def _cues(text: str) -> list[tuple[float, float, list[str]]]:
    lines = re.split(r"\r\n|[\r\n]", text)
    cues: list[tuple[float, float, list[str]]] = []
    payload: list[str] | None = None
    for number, line in enumerate(lines, 1):
        if timing := _TIMING.match(line):
            if payload and payload[-1].isdigit():  # The next cue's number, with no blank line before it.
                payload.pop()
            cues.append((moment(timing[1]), moment(timing[2]), payload := []))  # type: ignore[arg-type]
        elif "-->" in line and payload is None:
            raise InputError("this cue's times cannot be read. Write 00:00:01.000 --> 00:00:02.000.", line=number)
        elif not line.strip():
            payload = payload if not payload and line else None
        elif payload is not None:
            payload.append(line.strip())
    return cues


def read_captions(text: str) -> Call:
    """Read one call, an utterance for each voice in each cue."""
    parts: list[tuple[int, str | None, str, float, float]] = []
    shown: list[str] = []
    last_end = -1.0
    for number, (start, end, payload) in enumerate(_cues(text)):
        voiced, voice = [], None
        for line in payload:
            for place, piece in enumerate(_VOICE.split(line)):
                if place % 2:
                    voice = html.unescape(piece).strip()
                elif words := html.unescape(_TAG.sub("", piece)).strip():
                    voiced.append((voice, words))
        lines = [words for _, words in voiced]
        if start - last_end < 0.5:  # A rolling caption shows the last cue's lines again, or lengthens its last line.
            again = next((n for n in range(min(len(lines), len(shown), 4), 0, -1) if lines[:n] == shown[-n:]), 0)
            same_voice = bool(voiced and parts and voiced[0][0] == parts[-1][1])
            if same_voice and again and (len(lines) > 1 or len(shown) > 1 or end - start < 0.1):
                voiced = voiced[again:]
            elif (
                same_voice
                and shown
                and lines[0].startswith(shown[-1] + " ")
                and not shown[-1].endswith((".", "?", "!"))
            ):
                voiced[0] = (voiced[0][0], lines[0][len(shown[-1]) :].strip())
        shown, last_end = lines or shown, end
        parts += [(number, voice, words, start, end) for voice, words in voiced]
    prefixes = [None if voice else _PREFIX.match(words) for _, voice, words, _, _ in parts]
    labels = speaker_labels([(found[1] or found[2], True) for found in prefixes if found], len(parts))
    utterances: list[Utterance] = []
    cue, speaker = -1, None
    for (number, voice, words, start, end), found in zip(parts, prefixes, strict=True):
        named = found is not None and (found[1] or found[2]) in labels
        if found and named:
            speaker, words = found[1] or found[2], words[found.end() :]
        own = said(words.removeprefix("- ").removeprefix(">> "), voice or speaker, start, end)
        if number == cue and not named and own.speaker == utterances[-1].speaker and not words.startswith(("- ", ">>")):
            utterances[-1].text = join((utterances[-1].text, own.text)).strip()
        else:
            utterances.append(own)
        cue = number
    return Call(utterances=utterances)
