"""Markdown tables, and the places in docs/ where they stand."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a table, with floats to three places."""
    cells = [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells))


def fill(name: str, text: str) -> None:
    """Print a table, and put it between <!-- name --> and <!-- /name --> in the page that has them."""
    print(f"{name}\n{text}\n", flush=True)
    place = re.compile(rf"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
    for page in (*DOCS.glob("*.md"), DOCS.parent / "README.md"):
        if place.search(before := page.read_text("utf-8")):
            page.write_text(place.sub(lambda found: f"{found[1]}{text}\n{found[2]}", before), "utf-8")
