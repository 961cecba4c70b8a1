"""Trains the personal-data tagger on spoken and multidogo."""

from pathlib import Path
from random import Random

from callgist.components.masking.tagger import Tagger, train_tagger
from callgist.text.pack import pack
from training.augment import fragment, strip_punctuation, swap_personal
from training.corpora import DATA, annotated, blocks, load, parse

COPIES = 6
MULTIDOGO_CALLS = 1500  # Its labels miss spans, so more of it teaches the tagger to miss them too.


def build_tagger(corpora: Path, without: str | None = None) -> Tagger:
    """Train on the train splits, leaving out one multidogo domain if asked."""
    random = Random(0)
    calls = [call for call in load(corpora, "multidogo/train") if call.domain != without and call.marked("personal")]
    calls = calls[:MULTIDOGO_CALLS]
    for call in load(corpora, "spoken/train"):
        calls.append(call)
        for copy in range(COPIES):
            lines = swap_personal(annotated(call), random)
            lines = fragment(lines, random) if copy % 3 == 2 else lines
            calls.append(parse(strip_punctuation(lines) if copy % 2 else lines, call.id))
    for title, lines in blocks(DATA / "brief.txt") * 3:
        lines = swap_personal(lines, random)
        calls.append(parse(strip_punctuation(lines) if random.random() < 0.5 else lines, title))
    return train_tagger(pack(calls))
