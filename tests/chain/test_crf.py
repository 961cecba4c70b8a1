import numpy as np
import pycrfsuite
from pytest import approx
from scipy.optimize import approx_fprime

from callgist.arrays import Ragged
from callgist.chain.crf import Examples, fit_crf, objective, untrained

RANDOM = np.random.default_rng(0)
FEATURES = np.array([RANDOM.permutation(12)[:3] for _ in range(120)], np.int32)
LABELS = ((FEATURES < 3).any(axis=1) ^ (RANDOM.random(120) < 0.2)).astype(int)
EXAMPLES = Examples(Ragged(FEATURES.ravel(), np.arange(121) * 3), LABELS, np.arange(0, 121, 8))


def test_the_gradient_is_the_slope_of_the_loss():
    evaluate, point = objective(EXAMPLES, 12, 2, 0.3, 0.1), np.random.default_rng(1).normal(size=28)
    assert evaluate(point)[1] == approx(approx_fprime(point, lambda each: evaluate(each)[0], 1e-6), abs=1e-3)


def test_marginals_and_loss_match_crfsuite(tmp_path):
    options = {"c2": 0.5, "feature.possible_states": True, "feature.possible_transitions": True, "epsilon": 1e-9}
    trainer, tagger = pycrfsuite.Trainer(params=options, verbose=False), pycrfsuite.Tagger()
    sequences = FEATURES.astype(str).reshape(-1, 8, 3).tolist()
    for features, labels in zip(sequences, LABELS.astype(str).reshape(-1, 8).tolist(), strict=True):
        trainer.append(features, labels)
    trainer.train(str(tmp_path / "crf"))
    tagger.open(str(tmp_path / "crf"))
    theirs = []
    for features in sequences:
        tagger.set(features)
        theirs += [tagger.marginal("1", step) for step in range(8)]
    fit = fit_crf(EXAMPLES, untrained(12, 2), 0.5, tolerance=1e-12)
    assert fit.converged
    assert fit.loss == approx(trainer.logparser.last_iteration["loss"], rel=1e-5)
    assert fit.crf.marginals(EXAMPLES.features, EXAMPLES.offsets)[:, 1] == approx(theirs, abs=1e-3)
