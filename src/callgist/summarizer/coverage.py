"""Exact budgeted maximum coverage, as in Higashinaka et al.'s baselines (section 5.3)."""

import numpy as np

from callgist.arrays import Floats, Ints

MOST_UTTERANCES = 600  # In a longer call, only this many of the densest utterances are candidates.


def best_cover(utterance: Ints, word: Ints, weights: Floats, costs: Ints, budget: int) -> Ints:
    """Return the utterances, within the budget, whose distinct words weigh most.

    Each (utterance, word) pair says that an utterance holds a word, and occurs once.
    """
    import highspy  # SciPy's copy of this solver prints to standard output, where the summaries go.

    useful = (weights[word] > 0) & (costs[utterance] <= budget)
    density = np.bincount(utterance[useful], weights[word[useful]], len(costs)) / np.maximum(costs, 1)
    useful &= np.isin(utterance, np.argsort(-density, kind="stable")[:MOST_UTTERANCES])
    if not useful.any():
        return np.zeros(0, np.int64)
    candidates, column = np.unique(utterance[useful], return_inverse=True)
    words, row = np.unique(word[useful], return_inverse=True)
    solver, size = highspy.Highs(), len(candidates) + len(words)
    for option in (("output_flag", False), ("mip_rel_gap", 0.0), ("mip_heuristic_run_feasibility_jump", False)):
        solver.setOptionValue(*option)
    solver.addVars(size, np.zeros(size), np.ones(size))
    # A tiny cost for each utterance keeps out those that add nothing.
    solver.changeColsCost(size, np.arange(size), np.append(np.full(len(candidates), 1e-4), -weights[words]))
    chosen = np.arange(len(candidates))
    solver.changeColsIntegrality(len(chosen), chosen, np.ones(len(chosen), np.uint8))
    solver.addRow(0, budget, len(chosen), chosen, costs[candidates])
    for own in range(len(words)):  # A word counts only if a chosen utterance holds it.
        holders = np.append(column[row == own], len(candidates) + own)
        solver.addRow(0, np.inf, len(holders), holders, np.where(holders < len(candidates), 1, -1))
    solver.run()
    return candidates[np.array(solver.getSolution().col_value)[chosen] > 0.5]
