"""A trained model: the weights of each component, and where they came from."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from callgist import storage
from callgist.arrays import Ints
from callgist.components.codes import LearnedCodes
from callgist.components.lines import Cutter
from callgist.components.roles import RoleModel
from callgist.components.scorers.large import NetworkScorer
from callgist.components.scorers.small.scorer import SmallScorer
from callgist.errors import ModelError
from callgist.model.migrations import migrate
from callgist.network.requests import requests_checksum
from callgist.network.runner import network_checksum
from callgist.papers.cshmm.counts import WordCounts
from callgist.papers.cshmm.model import DomainModel
from callgist.papers.intent.voting import IntentModel
from callgist.schema.calls import Call
from callgist.text.table import table_checksum

BUNDLED = Path(__file__).with_name("bundled")


def fingerprints(calls: Iterable[Call]) -> Ints:
    """Hash each call's words, so that `evaluate` can tell a training call when it meets one."""
    texts = ("\n".join(u.text for u in call.utterances).encode(errors="replace") for call in calls)
    return np.frombuffer(b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts), np.int64)


class Model(msgspec.Struct, kw_only=True, dict=True):
    """What callgist has learned. A part is None where neither the calls nor the bundled model supplied it."""

    language: str
    cutter: Cutter | None = None
    roles: RoleModel | None = None
    counts: WordCounts | None = None
    domains: DomainModel | None = None
    intent: IntentModel | None = None
    scorer: SmallScorer | None = None
    network: NetworkScorer | None = None  # With none, `auto` is `fast`.
    codes: LearnedCodes | None = None
    word_table: str = msgspec.field(default_factory=table_checksum)
    trained_on: np.ndarray = msgspec.field(default_factory=lambda: fingerprints([]))
    settings: dict[str, Any] = {}
    notes: list[str] = []  # what each part was trained on, and whether it converged

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Model":
        """Open a model that `save` or `callgist train` wrote."""
        model = storage.load(cls, folder, "model", migrate)
        for part, fitted_on, packaged in model._leans_on():
            if fitted_on != packaged:
                raise ModelError(
                    f"{folder}: this model was trained on another {part} than this callgist holds, so its results "
                    "would be wrong. Install the callgist that trained it, or train it again."
                )
        return model

    def _leans_on(self) -> Iterable[tuple[str, str, str]]:
        if self.scorer:
            yield "word table", self.word_table, table_checksum()
        if self.network and self.network.adapter:
            yield "call network", self.network.adapter.network, network_checksum()
        if self.codes:
            yield "request encoder", self.codes.encoder, requests_checksum()
        if self.codes and self.codes.network:
            yield "call network", self.codes.network, network_checksum()

    @staticmethod
    @cache
    def bundled() -> "Model":
        """Return the English model that ships in the package."""
        model = Model.load(BUNDLED)
        vars(model)["name"] = f"bundled-{storage.stored_checksum(BUNDLED, 'model')[:12]}"
        return model

    @cached_property
    def name(self) -> str:
        """What a summary calls this model: a digest of its weights."""
        return storage.checksum(*storage.serialise(self))[:12]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write model.json and model.safetensors."""
        storage.save(self, folder, "model")

    def __repr__(self) -> str:
        return "\n".join([f"Model(language={self.language!r})", *(f"  {note}" for note in self.notes)])

    def speaking(self, language: str) -> "Model":
        """Return this model, or for another language one with no parts."""
        return self if language == self.language else Model(language=language)
