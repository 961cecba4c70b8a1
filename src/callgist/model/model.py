"""A trained model: its parts, where they came from, and how they read a batch."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from callgist import storage
from callgist.arrays import Ints
from callgist.schema.calls import Call
from callgist.papers.cshmm.counts import WordCounts
from callgist.papers.cshmm.model import DomainModel
from callgist.papers.intent.voting import IntentModel
from callgist.components.lines import Cutter, cut
from callgist.text.pack import Lines
from callgist.components.roles import RoleModel, cast_speakers, follow_turns
from callgist.components.scorers.small.scorer import Scorer
from callgist.text.pack import Batch

BUNDLED = Path(__file__).with_name("bundled")


def fingerprints(calls: Iterable[Call]) -> Ints:
    """Hash each call's words, so that `evaluate` can tell a training call when it meets one."""
    texts = ("\n".join(u.text for u in call.utterances).encode(errors="replace") for call in calls)
    return np.frombuffer(b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts), np.int64)


class Model(msgspec.Struct, kw_only=True):
    """What callgist has learned. A part is None where neither the calls nor the bundled model supplied it."""

    language: str
    cutter: Cutter | None = None
    roles: RoleModel | None = None
    counts: WordCounts | None = None
    domains: DomainModel | None = None
    intent: IntentModel | None = None
    scorer: Scorer | None = None
    trained_on: np.ndarray = msgspec.field(default_factory=lambda: fingerprints([]))
    settings: dict[str, Any] = {}
    notes: list[str] = []  # what each part was trained on, and whether it converged

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Model":
        """Open a model that `save` or `callgist train` wrote."""
        return storage.load(cls, folder, "model")

    @staticmethod
    @cache
    def bundled() -> "Model":
        """Return the English model that ships in the package."""
        return Model.load(BUNDLED)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write model.json and model.safetensors."""
        storage.save(self, folder, "model")

    def __repr__(self) -> str:
        return "\n".join([f"Model(language={self.language!r})", *(f"  {note}" for note in self.notes)])

    def speaking(self, language: str) -> "Model":
        """Return this model, or for another language one with no parts."""
        return self if language == self.language else Model(language=language)

    def prepare(self, batch: Batch) -> tuple[Batch, Lines]:
        """Cut a batch into lines, and fill in its roles."""
        return follow_turns(*cast_speakers(batch, cut(batch, self.cutter), self.roles), self.roles)
