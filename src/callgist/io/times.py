"""Reads times and dates as people and spreadsheets write them."""

import datetime as dt
import math
import re
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

from callgist.errors import InputError

CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,9})?(?: ?[AaPp]\.?[Mm]\b\.?)?"
STAMP = rf"(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}},?[ T])?{CLOCK}(?:Z|[+-]\d\d:?\d\d)?"
_CLOCK = re.compile(CLOCK)
_DURATION = re.compile(r"(?:PT)?(?:([\d.]+)H)? ?(?:([\d.]+)M(?:IN)?)? ?(?:([\d.]+) ?S(?:ECS?)?)?", re.IGNORECASE)
_GROUPED = re.compile(r"\d{1,3}([ ,.'\u00a0\u202f])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)([-/.])(\d\d?)\2\d{2,4}\b")
_EPOCH = 1e9  # Seconds past this are a date, not a time within a call.
_SPREADSHEET_DAY_ZERO = dt.datetime(1899, 12, 30)


def moment(value: Any, unit: float = 1.0, day_first: bool = False) -> float | dt.datetime | None:
    """Return seconds into a call, or a date and time. `unit` is the length in seconds of a bare number's unit."""
    if isinstance(value, str):
        return _written_moment(normalize("NFKC", value).strip().strip("[]()"), unit, day_first)
    if isinstance(value, dt.timedelta):
        return value.total_seconds()
    if isinstance(value, dt.time):
        return _clock(value.isoformat()[:15])
    if value is None or isinstance(value, dt.date):
        return date_of(value)
    if not math.isfinite(number := float(value)):
        return None
    return date_of(number) if number >= _EPOCH else round(number * unit, 6)


def _written_moment(text: str, unit: float, day_first: bool) -> float | dt.datetime | None:
    if _CLOCK.fullmatch(text):
        return _clock(text)
    if text.lower() in ("", "n/a", "na", "null", "none", "-"):
        return None
    if _GROUPED.fullmatch(text):
        text = text.replace(re.search(r"\D", text)[0], "")  # type: ignore[index]
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        parts = _DURATION.fullmatch(text)
        if parts and all(part.count(".") < 2 and part != "." for part in parts.groups("")):
            return sum(float(part or 0) * size for part, size in zip(parts.groups(), (3600, 60, 1), strict=True))
        return date_of(text, day_first)
    return moment(number, unit)


def _clock(text: str) -> float:
    digits = text.rstrip(" .AaPpMm")
    parts = list(map(float, digits.replace(",", ".").split(":")))
    if digits != text:
        parts = [parts[0] % 12 + 12 * ("p" in text.lower()), *parts[1:], 0][:3]
    return round(parts[-1] + 60 * parts[-2] + (3600 * parts[0] if len(parts) > 2 else 0), 6)


def date_of(value: Any, day_first: bool = False) -> dt.datetime | None:
    """Return a date from text, a date object, a Unix time or a spreadsheet's day number."""
    if value is None or value == "":
        return None
    if isinstance(value, dt.date):
        return value if isinstance(value, dt.datetime) else dt.datetime.combine(value, dt.time())
    try:
        text = re.sub(r"[年月]", "-", str(value).strip()).replace("日", " ")
        if re.fullmatch(r"\d{5}(\.\d+)?", text):
            return _SPREADSHEET_DAY_ZERO + dt.timedelta(seconds=round(float(text) * 86400))
        if re.fullmatch(r"(\d{10}|\d{13}|\d{16})(\.\d+)?", text):
            return dt.datetime.fromtimestamp(float(text) / 10 ** (len(text.partition(".")[0]) - 10), dt.UTC)
        if re.match(r"\d{4}-\d\d-\d\d($|T\d\d:\d\d)", text):
            return dt.datetime.fromisoformat(text)
        from dateutil import parser

        found = parser.parse(text, dayfirst=day_first and not text[:4].isdigit(), default=dt.datetime(1, 1, 1))
        if found.year == 1:
            raise ValueError(text)
        return found
    except (ValueError, OverflowError, OSError) as error:
        raise InputError("a time or date is written in a way that callgist cannot read.") from error


def day_comes_first(values: Iterable[Any], order: str | None) -> bool | None:
    """Decide a column's dates: True for 31/12, False for 12/31, and None if 03/04 could be either."""
    if order:
        return order == "dmy"
    dates = {found.groups() for value in values if isinstance(value, str) and (found := _DAY_AND_MONTH.match(value))}
    day_first = any(int(first) > 12 or sign == "." for first, sign, _ in dates)
    month_first = any(int(second) > 12 for _, _, second in dates)
    if day_first != month_first:
        return day_first
    return None if any(int(first) != int(second) for first, _, second in dates) else False


def written(date: dt.datetime | None) -> str | None:
    """Return a date in ISO 8601."""
    return date.isoformat().replace("+00:00", "Z") if date else None


def from_start(
    times: list[float | dt.datetime | None], wall_clock: bool = False
) -> tuple[list[float | None], dt.datetime | None]:
    """Return times as seconds into their call, and the call's start if they are dates.

    With `wall_clock`, times that all lie past the first hour are times of day.
    """
    dates = [time if time.tzinfo else time.replace(tzinfo=dt.UTC) for time in times if isinstance(time, dt.datetime)]
    if not dates:
        numbers = [time for time in times if isinstance(time, int | float)]
        zero = numbers[0] if wall_clock and numbers and 3600 <= numbers[0] < 86400 else 0
        wrap = 86400 * bool(zero)  # past midnight
        return [
            round(t - zero + wrap * (t < zero - 43200), 6) if isinstance(t, int | float) else None for t in times
        ], None
    first, each = min(dates), iter(dates)
    start = [time for time in times if isinstance(time, dt.datetime)][dates.index(first)]
    return [(next(each) - first).total_seconds() if isinstance(time, dt.datetime) else time for time in times], start
