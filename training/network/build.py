"""Trains the call network, and writes it into a folder."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from callgist.components.lines import Cutter
from training.mixture import DRAWN, DRAWN_LAST, drafts_for
from training.network.examples import Example, examples_of
from training.network.export import export_network, export_pieces
from training.network.fit import fit
from training.network.pruning import prune


class Stage(NamedTuple):
    drawn: dict[str, int]
    passes: int
    pace: float
    units: int | None = None  # what the feed-forward layers are narrowed to first, from MiniLM's 1,536
    averaged: bool = False  # whether it ends halfway back to the weights that it began with, which steadies them


STAGES = (
    Stage(DRAWN, 5, 1.0),
    Stage(DRAWN_LAST, 2, 0.6),
    Stage(DRAWN_LAST, 4, 0.7, units=1024),
    Stage(DRAWN_LAST, 3, 0.5, averaged=True),
    Stage(DRAWN_LAST, 2, 0.35, averaged=True),
)
_DRAFTS_A_BATCH, _PRUNED_ON = 200, 200  # calls


def build_network(corpora: Path, cutter: Cutter, folder: Path, progress: Callable[[str], None]) -> None:
    """Each pass draws its calls afresh. One takes about five minutes on two cores."""

    def examples_for(drawn: dict[str, int], seed: int, number: int) -> list[Example]:
        drafts = drafts_for(corpora, 100 * seed + number, drawn)
        batches = (drafts[at : at + _DRAFTS_A_BATCH] for at in range(0, len(drafts), _DRAFTS_A_BATCH))
        return [example for batch in batches for example in examples_of(batch, cutter)]

    export_pieces(folder)
    network = None
    for seed, stage in enumerate(STAGES):
        examples, before = partial(examples_for, stage.drawn, seed), deepcopy(network)
        if stage.units:
            prune(network, Random(0).sample(examples(stage.passes), _PRUNED_ON), stage.units)
        network = fit(examples, stage.passes, seed, lambda _, message: progress(message), network, stage.pace)
        if stage.averaged:
            first = before.state_dict()
            network.load_state_dict({name: (first[name] + last) / 2 for name, last in network.state_dict().items()})
    export_network(network, folder)
