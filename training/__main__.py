"""Rebuilds the packaged weights: python -m training CORPORA [--only PART]."""

import argparse
from collections.abc import Callable
from pathlib import Path

from callgist import storage
from callgist.components.masking import tagger
from callgist.model.model import BUNDLED, Model
from callgist.network import pieces
from callgist.text import table
from training import word_table
from training.recipe import build_cutter, build_model
from training.tagger import build_tagger


def _network(corpora: Path) -> None:
    from training.network.build import build_network  # Only the two networks need PyTorch.

    build_network(corpora, build_cutter(corpora), pieces.FOLDER, print)


def _requests(corpora: Path) -> None:
    from training.network.requests import export_requests, fit_requests

    export_requests(fit_requests(corpora, print), pieces.FOLDER)


def _model(corpora: Path) -> None:
    model: Model = build_model(corpora, build_cutter(corpora), print)
    model.save(BUNDLED)


# Each part is trained with the ones before it.
PARTS: dict[str, Callable[[Path], None]] = {
    "words": lambda _: storage.save(word_table.build(), table.FOLDER, "words"),
    "tagger": lambda corpora: storage.save(build_tagger(corpora), tagger.FOLDER, "tagger"),
    "network": _network,
    "requests": _requests,
    "model": _model,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpora", type=Path, help="the folder that holds evi/, sgd/ and the other public corpora")
parser.add_argument("--only", choices=PARTS, action="append")
arguments = parser.parse_args()
# Users' models lean on the word table, so it is rebuilt only when it is asked for by name.
for name in arguments.only or list(PARTS)[1:]:
    print(f"Building the {name}.", flush=True)
    PARTS[name](arguments.corpora)
