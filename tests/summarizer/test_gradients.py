import msgspec
import numpy as np
from pytest import approx

from callgist.components.scorers.small import combiner
from callgist.components.scorers.small import convolution as encoder
from callgist.components.scorers.small.features import WIDTH
from callgist.text.vocabulary import Vocabulary


def assert_slopes(loss, arrays, gradients, step, tolerance):
    for array, gradient in zip(arrays, gradients, strict=True):
        for place in np.argsort(-abs(gradient), axis=None)[:3]:
            array.flat[place] += step
            above = loss()
            array.flat[place] -= 2 * step
            below = loss()
            array.flat[place] += step
            assert gradient.flat[place] == approx((above - below) / (2 * step), rel=tolerance)


def test_the_combiners_gradient():
    random = np.random.default_rng(0)
    arrays = [random.normal(0, 0.2, shape) for shape in ((WIDTH, 6), 6, (6, 5), 5)]
    model, reason = combiner.Combiner(*arrays), np.array([0, 1, 1, 0, 0, 0], bool)
    rows = combiner.Rows(
        random.random((6, WIDTH)), *random.random((3, 6, 5)), reason, np.ones(6, bool), np.array([0, 4, 6])
    )

    def loss():
        logits = rows.logits + np.maximum(rows.features @ arrays[0] + arrays[1], 0) @ arrays[2] + arrays[3]
        odds = np.exp(logits[:, 0])
        each = (np.logaddexp(0, logits) - logits * rows.values) * rows.weights
        return each.sum() - combiner.RANKING * np.log(odds[1:3].sum() / (1 + odds[:4].sum()) / (1 + odds[4:].sum()))

    assert_slopes(loss, arrays, combiner.gradients(model, rows, 1.0), 1e-6, 1e-4)


def test_the_encoders_gradient():
    random = np.random.default_rng(0)
    model = encoder.new_convolution(Vocabulary(list("abcd")), None, random)
    model = msgspec.structs.replace(model, output=model.output * 10, bias=model.bias + 3)
    ones = np.ones((2, 8), np.float32)
    sample = encoder.Sample(
        random.normal(size=(7, 64)).astype("f4"), random.integers(5, size=7, dtype=np.int32), np.array([0, 3, 7]),
        np.array([0, 1], np.int8), 0 * ones, ones, np.ones((2, 64), np.float32),
    )  # fmt: skip

    def loss():  # With targets of zero, the errors are the probabilities.
        return -np.log1p(-encoder.gradients(model, sample)[0].astype(float)).sum()

    arrays = [model.filters, model.role_bias, model.output, model.bias]
    assert_slopes(loss, arrays, encoder.gradients(model, sample)[2], 1e-3, 0.03)
