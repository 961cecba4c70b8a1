import numpy as np
import pytest
from pytest import approx

from benchmarks.peers import hmmlearn_model
from callgist.arrays import Ragged
from callgist.chain.hmm import baum_welch, normalise, observe
from callgist.chain.inference import Steps
from callgist.papers.cshmm.topologies import connect


def case(bag=1):
    random = np.random.default_rng(1)
    hmm = connect([normalise(random.uniform(0.1, 2, (2, 7, 2)), 1)])
    steps = Steps(np.arange(0, 601, 30), random.integers(2, size=600, dtype=np.int8))
    symbols = Ragged(random.integers(7, size=600 * bag), np.arange(601) * bag)
    return hmm, observe(steps, symbols, 7, None if bag == 1 else random.uniform(0.3, 1, 600))


def test_baum_welch_matches_hmmlearn_from_the_same_start():
    hmm, seen = case()
    fit = baum_welch(hmm, seen, 8, 0.0)
    theirs = hmmlearn_model(hmm, 8).fit(seen.symbols.values[:, None], [30] * 20)
    ours = hmmlearn_model(fit.hmm)
    assert fit.log_likelihoods == approx(list(theirs.monitor_.history))
    for name in ("startprob_", "transmat_", "emissionprob_"):
        assert getattr(ours, name) == approx(getattr(theirs, name), abs=1e-9)


@pytest.mark.parametrize("bag", [1, 3])
def test_the_likelihood_never_falls(bag):
    history = baum_welch(*case(bag), 60, 0.0).log_likelihoods
    assert np.diff(history).min() > -1e-8
    assert history[-1] > history[0]


def test_training_says_whether_it_converged():
    assert not baum_welch(*case(), 2, 1e-12).converged
    assert baum_welch(*case(), 500, 1e-4).converged
