"""The commands that make and judge models: train, evaluate and inspect."""

import os
import sys
from typing import Any

import click

from callgist.cli import options as shared
from callgist.cli.console import say
from callgist.cli.options import option
from callgist.errors import UsageError
from callgist.settings import Training


@click.command()
@option("-o", "--output", "folder", required=True, metavar="DIR", help="Where to write the model.")
@shared.training
@option("--tune", is_flag=True, help="Choose the topics and common speakers on held-out calls.")
@shared.marks
@shared.masking
@shared.reading
def train(**options: Any) -> None:
    """Learn what the calls' domains and marks allow, and take the rest from the bundled model."""
    from callgist import api

    settings, folder = shared.training_of(options), options["folder"]
    if os.path.isfile(folder) or "://" in folder:
        raise UsageError(f"{folder}: a model is written to a local folder.")
    tell = (lambda step: say(f"Learning {step}…")) if sys.stderr.isatty() else (lambda _: None)
    with shared.inputs_of(options, *shared.model_files(folder)) as inputs:
        model = api.train(inputs, masking=shared.masking_of(options), progress=tell, **settings)
        model.save(folder)
        for note in [*model.notes, f"Saved in {folder}. It was made from your calls: keep it confidential."]:
            say(note)


@click.command()
@shared.model
@option("--json", "as_json", is_flag=True, help="Write JSON instead of a table.")
@option(
    "--folds",
    type=click.IntRange(2),
    metavar="K",
    help="Cross-validate: train on the other folds, with the options of `train`.",
)
@option("--worst", type=click.IntRange(0), default=0, metavar="N", help="List the calls on which auto does worst.")
@option("--against", metavar="DIR", help="The model to show beside a trained one. Default: the bundled one.")
@shared.budget
@shared.codes
@shared.marks
@shared.no_redact
@shared.masking
@shared.reading
@shared.training
def evaluate(**options: Any) -> None:
    """Score every method that the model and the marks allow, side by side."""
    from callgist import api
    from callgist.io.writers import json_lines

    training, settings = Training(**shared.training_of(options)), shared.summarizing_of(options)
    if options["folds"] is None and training != Training(code_field=training.code_field):
        raise UsageError("The options of `train` apply only with --folds.")
    chosen = {name: options[name] for name in ("model", "against", "folds", "worst")}
    with shared.inputs_of(options) as inputs:
        result = api.evaluate(inputs, training=training, **chosen, **settings)
        click.echo(json_lines([result]) if options["as_json"] else f"{result!r}\n".encode(), nl=False)


@click.command()
@click.argument("model", required=False)
def inspect(**options: Any) -> None:
    """Show what a model was trained on, each domain's words, and its context phrases. Default: the bundled one."""
    from callgist.model.inspection import describe
    from callgist.model.model import Model

    click.echo(describe(shared.model_of(options) or Model.bundled()).encode())
