"""The packaged English word table: what general text, rather than any call, says about a word."""

from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from callgist import storage
from callgist.arrays import Floats
from callgist.text.vocabulary import Vocabulary

FOLDER = Path(__file__).with_name("data")
CLUSTERS = 256

# How a word is usually written, and whether it is a common given name or surname.
LOWER_CASE, CAPITALISED, GIVEN_NAME, SURNAME = 1, 2, 4, 8


class WordTable(msgspec.Struct):
    """Rows follow the vocabulary. Words with a vector come first; training/word_table.py builds it."""

    vocabulary: Vocabulary
    vectors: np.ndarray  # [word with a vector, dimension] int8, leading principal components first
    cluster: np.ndarray  # [word] 0 for a word with no vector
    usage: np.ndarray  # [word]

    def embed(self, numbers: np.ndarray, dimensions: int) -> Floats:
        """Return the leading dimensions of each word's vector, or zeros where it has none."""
        rows = np.where(numbers < len(self.vectors), numbers, 0)
        return self.vectors[rows, :dimensions].astype(np.float32) / np.float32(127)


@cache
def word_table() -> WordTable:
    """Load the table, once."""
    return storage.load(WordTable, FOLDER, "words")


@cache
def table_checksum() -> str:
    """Identify the packaged table. Whatever is trained on it records this, and refuses to run on another."""
    return storage.stored_checksum(FOLDER, "words")
