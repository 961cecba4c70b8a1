"""Bootstrap intervals and the Wilcoxon signed-rank test, over calls."""

from collections.abc import Sequence

import msgspec
import numpy as np

from callgist.learn.evaluation.metrics import Measures

_RESAMPLES = 1000


class Score(msgspec.Struct, omit_defaults=True):
    """A metric with its 95% interval, and how it compares with the best baseline."""

    value: float
    low: float
    high: float
    calls: int
    baseline: str | None = None
    baseline_value: float | None = None
    p: float | None = None


def estimate(measured: Sequence[Measures], name: str) -> Score | None:
    """Pool one metric over the calls that have it."""
    shares = np.array([call[name] for call in measured if name in call and call[name].whole], float).reshape(-1, 2)
    if not len(shares):
        return None
    random = np.random.default_rng(0)
    totals = np.array([shares[random.integers(len(shares), size=len(shares))].sum(axis=0) for _ in range(_RESAMPLES)])
    low, high = np.quantile(totals[:, 0] / totals[:, 1], [0.025, 0.975]).tolist()
    return Score(float(shares[:, 0].sum() / shares[:, 1].sum()), low, high, len(shares))


def wilcoxon(ours: Sequence[Measures], theirs: Sequence[Measures], name: str) -> float:
    """Return the two-sided p-value for a difference between two methods on the same calls."""
    from scipy import stats

    differences = [
        a[name].part - b[name].part for a, b in zip(ours, theirs, strict=True) if name in a and a[name].whole
    ]
    return float(stats.wilcoxon(differences).pvalue) if any(differences) else 1.0
