"""Neighbours where many cells are filled: from a full table, for several users and profiles at a time.

The arithmetic is that of `general_sums`, bit for bit.
"""

import numpy as np

from recsure._runtime.arrays import Array, aligned_zeros, offsets
from recsure._runtime.jit import kernel
from recsure._runtime.top import GRAIN, top_rows
from recsure._runtime.vectors import SUM_LANES, sum_lanes
from recsure.data.sparse import Arrays, Sparse
from recsure.models.knn.formulas import Formula, is_centred, similarities, to_units

LEAST_DENSITY = 0.2
TILE, PROFILES = 256, 32  # so many users' ratings stay in the cache, while so many profiles pass


def table_of(raters: Sparse) -> Array | None:
    """The ratings by group of SUM_LANES users, item, and user; NaN where there is none. None if most are missing."""
    if len(raters.index) < LEAST_DENSITY * len(raters) * raters.width or raters.width < TILE:
        return None
    groups = -(-raters.width // SUM_LANES)
    table = aligned_zeros(groups, len(raters) * SUM_LANES, np.float64).reshape(groups, len(raters), SUM_LANES)
    table[:] = np.nan
    table[raters.index // SUM_LANES, raters.rows(), raters.index % SUM_LANES] = raters.value
    return table


def nearest_in(
    table: Array, rated: Sparse, own_users: Array, own_sizes: Array, sizes: Array, formula: Formula, k: int
) -> tuple[Sparse, Array]:
    """Each profile's neighbours and, for each of those, the items in common."""
    users, (scores, common) = len(sizes), np.empty((2, len(rated), len(sizes)))
    _compare(table, rated.arrays, own_sizes, sizes, formula, np.empty((6, TILE)), scores, common)
    scores[own_users >= 0, own_users[own_users >= 0]] = -np.inf
    ids = np.tile(np.arange(users, dtype=np.uint32), len(rated))
    best = top_rows(np.arange(len(rated) + 1) * users, ids, min(k, users), scores.ravel(), common.ravel())
    starts, best = offsets((best >= 0).sum(axis=1)), best[best >= 0]
    return Sparse(starts, ids[best], scores.take(best), users), common.take(best).astype(np.int64)


@kernel
def _compare(
    table: Array, rated: Arrays, own_sizes: Array, sizes: Array, formula: Formula, sums: Array,
    scores: Array, common: Array,
) -> None:  # fmt: skip
    """Fill in each profile's similarity to every user, or −∞ unless it is positive, and their items in common."""
    for first in range(0, len(sizes), TILE):
        for row in range(len(scores)):
            a, b = rated.starts[row], rated.starts[row + 1]
            items, values = rated.index[a:b], rated.value[a:b]
            out, overlap = scores[row, first : first + TILE], common[row, first : first + TILE]
            for user in range(0, len(out), SUM_LANES):
                sum_lanes(
                    items, values, table[(first + user) // SUM_LANES], is_centred(formula), formula.origin, sums, user
                )
            to_units(len(out), formula, sums)
            similarities(formula, sums, own_sizes[row], sizes[first:], out)
            for user in range(len(out)):
                out[user], overlap[user] = out[user] if out[user] > 0.5 / GRAIN else -np.inf, sums[0, user]
