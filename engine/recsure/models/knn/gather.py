"""Kernels that add up the raters' evidence: for given items, or for every item that a neighbour rated.

Both add the raters in order of user number, so both give the same bits.
"""

import numpy as np

from recsure._runtime.arrays import Array, tally
from recsure._runtime.jit import kernel, step
from recsure._runtime.vectors import add_moments, prefetch
from recsure.data.sparse import Arrays, Sparse
from recsure.models.knn.packed import FETCHED


def evidence_for_pairs(neighbours: Sparse, wanted: Sparse, by_item: Sparse) -> Array:
    """A row of four sums for each entry of `wanted`."""
    sums = np.zeros((len(wanted.index), 4))
    is_near, weight = tally("near", 1, neighbours.width, np.uint8)[0], tally("by", 1, neighbours.width, float)[0]
    room = is_near, weight, np.empty(neighbours.counts.max(initial=0) + 1, np.uint64)
    gather_pairs(neighbours.arrays, wanted.starts, wanted.index, by_item.arrays, room, sums)
    return sums


@kernel
def gather_pairs(
    neighbours: Arrays, starts: Array, items: Array, by_item: Arrays, room: tuple[Array, ...], sums: Array
) -> None:
    """Walk each item's raters. `sums` has a zeroed row per pair.

    `room` has a zeroed byte per user, which is left so, a weight per user, and k + 1 places for the raters met.
    """
    (firsts, users, deviations), (is_near, weight, met) = by_item, room
    for row in range(len(starts) - 1):
        nearest = range(neighbours.starts[row], neighbours.starts[row + 1])
        for j in nearest:
            is_near[neighbours.index[j]], weight[neighbours.index[j]] = 1, neighbours.value[j]
        for pair in range(starts[row], starts[row + 1] if len(nearest) else 0):
            count = np.uint64(0)
            if pair + 1 < len(items):
                prefetch(users[firsts[items[pair + 1]] :], FETCHED)
            for entry in range(np.uint64(firsts[items[pair]]), np.uint64(firsts[items[pair] + 1])):
                met[count] = entry
                count += np.uint64(is_near[users[entry]])
            for place in range(count):
                add_moments(sums, pair, weight[users[met[place]]], deviations[met[place]])
        for j in nearest:
            is_near[neighbours.index[j]] = 0


@step
def gather_items(
    users: Array, similarities: Array, own: Array, by_user: Arrays, also: Array, tally: Array,
    met: Array, sums: Array,
) -> int:  # fmt: skip
    """Walk the ratings of one profile's neighbours, who rise by user number. List in `met` at least the items that
    they rated and those in `also`, fill those columns of `sums`, and count them. The profile's own have −1 raters.

    `tally` has four zeros per item, and is left so.
    """
    (firsts, index, deviations), width, walked, count = by_user, len(tally) // 4, 0, 0
    raters, support, pull, squares = sums[0], sums[1], sums[2], sums[3]
    for j in range(len(users)):
        first, end, similarity = firsts[users[j]], firsts[users[j] + 1], similarities[j]
        walked += end - first
        for entry in range(np.uint64(first), np.uint64(end)):
            add_moments(tally, index[entry], similarity, deviations[entry])
    for item in own:
        tally[4 * item] = -1
    if 2 * (walked + len(also)) > width:
        for item in range(width):
            met[item], raters[item], support[item] = item, tally[4 * item], tally[4 * item + 1]
            pull[item], squares[item] = tally[4 * item + 2], tally[4 * item + 3]
        for place in range(len(tally)):
            tally[place] = 0
        return width
    for j in range(-1, len(users)):
        for item in also if j < 0 else index[firsts[users[j]] : firsts[users[j] + 1]]:
            row = tally[4 * item : 4 * item + 4]
            met[count], raters[count], support[count] = item, row[0], row[1]
            pull[count], squares[count] = row[2], row[3]
            count += (j < 0) | (row[0] > 0)
            row[0] = row[1] = row[2] = row[3] = 0  # so it is listed once
    for item in own:
        tally[4 * item] = 0
    return count
