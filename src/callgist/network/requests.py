"""The request encoder: MiniLM, tuned to tell one customer's request from another."""

from collections.abc import Sequence

import numpy as np

from callgist.arrays import Floats, unit
from callgist.network.pieces import piece_table, pieces_of_text
from callgist.network.runner import checksum_of, in_threads, packaged

WIDTH = 384
_A_TASK = 50
LONGEST = 96  # pieces; a request is a sentence or two


def requests_checksum() -> str:
    """Identify the encoder."""
    return checksum_of("requests")


def encode_requests(texts: Sequence[str], threads: int = 1) -> Floats:
    """Return a unit vector for each text. Each runs alone, since eight-bit scaling depends on the whole input."""
    vectors, session, table = np.zeros((len(texts), WIDTH), np.float32), packaged("requests"), piece_table()

    def encode(rows: range) -> None:
        for row in rows:
            pieces = np.array(pieces_of_text(texts[row][: 10 * LONGEST])[:LONGEST], np.int64)
            vectors[row] = session.run(None, {"vectors": table.embed(pieces)[None]})[0][0].mean(axis=0)

    in_threads(
        encode, [range(first, min(first + _A_TASK, len(texts))) for first in range(0, len(texts), _A_TASK)], threads
    )
    return unit(vectors)
