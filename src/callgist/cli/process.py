"""The commands that turn each call into a result: summarize, convert and redact; and erase."""

import sys
from typing import Any

import click

from callgist.cli import options as shared
from callgist.cli.console import say
from callgist.cli.options import Options, option
from callgist.errors import UsageError
from callgist.settings import Summarizing

_FORMATS = ("text", "jsonl", "csv", "parquet")
_output = option(
    "-o", "--output", metavar="FILE|DIR/", help="Default: standard output. A folder gets parts, and can be resumed."
)
_scheduler = option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")


def _process(work: Any, options: Options, format: Any = "jsonl") -> None:
    from callgist.run.jobs import Job
    from callgist.run.run import run

    plan, output, audio_out = None, options["output"], options.get("audio_out")
    if work != "convert":
        from callgist.model.plan import plan_for

        plan = plan_for(Summarizing(**shared.summarizing_of(options)), shared.model_of(options))
    with shared.inputs_of(options, output, audio_out, bar=bool(output) or not sys.stdout.isatty()) as inputs:
        run(
            Job(work, inputs.reading, inputs.joins, plan, audio_out),
            inputs,
            output,
            format,
            options["jobs"],
            options["scheduler"],
        )


@click.command()
@shared.method
@option("--format", type=click.Choice(_FORMATS), help="Default: as the output's name implies, else text.")
@_output
@shared.budget
@shared.questions
@shared.model
@shared.no_redact
@shared.masking
@shared.reading
@shared.jobs
@_scheduler
def summarize(**options: Any) -> None:
    """Write one summary for each call, in input order."""
    from callgist.run.run import is_folder

    format = shared.format_of(options, _FORMATS, "jsonl" if is_folder(options["output"]) else "text")
    if format == "parquet" and not options["output"] and sys.stdout.isatty():
        raise UsageError("Parquet is not for a terminal. Give -o FILE.parquet.")
    _process("summarize", options, format)


@click.command()
@_output
@shared.reading
@shared.marks
@shared.jobs
@_scheduler
def convert(**options: Any) -> None:
    """Write any input in the call format, with its text untouched and unmasked."""
    _process("convert", options)


@click.command()
@_output
@option("--audio-out", metavar="DIR", help="Also write each recording here, with personal data silenced.")
@shared.scorer
@shared.masking
@shared.reading
@shared.jobs
@_scheduler
def redact(**options: Any) -> None:
    """Write whole calls in the call format, with personal data masked."""
    _process("redact", options)


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
def erase(folder: str, ids: tuple[str, ...]) -> int:
    """Remove calls from a results folder, so that no later run brings them back."""
    from callgist.run import folder as results

    found = results.erase(folder, ids)
    for id in (id for id, rows in found.items() if not rows):
        say(f"{folder} holds no call with the id {id!r}.")
    say(f"Erased {sum(found.values()):,} row(s). The input files are as they were.")
    return int(not all(found.values()))
