"""Accuracy and stability of grouping, and the speed of the report."""

import shutil
from collections.abc import Sequence
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import callgist
from benchmarks.clock import best_time, scratch
from benchmarks.pages import table
from callgist import Call
from callgist.model.plan import Plan
from callgist.reasons.grouping import Grouper
from callgist.reasons.requests import Asked, find_requests
from training.corpora import load

SETS = ("dstc11-banking", "dstc11-insurance")
_SEARCH = """query => {
    const [started, box] = [performance.now(), document.getElementById("search")];
    box.value = query;
    box.dispatchEvent(new Event("input"));
    return document.body.offsetHeight && performance.now() - started;
}"""


class Remembering:
    """An encoder that embeds each text once."""

    def __init__(self, grouper: Grouper) -> None:
        self.inner, self.name = grouper.encoder, grouper.encoder.name
        self.known: dict[str, np.ndarray] = {}

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        if missing := [text for text in texts if text not in self.known]:
            self.known.update(zip(missing, self.inner.encode(missing), strict=True))
        return np.array([self.known[text] for text in texts])


@cache
def _grouper(encoder: str | None) -> Grouper:
    grouper = Grouper(encoder)
    grouper.encoder = Remembering(grouper)
    return grouper


def _requests(calls: list[Call]) -> list[Asked]:
    return find_requests(calls, Plan(threads=2), set())


def _groups(encoder: str | None, requests: list[Asked]) -> np.ndarray:
    """A call that fits no group is a group of its own, so that leaving calls out cannot raise the accuracy."""
    assignments = _grouper(encoder).group(requests).assignments
    return np.array([call.group or -place for place, call in enumerate(assignments)])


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
            agreement.append(adjusted_rand_score(groups[some], _groups(None, [requests[place] for place in some])))
        rows.append([
            name, len(set(truth)), len(set(groups[groups > 0])), float(np.mean(groups <= 0)),
            matched_accuracy(truth, groups), float(np.mean(agreement)),
            matched_accuracy(truth, _groups("builtin", requests)),
        ])  # fmt: skip
    return table(
        ["Requests", "Categories", "Groups found", "Fit no group", "Accuracy", "Stability", "Accuracy, `builtin`"], rows
    )


def page_speed(corpora: Path) -> str:
    from playwright.sync_api import sync_playwright

    pool = [call for name in ("everyday/train", "spoken/train") for call in load(corpora, name)]
    calls = [Call(id=str(n), utterances=call.utterances) for n, call in enumerate(islice(cycle(pool), 10_000))]
    callgist.report(calls, path := scratch("report.html"), method="fast")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        opening = best_time(lambda: (page.goto("about:blank"), page.goto(path.as_uri()), page.inner_text("#totals")))
        page.click("#tab-calls")
        searches = [
            page.evaluate(_SEARCH, query)
            for query in ("refunds", "supervisor", '"call you back"', "zebra crossing", "can't")
        ]
    return table(
        ["Calls", "Page", "Opens in", "Slowest of five searches"],
        [["10,000", f"{path.stat().st_size / 2**20:.0f} MB", f"{opening:.1f} s", f"{max(searches):.0f} ms"]],
    )


TABLES = {"grouping": accuracy, "page": page_speed}
