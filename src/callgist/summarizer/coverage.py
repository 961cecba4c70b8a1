"""Exact budgeted maximum coverage, as in Higashinaka et al.'s baselines (section 5.3)."""

import numpy as np

from callgist.arrays import Floats, Ints

MOST_UTTERANCES = 600  # In a longer call, only this many of the densest utterances are candidates.


def best_cover(utterance: Ints, word: Ints, weights: Floats, costs: Ints, budget: int) -> Ints:
    """Return the utterances, within the budget, whose distinct words weigh most.

    Each (utterance, word) pair says that an utterance holds a word, and occurs once.
    """
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import csr_array, eye_array, hstack

    useful = (weights[word] > 0) & (costs[utterance] <= budget)
    density = np.bincount(utterance[useful], weights[word[useful]], len(costs)) / np.maximum(costs, 1)
    useful &= np.isin(utterance, np.argsort(-density, kind="stable")[:MOST_UTTERANCES])
    if not useful.any():
        return np.zeros(0, np.int64)
    candidates, column = np.unique(utterance[useful], return_inverse=True)
    words, row = np.unique(word[useful], return_inverse=True)
    holds = csr_array((np.ones(len(row)), (row, column)))
    is_utterance = np.arange(len(candidates) + len(words)) < len(candidates)
    result = milp(
        # A tiny cost for each utterance keeps out those that add nothing.
        np.concatenate((np.full(len(candidates), 1e-4), -weights[words])),
        integrality=is_utterance,
        bounds=Bounds(0, 1),
        constraints=[
            LinearConstraint(hstack((holds, -eye_array(len(words)))), lb=0),
            LinearConstraint(np.pad(costs[candidates], (0, len(words))), ub=budget),
        ],
        options={"mip_rel_gap": 0},
    )
    return candidates[result.x[is_utterance] > 0.5]
