"""Options that several commands share, and how they become settings."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import TYPE_CHECKING, Any, get_args

import click

from callgist.cli.console import progress, say
from callgist.errors import UsageError
from callgist.settings import PAPERS, Emission, Masking, Reading, Summarizing, Topology, Training

if TYPE_CHECKING:
    from callgist.schema.calls import Call
    from callgist.io.sources import Source
    from callgist.model.model import Model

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
jobs = option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Threads. Default: one a core.")
no_redact = option(
    "--no-redact", "redact", is_flag=True, flag_value=False, default=True, help="Do not mask personal data."
)
marks = option("--marks", metavar="FILE", help="Marks downloaded from a report, joined to the calls by id.")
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
)
masking = _together(
    option("--pattern", "patterns", multiple=True, metavar="[KIND=]REGEX", help="Also mask what matches."),
    option("--allow", multiple=True, metavar="WORDS", help="Never mask these words."),
    option("--keep-field", "keep_fields", multiple=True, metavar="NAME", help="Leave a field of metadata as it is."),
    option("--mask-field", "mask_fields", multiple=True, metavar="NAME", help="Mask a field of metadata."),
)
budget = _together(
    option("--ratio", type=float, metavar="R", help="At most this share of each call's characters."),
    option("--max-lines", type=int, metavar="N", help="At most this many lines."),
    option("--max-chars", type=int, metavar="N", help="At most this many characters."),
)
grouping = _together(
    option("--groups", type=click.IntRange(1), metavar="N", help="How many groups. Default: chosen from the calls."),
    option("--encoder", metavar="DIR|builtin", help="An ONNX sentence model. Default: MiniLM, downloaded once."),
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
    option("--paper", is_flag=True, help="Start from the papers' own settings instead of ours."),
)


def given(kind: Any, options: Options) -> Options:
    """Return the options that belong to one kind of settings and that the user gave."""
    return {own.name: options[own.name] for own in fields(kind) if options.get(own.name) not in (None, ())}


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


class Inputs:
    """A command's input files, and the ledger of what becomes of them."""

    def __init__(self, options: Options) -> None:
        from callgist.run.intake import Account, Ledger
        from callgist.run.run import check_output, location_of
        from callgist.io.sources import find_sources

        self.reading = Reading(**given(Reading, options))
        side = [location_of(path) for name in ("metadata", "marks", "using") if (path := options.get(name))]
        sources, errors = find_sources(options["paths"])
        check_output(options.get("output"), [*side, *(source.location for source in sources)])
        check_output(options.get("save"), [source.location for source in sources])
        self.sources: list[Source] = [source for source in sources if source.named or source.location not in side]
        self.ledger: Ledger = Ledger(say, say, len(self.sources))
        self.ledger.enter(Account(refusals=errors))
        if not self.sources:
            raise click.exceptions.Exit(1)

    def calls(self) -> "Iterator[Call]":
        """Yield every call, showing progress."""
        from callgist.run.intake import stream_calls
        from callgist.io.pieces import pieces_of

        with progress(self.ledger, self.sources) as advance:
            for call in stream_calls(pieces_of(self.sources), self.reading, self.ledger):
                advance()
                yield call

    @property
    def status(self) -> int:
        """Return the exit status, saying so if there was nothing to read."""
        if nothing := not (self.ledger.calls or self.ledger.resumed or self.ledger.refused):
            say("No calls were found.")
        return int(bool(self.ledger.refused or nothing and self.ledger.passed_over))


def format_of(options: Options, choices: tuple[str, ...], default: str) -> Any:
    """Return the format that was asked for, else the one that the output's name implies."""
    output = (options.get("output") or "").lower()
    implied = {"json": "jsonl", "ndjson": "jsonl", "txt": "text"}.get(suffix := output.rpartition(".")[2], suffix)
    if implied in ("xlsx", "xls") and not options["format"]:
        raise UsageError("callgist does not write workbooks. Write a .csv, which Excel opens.")
    return options["format"] or (implied if implied in choices else default)
