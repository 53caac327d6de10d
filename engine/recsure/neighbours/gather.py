"""Kernels that add up the raters' evidence: for given items, or for every item that a neighbour rated.

Both add the raters in order of user number, so both give the same bits.
"""

import numpy as np

from recsure.arrays import Array
from recsure.data.sparse import Arrays
from recsure.jit import kernel
from recsure.vectors import add_moments


@kernel
def gather_pairs(
    neighbours: Arrays, starts: Array, items: Array, by_item: Arrays, weight: Array, met: Array, sums: Array
) -> None:
    """Walk each item's raters. `weight` has a zero per user, and is left so. `met` has room for k + 1 entries.

    `sums` has a zeroed row per pair.
    """
    firsts, users, deviations = by_item
    for row in range(len(starts) - 1):
        nearest = range(neighbours[0][row], neighbours[0][row + 1])
        for j in nearest:
            weight[neighbours[1][j]] = neighbours[2][j]
        for pair in range(starts[row], starts[row + 1]):
            count = np.uint64(0)
            for entry in range(np.uint64(firsts[items[pair]]), np.uint64(firsts[items[pair] + 1])):
                met[count] = entry
                count += np.uint64(weight[users[entry]] > 0)
            for place in range(count):
                add_moments(sums[pair], weight[users[met[place]]], deviations[met[place]])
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
                add_moments(tally[index[entry]], similarity, deviations[entry])
        own = rated[1][rated[0][row] : rated[0][row + 1]]
        for item in own:
            tally[item, 0] = -1
        first = end = np.uint64(starts[row])
        if walked > len(tally) or len(always):
            for item in range(len(tally)):
                items[end] = item
                end += np.uint64(tally[item, 0] + (len(always) > 0 and always[item]) > 0)
        else:
            for j in nearest:
                for entry in range(firsts[neighbours[1][j]], firsts[neighbours[1][j] + 1]):
                    items[end], raters = index[entry], tally[index[entry], 0]
                    tally[index[entry], 0] = -abs(raters)  # listed once
                    end += np.uint64(raters > 0)
        for pair in range(first, end):
            item = items[pair]
            sums[0, pair], sums[1, pair] = abs(tally[item, 0]), tally[item, 1]
            sums[2, pair], sums[3, pair] = tally[item, 2], tally[item, 3]
            tally[item, 0] = tally[item, 1] = tally[item, 2] = tally[item, 3] = 0
        for item in own:
            tally[item, 0] = tally[item, 1] = tally[item, 2] = tally[item, 3] = 0
        starts[row + 1] = end
