"""Word pieces and their vectors, which the call network and the request encoder share."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from callgist import storage
from callgist.arrays import Floats, Ints

FOLDER = Path(__file__).with_name("data")
OPENS, CLOSES, UNKNOWN_PIECE = 101, 102, 100  # BERT's [CLS], [SEP] and [UNK]
MOST_PIECES = 4  # of one word; the rest of a long code adds nothing


class PieceTable(msgspec.Struct):
    """MiniLM's word-piece vectors, in eight bits."""

    vectors: np.ndarray  # [piece, dimension] int8
    scales: np.ndarray  # [piece, 1]

    def embed(self, pieces: Ints) -> Floats:
        """Return a vector for each piece, between those that open and close a text."""
        framed = np.concatenate(([OPENS], pieces, [CLOSES]))
        return self.vectors[framed] * self.scales[framed]


@cache
def piece_table() -> PieceTable:
    """Load the table, once."""
    return storage.load(PieceTable, FOLDER, "pieces")


@cache
def _tokenizer() -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(FOLDER / "tokenizer.json"))


def pieces_of_text(text: str) -> list[int]:
    """Return a text's pieces, as MiniLM was trained to read them."""
    return _tokenizer().encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids


@lru_cache(maxsize=1 << 16)
def pieces_of_word(word: str) -> list[int]:
    """Return at least one piece. An apostrophe would cost a piece of its own, and says nothing."""
    return pieces_of_text(word.replace("'", " "))[:MOST_PIECES] or [UNKNOWN_PIECE]
