"""Trains the call network, and writes it into a folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from callgist.components.lines import Cutter
from training.mixture import DRAWN, DRAWN_LAST, drafts_for
from training.network.examples import Example, examples_of
from training.network.export import export_network, export_pieces
from training.network.fit import fit

PASSES, LAST_PASSES, LAST_PACE = 5, 2, 0.6
_DRAFTS_A_BATCH = 200


def build_network(corpora: Path, cutter: Cutter, folder: Path, progress: Callable[[str], None]) -> None:
    """Each pass draws its calls afresh. One takes about five minutes on two cores."""

    def examples_for(drawn: dict[str, int], seed: int, number: int) -> list[Example]:
        drafts = drafts_for(corpora, 100 * seed + number, drawn)
        batches = (drafts[at : at + _DRAFTS_A_BATCH] for at in range(0, len(drafts), _DRAFTS_A_BATCH))
        return [example for batch in batches for example in examples_of(batch, cutter)]

    def tell(_: object, message: str) -> None:
        progress(message)

    export_pieces(folder)
    network = fit(partial(examples_for, DRAWN, 0), PASSES, 0, tell)
    export_network(fit(partial(examples_for, DRAWN_LAST, 1), LAST_PASSES, 1, tell, network, LAST_PACE), folder)
