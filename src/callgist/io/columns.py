"""Recognises what a table's headings, or an object's keys, stand for."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from callgist.io.speakers import usual_names
from callgist.schema.summaries import flattened

FIELDS = ("text", "id", "speaker", "role", "start", "end", "turn", "domain", "language", "started_at")


@lru_cache(maxsize=4096)
def _simplified(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def simplified(heading: object) -> str:
    """Return a heading without its letter case, spaces and punctuation."""
    return _simplified(str(heading))


@cache
def _usual() -> dict[str, list[str]]:
    return {field: names.split() for field, names in usual_names()["columns"].items()}


def find_columns(headings: Sequence[object], named: dict[str, str]) -> dict[str, int]:
    """Return the place of each field: where the user names it, else under its most usual heading."""
    return _find(tuple(map(str, headings)), tuple(named.items()))


@lru_cache(maxsize=256)
def _find(headings: tuple[str, ...], named: tuple[tuple[str, str], ...]) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, heading in reversed(list(enumerate(headings))):
        places[simplified(re.sub(r"[(\[].*", "", heading))] = places[simplified(heading)] = place  # "Start (s)"
    found = {field: places[simplified(heading)] for field, heading in named if simplified(heading) in places}
    for field in FIELDS:
        free = (places[name] for name in _usual()[field] if name in places and places[name] not in found.values())
        if field not in found and (place := next(free, -1)) >= 0:
            found[field] = place
    return found


def time_unit(heading: object) -> float:
    """Return the length in seconds of the unit that a heading names."""
    return 0.001 if simplified(heading).endswith(("ms", "millis", "milliseconds")) else 1.0


def field_named(metadata: dict[str, Any], name: str) -> Any:
    """Return the field of metadata that a user means by a name, in any letter case, or None."""
    if name in metadata:
        return metadata[name]
    return next((value for key, value in flattened(metadata).items() if simplified(key) == simplified(name)), None)
