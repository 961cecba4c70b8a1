"""The ergodic and concatenated ways to join Speaker HMMs (Higashinaka et al., section 3).

States are ordered with the common Speaker HMMs first, then one for each domain.
"""

from typing import NamedTuple

import numpy as np

from callgist.arrays import Floats
from callgist.chain.hmm import Hmm, Observations, baum_welch, normalise
from callgist.chain.inference import Chain

SMOOTHING = 0.01  # a pseudo-count, so that nothing unseen is impossible
_ROUNDS, _SIDE_BY_SIDE_ROUNDS = 60, 30
_ITERATIONS_A_ROUND = 2
_TOLERANCE = 1e-4
_DIRECT_SHARE = 0.02


class Trained(NamedTuple):
    hmm: Hmm
    rounds: int
    converged: bool


def connect(emissions: list[Floats]) -> Hmm:
    """Join Speaker HMMs with equal initial and transition probabilities."""
    joined = np.concatenate(emissions, axis=2)
    voices, _, states = joined.shape
    share = 1 / (voices * states)
    return Hmm(Chain(np.full((voices, states), share), np.full((voices, voices, states, states), share)), joined)


def speaker_hmms(seen: Observations, shape: tuple[int, int, int], random: np.random.Generator) -> Trained:
    """Train Speaker HMMs side by side, each from its own random start."""
    if shape[2] == 0:
        return Trained(Hmm(Chain(np.zeros(0), np.zeros(0)), np.zeros(shape)), 1, True)
    start = connect([normalise(random.uniform(0.5, 1.5, shape), 1)])
    if shape[2] == 1:  # Alone, a Speaker HMM has nothing hidden, so one update is exact.
        return Trained(baum_welch(start, seen, 1, 0.0, SMOOTHING).hmm, 1, True)
    # Several part slowly at first, so a small gain is no reason to stop early.
    hmm, likelihoods, _ = baum_welch(start, seen, _SIDE_BY_SIDE_ROUNDS, 0.0, SMOOTHING)
    return Trained(hmm, len(likelihoods), _settled(*likelihoods[-2:]))


def _settled(before: float, likelihood: float) -> bool:
    return bool(abs(likelihood - before) <= _TOLERANCE * abs(likelihood))


def concatenate(common: Floats, particular: list[Floats], calls: list[Observations]) -> Trained:
    """Repeat steps 2 and 3 of section 3.3, from the emissions that step 1 trained."""
    pairs = [connect([common, emissions]) for emissions in particular]
    before = -np.inf
    for round_ in range(1, _ROUNDS + 1):
        fits = [
            baum_welch(pair, seen, _ITERATIONS_A_ROUND, 0.0, SMOOTHING) for pair, seen in zip(pairs, calls, strict=True)
        ]
        merged = merge([fit.hmm for fit in fits])
        likelihood = sum(fit.log_likelihoods[-1] for fit in fits)
        if _settled(before, likelihood):
            return Trained(merged, round_, True)
        before, pairs = likelihood, [split(merged, common.shape[2], domain) for domain in range(len(particular))]
    return Trained(merged, _ROUNDS, False)


def merge(pairs: list[Hmm]) -> Hmm:
    """Merge models of the common states and one domain each, averaging the copies of the common states."""
    domains, common = len(pairs), pairs[0].emissions.shape[2] - 1
    shared = np.mean([pair.emissions[:, :, :common] for pair in pairs], axis=0)
    emissions = np.concatenate([shared, *(pair.emissions[:, :, common:] for pair in pairs)], axis=2)
    voices, _, states = emissions.shape
    start, transitions = np.zeros((voices, states)), np.zeros((voices, voices, states, states))
    for domain, pair in enumerate(pairs):
        kept = [*range(common), common + domain]
        start[:, kept] += pair.chain.start / domains
        transitions[:, :, :common, kept] += pair.chain.transitions[:, :, :common] / domains
        transitions[:, :, common + domain, kept] = pair.chain.transitions[:, :, common]
    return Hmm(Chain(start, transitions), emissions)


def split(merged: Hmm, common: int, domain: int) -> Hmm:
    """Take the common states and one domain back out of the merged model.

    What led from a common state to the other domains is shared equally between its self-loop and this domain.
    """
    kept = [*range(common), common + domain]
    transitions = merged.chain.transitions[:, :, kept][:, :, :, kept].copy()
    others = np.delete(merged.chain.transitions[:, :, :common, common:], domain, axis=3).sum(axis=3)
    transitions[:, :, range(common), range(common)] += others / 2
    transitions[:, :, :common, common] += others / 2
    start = normalise(merged.chain.start[:, kept].copy(), None)
    return Hmm(Chain(start, transitions), merged.emissions[:, :, kept].copy())


def allow_direct_moves(hmm: Hmm, common: int) -> Hmm:
    """Let one domain follow another with no common state between. Calls of one domain cannot teach how often."""
    transitions = hmm.chain.transitions.copy()
    among = transitions[:, :, common:, common:]
    staying = among.sum(axis=3, keepdims=True)
    among[:] = (1 - _DIRECT_SHARE) * among + _DIRECT_SHARE * staying / among.shape[3]
    return Hmm(Chain(hmm.chain.start, transitions), hmm.emissions)
