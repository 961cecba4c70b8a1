"""Regenerates the figures in docs/: python -m benchmarks CORPORA NAME..."""

import argparse
import os
from importlib import import_module
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command has it
NAMES = ("summaries", "masking", "questions", "reasons", "papers", "speed", "audio")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpora", type=Path, help="the folder that holds spoken/, star/ and the other corpora")
parser.add_argument("names", nargs="+", choices=NAMES)
parser.add_argument("--only", action="append", metavar="TABLE", help="regenerate only this table")
arguments = parser.parse_args()
for name in arguments.names:
    from benchmarks.pages import fill

    for key, measure in import_module(f"benchmarks.{name}").TABLES.items():
        if not arguments.only or key in arguments.only:
            fill(key, measure(arguments.corpora.resolve()))
