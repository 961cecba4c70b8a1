"""Rebuilds the packaged weights: python -m training CORPORA [--only PART]."""

import argparse
from pathlib import Path

from callgist import storage
from callgist.components.masking import tagger
from callgist.model.model import BUNDLED
from callgist.text import table
from training import word_table
from training.recipe import build_model
from training.tagger import build_tagger

# Each part is trained with the ones before it.
PARTS = {
    "words": lambda _: storage.save(word_table.build(), table.FOLDER, "words"),
    "tagger": lambda corpora: storage.save(build_tagger(corpora), tagger.FOLDER, "tagger"),
    "model": lambda corpora: build_model(corpora, progress=print).save(BUNDLED),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpora", type=Path, help="the folder that holds spoken/, star/ and the other corpora")
parser.add_argument("--only", choices=PARTS, action="append")
arguments = parser.parse_args()
for name in arguments.only or PARTS:
    print(f"Building the {name}.", flush=True)
    PARTS[name](arguments.corpora)
