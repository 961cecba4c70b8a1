"""What `stats` returns, and how it is written."""

from dataclasses import dataclass
from typing import Any

from callgist.errors import require
from callgist.io.flat import csv_header, csv_rows
from callgist.io.writers import json_lines
from callgist.schema.summaries import clock, printable

_Z = 1.96  # for 95%
UNCERTAIN = 0.2  # Text output marks a share whose interval is wider than this.
_GAP = 2


def with_interval(name: str, hits: int, known: int) -> dict[str, float | None]:
    """Return a share, and the ends of its 95% Wilson interval."""
    if not known:
        return dict.fromkeys((name, f"{name}_low", f"{name}_high"))
    centre = (hits + _Z**2 / 2) / (known + _Z**2)
    reach = _Z * (hits * (known - hits) / known + _Z**2 / 4) ** 0.5 / (known + _Z**2)
    return {
        name: round(hits / known, 4),
        f"{name}_low": round(abs(centre - reach), 4),
        f"{name}_high": round(centre + reach, 4),
    }


@dataclass(repr=False)
class Stats:
    """A row for each value of the field `by`."""

    by: str
    rows: list[dict[str, Any]]

    def _table(self) -> list[list[str]]:
        """Return the headings and cells, without the columns that no row has."""
        first = self.rows[0]
        shares = [name for name in first if f"{name}_low" in first and any(row[name] is not None for row in self.rows)]
        timed = any(row["handling_time"] is not None for row in self.rows)
        titles = [name.removeprefix("status_").removeprefix("flag_").removeprefix("check_") for name in shares]
        table = [[self.by, "calls", *["time", "silence"] * timed, *titles]]
        for row in self.rows:
            time = "-" if row["handling_time"] is None else clock(row["handling_time"], 1)
            silence = "-" if row["silence_share"] is None else f"{row['silence_share']:.0%}"
            cells = (_share(row, name) for name in shares)
            table.append([next(iter(row.values())) or "(none)", f"{row['calls']:,}", *[time, silence] * timed, *cells])
        return [list(map(printable, cells)) for cells in table]

    def __repr__(self) -> str:
        if not self.rows:
            return "No calls."
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            name.ljust(widths[0])
            + "".join(cell.rjust(width + _GAP) for cell, width in zip(cells, widths[1:], strict=True))
            for name, *cells in table
        ]
        if any("~" in cell for cells in table[1:] for cell in cells[1:]):
            lines += [
                "",
                f"~ is uncertain: with so few calls, its 95% interval is more than {100 * UNCERTAIN:.0f} points wide.",
            ]
        return "\n".join(lines)

    def render(self, format: str) -> bytes:
        """Return the rows as "text", "jsonl" or "csv"."""
        if format == "csv":
            return csv_header(self.rows[0] if self.rows else [self.by, "calls"]) + csv_rows(
                row.values() for row in self.rows
            )
        return json_lines(self.rows) if format == "jsonl" else f"{self!r}\n".encode()

    def to_frame(self) -> Any:
        """Return a pandas data frame."""
        return require("pandas", "tables").DataFrame(self.rows)


def _share(row: dict[str, Any], name: str) -> str:
    if row[name] is None:
        return "-"
    return f"{'~' * (row[f'{name}_high'] - row[f'{name}_low'] > UNCERTAIN)}{row[name]:.0%}"
