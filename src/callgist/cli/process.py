"""The commands that turn each call into a result: summarize, convert and redact."""

import sys
from typing import Any, get_args

import click

from callgist.cli import options as shared
from callgist.cli.console import progress
from callgist.cli.options import Inputs, Options, option
from callgist.errors import UsageError
from callgist.settings import Method, Summarizing

_FORMATS = ("text", "jsonl", "csv", "parquet")
_output = option(
    "-o", "--output", metavar="FILE|DIR/", help="Default: standard output. A folder gets parts, and can be resumed."
)
_scheduler = option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")


def _process(work: Any, options: Options, format: Any = "jsonl") -> int:
    from callgist.run.jobs import Job
    from callgist.run.run import run
    from callgist.io.joins import Joins

    settings, model = Summarizing(**shared.summarizing_of(options)), shared.model_of(options)
    inputs, output = Inputs(options), options["output"]
    job = Job(work, inputs.reading, Joins(inputs.reading), format, settings, model)
    with progress(inputs.ledger, inputs.sources, wanted=bool(output) or not sys.stdout.isatty()) as advance:
        run(job, inputs.sources, output, inputs.ledger, advance, options["jobs"], options["scheduler"])
    return inputs.status


@click.command()
@option("--method", type=click.Choice(get_args(Method)), help=f"Default: {Summarizing.method}.")
@option("--format", type=click.Choice(_FORMATS), help="Default: as the output's name implies, else text.")
@_output
@shared.budget
@shared.model
@shared.no_redact
@shared.masking
@shared.reading
@shared.jobs
@_scheduler
def summarize(**options: Any) -> int:
    """Write one summary for each call, in input order."""
    from callgist.run.run import is_folder

    format = shared.format_of(options, _FORMATS, "jsonl" if is_folder(options["output"]) else "text")
    if format == "parquet" and not options["output"] and sys.stdout.isatty():
        raise UsageError("Parquet is not for a terminal. Give -o FILE.parquet.")
    return _process("summarize", options, format)


@click.command()
@_output
@shared.reading
@shared.marks
@shared.jobs
@_scheduler
def convert(**options: Any) -> int:
    """Write any input in the call format, with its text untouched and unmasked."""
    return _process("convert", options)


@click.command()
@_output
@shared.masking
@shared.reading
@shared.jobs
@_scheduler
def redact(**options: Any) -> int:
    """Write whole calls in the call format, with personal data masked."""
    return _process("redact", options)
