"""Options that several commands share, and how they become settings."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import TYPE_CHECKING, Any, get_args

import click

from callgist.cli.console import progress, say
from callgist.settings import PAPERS, RECOGNIZER, Emission, Masking, Method, Reading, Summarizing, Topology, Training

if TYPE_CHECKING:
    from callgist.model.model import Model
    from callgist.run.inputs import Inputs

Options = dict[str, Any]


def _together(*decorators: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _pairs(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in value for value in values):
        raise click.BadParameter("write it as NAME=VALUE.")
    return {name.strip(): value.strip() for name, _, value in (value.partition("=") for value in values)}


option = click.option
model = option("--model", metavar="DIR", help="A model that `train` wrote. Default: the bundled one.")
jobs = option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="How many cores to use. Default: all.")
no_redact = option(
    "--no-redact", "redact", is_flag=True, flag_value=False, default=True, help="Do not mask personal data."
)
marks = option("--marks", metavar="FILE", help="Marks downloaded from a report, to join to the calls.")
recognition = _together(
    option(
        "--encoding", metavar="NAME", help="The encoding of text files, such as utf-8 or cp1252. Default: detected."
    ),
    option("--recognizer", metavar="NAME|DIR", help=f"The speech model for recordings. Default: {RECOGNIZER}."),
    option("--vocabulary", metavar="FILE", help="Names that the recogniser should expect, one a line."),
)
reading = _together(
    click.argument("paths", nargs=-1, required=True, metavar="PATH..."),
    option(
        "--column",
        "columns",
        multiple=True,
        callback=_pairs,
        metavar="FIELD=HEADING",
        help="Name a table's column, as in text=blurb.",
    ),
    option(
        "--role",
        "roles",
        multiple=True,
        callback=_pairs,
        metavar="LABEL=ROLE",
        help="Give a speaker's role, as in ch_0=agent.",
    ),
    option("--metadata", metavar="FILE", help="A table to join to the calls, by call id or file name."),
    option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read dates such as 03/04/2026."),
    recognition,
)
masking = _together(
    option("--pattern", "patterns", multiple=True, metavar="[KIND=]REGEX", help="Also mask what matches."),
    option("--allow", multiple=True, metavar="WORDS", help="Never mask these words."),
    option("--keep-field", "keep_fields", multiple=True, metavar="NAME", help="Leave a field of metadata as it is."),
    option("--mask-field", "mask_fields", multiple=True, metavar="NAME", help="Mask a field of metadata."),
)
method = option("--method", type=click.Choice(get_args(Method)), help="Default: auto, the most accurate.")
scorer = option("--method", type=click.Choice(["auto", "fast"]), help="Default: auto, the most accurate.")
codes = option("--codes", metavar="FILE.csv", help="Give each call one of these codes.")
questions = _together(
    option("--rules", metavar="FILE.toml", help="Check what must and must not be said."),
    codes,
    option("--customer", metavar="FIELD", help="Turn this field into a pseudonym, with the key in CALLGIST_KEY."),
)
budget = _together(
    option("--ratio", type=float, metavar="R", help="At most this share of each call's characters."),
    option("--max-lines", type=int, metavar="N", help="At most this many lines."),
    option("--max-chars", type=int, metavar="N", help="At most this many characters."),
)
grouping = _together(
    option("--groups", type=click.IntRange(1), metavar="N", help="How many groups. Default: chosen from the calls."),
    option("--encoder", metavar="DIR|builtin", help="An ONNX sentence model. Default: the packaged one."),
    option("--using", metavar="FILE", help="Put calls into groups that --save wrote."),
)
training = _together(
    option("--from-scratch", is_flag=True, help="Use nothing that was learned from other calls."),
    option("--seed", type=int, metavar="N", help=f"Default: {Training.seed}."),
    option("--topology", type=click.Choice(get_args(Topology)), help=f"Default: {Training.topology}."),
    option(
        "--common-speakers",
        type=int,
        metavar="N",
        help=f"Speaker HMMs for talk that all domains share. Default: {Training.common_speakers}.",
    ),
    option("--topics", type=int, metavar="N", help=f"LDA topics. Default: {Training.topics}."),
    option(
        "--emission",
        type=click.Choice(get_args(Emission)),
        help=f"What the HMM's states emit. Default: {Training.emission}.",
    ),
    option("--speaker", "speakers", multiple=True, metavar="LABEL", help="Give a speaker label HMM states of its own."),
    option("--direct-moves", is_flag=True, help="Let a call pass straight from one domain to another."),
    option("--phrase-threshold", type=float, metavar="T", help=f"Default: {Training.phrase_threshold}."),
    option(
        "--phrase-support",
        type=int,
        metavar="N",
        help=f"Utterances that a phrase needs. Default: {Training.phrase_support}.",
    ),
    option("--paths", "best_paths", type=int, metavar="N", help=f"Best paths that vote. Default: {Training.paths}."),
    option("--code-field", metavar="FIELD", help="Learn codes from this field of metadata, as from marks.category."),
    option("--paper", is_flag=True, help="Start from the settings that the papers give, instead of ours."),
)


def given(kind: Any, options: Options) -> Options:
    """Return the options that belong to one kind of settings and that the user gave."""
    return {field.name: options[field.name] for field in fields(kind) if options.get(field.name) not in (None, ())}


def masking_of(options: Options) -> Masking:
    return Masking(**given(Masking, options))


def summarizing_of(options: Options) -> Options:
    """Return the keyword arguments of `Summarizing`, checked."""
    chosen = given(Summarizing, options | {"masking": masking_of(options)})
    Summarizing(**chosen)
    return chosen


def training_of(options: Options) -> Options:
    """Return the keyword arguments of `Training`, checked."""
    chosen = (PAPERS if options["paper"] else {}) | given(
        Training, options | {"paths": options["best_paths"], "speakers": None}
    )
    chosen["speakers"] = (*chosen.get("speakers", Training.speakers), *options["speakers"])
    Training(**chosen)
    return chosen


def model_of(options: Options) -> "Model | None":
    if options.get("model") is None:
        return None
    from callgist.model.model import Model

    return Model.load(options["model"])


@contextmanager
def inputs_of(options: Options, *outputs: str | None, bar: bool = True) -> "Iterator[Inputs]":
    """Yield a command's inputs, showing progress, and then exit with a status that says if any was refused."""
    from callgist.run.inputs import Inputs
    from callgist.run.intake import Ledger

    folders = [options[name] for name in ("model", "against") if options.get(name)]
    side = [options.get("rules"), options.get("codes"), *(file for folder in folders for file in model_files(folder))]
    # Groups may be saved over the file that they started from.
    side += [options.get("using")] * (options.get("using") != options.get("save"))
    ledger, for_audio = Ledger(say, say), bool(options.get("audio_out"))
    inputs = Inputs(options["paths"], Reading(**given(Reading, options)), ledger, side, outputs, for_audio)
    if not inputs.sources and ledger.refused:
        raise click.exceptions.Exit(1)
    with progress(ledger, inputs.sources, bar) as inputs.advance:
        yield inputs
    if nothing := not (ledger.calls or ledger.resumed or ledger.refused):
        say("No calls were found.")
    if ledger.refused or nothing and ledger.passed_over:
        raise click.exceptions.Exit(1)


def model_files(folder: str) -> list[str]:
    """Return the files that a model is made of."""
    return [os.path.join(folder, name) for name in ("model.json", "model.safetensors")]


def format_of(options: Options, choices: tuple[str, ...], default: Any) -> Any:
    """Return the format that was asked for, else the one that the output's name implies."""
    from callgist.io.writers import format_for

    return options["format"] or format_for(options["output"], default, choices)
