"""Plain text: "Agent: ...", with times before or after the name, names on their own line, or no speakers."""

import re
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from callgist.errors import InputError
from callgist.io.columns import find_columns
from callgist.io.readers.labels import PREFIX, is_heading, is_name, is_role, speaker_labels
from callgist.io.readers.turns import join
from callgist.io.speakers import role_words
from callgist.io.times import STAMP, date_of, day_comes_first, from_start, moment, written
from callgist.schema.calls import Call, Utterance

_RANGE = rf"[\[(]?(?P<start>{STAMP}|(?<=\[)\d+\.\d+s?)(?: ?(?:-+>?|–) ?(?P<end>{STAMP}|\d+\.\d+s?))?[\])]?"
_NAME = r"[^\W_][\w'’.#/&-]{0,30}(?: [\w'’.#/&(-][\w'’.#/&)-]{0,30}){0,3}?"
_LEADING_TIME = re.compile(rf"{_RANGE}(?:\s*[-–|]\s|\s+|$)")
_LABEL = re.compile(
    rf"[*_]*[\[<]?(?P<name>{_NAME})[\]>]?[*_]*(?:[\s,|–-]*{_RANGE})?\s?"
    r"(?P<sign>(?<!\d)[:：]|[:：](?!\d)|\t|(?<=[\]>)]) | [-–] |$)(?!//)[*_]*\s*"
)
_OTHER_LABELS = (  # in brackets; any display name before a colon; and in columns with a time
    re.compile(rf"[\[(](?P<name>[^\[\]():]{{1,60}})[\])](?:\s+{_RANGE})?(?P<sign>:|\s|$)\s*"),
    re.compile(rf"(?P<name>{PREFIX})(?:\s+{_RANGE})?(?P<sign>[:：])(?:\s+|$)"),
    re.compile(rf"(?P<name>{PREFIX})\s+{_RANGE}(?P<sign>\s\s+|\t|$)"),
)
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")  # in a transcript that was captured from a terminal
_RULE = re.compile(r"[-=_*#~ ]{3,}")
_RULE_LINE = re.compile(r"^(?:[-=_*#~]{3,}[ \r]*$|\f)", re.MULTILINE)
_CALL_HEADING = re.compile(
    r"^[-=#*\[ ]*(?:call|conversation|contact|ticket|transcript)[ _]?"
    r"(?:(?:id|no|number|ref) ?[:#] ?\S+|#?\d[\w-]*:?)[-=#*\] \r]*$",
    re.MULTILINE | re.IGNORECASE,
)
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
    at = time.end() if time else 0
    bracketed, prefixed, in_columns = _OTHER_LABELS
    found = bracketed.match(text, at) or _LABEL.match(text, at)
    if not found or found["sign"] not in ":：" or not found["sign"]:
        wider = prefixed.match(text, at) or in_columns.match(text, at)
        found = wider if wider and (not found or is_name(wider["name"]) and found.end() < wider.end()) else found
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


def _speakers(lines: list[_Line]) -> list[bool]:
    """Decide which lines open with a speaker's label."""
    follows = (
        not line.text or line.text.endswith(_ENDS) or bool(after.start) or line.colon for line, after in pairwise(lines)
    )
    finished = zip(lines, [True, *follows], strict=True)
    candidates = [(line.label, fresh) for line, fresh in finished if line.label and line.colon]
    if labels := speaker_labels(candidates, sum(bool(line.text) for line in lines)):
        return [line.label in labels and (line.colon or bool(line.start)) for line in lines]
    taken = _labels_without_colons(lines)
    spoken = [(line, opens) for line, opens in zip(lines, taken, strict=True) if line.text]
    crowded = any(a and b for a, b in pairwise(opens for line, opens in spoken if not (opens and line.rest)))
    return taken if any(opens for _, opens in spoken[:6]) and not crowded and sum(taken) >= 2 else [False] * len(lines)


def _labels_without_colons(lines: list[_Line]) -> list[bool]:
    """A label must be a role, or a name that stands with a time, or keeps standing alone above its words."""

    def has_time(line: _Line) -> bool:
        return bool(line.start) and line.text != line.label

    def possible(line: _Line) -> bool:
        label = line.label or "."
        return not label.endswith(".") and (is_role(label) or (not line.rest or has_time(line)) and is_name(label))

    labels = [line for line in lines if possible(line)]
    # Where the labels have times, a line such as "Right" or "Agent" that has none is speech.
    timed = sum(map(has_time, labels)) >= max(2, len(labels) / 2)
    counts = Counter(line.label for line in labels)
    return [
        possible(line) and (has_time(line) or not timed and (is_role(line.label or "") or counts[line.label] > 1))
        for line in lines
    ]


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
        sum(len(said) > 45 and not said.endswith(_ENDS) for said in full) > len(full) / 3 and max(map(len, full)) <= 100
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
    headed = any(line.label and line.colon and is_heading(line.label) for line in block)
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


def split_calls(text: str) -> list[str]:
    """Divide text that holds several calls, each under its own id or title, or between rules."""
    for divider in (_CALL_HEADING, _RULE_LINE):
        starts = [found.start() for found in divider.finditer(text)]
        if divider is _CALL_HEADING and len(starts) > 1:
            # Other headings, such as a date, may stand above the id.
            above = len(text[: starts[0]].strip().splitlines())
            starts = [_lines_back(text, start, above) for start in starts[1:]]
        elif divider is _CALL_HEADING:
            continue
        parts = [text[a:b] for a, b in pairwise([0, *starts, len(text)]) if re.search(r"\w", text[a:b])]
        voices = (len({u.speaker for u in read_plain(part).utterances}) for part in parts)
        if len(parts) > 1 and all(count >= (1 if divider is _CALL_HEADING else 2) for count in voices):
            return parts
    return [text]


def _lines_back(text: str, start: int, most: int) -> int:
    """Return where the headings that stand straight above a line start."""
    for _ in range(most):
        before = text.rfind("\n", 0, start - 1) + 1
        if not is_heading(text[before:start].partition(":")[0]):
            break
        start = before
    return start
