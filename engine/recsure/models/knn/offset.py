"""The six sums for residuals of ratings on a few even levels: one addition of four numbers per co-rating.

Pearson ignores each user's own bias, so x and y are the two ratings less the item's part of the baseline. Their
difference d is then a whole number of levels. Σx, Σx², Σy² and one number that holds n, Σd and Σd² give the other two:
Σy = Σx − Σd, and Σxy = (Σx² + Σy² − Σd²) / 2.
"""

from typing import NamedTuple

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.jit import step
from recsure._runtime.vectors import add_four
from recsure.models.knn.packed import MOST_STEPS, Packed, is_on_levels

# A float64 holds whole numbers of 53 bits: 13 for n, 18 for Σ(d + MOST_STEPS) and 22 for Σd².
FIRST, SECOND = 2.0**13, 2.0**31
MOST_ITEMS = 2**18 // (2 * MOST_STEPS + 1)
NOISE = 1e-13  # of a squared spread, as a share of the squared range


class Offsets(NamedTuple):
    packed: Packed
    of_item: Array  # the item's part of the baseline, as a level
    rows: Array  # four zeros per user, which are left so


@step
def offset_sums(items: Array, values: Array, co_ratings: float, offsets: Offsets, sums: Array) -> int:
    """Fill a column of `sums` for every user, or for none; return how many. `values` are the ratings themselves."""
    packed, rows = offsets.packed, offsets.rows
    users, levels = len(rows) // 4, len(packed.addends)
    if 2 * co_ratings < users or len(items) > MOST_ITEMS or not is_on_levels(values, packed):
        return 0
    for own in range(len(items)):
        own_level, offset = np.rint((values[own] - packed.low) / packed.unit), offsets.of_item[items[own]]
        for level in range(levels):
            x, y, d = own_level - offset, level - offset, own_level - level
            whole, group = 1 + (d + MOST_STEPS) * FIRST + d * d * SECOND, items[own] * levels + level
            for entry in range(packed.starts[group], packed.starts[group + 1]):
                add_four(rows, packed.users[entry], (x, x * x, y * y, whole))
    n, sum_x, sum_y, xx, yy, xy = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
    for user in range(users):
        sum_x[user], xx[user] = rows[4 * user], rows[4 * user + 1]
        yy[user], n[user] = rows[4 * user + 2], rows[4 * user + 3]
    for place in range(len(rows)):
        rows[place] = 0
    for user in range(users):
        squares = np.floor(n[user] * (1 / SECOND))
        rest = n[user] - squares * SECOND
        shifted = np.floor(rest * (1 / FIRST))
        n[user] = rest - shifted * FIRST
        sum_y[user] = sum_x[user] - (shifted - MOST_STEPS * n[user])
        xy[user] = (xx[user] + yy[user] - squares) / 2
    return users
