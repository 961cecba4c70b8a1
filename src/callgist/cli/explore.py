"""The commands that put summaries to use: reasons, report and serve."""

from typing import Any

import click

from callgist.cli import options as shared
from callgist.cli.console import say
from callgist.cli.options import Inputs, option
from callgist.settings import REPORT_TRANSCRIPTS, Serving, Summarizing

_FORMATS = ("text", "jsonl", "csv")


@click.command()
@option("--format", type=click.Choice(_FORMATS), help="Default: as the output's name implies, else text.")
@option("-o", "--output", metavar="FILE", help="Default: standard output.")
@shared.grouping
@option("--save", metavar="FILE", help="Keep the groups, to edit and to use again.")
@shared.model
@shared.no_redact
@shared.masking
@shared.reading
@shared.jobs
def reasons(**options: Any) -> int:
    """Group calls by why people called."""
    from callgist import api
    from callgist.io.writers import output_file

    format, settings, inputs = (
        shared.format_of(options, _FORMATS, "text"),
        shared.summarizing_of(options),
        Inputs(options),
    )
    chosen = {name: options[name] for name in ("groups", "encoder", "using", "jobs")}
    grouping = api.group_reasons(inputs.calls(), options["model"], **chosen, **settings)
    with output_file(options["output"]) as file:
        file.write(grouping.render(format))
    if options["save"]:
        grouping.save(options["save"])
    return inputs.status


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
@shared.model
@shared.no_redact
@shared.masking
@shared.reading
def report(**options: Any) -> int:
    """Write one self-contained page for exploring and marking the calls."""
    from callgist.io.writers import output_file
    from callgist.model.model import Model
    from callgist.reasons.grouping import Grouper
    from callgist.report.page import build_page

    settings, inputs = Summarizing(**shared.summarizing_of(options)), Inputs(options)
    grouper = Grouper(options["encoder"], options["using"], options["groups"])
    notes: set[str] = set()
    page = build_page(
        inputs.calls(), shared.model_of(options) or Model.bundled(), settings, grouper, options["transcripts"], notes
    )
    with output_file(options["output"]) as file:
        file.write(page.encode())
    for note in sorted(notes):
        say(note)
    return inputs.status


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
@shared.model
@shared.no_redact
@shared.masking
def serve(**options: Any) -> None:
    """Serve summaries and masking over HTTP."""
    from callgist.errors import require

    serving, settings = (Serving(**shared.given(Serving, options)), Summarizing(**shared.summarizing_of(options)))
    require("fastapi", "server")
    from callgist.server.app import serve

    serve(serving, settings, shared.model_of(options))
