"""The library's functions. They take calls, plain dicts, data frames or paths, and every option of their commands."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, Any, TypeVar, overload

import msgspec

from callgist import pipeline
from callgist.errors import UsageError, require
from callgist.io.writers import Format, format_for, output_file
from callgist.model.model import Model
from callgist.model.plan import Plan, plan_for
from callgist.run.given import OnError, given_calls, given_calls_or_summaries, is_path, refuse, warn
from callgist.run.inputs import Inputs
from callgist.run.intake import Ledger
from callgist.run.jobs import Job, Work
from callgist.run.run import is_folder, run
from callgist.run.workers import cores_for, divide, threads
from callgist.schema.calls import Call, in_batches
from callgist.schema.summaries import Summary
from callgist.settings import REPORT_TRANSCRIPTS, Masking, Reading, Summarizing, Training, settings_of

if TYPE_CHECKING:
    from callgist.learn.evaluation.results import Evaluation
    from callgist.reasons.results import Grouping
    from callgist.rollup.results import Stats

Path = str | os.PathLike[str]
Result = TypeVar("Result")


class Summaries(list[Summary]):
    """Summaries in input order."""

    def __repr__(self) -> str:
        more = [f"… and {len(self) - 10:,} more"] if len(self) > 10 else []
        return "\n\n".join([*map(repr, self[:10]), *more])

    def to_frame(self) -> Any:
        """Return a pandas data frame with a row for each call, and a column for each section, answer and field."""
        return require("pandas", "tables").DataFrame([summary.to_row() for summary in self])


def read_calls(source: Any, *, on_error: OnError = refuse, **options: Any) -> list[Call]:
    """Read the calls in a file, folder, glob, URL or data frame, or in a list of paths.

    Bad input raises InputError; pass `on_error=errors.append` to collect the errors and read on. The options
    are those of `settings.Reading`, which every other function takes too.
    """
    return list(iter_calls(source, on_error=on_error, **options))


def iter_calls(source: Any, *, on_error: OnError = refuse, **options: Any) -> Iterator[Call]:
    """Yield what `read_calls` returns, a call at a time."""
    return given_calls(source, Reading(**options), on_error)


def _model(model: Model | Path | None) -> Model | None:
    return model if isinstance(model, Model | None) else Model.load(model)


def _prepared(model: Model | Path | None, options: dict[str, Any]) -> tuple[Reading, Plan]:
    reading, settings = settings_of(options, Reading, Summarizing)
    return reading, plan_for(settings, _model(model))


def _in_order(
    work: Callable[[Sequence[Call], Plan, set[str]], list[Result]], calls: Iterable[Call], plan: Plan, jobs: int | None
) -> Iterator[Result]:
    notes: set[str] = set()
    batches = in_batches(calls)
    first = list(islice(batches, 2))
    alone = len(first) < 2 and sum(map(len, first)) < 2
    count, each = (1, 1) if alone and jobs is None else divide(cores_for(jobs), plan.settings.method != "fast")
    for results in threads(count).map(
        lambda shared, batch: work(batch, shared, notes), replace(plan, threads=each), chain(first, batches)
    ):
        yield from results
    for note in sorted(notes):
        warn(note)


def _of_either(
    given: Any, reading: Reading, plan: Plan, jobs: int | None,
    of_calls: Callable[[Sequence[Call], Plan, set[str]], list[Result]], of_summary: Callable[[Summary], Result],
) -> Iterator[Result]:  # fmt: skip
    """Yield a result for each call, and for each summary that was written earlier."""
    entries: Any
    for are_calls, entries in groupby(given_calls_or_summaries(given, reading), lambda entry: isinstance(entry, Call)):
        if not are_calls and (reading != Reading() or plan.settings != Summarizing() or plan.trained):
            raise UsageError(
                "These inputs are summaries, and an option that was given needs the transcripts. Give the option to "
                "`summarize`, and use what that writes."
            )
        results = partial(_in_order, of_calls, plan=plan, jobs=jobs) if are_calls else partial(map, of_summary)
        yield from results(entries)


def _write(
    work: Work, paths: Any, reading: Reading, plan: Plan | None, output: Path, format: Format, jobs: int | None,
    scheduler: str | None, audio_out: Path | None = None,
) -> None:  # fmt: skip
    paths = [paths] if is_path(paths) else paths
    if not isinstance(paths, list | tuple) or not all(map(is_path, paths)):
        raise UsageError("To write an output, give the paths of the input files.")
    side = [plan.settings.rules, plan.settings.codes] if plan else []
    inputs = Inputs(paths, reading, Ledger(refuse, warn), side, [output, audio_out], for_audio=audio_out is not None)
    job = Job(work, reading, inputs.joins, plan, os.fspath(audio_out) if audio_out else None)
    run(job, inputs, os.fspath(output), format, jobs, scheduler)


@overload
def summarize(
    calls: Call | dict[str, Any], model: Model | Path | None = None, *, jobs: int | None = None, **options: Any
) -> Summary: ...
@overload
def summarize(
    calls: Any, model: Model | Path | None = None, *, jobs: int | None = None, **options: Any
) -> Summaries: ...
def summarize(
    calls: Any, model: Model | Path | None = None, *, jobs: int | None = None, output: Path | None = None,
    format: Format | None = None, scheduler: str | None = None, **options: Any,
) -> Any:  # fmt: skip
    """Summarise one call or many. Personal data is masked unless `redact=False`.

    The options are those of `settings.Summarizing`, `Masking` and `Reading`. With `output`, a file or a results
    folder, the summaries are written there and not returned.
    """
    reading, plan = _prepared(model, options)
    if output is not None:
        format = format or format_for(os.fspath(output), "jsonl" if is_folder(os.fspath(output)) else "text")
        return _write("summarize", calls, reading, plan, output, format, jobs, scheduler)
    if format or scheduler:
        raise UsageError("A format or a scheduler needs an output to write to.")
    results = list(_in_order(pipeline.summarize_calls, given_calls(calls, reading), plan, jobs))
    return results[0] if isinstance(calls, Call | dict) and len(results) == 1 else Summaries(results)


def redact(
    calls: Any, masking: Masking = Masking(), *, jobs: int | None = None, output: Path | None = None,
    audio_out: Path | None = None, scheduler: str | None = None, **options: Any,
) -> Any:  # fmt: skip
    """Return one call or many, whole, with personal data masked. `audio_out` is a folder for masked recordings."""
    reading, plan = _prepared(None, options | {"masking": masking})
    if output is not None:
        return _write("redact", calls, reading, plan, output, "jsonl", jobs, scheduler, audio_out)
    if scheduler:
        raise UsageError("A scheduler needs an output to write to.")
    if audio_out is not None:
        with tempfile.TemporaryDirectory() as folder:
            _write(
                "redact",
                calls,
                reading,
                plan,
                path := os.path.join(folder, "calls.jsonl"),
                "jsonl",
                jobs,
                None,
                audio_out,
            )
            return [msgspec.structs.replace(call, source=None) for call in read_calls(path)]
    results = list(_in_order(pipeline.redact_calls, given_calls(calls, reading), plan, jobs))
    return results[0] if isinstance(calls, Call | dict) and len(results) == 1 else results


def convert(paths: Any, output: Path, *, jobs: int | None = None, scheduler: str | None = None, **options: Any) -> None:
    """Write any input in the call format, unmasked, to a file or a results folder."""
    _write("convert", paths, Reading(**options), None, output, "jsonl", jobs, scheduler)


def erase(folder: Path, ids: str | Iterable[str]) -> dict[str, int]:
    """Remove calls from a results folder for good. Return how many rows each id had."""
    from callgist.run import folder as results

    return results.erase(os.fspath(folder), [ids] if isinstance(ids, str) else ids)


def train(calls: Any, *, progress: Callable[[str], None] = lambda _: None, **options: Any) -> Model:
    """Learn whatever the calls' labels allow, and take the rest from the bundled model.

    The options are those of `settings.Training`, `Masking` and `Reading`. Print the model to see what it learned.
    """
    from callgist.learn.training import sample_calls, train_model

    settings, reading, masking = settings_of(options, Training, Reading, Masking)
    stream, notes = given_calls(calls, reading), []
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
    against: Model | Path | None = None, **options: Any,
) -> "Evaluation":  # fmt: skip
    """Score every method that the marks allow. The options are `summarize`'s, and with `folds`, `train`'s."""
    from callgist.learn.evaluation.compare import evaluate_calls

    if folds is not None and model is not None:
        raise UsageError("Folds train their own models, so give folds or a model, not both.")
    training, reading, settings = settings_of(options, Training, Reading, Summarizing)
    return evaluate_calls(
        given_calls(calls, reading), plan_for(settings, _model(model)), _model(against), training, folds, worst
    )


def group_reasons(
    calls: Any, model: Model | Path | None = None, *, groups: int | None = None, encoder: Path | None = None,
    using: Path | None = None, save: Path | None = None, jobs: int | None = None, **options: Any,
) -> "Grouping":  # fmt: skip
    """Group calls, or their summaries, by why people called. `using` and `save` are files of groups."""
    from callgist.reasons.grouping import Grouper
    from callgist.reasons.requests import asked_in, find_requests

    grouper = Grouper(encoder, using, groups)
    grouping = grouper.group(list(_of_either(calls, *_prepared(model, options), jobs, find_requests, asked_in)))
    if save:
        grouping.save(save)
    return grouping


def stats(
    calls: Any, model: Model | Path | None = None, *, by: str, jobs: int | None = None, **options: Any
) -> "Stats":
    """Roll calls, or their summaries, up by a field: day, week, code, status, or any in the metadata."""
    from callgist.rollup.counting import roll_up

    return roll_up(
        _of_either(calls, *_prepared(model, options), jobs, pipeline.summarize_calls, lambda summary: summary), by
    )


def report(
    calls: Any, output: Path, model: Model | Path | None = None, *, transcripts: int = REPORT_TRANSCRIPTS,
    groups: int | None = None, encoder: Path | None = None, using: Path | None = None, jobs: int | None = None,
    **options: Any,
) -> None:  # fmt: skip
    """Write one self-contained page for exploring and marking calls, or their summaries."""
    from callgist.page.building import build_page
    from callgist.page.gathering import gather, of_summary
    from callgist.reasons.grouping import Grouper

    grouper, (reading, plan) = Grouper(encoder, using, groups), _prepared(model, options)
    page = build_page(
        _of_either(calls, reading, plan, jobs, gather, of_summary), grouper, transcripts, plan.settings.redact, warn
    )
    with output_file(os.fspath(output)) as file:
        file.write(page.encode())
