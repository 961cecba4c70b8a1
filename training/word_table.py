"""Distils the packaged word table from MiniLM. It reads no calls.

Vectors are MiniLM's for each word alone, reduced by PCA. Usual capitalisation comes from the vocabulary of
bert-base-cased, and the name lists from Faker.
"""

import re
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from callgist.arrays import unit
from callgist.reasons.encoders import OnnxEncoder, fetch_minilm
from callgist.text import table
from callgist.text.vocabulary import Vocabulary
from callgist.text.words import listed
from training.phrases import names

DIMENSIONS = 128
WORD = re.compile(r"[A-Za-z]+")


def bert_words(repository: str) -> list[str]:
    """Return the whole words of a BERT vocabulary."""
    lines = Path(hf_hub_download(repository, "vocab.txt")).read_text("utf-8").split()
    return [word for word in lines if WORD.fullmatch(word)]


def build() -> table.WordTable:
    cased = bert_words("google-bert/bert-base-cased")
    usages = {
        table.LOWER_CASE: {word for word in cased if word.islower()} | set(listed("en")),
        table.CAPITALISED: {word.lower() for word in cased if word.istitle()},
        table.GIVEN_NAME: set(names("first_names")),
        table.SURNAME: set(names("last_names")),
    }
    embedded = sorted({*bert_words("google-bert/bert-base-uncased"), *listed("en")})
    embedded = [word for word in embedded if not re.search(r"\d", word)]
    words = embedded + sorted((usages[table.GIVEN_NAME] | usages[table.SURNAME]) - set(embedded))
    pca = PCA(DIMENSIONS, svd_solver="full")
    vectors = pca.fit_transform(OnnxEncoder(*fetch_minilm()).encode(embedded))
    vectors = unit(vectors / pca.explained_variance_**0.25)
    clusters = KMeans(table.CLUSTERS - 1, n_init=1, random_state=0).fit_predict(vectors) + 1
    quantised = np.clip(np.round(vectors * 127 * 3), -127, 127).astype(np.int8)
    return table.WordTable(
        Vocabulary(words),
        np.vstack((np.zeros((1, DIMENSIONS), np.int8), quantised)),
        np.pad(clusters, (1, len(words) - len(embedded))).astype(np.uint8),
        np.array([0] + [sum(bit for bit, known in usages.items() if word in known) for word in words], np.uint8),
    )
