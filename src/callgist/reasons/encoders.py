"""Turns requests into unit vectors: with the packaged encoder, the word table, or an ONNX model of the user's."""

import hashlib
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from callgist.arrays import Floats, sum_rows, unit
from callgist.cores import usable_cores
from callgist.errors import CallgistWarning, ModelError, require
from callgist.network.requests import encode_requests, requests_checksum
from callgist.network.runner import open_session
from callgist.schema.calls import Call, Utterance
from callgist.text import flags as F
from callgist.text.pack import pack
from callgist.text.table import word_table

# What groups of format version 1 were made with, unless they say otherwise.
REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_FILES = ("onnx/model.onnx", "tokenizer.json")
_LONGEST = 96  # tokens; a reason is one sentence
_BATCH, _AT_ONCE = 64, 10_000
_WORDS_WEIGHT, PACKAGED_WORDS_WEIGHT = 0.8, 0.6


class TextEncoder(Protocol):
    name: str  # identifies the weights, wherever they were loaded from

    def encode(self, texts: Sequence[str]) -> Floats: ...


class PackagedEncoder:
    """The request encoder, which codes use too."""

    def __init__(self) -> None:
        self.name = f"requests-{requests_checksum()}"

    def encode(self, texts: Sequence[str]) -> Floats:
        return encode_requests(texts, usable_cores())


class OnnxEncoder:
    """A sentence model whose token vectors are averaged."""

    def __init__(self, model: Path, tokenizer: Path) -> None:
        from tokenizers import Tokenizer

        try:
            self._session, self._tokenizer = open_session(model, usable_cores()), Tokenizer.from_file(str(tokenizer))
        except Exception as error:  # Neither library has a base class of its own.
            raise ModelError(f"{tokenizer.parent}: cannot load the encoder ({error}).") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_LONGEST)
        with model.open("rb") as file:
            self.name = "onnx-" + hashlib.file_digest(file, "sha256").hexdigest()[:16]

    def encode(self, texts: Sequence[str]) -> Floats:
        rows = [encoding.ids for encoding in self._tokenizer.encode_batch([text[: 10 * _LONGEST] for text in texts])]
        lengths = np.array([len(row) for row in rows])
        inputs = {entry.name for entry in self._session.get_inputs()}
        vectors: dict[int, Floats] = {}
        for length in np.unique(lengths):  # Sentences of one length need no padding.
            members = np.flatnonzero(lengths == length)
            for chunk in np.array_split(members, -(-len(members) // _BATCH)):
                ids = np.array([rows[member] for member in chunk], np.int64)
                feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
                states = self._session.run(None, {name: feed[name] for name in inputs})[0]
                vectors.update(zip(chunk, states.mean(axis=1) if states.ndim == 3 else states, strict=True))
        return unit(np.array([vectors[place] for place in range(len(rows))], np.float32))


class BuiltinEncoder:
    """The sum of the packaged vectors of a sentence's words, with little weight on function words."""

    name = "builtin-1"

    def encode(self, texts: Sequence[str]) -> Floats:
        batch, table = pack([Call(utterances=[Utterance(text=text) for text in texts])]), word_table()
        numbers = table.vocabulary.number(batch.forms)
        numbers = np.where(numbers > 0, numbers, table.vocabulary.number(batch.word_stems))
        vectors = table.embed(numbers, table.vectors.shape[1])
        for word in np.flatnonzero(~vectors.any(axis=1)).tolist():  # An unknown word still matches itself.
            digest = hashlib.shake_128((batch.word_stems[word] or batch.forms[word]).encode())
            vectors[word] = np.frombuffer(digest.digest(vectors.shape[1]), np.int8)
        slight = batch.flags & (F.FUNCTION | F.COURTESY | F.NUMERIC) > 0
        vectors = unit(vectors) * np.where(slight, 0.2, 1).astype(np.float32)[:, None]
        return unit(sum_rows(vectors, batch.tokens.word, batch.tokens.offsets))


class Blend:
    """A sentence model beside the word table, which keeps a request's key words from drowning in small talk."""

    def __init__(self, sentences: TextEncoder, weight: float = _WORDS_WEIGHT) -> None:
        self._sentences, self._words, self._weight = sentences, BuiltinEncoder(), weight
        self.name = f"{sentences.name}+{self._words.name}"

    def encode(self, texts: Sequence[str]) -> Floats:
        parts = (texts[at : at + _AT_ONCE] for at in range(0, len(texts), _AT_ONCE))
        return np.vstack([
            unit(np.hstack((self._sentences.encode(part), self._weight * self._words.encode(part)))) for part in parts
        ])  # fmt: skip


def load_encoder(choice: str | None = None, saved: str = "") -> TextEncoder:
    """Return "builtin" or the model in a folder. By default, that of the `saved` groups, or the packaged one."""
    if choice == "builtin" or choice is None and saved == BuiltinEncoder.name:
        return BuiltinEncoder()
    if choice is None:
        return (
            Blend(OnnxEncoder(*fetch_minilm()))
            if saved.startswith("onnx-")
            else Blend(PackagedEncoder(), PACKAGED_WORDS_WEIGHT)
        )
    folder = Path(choice)
    model = next((path for path in (folder / _FILES[0], folder / "model.onnx") if path.is_file()), None)
    if model is None or not (folder / _FILES[1]).is_file():
        raise ModelError(f"{folder}: an encoder's folder holds tokenizer.json, and model.onnx or onnx/model.onnx.")
    return Blend(OnnxEncoder(model, folder / _FILES[1]))


def fetch_minilm() -> list[Path]:
    """Return plain MiniLM and its tokeniser, downloading them the first time."""
    hub = require("huggingface_hub", "reasons")
    cached = [hub.try_to_load_from_cache(REPOSITORY, name, revision=REVISION) for name in _FILES]
    if all(isinstance(path, str) for path in cached):
        return [Path(path) for path in cached]
    notice = f"Downloading the sentence encoder {REPOSITORY} (90 MB), once. No call text is sent."
    warnings.warn(notice, CallgistWarning, stacklevel=2)
    try:
        return [Path(hub.hf_hub_download(REPOSITORY, name, revision=REVISION)) for name in _FILES]
    except Exception as error:  # The hub client lets its HTTP library's errors through.
        raise ModelError(
            f"Could not download {REPOSITORY} ({type(error).__name__}). Pass --encoder DIR, a folder holding its "
            "tokenizer.json and onnx/model.onnx."
        ) from error
