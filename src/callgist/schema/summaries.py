"""The summary format."""

from typing import Any

import msgspec

from callgist.schema.names import FLAGS, SECTIONS, Flag, Role, Section, Status, title_of

SURE = 0.5  # Text output marks a status or an outcome with less confidence than this.
FLAG_COLUMN, CHECK_COLUMN, QUOTE_COLUMN = "flag_", "check_", "quote_"


class Reason(msgspec.Struct, gc=False):
    """Why the customer called. `confidence` is None where the method has no probability to give."""

    index: int
    span: tuple[int, int]
    text: str
    start: float | None
    confidence: float | None


class Line(msgspec.Struct, gc=False):
    """Words of the call: before masking, exactly `utterances[index].text[span[0]:span[1]]`."""

    index: int
    span: tuple[int, int]
    section: Section
    role: Role
    speaker: str | None
    text: str
    start: float | None
    end: float | None


class Flagged(msgspec.Struct, gc=False):
    """A sign that the call needs a supervisor, with the words that show it."""

    name: Flag
    index: int
    span: tuple[int, int]
    text: str
    start: float | None


class Checked(msgspec.Struct, gc=False):
    """One rule's verdict, which is None if it cannot be judged, and the words that matched, if any did."""

    name: str
    passed: bool | None
    index: int | None = None
    text: str | None = None
    start: float | None = None


class Measures(msgspec.Struct, gc=False):
    """Seconds and counts. Those that need times are None where the call has none."""

    talk_caller: float | None = None
    talk_agent: float | None = None
    silence: float | None = None
    longest_silence: float | None = None
    interruptions: int | None = None
    words_caller: int | None = None
    words_agent: int | None = None


class Summary(msgspec.Struct):
    """One call's summary, with its lines in call order. An answer that the model cannot give is None."""

    id: str | None
    source: str | None
    domain: str | None
    reason: Reason | None
    reason_ranking: list[int]
    summary: list[Line]
    metadata: dict[str, Any]
    started_at: str | None
    duration: float | None
    utterances: int
    status: Status | None = None
    status_confidence: float | None = None
    outcome_confidence: float | None = None
    flags: list[Flagged] | None = None
    checks: list[Checked] | None = None
    measures: Measures | None = None
    code: str | None = None
    code_confidence: float | None = None
    customer: str | None = None
    model: str | None = None

    def section(self, name: Section) -> list[Line]:
        """Return the lines of one section."""
        return [line for line in self.summary if line.section == name]

    def to_dict(self) -> dict[str, Any]:
        """Return the summary as it is written in JSON Lines."""
        return msgspec.json.decode(msgspec.json.encode(self, enc_hook=str))

    def answers(self) -> dict[str, Any]:
        """Return the columns of `to_row` that are not metadata."""
        texts: dict[str, list[str]] = {name: [] for name in SECTIONS}
        for line in self.summary:
            texts[line.section].append(line.text)
        texts["reason"] = texts["reason"] or ([self.reason.text] if self.reason else [])
        quotes: dict[str, str] = {flag.name: flag.text for flag in self.flags or ()}
        return {
            **{name: getattr(self, name) for name in FACT_COLUMNS},
            "confidence": self.reason and self.reason.confidence,
            **{name: "\n".join(lines) for name, lines in texts.items()},
            **{name: getattr(self, name) for name in ANSWER_COLUMNS},
            **{FLAG_COLUMN + name: None if self.flags is None else name in quotes for name in FLAGS},
            **{CHECK_COLUMN + check.name: check.passed for check in self.checks or ()},
            **msgspec.structs.asdict(self.measures or Measures()),
            **{QUOTE_COLUMN + FLAG_COLUMN + name: quotes.get(name) for name in FLAGS},
            **{QUOTE_COLUMN + CHECK_COLUMN + check.name: check.text for check in self.checks or ()},
        }

    def to_row(self) -> dict[str, Any]:
        """Return the summary as one row of a table, with a column for each field of metadata."""
        return self.answers() | {metadata_column(name): value for name, value in flattened(self.metadata).items()}

    def __repr__(self) -> str:
        facts = [] if self.duration is None else [clock(self.duration, 1)]
        facts += [f"{self.utterances} utterance{'s' * (self.utterances != 1)}", self.domain or ""]
        facts += [(self.status or "") + _doubt(self.status_confidence), self.code or ""]
        rows = self._rows()
        times = ["" if start is None else f"{clock(start, 2)}  " for _, start, _, _ in rows]
        width = max(map(len, times), default=0)
        shown = [f"{self.id or 'call'}  ({', '.join(filter(None, facts))})"]
        shown += ["  No reason found."] * (self.reason is None)
        for (title, _, role, text), time in zip(rows, times, strict=True):
            shown.append(f"  {title_of(title):<11}{time:>{width}}{role.title():<8}{text}")
        return "\n".join(map(printable, shown))

    def _rows(self) -> list[tuple[str, float | None, str, str]]:
        """Return the title, time, role and text of each line of text output."""
        doubts = {"outcome": _doubt(self.outcome_confidence)}
        rows: list[tuple[str, float | None, str, str]] = [
            (line.section, line.start, line.role, line.text + doubts.get(line.section, "")) for line in self.summary
        ]
        rows += [(flag.name, flag.start, "caller", flag.text) for flag in self.flags or ()]
        for check in (check for check in self.checks or () if check.passed is False):
            said = f"{check.name}: {check.text}" if check.text else check.name
            rows.append(("failed" if check.text else "missing", check.start, "", said))
        return rows


FACT_COLUMNS = ("id", "source", "domain", "started_at", "duration")
ANSWER_COLUMNS = (
    "status", "status_confidence", "outcome_confidence", "code", "code_confidence", "customer", "utterances", "model",
)  # fmt: skip
_OWN_COLUMNS = {
    *FACT_COLUMNS,
    *ANSWER_COLUMNS,
    *SECTIONS,
    *Measures.__struct_fields__,
    "confidence",
    "summary",
    "metadata",
}


def metadata_column(name: str) -> str:
    """Return the heading for a field of metadata, which never takes that of an answer."""
    taken = name.lower() in _OWN_COLUMNS or name.lower().startswith((FLAG_COLUMN, CHECK_COLUMN, QUOTE_COLUMN))
    return f"metadata.{name}" if taken or not name else name


def flattened(metadata: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return metadata with no nested objects: {"agent": {"team": 1}} gives "agent.team"."""
    flat: dict[str, Any] = {}
    for name, value in metadata.items():
        flat |= flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {f"{prefix}{name}": value}
    return flat


def _doubt(confidence: float | None) -> str:
    return " (unsure)" if confidence is not None and confidence < SURE else ""


# Control characters, and the marks that reverse the direction of text.
UNPRINTABLE = (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
_AS_SPACES = dict.fromkeys(UNPRINTABLE, " ")


def printable(text: str) -> str:
    """Return text on one line, with nothing in it that a terminal would obey."""
    return text if text.isprintable() else text.translate(_AS_SPACES)


def clock(seconds: float, digits: int) -> str:
    """Return a time as 4:05, with so many digits for the minutes."""
    minutes, second = divmod(int(max(seconds, 0)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes:0{digits}}:{second:02}"
