"""Plain text: "Agent: ...", with times before or after the name, names on their own line, or no speakers."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from callgist.schema.calls import Call, Utterance
from callgist.errors import InputError
from callgist.io.columns import find_columns, simplified
from callgist.io.speakers import is_anonymous, role_of, role_words, usual_names
from callgist.io.times import STAMP, date_of, day_comes_first, from_start, moment, written
from callgist.io.readers.turns import join

_RANGE = rf"[\[(]?(?P<start>{STAMP}|(?<=\[)\d+\.\d+s?)(?: ?(?:-+>?|–) ?(?P<end>{STAMP}|\d+\.\d+s?))?[\])]?"
_NAME = r"[^\W_][\w'’.#/&-]{0,30}(?: [\w'’.#/&(-][\w'’.#/&)-]{0,30}){0,3}?"
_LEADING_TIME = re.compile(rf"{_RANGE}(?:\s*[-–|]\s|\s+|$)")
_LABEL = re.compile(
    rf"[*_]*[\[<]?(?P<name>{_NAME})[\]>]?[*_]*(?:[\s,|–-]*{_RANGE})?\s?"
    r"(?P<sign>(?<!\d)[:：]|[:：](?!\d)|\t|(?<=[\]>)]) | [-–] |$)(?!//)[*_]*\s*"
)
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")  # in a transcript that was captured from a terminal
_RULE = re.compile(r"[-=_*#~ ]{3,}")
_ENDS = tuple('.?!。？！"”)…')


class _Line(NamedTuple):
    text: str  # without a leading time
    label: str | None = None
    rest: str = ""
    colon: bool = False
    start: str | None = None
    end: str | None = None


def _parse(text: str) -> _Line:
    time = _LEADING_TIME.match(text)
    found = _LABEL.match(text, time.end() if time else 0)
    if (
        time
        and not found
        and time[0][0].isdigit()
        and time[0].count(":") == 1
        and text[time.end() : time.end() + 1].islower()
    ):
        return _Line(text)  # A wrapped line may well start "10:30 tomorrow".
    text, times = text[time.end() :] if time else text, time or found
    start, end = (times["start"], times["end"]) if times else (None, None)
    if found is None:
        return _Line(text, start=start, end=end)
    return _Line(text, found["name"], found.string[found.end() :], found["sign"] in (":", "："), start, end)


@lru_cache(maxsize=1024)
def _is_role(label: str) -> bool:
    return simplified(label).rstrip("0123456789") in role_words() or (
        is_anonymous(label) and len(label) > 1 and not label.isdigit()
    )


@lru_cache(maxsize=1024)
def _is_heading(label: str) -> bool:
    return simplified(label) in usual_names()["headers"]["keys"].split()


def speaker_labels(candidates: Sequence[tuple[str, bool]], lines: int) -> set[str]:
    """Return the labels that name speakers, given each "Label:" and whether it follows a finished line."""
    counts = Counter(label for label, _ in candidates if not _is_heading(label) and not label.isdigit())
    names = {label for label in counts if all(not word[0].islower() for word in label.split())}
    sure = {
        label
        for label, uses in counts.items()
        if _is_role(label) or (uses > 1 and (label in names or " " not in label))
    }
    fresh = {
        label for label, finished in candidates if finished and label in counts and (label in names or role_of(label))
    }
    labels = sure | fresh
    enough = any(map(_is_role, labels)) or sum(counts[label] for label in labels) >= max(2, lines / 10)
    return labels if enough else set()


def _speakers(lines: list[_Line]) -> list[bool]:
    """Decide which lines open with a speaker's label."""
    finished = [
        True,
        *(
            not line.text or line.text.endswith(_ENDS) or bool(after.start) or line.colon
            for line, after in pairwise(lines)
        ),
    ]
    candidates = [(line.label, own) for line, own in zip(lines, finished, strict=True) if line.label and line.colon]
    labels = speaker_labels(candidates, len(lines))
    if labels:
        return [line.label in labels and (line.colon or bool(line.start)) for line in lines]
    # Without colons, a label must be a role, or a name that keeps standing alone above its words.
    loose = [
        line
        if line.label
        and (_is_role(line.label) or not line.rest and line.label[0].isupper() and not line.label.endswith("."))
        else None
        for line in lines
    ]
    counts = Counter(line.label for line in loose if line)
    taken = [
        bool(
            line and (_is_role(line.label or "") or counts[line.label] > 1 or (line.start and line.text != line.label))
        )
        for line in loose
    ]
    spoken = [own for line, own in zip(lines, taken, strict=True) if line.text]
    crowded = any(
        a and b
        for a, b in pairwise(
            own for line, own in zip(lines, taken, strict=True) if line.text and not (own and line.rest)
        )
    )
    return taken if any(spoken[:4]) and not crowded and sum(taken) >= 2 else [False] * len(lines)


def _split_inline(text: str) -> str:
    """Put a transcript that was flattened onto one line back on several."""
    words = "|".join(word for word in role_words() if word.isascii())
    return re.sub(
        rf"(?:\\n|<br ?/?>| \|)? ?(?=(?:\[[\d:.]+\] )?\b(?<!\] )(?:{words}|speaker|spk)[ _]?\d{{0,2}}: )",
        "\n",
        text,
        flags=re.IGNORECASE,
    )


def read_plain(text: str) -> Call:
    """Read one call. Lines above the first speaker, such as "Date: ..." or a title, become metadata."""
    text = _COLOUR.sub("", text)
    if "\n" not in text.strip() and text.count(": ") > 1:
        text = _split_inline(text)
    raw = (line.strip() for line in re.split(r"\r\n|[\n\r\u2028]", text.strip()))
    lines = [_Line("") if not line or _RULE.fullmatch(line) else _parse(line) for line in raw]
    speaks = _speakers(lines)
    header = _header_size(lines, speaks)
    lines, above, speaks = lines[header:], lines[:header], speaks[header:]
    full = [line.text for line in lines if line.text]
    wrapped = (
        sum(len(own) > 45 and not own.endswith(_ENDS) for own in full) > len(full) / 3 and max(map(len, full)) <= 100
    )
    turns: list[tuple[str | None, list[str], str | None, str | None]] = []
    timed, labelled, closed = _Line(""), any(speaks), True
    for line, opens in zip(lines, speaks, strict=True):
        own_time = line.start and (
            opens
            or line.label is None
            or line.text == line.label
            or not line.text.startswith(line.label + " ")
            or line.start not in line.text
        )
        timed = line if own_time else timed
        if opens:
            turns.append((line.label, [line.rest], timed.start, timed.end))
        elif not line.text:
            closed = not labelled
            continue
        elif timed.start or closed or not turns:
            if turns and not any(turns[-1][1]):  # a name, then a time, then the words
                turns[-1] = (turns[-1][0], [line.text], timed.start, timed.end)
            else:
                turns.append((turns[-1][0] if turns else None, [line.text], timed.start, timed.end))
        else:
            turns[-1][1].append(line.text)
        timed, closed = _Line(""), not labelled and not wrapped
    return _call(turns, above)


def _header_size(lines: list[_Line], speaks: list[bool]) -> int:
    paragraph = next((place for place, line in enumerate(lines) if not line.text and not line.start), 0)
    block = lines[:paragraph]
    headed = any(line.label and line.colon and _is_heading(line.label) for line in block)
    size = (
        paragraph
        if headed
        and all(len(line.text) < 100 and not line.text.endswith(("?", "!")) for line in block)
        and paragraph < 20
        else 0
    )
    if any(speaks[size:]):
        first = speaks.index(True, size)
        while (
            size < first
            and not (lines[size].start and not lines[size].text)
            and (lines[size].colon or len(lines[size].text) < 100 and not lines[size].text.endswith(("?", "!", ".")))
        ):
            size += 1
    return size


def _call(turns: list[tuple[str | None, list[str], str | None, str | None]], above: list[_Line]) -> Call:
    turns = [turn for turn in turns if any(turn[1])]
    stamps = [turn[column] for column in (2, 3) for turn in turns]
    day_first = day_comes_first(stamps, None)
    seconds, started = from_start([moment(stamp, day_first=bool(day_first)) for stamp in stamps], wall_clock=True)
    utterances = [
        Utterance(speaker=speaker, text=join(filter(None, parts)), start=start, end=end)
        for (speaker, parts, _, _), start, end in zip(turns, seconds, seconds[len(turns) :], strict=False)
    ]
    metadata: dict[str, Any] = {line.label: line.rest for line in above if line.label and line.colon}
    if title := join(line.text for line in above if line.text and not line.colon):
        metadata["title"] = title
    call = Call(
        utterances=utterances, started_at=written(started) if day_first is not None else None, metadata=metadata
    )
    keys = list(metadata)
    for field, place in find_columns(keys, {}).items():
        value = metadata[keys[place]]
        if field in ("id", "domain", "language"):
            setattr(call, field, metadata.pop(keys[place]) or None)
        elif field == "started_at" and (order := day_comes_first([value], None)) is not None:
            with suppress(InputError):
                call.started_at = written(date_of(value, order))
    return call
