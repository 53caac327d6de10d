"""The six sums for Spearman where ratings lie on a few levels: ranks follow from a table of level against level."""

import numpy as np

from recsure._runtime.arrays import Array, tally
from recsure._runtime.jit import step
from recsure.models.knn.packed import Packed

MOST_CELLS = 2**25  # of all users' tables together


def tables_for(packed: Packed, users: int) -> Array | None:
    """Zeros by the profile's level, the other user's level, and user. A last level holds the margins."""
    side = len(packed.addends) + 1
    return (
        tally("tables", side * side, users, np.float32).reshape(side, side, -1)
        if side**2 * users < MOST_CELLS
        else None
    )


@step
def _suits(places: Array, co_ratings: float, tables: Array) -> bool:
    """Whether the profile has few enough levels, and enough co-ratings to pay for going through every table."""
    for place in places:
        if place >= len(tables) - 1:
            return False
    return 50 * co_ratings >= tables.size and len(places) < 2**23


@step
def crossed_sums(items: Array, places: Array, co_ratings: float, packed: Packed, tables: Array, sums: Array) -> int:
    """As `packed_sums`. `tables` is left zeroed."""
    if not _suits(places, co_ratings, tables):
        return 0
    levels, starts, users = len(tables) - 1, packed.starts, packed.users
    for own in range(len(items)):
        for level in range(levels):
            group, counts = items[own] * levels + level, tables[np.int64(places[own]), level]
            for entry in range(starts[group], starts[group + 1]):
                counts[users[entry]] += np.float32(1)
    everyone, n, xy = range(tables.shape[2]), sums[0], sums[5]
    for s in range(6):
        row = sums[s]
        for user in everyone:
            row[user] = 0
    for x in range(levels):
        for y in range(levels):
            counts, across, down = tables[x, y], tables[x, levels], tables[levels, y]
            for user in everyone:
                across[user] += counts[user]
                down[user] += counts[user]
        for user in everyone:
            n[user] += across[user]
    for side in range(2):
        below, squares = sums[1 + side], sums[3 + side]  # Σx and Σy are not needed, since ranks are centred
        for level in range(levels):
            margin = tables[levels, level] if side else tables[level, levels]
            for user in everyone:
                rank = 2 * below[user] + margin[user] - n[user]  # the average rank, doubled and centred on 0
                squares[user] += margin[user] * rank * rank
                below[user] += margin[user]
                margin[user] = rank
        for user in everyone:
            below[user] = 0
    for x in range(levels):
        for y in range(levels):
            counts, across, down = tables[x, y], tables[x, levels], tables[levels, y]
            for user in everyone:
                xy[user] += np.float64(counts[user]) * across[user] * down[user]
                counts[user] = 0
    for level in range(levels):
        across, down = tables[level, levels], tables[levels, level]
        for user in everyone:
            across[user] = down[user] = 0
    return tables.shape[2]
