"""Turns whatever the library is given, be it calls, dicts, data frames or paths, into calls."""

import copy
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from callgist.errors import CallgistWarning, InputError
from callgist.io.joins import Joins
from callgist.io.reader import finish
from callgist.io.readers.documents import read_document
from callgist.io.readers.grids import frame_records, record_rows
from callgist.io.readers.tables import Item, read_table
from callgist.io.recordings import Recorded
from callgist.run.inputs import Inputs, marks_note
from callgist.run.intake import Account, Ledger, recognised
from callgist.schema.calls import Call
from callgist.schema.summaries import Summary
from callgist.settings import Reading

OnError = Callable[[InputError], None]


def refuse(error: InputError) -> None:
    """Stop at bad input."""
    raise error


def warn(note: str) -> None:
    """Tell the library's user something."""
    warnings.warn(note, CallgistWarning, stacklevel=3)


def is_path(value: Any) -> bool:
    """Whether a value names a file, a folder, a glob or a URL."""
    return isinstance(value, str | os.PathLike)


def _is_frame(value: Any) -> bool:
    return any(hasattr(value, name) for name in ("to_dicts", "itertuples", "column_names"))


def given_calls(given: Any, reading: Reading, on_error: OnError = refuse) -> Iterator[Call]:
    """Yield the calls in whatever was given."""
    for entry in _entries(given, reading, on_error, Inputs.calls):
        if isinstance(entry, Summary):
            raise InputError("a summary was given where a call is needed.")
        yield entry


def given_calls_or_summaries(given: Any, reading: Reading) -> Iterator[Call | Summary]:
    """Yield the calls and the summaries in whatever was given."""
    return _entries(given, reading, refuse, Inputs.calls_or_summaries)


def _entries(given: Any, reading: Reading, on_error: OnError, read: Callable[[Inputs], Iterator[Any]]) -> Iterator[Any]:
    if isinstance(given, Inputs):
        yield from read(given)
    elif _is_frame(given):
        items = finish(read_table(record_rows(frame_records(given)), reading), None, "call", reading)
        yield from _joined(items, reading, on_error)
    else:
        one = is_path(given) or isinstance(given, Call | Summary | dict)
        for are_paths, some in groupby(enumerate([given] if one else given), lambda entry: is_path(entry[1])):
            if are_paths:
                yield from read(Inputs([path for _, path in some], reading, Ledger(on_error, warn)))
            else:
                yield from _joined((item for entry in some for item in _items(*entry, reading)), reading, on_error)


def _items(number: int, value: Any, reading: Reading) -> Iterable[Item | Summary]:
    if isinstance(value, Call | Summary):  # A join must not change the user's own call.
        return [copy.deepcopy(value) if reading.roles or reading.metadata or reading.marks else value]
    return finish(read_document(value, reading), None, f"call-{number}", reading)


def _joined(items: Iterable[Item | Summary], reading: Reading, on_error: OnError) -> Iterator[Call | Summary]:
    joins, account = Joins(reading), Account()
    for item in items:
        item = recognised(item, reading, account, 1) if isinstance(item, Recorded) else item
        if isinstance(item, str):
            account.notes.add(item)
        elif isinstance(item, InputError):
            on_error(item)
        else:
            yield joins.apply(item, account.notes, account.matched) if isinstance(item, Call) else item
    for note in [
        *joins.notices,
        *sorted(account.notes),
        *([marks_note(joins, account.matched, reading.marks)] if reading.marks else []),
    ]:
        warn(note)
