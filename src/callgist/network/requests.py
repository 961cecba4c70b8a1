"""The request encoder: MiniLM, tuned to tell one customer's request from another."""

from collections.abc import Sequence

import numpy as np

from callgist.arrays import Floats, unit
from callgist.network.pieces import piece_table, pieces_of_text
from callgist.network.runner import checksum_of, packaged

WIDTH = 384
LONGEST = 96  # pieces; a request is a sentence or two


def requests_checksum() -> str:
    """Identify the encoder."""
    return checksum_of("requests")


def encode_requests(texts: Sequence[str]) -> Floats:
    """Return a unit vector for each text. Each runs alone, since eight-bit scaling depends on the whole input."""
    vectors = np.zeros((len(texts), WIDTH), np.float32)
    for row, text in enumerate(texts):
        pieces = np.array(pieces_of_text(text[: 10 * LONGEST])[:LONGEST], np.int64)
        vectors[row] = packaged("requests").run(None, {"vectors": piece_table().embed(pieces)[None]})[0][0].mean(axis=0)
    return unit(vectors)
