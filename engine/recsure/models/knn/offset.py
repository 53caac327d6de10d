"""The six sums for residuals of ratings on a few even levels: one addition of four numbers per co-rating.

Pearson ignores each user's own bias, so x and y are the two ratings less the item's part of the baseline. Their
difference d is then a whole number of levels. Σx, Σx², Σy² and one number that holds n, Σd and Σd² give the other two:
Σy = Σx − Σd, and Σxy = (Σx² + Σy² − Σd²) / 2.
"""

from typing import Any, NamedTuple

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.jit import each, step
from recsure._runtime.vectors import add_four
from recsure.data.sparse import Sparse
from recsure.models.knn.packed import MOST_STEPS, Packed, fetch_raters, level_of

# A float64 holds whole numbers of 53 bits: 13 for n, 18 for Σ(d + MOST_STEPS) and 22 for Σd².
FIRST, SECOND = 2.0**13, 2.0**31
MOST_ITEMS = 2**18 // (2 * MOST_STEPS + 1)
NOISE = 1e-13  # of a squared spread, as a share of the squared range


class Offsets(NamedTuple):
    packed: Packed
    of_item: Array  # the item's part of the baseline, as a level
    rows: Array  # four zeros per user, which are left so


def pays_to_offset(rated: Sparse, co_ratings: Array, users: int) -> Array:
    """For each profile, whether it has enough co-ratings to pay for going through every user, and not too many."""
    return (2 * co_ratings >= users) & (rated.counts <= MOST_ITEMS)


@step
def offset_terms(own_level: Any, level: Any, offset: Any) -> tuple[Any, ...]:
    x, y, d = own_level - offset, level - offset, own_level - level
    return x, x * x, y * y, 1 + (d + MOST_STEPS) * FIRST + d * d * SECOND


@step
def offset_sums(items: Array, values: Array, offsets: Offsets, sums: Array) -> None:
    """Fill a column of `sums` for every user. `values` are the ratings themselves."""
    packed, rows = offsets.packed, offsets.rows
    users, levels = len(rows) // 4, len(packed.addends)
    for own in range(len(items)):
        own_level, offset = level_of(values[own], packed), offsets.of_item[items[own]]
        fetch_raters(items, own + 1, packed)
        for level in range(levels):
            terms, group = offset_terms(own_level, level, offset), items[own] * levels + level
            raters = packed.users[packed.starts[group] : packed.starts[group + 1]]
            for four in range(len(raters) // 4):  # reading four before any is added to is a tenth faster
                for user in (raters[4 * four], raters[4 * four + 1], raters[4 * four + 2], raters[4 * four + 3]):
                    add_four(rows, user, terms)
            for user in raters[len(raters) // 4 * 4 :]:
                add_four(rows, user, terms)
    n, sum_x, xx, yy = sums[0], sums[1], sums[3], sums[4]
    for user in range(users):
        sum_x[user], xx[user] = rows[4 * user], rows[4 * user + 1]
        yy[user], n[user] = rows[4 * user + 2], rows[4 * user + 3]
    for place in range(len(rows)):
        rows[place] = 0
    unpack_offsets(users, sums)


@step
def unpack_offsets(users: int, sums: Array) -> None:
    """From the four sums, which are in the rows of Σx, Σx², Σy² and n, to all six."""
    n, sum_x, sum_y, xx, yy, xy = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
    for user in each(users):
        squares = np.floor(n[user] * (1 / SECOND))
        rest = n[user] - squares * SECOND
        shifted = np.floor(rest * (1 / FIRST))
        n[user] = rest - shifted * FIRST
        sum_y[user] = sum_x[user] - (shifted - MOST_STEPS * n[user])
        xy[user] = (xx[user] + yy[user] - squares) / 2
