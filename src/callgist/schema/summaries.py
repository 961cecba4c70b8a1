"""The summary format."""

from typing import Any

import msgspec

from callgist.schema.names import Role, Section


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


class Summary(msgspec.Struct):
    """One call's summary, with its lines in call order."""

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

    def section(self, name: Section) -> list[Line]:
        """Return the lines of one section."""
        return [line for line in self.summary if line.section == name]

    def to_dict(self) -> dict[str, Any]:
        """Return the summary as it is written in JSON Lines."""
        return msgspec.json.decode(msgspec.json.encode(self, enc_hook=str))

    def to_row(self) -> dict[str, Any]:
        """Return the summary as one row of a table, with a column for each field of metadata."""
        row: dict[str, Any] = {
            "id": self.id,
            "source": self.source,
            "domain": self.domain,
            "started_at": self.started_at,
            "duration": self.duration,
            "confidence": self.reason and self.reason.confidence,
        }
        for name in _TITLES:
            row[name] = "\n".join(line.text for line in self.section(name))
        row["reason"] = row["reason"] or (self.reason.text if self.reason else "")
        return row | {f"metadata.{key}" if key in row else key: value for key, value in self.metadata.items()}

    def __repr__(self) -> str:
        facts = [] if self.duration is None else [_clock(self.duration, 1)]
        facts += [f"{self.utterances} utterance{'s' * (self.utterances != 1)}", *filter(None, [self.domain])]
        rows = [f"{self.id or 'call'}  ({', '.join(facts)})"]
        times = ["" if line.start is None else f"{_clock(line.start, 2)}  " for line in self.summary]
        width = max(map(len, times), default=0)
        for line, time in zip(self.summary, times, strict=True):
            rows.append(f"  {_TITLES[line.section]:<11}{time:>{width}}{line.role.title():<8}{line.text}")
        if self.reason is None:
            rows.insert(1, "  No reason found.")
        return "\n".join(map(printable, rows))


_TITLES: dict[Section, str] = {"reason": "Reason", "detail": "Detail", "outcome": "Outcome", "follow_up": "Follow-up"}
# Control characters, and the marks that reverse the direction of text.
UNPRINTABLE = (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
_AS_SPACES = dict.fromkeys(UNPRINTABLE, " ")


def printable(text: str) -> str:
    """Return text on one line, with nothing in it that a terminal would obey."""
    return text if text.isprintable() else text.translate(_AS_SPACES)


def _clock(seconds: float, digits: int) -> str:
    minutes, second = divmod(int(max(seconds, 0)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes:0{digits}}:{second:02}"
