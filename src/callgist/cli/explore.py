"""The commands that put summaries to use: reasons, stats, report and serve."""

from typing import Any

import click

from callgist.cli import options as shared
from callgist.cli.options import Options, option
from callgist.settings import REPORT_TRANSCRIPTS, Reading, Serving, Summarizing

_FORMATS = ("text", "jsonl", "csv")
_format = option("--format", type=click.Choice(_FORMATS), help="Default: as the output's name implies, else text.")
_output = option("-o", "--output", metavar="FILE", help="Default: standard output.")


def _arguments(options: Options, inputs: Any, *names: str) -> Options:
    """Return the library's arguments. The inputs already have the options of reading, which it only checks."""
    chosen = {name: options[name] for name in (*names, "model", "jobs")}
    return chosen | shared.summarizing_of(options) | {"calls": inputs, "reading": inputs.reading}


def _write(result: Any, format: str, output: str | None) -> None:
    from callgist.io.writers import output_file

    with output_file(output) as file:
        file.write(result.render(format))


@click.command()
@_format
@_output
@shared.grouping
@option("--save", metavar="FILE", help="Keep the groups, to edit and to use again.")
@shared.scorer
@shared.model
@shared.no_redact
@shared.masking
@shared.reading
@shared.jobs
def reasons(**options: Any) -> None:
    """Group calls, or their summaries, by why people called."""
    from callgist import api

    format = shared.format_of(options, _FORMATS, "text")
    with shared.inputs_of(options, options["output"], options["save"]) as inputs:
        _write(
            api.group_reasons(**_arguments(options, inputs, "groups", "encoder", "using", "save")),
            format,
            options["output"],
        )


@click.command()
@option("--by", required=True, metavar="FIELD", help="day, week, month, hour, code, status, or a field of metadata.")
@_format
@_output
@shared.questions
@shared.scorer
@shared.model
@shared.no_redact
@shared.masking
@shared.reading
@shared.jobs
def stats(**options: Any) -> None:
    """Roll calls, or their summaries, up by agent, queue or any field."""
    from callgist import api

    format = shared.format_of(options, _FORMATS, "text")
    with shared.inputs_of(options, options["output"]) as inputs:
        _write(api.stats(**_arguments(options, inputs, "by")), format, options["output"])


@click.command()
@option("-o", "--output", required=True, metavar="FILE.html", help="Where to write the page.")
@option(
    "--transcripts",
    type=click.IntRange(0),
    default=REPORT_TRANSCRIPTS,
    metavar="N",
    help=f"Keep transcripts for this many calls. Default: {REPORT_TRANSCRIPTS:,}.",
)
@shared.grouping
@shared.questions
@shared.scorer
@shared.model
@shared.no_redact
@shared.masking
@shared.reading
@shared.jobs
def report(**options: Any) -> None:
    """Write one self-contained page for exploring and marking the calls."""
    from callgist import api

    with shared.inputs_of(options, options["output"]) as inputs:
        api.report(**_arguments(options, inputs, "output", "transcripts", "groups", "encoder", "using"))


@click.command()
@option("--host", metavar="ADDRESS", help=f"Default: {Serving.host}. Any but loopback needs a token.")
@option("--port", type=click.IntRange(0, 65535), metavar="N", help=f"Default: {Serving.port}.")
@option(
    "--token", envvar="CALLGIST_TOKEN", metavar="TEXT", help="Require this bearer token. Better set as CALLGIST_TOKEN."
)
@option(
    "--max-megabytes",
    type=click.IntRange(1),
    metavar="N",
    help=f"The largest request. Default: {Serving.max_megabytes}.",
)
@shared.questions
@shared.scorer
@shared.model
@shared.no_redact
@shared.masking
@shared.recognition
def serve(**options: Any) -> None:
    """Serve summaries and masking over HTTP."""
    from callgist.errors import require

    serving, settings = (Serving(**shared.given(Serving, options)), Summarizing(**shared.summarizing_of(options)))
    require("fastapi", "server")
    from callgist.server.app import serve

    serve(serving, settings, shared.model_of(options), Reading(**shared.given(Reading, options)))
