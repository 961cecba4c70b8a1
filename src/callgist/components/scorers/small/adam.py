"""The optimiser that both of the scorer's networks are trained with."""

import numpy as np

from callgist.arrays import Floats


class Adam:
    """AdamW, updating arrays in place, with a rate that falls linearly to zero.

    Weight decay pulls towards `anchors`: the model that training started from, or zero.
    """

    def __init__(self, arrays: list[Floats], rate: float, steps: int, decay: float, anchored: bool) -> None:
        self._arrays, self._rate, self._steps, self._decay, self._step = arrays, rate, steps, decay, 0
        self._anchors = [array * anchored for array in arrays]
        self._means = [np.zeros_like(array) for array in arrays]
        self._squares = [np.zeros_like(array) for array in arrays]

    def update(self, gradients: list[Floats]) -> None:
        """Take one step against the gradients."""
        self._step += 1
        rate = self._rate * (1 - (self._step - 1) / self._steps)
        correction = (1 - 0.99**self._step) ** 0.5 / (1 - 0.9**self._step)
        for array, gradient, anchor, mean, square in zip(
            self._arrays, gradients, self._anchors, self._means, self._squares, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient + 1e-20 - square)
            array -= rate * (correction * mean / (np.sqrt(square) + 1e-8) + self._decay * (array - anchor))
