"""Counts summaries with DuckDB, by way of a temporary file that holds only what is counted."""

import datetime as dt
import os
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import msgspec

from callgist.errors import UsageError
from callgist.io.columns import field_named
from callgist.io.flat import as_text
from callgist.rollup.results import Stats, with_interval
from callgist.schema.names import FLAGS, STATUSES
from callgist.schema.summaries import CHECK_COLUMN, FLAG_COLUMN, Summary, flattened

AGAIN_WITHIN_DAYS = 7
_MEMORY = "400MB"  # Past this, DuckDB works on disk.
_OWN_FIELDS = ("id", "source", "domain", "status", "code", "customer", "model")
_FIELDS_NAMED = 30
_COLUMNS = """{
    value: 'VARCHAR', duration: 'DOUBLE', silence: 'DOUBLE', status: 'VARCHAR', flags: 'VARCHAR[]', passed: 'INT[]',
    failed: 'INT[]', customer: 'VARCHAR', started: 'DOUBLE'
}"""
_QUERY = """
    with calls as (
        select *, case when customer is not null and started is not null then
            coalesce(lead(started) over (partition by customer order by started, value) - started <= {within}, false)
        end as again
        from read_json(?, format = 'newline_delimited', columns = {columns})
    )
    select value, count(*), avg(duration), median(duration), avg(silence),
        sum(silence) / nullif(sum(duration) filter (silence is not null), 0), {shares}
    from calls group by value
"""
_MEANS = ("calls", "handling_time", "median_time", "silence", "silence_share")


def _start(summary: Summary) -> dt.datetime | None:
    with suppress(ValueError):
        return dt.datetime.fromisoformat(summary.started_at or "")
    return None


def _value_of(by: str) -> Callable[[Summary], Any]:
    """Return what reads a field. A day is the call's own, in whatever time zone its start was given."""
    periods: dict[str, Callable[[dt.datetime], str]] = {
        "day": lambda start: start.date().isoformat(),
        "week": lambda start: (start.date() - dt.timedelta(start.weekday())).isoformat(),
        "month": lambda start: start.date().isoformat()[:7],
        "hour": lambda start: f"{start.hour:02}",
    }
    name = by.casefold()
    if name in periods:
        return lambda summary: periods[name](start) if (start := _start(summary)) else field_named(summary.metadata, by)
    if name in _OWN_FIELDS:
        return lambda summary: getattr(summary, name) or field_named(summary.metadata, by)
    return lambda summary: field_named(summary.metadata, by.removeprefix("metadata."))


def _counted(summary: Summary, value: Any, checks: dict[str, int]) -> dict[str, Any]:
    start = _start(summary) if summary.customer else None
    verdicts = [(checks.setdefault(check.name, len(checks)), check.passed) for check in summary.checks or ()]
    return {
        "value": (as_text(value) or "").strip() or None,
        "duration": summary.duration,
        "silence": summary.measures and summary.measures.silence,
        "status": summary.status,
        "flags": None if summary.flags is None else [flag.name for flag in summary.flags],
        "passed": [number for number, passed in verdicts if passed],
        "failed": [number for number, passed in verdicts if passed is False],
        "customer": summary.customer,
        "started": start and start.replace(tzinfo=start.tzinfo or dt.UTC).timestamp(),
    }


def _conditions(checks: dict[str, int]) -> dict[str, str]:
    """Return, for each share, SQL that is true, false or null for a call. No text of the user's is in it."""
    return {
        **{f"status_{name}": f"status = '{name}'" for name in STATUSES},
        **{FLAG_COLUMN + name: f"list_contains(flags, '{name}')" for name in FLAGS},
        **{
            CHECK_COLUMN
            + name: f"case when list_contains(passed, {n}) then true when list_contains(failed, {n}) then false end"
            for name, n in checks.items()
        },
        "called_again": "again",
    }


def roll_up(summaries: Iterable[Summary], by: str) -> Stats:
    """Return a row for each value of a field. A share leaves out the calls for which it is null."""
    import duckdb

    value_of, checks, fields, encode = _value_of(by), dict[str, int](), set[str](), msgspec.json.Encoder().encode
    with tempfile.TemporaryDirectory() as folder:
        with open(path := os.path.join(folder, "calls.jsonl"), "wb") as file:
            for summary in summaries:
                if (value := value_of(summary)) is None and len(fields) < _FIELDS_NAMED:
                    fields.update(flattened(summary.metadata))
                file.write(encode(_counted(summary, value, checks)) + b"\n")
        conditions = _conditions(checks)
        shares = ", ".join(f"count(*) filter ({holds}), count({holds})" for holds in conditions.values())
        query = _QUERY.format(within=AGAIN_WITHIN_DAYS * 86400, columns=_COLUMNS, shares=shares)
        with duckdb.connect(config={"memory_limit": _MEMORY, "temp_directory": folder, "threads": 2}) as database:
            found = database.execute(query, [path]).fetchall()
    if found and all(row[0] is None for row in found):
        known = ", ".join(["day", "week", "month", "hour", "status", "code", "domain", "customer", *sorted(fields)])
        raise UsageError(f"No call has a value for {by!r}. Roll up by one that they have: {known}.")
    found.sort(key=lambda row: (row[0] is None, row[0]))
    return Stats(by, [_row(by, values, list(conditions)) for values in found])


def _row(by: str, values: tuple[Any, ...], shares: list[str]) -> dict[str, Any]:
    row = {name: value and round(value, 3) for name, value in zip(_MEANS, values[1:], strict=False)}
    counts = values[1 + len(_MEANS) :]
    for name, hits, known in zip(shares, counts[::2], counts[1::2], strict=True):
        row |= with_interval(name, hits, known)
    return {f"metadata.{by}" if by in row else by: values[0]} | row
