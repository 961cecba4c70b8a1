"""Trains the call network, and writes it into a folder."""

from collections.abc import Callable
from pathlib import Path

from callgist.components.lines import Cutter
from training.mixture import drafts_for
from training.network.examples import Example, examples_of
from training.network.export import export_network, export_pieces
from training.network.fit import fit

PASSES, SEED = 4, 0
_DRAFTS_A_BATCH = 200


def build_network(corpora: Path, cutter: Cutter, folder: Path, progress: Callable[[str], None]) -> None:
    """Each pass draws its calls afresh. One takes about five minutes on two cores."""

    def examples_for(number: int) -> list[Example]:
        drafts = drafts_for(corpora, 100 * SEED + number)
        batches = (drafts[at : at + _DRAFTS_A_BATCH] for at in range(0, len(drafts), _DRAFTS_A_BATCH))
        return [example for batch in batches for example in examples_of(batch, cutter)]

    export_pieces(folder)
    export_network(fit(examples_for, PASSES, SEED, lambda _, message: progress(message)), folder)
