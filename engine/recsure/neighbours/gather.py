"""Kernels that add up the raters' evidence: for given items, or for every item that a neighbour rated.

Both add the raters in order of user number, so both give the same bits.
"""

import numpy as np

from recsure.arrays import Array
from recsure.data.sparse import Arrays
from recsure.jit import kernel, step
from recsure.vectors import add_to


@step
def terms(similarity: float, deviation: float) -> tuple[float, float, float, float]:
    """One rater's share of the four sums. A similarity of 0 adds nothing."""
    weighted = similarity * deviation
    return 1.0 if similarity > 0 else 0.0, similarity, weighted, weighted * deviation


@kernel
def gather_pairs(neighbours: Arrays, starts: Array, items: Array, by_item: Arrays, weight: Array, sums: Array) -> None:
    """Walk each item's raters. `weight` has a zero per user, and is left so."""
    firsts, users, deviations = by_item
    for row in range(len(starts) - 1):
        nearest = range(neighbours[0][row], neighbours[0][row + 1])
        for j in nearest:
            weight[neighbours[1][j]] = neighbours[2][j]
        for pair in range(starts[row], starts[row + 1]):
            n = s = sd = sdd = 0.0
            for entry in range(np.uint64(firsts[items[pair]]), np.uint64(firsts[items[pair] + 1])):
                a, b, c, d = terms(weight[users[entry]], deviations[entry])
                n, s, sd, sdd = n + a, s + b, sd + c, sdd + d
            sums[0, pair], sums[1, pair], sums[2, pair], sums[3, pair] = n, s, sd, sdd
        for j in nearest:
            weight[neighbours[1][j]] = 0


@kernel
def gather_candidates(
    neighbours: Arrays, rated: Arrays, by_user: Arrays, always: Array, tally: Array,
    starts: Array, items: Array, sums: Array,
) -> None:  # fmt: skip
    """Walk each neighbour's ratings, and list the items that have a rater, or are in `always`, and are not rated.

    `neighbours` rise by user number. `tally` has a zeroed row of four per item, and is left so.
    """
    firsts, index, deviations = by_user
    for row in range(len(starts) - 1):
        nearest, walked = range(neighbours[0][row], neighbours[0][row + 1]), 0
        for j in nearest:
            user, similarity = neighbours[1][j], neighbours[2][j]
            walked += firsts[user + 1] - firsts[user]
            for entry in range(np.uint64(firsts[user]), np.uint64(firsts[user + 1])):
                add_to(tally[index[entry]], terms(similarity, deviations[entry]))
        own = rated[1][rated[0][row] : rated[0][row + 1]]
        for item in own:
            tally[item, 0] = -1
        end = starts[row]
        if walked > len(tally) or len(always):
            for item in range(len(tally)):
                end = _move(tally, np.int64(item), len(always) > 0 and always[item], end, items, sums)
        else:
            for j in nearest:
                for entry in range(firsts[neighbours[1][j]], firsts[neighbours[1][j] + 1]):
                    end = _move(tally, np.int64(index[entry]), len(always) > 0, end, items, sums)
            for item in own:
                tally[item, 0] = 0
        starts[row + 1] = end


@step
def _move(tally: Array, item: np.int64, always: bool, end: int, items: Array, sums: Array) -> int:
    """Move an item's sums to the end of the list, which grows if the item is a candidate."""
    items[end] = item
    for s in range(4):
        sums[s, end], tally[item, s] = tally[item, s], 0
    return end + (sums[0, end] + always > 0)
