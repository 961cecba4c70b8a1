"""Accuracy, stability and scale of grouping."""

import time
import tracemalloc
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from benchmarks.pages import table
from callgist import Call, Model
from callgist.reasons.grouping import Grouper
from callgist.reasons.requests import Request, find_requests
from callgist.settings import Summarizing
from training.corpora import load

SETS = ("dstc11-banking", "dstc11-insurance", "banking77", "clinc150")


class Remembering:
    """An encoder that embeds each text once, and times itself."""

    def __init__(self, grouper: Grouper) -> None:
        self.inner, self.name, self.seconds = grouper.encoder, grouper.encoder.name, 0.0
        self.known: dict[str, np.ndarray] = {}

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        started = time.perf_counter()
        if missing := [text for text in texts if text not in self.known]:
            self.known.update(zip(missing, self.inner.encode(missing), strict=True))
        self.seconds += time.perf_counter() - started
        return np.array([self.known[text] for text in texts])


@cache
def _grouper(encoder: str | None) -> Grouper:
    grouper = Grouper(encoder)
    grouper.encoder = Remembering(grouper)
    return grouper


def _requests(calls: list[Call]) -> list[Request]:
    return find_requests(calls, Model.bundled(), Summarizing(), set())


def _groups(encoder: str | None, requests: list[Request]) -> np.ndarray:
    return np.array([own.group or 0 for own in _grouper(encoder).group(requests).assignments])


def matched_accuracy(truth: Sequence[object], groups: np.ndarray) -> float:
    """Return the share of calls that are right under the best one-to-one matching of groups to categories."""
    counts = contingency_matrix(truth, groups)
    return float(counts[linear_sum_assignment(-counts)].sum() / len(groups))


def accuracy(corpora: Path) -> str:
    rows, random = [], np.random.default_rng(0)
    for name in SETS:
        calls = load(corpora, f"requests/{name}")
        truth, requests = [call.marks.category for call in calls], _requests(calls)
        groups, agreement = _groups(None, requests), []
        for _ in range(5):
            some = random.permutation(len(calls))[: len(calls) * 4 // 5]
            agreement.append(adjusted_rand_score(groups[some], _groups(None, [requests[own] for own in some])))
        rows.append([
            name, len(set(truth)), len(set(groups)), matched_accuracy(truth, groups), float(np.mean(agreement)),
            matched_accuracy(truth, _groups("builtin", requests)),
        ])  # fmt: skip
    return table(["Requests", "Categories", "Groups found", "Accuracy", "Stability", "Accuracy, `builtin`"], rows)


def scale(corpora: Path) -> str:
    some = _requests([call for name in SETS[2:] for call in load(corpora, f"requests/{name}")])
    days = ("Monday", "Tuesday", "Wednesday", "Thursday")
    requests = [own._replace(text=f"{own.text} on {day}") for day in days for own in some][:100_000]
    grouper, timer = _grouper(None), _grouper(None).encoder
    before, started = timer.seconds, time.perf_counter()
    grouper.group(requests)
    embedding = timer.seconds - before
    rest = time.perf_counter() - started - embedding
    tracemalloc.start()
    grouper.group(requests)
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    row = [f"{len(requests):,}", f"{embedding:.0f} s", f"{rest:.0f} s", f"{peak:.0f} MB"]
    return table(["Reasons", "Embedding", "Grouping", "Peak allocated while grouping"], [row])


TABLES = {"grouping": accuracy, "grouping-scale": scale}
