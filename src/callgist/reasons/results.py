"""What grouping returns, and how it is written."""

import os
from dataclasses import dataclass
from typing import Any

import msgspec

from callgist.errors import require
from callgist.io.flat import csv_header, csv_rows
from callgist.io.writers import json_lines
from callgist.reasons.saved import SavedGroups, save_groups
from callgist.schema.summaries import printable


class Group(msgspec.Struct):
    """Calls made for one reason. `share` is of all calls; `new` says that no saved group fitted them."""

    group: int
    label: str
    count: int
    share: float
    examples: list[str]
    new: bool


class Assignment(msgspec.Struct, gc=False):
    """A call's group, which is None if the call has no reason, or one that fits no group."""

    id: str | None
    group: int | None
    label: str | None
    reason: str | None
    source: str | None


@dataclass(repr=False)
class Grouping:
    """The groups, largest first, and each call's assignment, in input order."""

    groups: list[Group]
    assignments: list[Assignment]
    saved: SavedGroups

    @property
    def ungrouped(self) -> int:
        """How many calls have a reason that fits no group."""
        return sum(call.group is None and call.reason is not None for call in self.assignments)

    def __repr__(self) -> str:
        calls, rows = len(self.assignments), []
        for group in self.groups:
            rows.append(f"{group.count:>7,} {group.share:>6.1%}  {group.label}{'  (new)' * group.new}")
            rows += [f"{'':18}“{example}”" for example in group.examples]
        without = sum(call.reason is None for call in self.assignments)
        for count, title in ((self.ungrouped, "(fit no group)"), (without, "(no reason found)")):
            rows += [f"{count:>7,} {count / calls:>6.1%}  {title}"] if count else []
        title = f"{calls:,} call{'s' * (calls != 1)} in {len(self.groups)} group{'s' * (len(self.groups) != 1)}"
        return "\n".join(map(printable, [title, "", *rows]))

    def render(self, format: str) -> bytes:
        """Return the groups as text, or a row for each call as "jsonl" or "csv"."""
        if format == "csv":
            rows = map(msgspec.structs.astuple, self.assignments)
            return csv_header(Assignment.__struct_fields__) + csv_rows(rows)
        return json_lines(self.assignments) if format == "jsonl" else f"{self!r}\n".encode()

    def to_frame(self) -> Any:
        """Return a pandas data frame with a row for each call."""
        return require("pandas", "tables").DataFrame(msgspec.to_builtins(self.assignments))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Keep the groups, for `using`."""
        save_groups(self.saved, path)
