"""Budgeted maximum coverage: by integer programming, as in Higashinaka et al.'s baselines (section 5.3), or greedy."""

import heapq

import numpy as np

from callgist.arrays import Floats, Ints
from callgist.jit import kernel

# Bounds on the solver's work that, unlike a time limit, give the same answer every time.
SOLVED_UTTERANCES, MOST_NODES = 120, 50  # With more candidates, the greedy cover stands in.


def best_cover(utterance: Ints, word: Ints, weights: Floats, costs: Ints, budget: int) -> Ints:
    """Return the utterances, within the budget, whose distinct words weigh most.

    Each (utterance, word) pair says that an utterance holds a word, and occurs once, in the order of the utterances.
    """
    import highspy  # SciPy's copy of this solver prints to standard output, where the summaries go.

    useful = (weights[word] > 0) & (costs[utterance] <= budget)
    if not useful.any():
        return np.zeros(0, np.int64)
    candidates, column = np.unique(utterance[useful], return_inverse=True)
    words, row = np.unique(word[useful], return_inverse=True)
    if len(candidates) > SOLVED_UTTERANCES:
        offsets = column.searchsorted(np.arange(len(candidates) + 1))
        return candidates[greedy_cover(offsets, row, weights[word[useful]], costs[candidates], budget)]
    solver, size = highspy.Highs(), len(candidates) + len(words)
    options = {"output_flag": False, "mip_rel_gap": 0.0, "mip_heuristic_run_feasibility_jump": False}
    for option in (options | {"mip_max_nodes": MOST_NODES}).items():
        solver.setOptionValue(*option)
    solver.addVars(size, np.zeros(size), np.ones(size))
    # A tiny cost for each utterance keeps out those that add nothing.
    solver.changeColsCost(size, np.arange(size), np.append(np.full(len(candidates), 1e-4), -weights[words]))
    chosen = np.arange(len(candidates))
    solver.changeColsIntegrality(len(chosen), chosen, np.ones(len(chosen), np.uint8))
    solver.addRow(0, budget, len(chosen), chosen, costs[candidates].astype(float))
    for place in range(len(words)):  # A word counts only if a chosen utterance holds it.
        holders = np.append(column[row == place], len(candidates) + place)
        solver.addRow(0, np.inf, len(holders), holders, np.where(holders < len(candidates), 1, -1))
    solver.run()
    return candidates[np.array(solver.getSolution().col_value)[chosen] > 0.5]


@kernel
def greedy_cover(offsets: Ints, word: Ints, values: Floats, costs: Ints, budget: int) -> Ints:
    """Keep taking the utterance whose words, not yet covered, are worth most for its cost.

    `offsets` gives each utterance's run of `word` and `values`.
    """
    covered, chosen = np.zeros(len(word), np.bool_), np.zeros(len(costs), np.bool_)
    queue = [(-np.inf, utterance) for utterance in range(len(costs))]
    while queue:  # Gains only fall, so an utterance that still leads once brought up to date is the best.
        _, utterance = heapq.heappop(queue)
        gain = 0.0
        for at in range(offsets[utterance], offsets[utterance + 1]):
            gain += 0.0 if covered[word[at]] else values[at]
        if gain <= 0 or costs[utterance] > budget:
            continue
        if queue and (-gain / costs[utterance], utterance) > queue[0]:
            heapq.heappush(queue, (-gain / costs[utterance], utterance))
            continue
        chosen[utterance], budget = True, budget - costs[utterance]
        for at in range(offsets[utterance], offsets[utterance + 1]):
            covered[word[at]] = True
    return np.flatnonzero(chosen)
