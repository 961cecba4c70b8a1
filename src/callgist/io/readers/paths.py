"""Finds values in decoded JSON by the paths that layouts.toml describes."""

from functools import cache
from typing import Any

Steps = tuple[str | int, ...]
PLACE = "#"  # stands for an item's own place in its list


@cache
def _ways(path: str) -> list[Steps]:
    return [tuple(int(step) if step.isdigit() else step for step in way.split(".")) for way in path.split("|")]


def _step(value: Any, step: str | int) -> Any:
    if isinstance(step, int):
        return value[step] if isinstance(value, list) and step < len(value) else None
    if not isinstance(value, dict):
        return None
    # .NET programs write the same layouts with capitals.
    return value[step] if step in value else value.get(step[0].upper() + step[1:])


def _follow(value: Any, steps: Steps) -> Any:
    for place, step in enumerate(steps):
        if value is None:
            return None
        if step == "*":
            found = [_follow(item, steps[place + 1 :]) for item in value] if isinstance(value, list) else []
            found = [item for item in found if item is not None]
            return ([item for some in found for item in some] if "*" in steps[place + 1 :] else found) or None
        value = _step(value, step)
    return value


def value_at(value: Any, path: str) -> Any:
    """Return what the first of a path's ways leads to, or None."""
    for steps in _ways(path):
        if (found := _follow(value, steps)) is not None:
            return found
    return None


def leads_somewhere(value: Any, sign: str) -> bool:
    """Whether any of a sign's ways leads to a value, or to a list if it ends in []."""
    return any(
        isinstance(value_at(value, way[:-2]), list) if way.endswith("[]") else value_at(value, way) is not None
        for way in sign.split("|")
    )


def column(items: list[Any], path: str | None) -> list[Any]:
    """Return `value_at` for each item. A file has thousands of words, so each step is taken for all at once."""
    found: list[Any] = [None] * len(items)
    for number, steps in enumerate(_ways(path) if path else ()):
        values = list(range(len(items))) if steps == (PLACE,) else _plain_column(items, steps)
        found = [new if old is None else old for old, new in zip(found, values, strict=True)] if number else values
        if None not in found:
            break
    return found


def _plain_column(items: list[Any], steps: Steps) -> list[Any]:
    for step in steps:
        try:
            items = [item[step] for item in items]
        except (KeyError, IndexError, TypeError):
            capital = step[0].upper() + step[1:] if isinstance(step, str) else step
            plain = isinstance(step, str) and isinstance(items[0], dict) and capital not in items[0]
            items = [item.get(step) if plain and type(item) is dict else _step(item, step) for item in items]
    return items
