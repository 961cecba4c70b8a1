"""Works out which channels are different people, and takes each one's echo out of the others."""

from collections.abc import Iterable
from itertools import permutations

import numpy as np

from callgist.audio.decoding import RATE, Samples

_IDENTICAL, _SILENT = 0.97, 1e-4  # the correlation of two channels; a channel's energy beside the loudest one's
_FRAME = RATE // 50
_LONGEST_DELAY, _SMEAR = 30, 3  # frames by which an echo follows, and over which it spreads
_ECHOES, _LOUDEST_ECHO, _MARGIN = 0.6, 0.8, 2.0  # a correlation of levels; a gain; how far speech stands above an echo


def distinct_channels(blocks: Iterable[Samples]) -> list[int]:
    """Return the channels that hold sound of their own, and always at least one."""
    products = np.atleast_2d(sum((block @ block.T).astype(float) for block in blocks))
    energy, kept = np.diag(products), list[int]()
    for channel in np.argsort(-energy, kind="stable").tolist():
        copied = any(
            abs(products[channel, other]) >= _IDENTICAL * (energy[channel] * energy[other]) ** 0.5 for other in kept
        )
        if not kept or not copied and energy[channel] > _SILENT * energy.max():
            kept.append(channel)
    return sorted(kept)


def without_echoes(block: Samples) -> Samples:
    """Silence a channel wherever all that it holds is a quieter, perhaps later, copy of another."""
    count = block.shape[1] // _FRAME
    if count <= 2 * _LONGEST_DELAY:
        return block
    block = block[:, : count * _FRAME].reshape(len(block), count, _FRAME).copy()
    levels = np.sqrt((block**2).mean(axis=2))
    for source, target in permutations(range(len(block)), 2):
        block[target, _echoed(levels[source], levels[target])] = 0
    return block.reshape(len(block), -1)


def _echoed(source: Samples, target: Samples) -> np.ndarray:
    """Return the frames of `target` that an echo of `source` explains."""
    from scipy.ndimage import maximum_filter1d

    def agreement(delay: int) -> tuple[float, float]:
        """How closely the levels rise and fall together while the source speaks, and by what gain."""
        heard = np.roll(source, delay)
        loud = heard > 0.1 * np.quantile(heard, 0.98) + 1e-6
        ratios = target[loud] / heard[loud]
        gain = float(np.median(ratios)) if loud.sum() > _LONGEST_DELAY else 0.0
        alone = ratios < _MARGIN * gain
        return (float(np.corrcoef(heard[loud][alone], target[loud][alone])[0, 1]) if gain else 0.0), gain

    with np.errstate(all="ignore"):
        (fit, gain), delay = max((np.nan_to_num(agreement(delay)).tolist(), delay) for delay in range(_LONGEST_DELAY))
    expected = gain * maximum_filter1d(np.roll(source, delay), 2 * _SMEAR + 1)
    return (target < _MARGIN * expected) & (fit > _ECHOES and gain < _LOUDEST_ECHO)
