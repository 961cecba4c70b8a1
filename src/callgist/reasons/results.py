"""What grouping returns, and how it is written."""

import os
from dataclasses import dataclass
from typing import Any

import msgspec

from callgist.errors import require
from callgist.io.writers import csv_header, csv_rows, json_lines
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
    """A call's group, which is None if the call has no reason."""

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

    def __repr__(self) -> str:
        calls, rows = len(self.assignments), []
        for group in self.groups:
            rows.append(f"{group.count:>7,} {group.share:>6.1%}  {group.label}{'  (new)' * group.new}")
            rows += [f"{'':18}“{example}”" for example in group.examples]
        if without := calls - sum(group.count for group in self.groups):
            rows.append(f"{without:>7,} {without / calls:>6.1%}  (no reason found)")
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
