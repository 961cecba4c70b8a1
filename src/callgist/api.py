"""The library's functions. They take one call or many, plain dicts, data frames or paths."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, overload

from callgist.run.intake import Ledger, stream_calls
from callgist.run.workers import local_workers
from callgist.schema.calls import Call, in_batches
from callgist.errors import CallgistWarning, InputError, UsageError, require
from callgist.io.readers.documents import read_document
from callgist.io.readers.grids import frame_records, record_rows
from callgist.io.joins import Joins
from callgist.io.pieces import pieces_of
from callgist.io.reader import finish
from callgist.io.sources import find_sources
from callgist.io.readers.tables import Item, read_table
from callgist.model.model import Model
from callgist.pipeline import redact_calls, summarize_calls
from callgist.settings import Masking, Reading, Summarizing, Training
from callgist.schema.summaries import Summary

if TYPE_CHECKING:
    from callgist.learn.evaluation.results import Evaluation
    from callgist.reasons.results import Grouping

Path = str | os.PathLike[str]


class Summaries(list[Summary]):
    """Summaries in input order."""

    def __repr__(self) -> str:
        more = [f"… and {len(self) - 10:,} more"] if len(self) > 10 else []
        return "\n\n".join([*map(repr, self[:10]), *more])

    def to_frame(self) -> Any:
        """Return a pandas data frame with a row for each call and a column for each section."""
        return require("pandas", "tables").DataFrame([summary.to_row() for summary in self])


def _raise(error: InputError) -> None:
    raise error


def _warn(note: str) -> None:
    warnings.warn(note, CallgistWarning, stacklevel=3)


def _is_frame(value: Any) -> bool:
    return any(hasattr(value, name) for name in ("to_dicts", "itertuples", "column_names"))


def _calls_among(items: Iterable[Item], on_error: Callable[[InputError], None]) -> Iterator[Call]:
    for item in items:
        if isinstance(item, Call):
            yield item
        elif isinstance(item, str):
            _warn(item)
        else:
            on_error(item)


def read_calls(source: Any, *, on_error: Callable[[InputError], None] = _raise, **options: Any) -> list[Call]:
    """Read the calls in a file, folder, glob, URL or data frame, or in a list of paths.

    Bad input raises InputError; pass `on_error=errors.append` to collect the errors and read on. The options
    are those of `settings.Reading`: columns, roles, metadata, marks and date_order.
    """
    return list(iter_calls(source, on_error=on_error, **options))


def iter_calls(source: Any, *, on_error: Callable[[InputError], None] = _raise, **options: Any) -> Iterator[Call]:
    """Yield what `read_calls` returns, a call at a time."""
    reading = Reading(**options)
    if _is_frame(source):
        joins, notes = Joins(reading), set[str]()
        items = finish(read_table(record_rows(frame_records(source)), reading), None, "call", reading)
        yield from (joins.apply(call, notes) for call in _calls_among(items, on_error))
        list(map(_warn, sorted(notes)))
        return
    sources, errors = find_sources([source] if isinstance(source, str | os.PathLike) else source)
    list(map(on_error, errors))
    yield from stream_calls(pieces_of(sources), reading, Ledger(on_error, _warn, len(sources)))


def _as_calls(calls: Any) -> Iterator[Call]:
    if isinstance(calls, str | os.PathLike) or _is_frame(calls):
        yield from iter_calls(calls)
        return
    for number, call in enumerate([calls] if isinstance(calls, Call | dict) else calls):
        if isinstance(call, str | os.PathLike):
            yield from iter_calls(call)
        elif isinstance(call, Call):
            yield call
        else:
            yield from _calls_among(finish(read_document(call, Reading()), None, f"call-{number}", Reading()), _raise)


def _model(model: Model | Path | None) -> Model:
    return Model.bundled() if model is None else model if isinstance(model, Model) else Model.load(model)


def _in_order(work: Callable[[Sequence[Call], set[str]], list[Any]], calls: Any, jobs: int | None) -> list[Any]:
    notes: set[str] = set()
    few = isinstance(calls, Call | dict) or (isinstance(calls, list) and len(calls) < 100)
    with local_workers(jobs or (1 if few else None)) as workers:
        results = list(
            chain.from_iterable(workers.map(lambda _, batch: work(batch, notes), None, in_batches(_as_calls(calls))))
        )
    list(map(_warn, sorted(notes)))
    return results


@overload
def summarize(
    calls: Call | dict[str, Any], model: Model | Path | None = None, *, jobs: int | None = None, **options: Any
) -> Summary: ...
@overload
def summarize(
    calls: Any, model: Model | Path | None = None, *, jobs: int | None = None, **options: Any
) -> Summaries: ...
def summarize(calls: Any, model: Model | Path | None = None, *, jobs: int | None = None, **options: Any) -> Any:
    """Summarise one call or many. Personal data is masked unless `redact=False`.

    The options are those of `settings.Summarizing`: method, ratio, max_lines, max_chars, redact and masking.
    """
    settings, loaded = Summarizing(**options), _model(model)
    results = _in_order(lambda batch, notes: summarize_calls(batch, loaded, settings, notes), calls, jobs)
    return results[0] if isinstance(calls, Call | dict) and len(results) == 1 else Summaries(results)


def redact(calls: Any, masking: Masking = Masking(), *, jobs: int | None = None) -> Any:
    """Return one call or many, whole, with personal data masked."""
    results = _in_order(lambda batch, notes: redact_calls(batch, masking, notes), calls, jobs)
    return results[0] if isinstance(calls, Call | dict) and len(results) == 1 else results


def train(
    calls: Any, *, masking: Masking = Masking(), progress: Callable[[str], None] = lambda _: None, **options: Any
) -> Model:
    """Learn whatever the calls' labels allow, and take the rest from the bundled model.

    The options are those of `settings.Training`. Print the model to see which part came from where.
    """
    from callgist.learn.training import sample_calls, train_model

    settings, stream, notes = Training(**options), _as_calls(calls), []
    if settings.tune:
        from callgist.learn.evaluation.tuning import tune

        progress("settings, on held-out calls")
        sample = sample_calls(stream, settings.seed)[0]
        settings, note = tune(sample, settings, masking)
        stream, notes = iter(sample), [note]
    model = train_model(stream, settings, masking, progress)
    model.notes += notes
    return model


def evaluate(
    calls: Any, model: Model | Path | None = None, *, folds: int | None = None, worst: int = 0,
    training: Training = Training(), **options: Any,
) -> "Evaluation":  # fmt: skip
    """Score every method that the model and the marks allow. The options are `summarize`'s."""
    from callgist.learn.evaluation.compare import evaluate_calls

    if folds is not None and model is not None:
        raise UsageError("Folds train their own models, so give folds or a model, not both.")
    return evaluate_calls(_as_calls(calls), _model(model), Summarizing(**options), training, folds, worst)


def group_reasons(
    calls: Any, model: Model | Path | None = None, *, groups: int | None = None, encoder: Path | None = None,
    using: Path | None = None, jobs: int | None = None, **options: Any,
) -> "Grouping":  # fmt: skip
    """Group calls by why people called. `encoder` is a folder or "builtin"; `using` is a file of saved groups."""
    from callgist.reasons.grouping import Grouper
    from callgist.reasons.requests import find_requests

    grouper, settings, loaded = Grouper(encoder, using, groups), Summarizing(**options), _model(model)
    return grouper.group(_in_order(lambda batch, notes: find_requests(batch, loaded, settings, notes), calls, jobs))
