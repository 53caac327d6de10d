"""Neighbours where many cells are filled: from a full table, for several users and profiles at a time.

Among many users, a rough pass in single precision first rules out most. For the others, the arithmetic is that of
`general_sums`, bit for bit.
"""

from typing import NamedTuple, Self

import numpy as np

from recsure._runtime.arrays import Array, aligned_zeros, ratio
from recsure._runtime.jit import kernel, step
from recsure._runtime.top import GRAIN, Room, bar, room_for, select
from recsure._runtime.vectors import ROUGH_LANES, SUM_LANES, rough_lanes, sum_lanes
from recsure.data.sparse import Arrays, Sparse
from recsure.models.knn.formulas import Formula, is_centred, similarities, to_units

LEAST_DENSITY = 0.2
TILE, PROFILES = 256, 32  # so many users' ratings stay in the cache, while so many profiles pass
USERS_PER_NEIGHBOUR = 12  # with fewer, the rough pass rules out too few groups of users
# A rough sum of m terms is off by at most (m + 4) · 2⁻²⁴ of their total size. If each spread keeps an eighth of its
# squares, a similarity is off by at most 48 times that. With less, or near the underflow, it is not relied on.
LEAST_KEPT, LEAST_SPREAD, ERROR_PER_TERM = 1 / 8, 1e-12, 64 * 2.0**-24


class Table(NamedTuple):
    """The ratings by group of users, item, and user; NaN where there is none."""

    exact: Array
    rough: Array

    @classmethod
    def of(cls, raters: Sparse, formula: Formula) -> Self | None:
        """None if most are missing."""
        if len(raters.index) < LEAST_DENSITY * len(raters) * raters.width or raters.width < TILE:
            return None
        rough = raters.valued(_rough_values(raters.index, raters.value, formula))
        return cls(_in_groups(raters, SUM_LANES, np.float64), _in_groups(rough, ROUGH_LANES, np.float32))


def _in_groups(raters: Sparse, lanes: int, kind: type) -> Array:
    groups = -(-raters.width // lanes)
    table = aligned_zeros(groups, len(raters) * lanes, kind).reshape(groups, len(raters), lanes)
    table[:] = np.nan
    table[raters.index // lanes, raters.rows(), raters.index % lanes] = raters.value
    return table


def _rough_values(users: Array, ratings: Array, formula: Formula) -> Array:
    """In units. Where the origin is free, it is each user's mean, so that little cancels."""
    origin = ratio(np.bincount(users, ratings), np.bincount(users))[users] if is_centred(formula) else formula.origin
    return ((ratings - origin) / formula.unit).astype(np.float32)


class Asked(NamedTuple):
    """Some profiles, and what they are compared by."""

    rated: Arrays
    own_users: Array
    own_sizes: Array
    sizes: Array  # of all users
    formula: Formula
    k: int


class Met(NamedTuple):
    """For each profile, the users who were compared exactly."""

    lengths: Array
    users: Array
    scores: Array
    common: Array


def nearest_in(
    table: Table, rated: Sparse, own_users: Array, own_sizes: Array, sizes: Array, formula: Formula, k: int
) -> tuple[Sparse, Array]:
    """Each profile's neighbours and, for each of those, the items in common."""
    asked, users = Asked(rated.arrays, own_users, own_sizes, sizes, formula, min(k, len(sizes))), len(sizes)
    shape, sums, room = (len(rated), users + SUM_LANES), np.empty((7, TILE)), room_for(users + SUM_LANES)
    rough, least = np.zeros(shape), np.zeros(len(rated))
    if users >= USERS_PER_NEIGHBOUR * k and len(rated) > 1:
        _screen(table.rough, asked, _rough_values(rated.rows(), rated.value, formula), sums, room, rough, least)
    met = Met(np.zeros(len(rated), np.int64), np.empty(shape, np.uint32), np.empty(shape), np.empty(shape))
    best = np.full((len(rated), asked.k), -1)
    _compare(table.exact, asked, rough, least, sums, room, met, best)
    found = Sparse.of_lists(best, users)
    at = found.rows(), found.index
    return Sparse(found.starts, met.users[at], met.scores[at], users), met.common[at].astype(np.int64)


@kernel
def _screen(table: Array, asked: Asked, values: Array, sums: Array, room: Room, rough: Array, least: Array) -> None:
    """Fill in the rough similarities, or NaN, and for each profile what a neighbour's reaches at least."""
    (starts, items, _), users = asked.rated, len(asked.sizes)
    for first in range(0, users, TILE):
        for row in range(len(rough)):
            a, b, out = starts[row], starts[row + 1], rough[row, first : min(first + TILE, users)]
            for user in range(0, len(out), ROUGH_LANES):
                rough_lanes(items[a:b], values[a:b], table[(first + user) // ROUGH_LANES], sums, user)
            similarities(asked.formula, sums, asked.own_sizes[row], asked.sizes[first:], out)
            _mark_doubtful(asked.formula, sums, out)
    for row in range(len(rough)):
        reached = bar(rough[row], 0.0, asked.k + 1, room.peaks)[0]  # one may be the own user
        least[row] = reached - 2 * ERROR_PER_TERM * (starts[row + 1] - starts[row] + 4)


@step
def _mark_doubtful(formula: Formula, sums: Array, out: Array) -> None:
    n, x, y, xx, yy = sums[0], sums[1], sums[2], sums[3], sums[4]
    centred = 1.0 if is_centred(formula) else 0.0
    for j in range(len(out)):
        kept, floor = (1 - LEAST_KEPT) * n[j], LEAST_SPREAD * n[j] * n[j]
        is_flat = (kept * xx[j] - centred * x[j] * x[j] < floor) | (kept * yy[j] - centred * y[j] * y[j] < floor)
        out[j] += np.nan if is_flat & (n[j] >= formula.min_overlap) else 0.0


@kernel
def _compare(
    table: Array, asked: Asked, rough: Array, least: Array, sums: Array, room: Room, met: Met, best: Array
) -> None:
    """Compare each group of users that the rough similarities do not rule out. `best` gets places in `met`."""
    (starts, items, values), formula, users, sizes = asked.rated, asked.formula, len(asked.sizes), sums[6]
    for first in range(0, users, TILE):
        for row in range(len(rough)):
            a, b, done, count = starts[row], starts[row + 1], met.lengths[row], 0
            for user in range(first, min(first + TILE, users), SUM_LANES):
                if _are_below(rough[row, user:], least[row]):
                    continue
                group = table[user // SUM_LANES]
                sum_lanes(items[a:b], values[a:b], group, is_centred(formula), formula.origin, sums, count)
                for other in range(user, min(user + SUM_LANES, users)):
                    sums[0, count] *= other != asked.own_users[row]
                    met.users[row, done + count], met.common[row, done + count] = other, sums[0, count]
                    sizes[count], count = asked.sizes[other], count + 1
            to_units(count, formula, sums)
            similarities(formula, sums, asked.own_sizes[row], sizes, met.scores[row, done : done + count])
            met.lengths[row] += count
    for row in range(len(rough)):
        scores, common = met.scores[row, : met.lengths[row]], met.common[row]
        for rank in range(select((scores, common, common), met.users[row], 0.5 / GRAIN, asked.k, room)):
            best[row, rank] = room.best[rank]


@step
def _are_below(rough: Array, least: float) -> bool:
    below = 0
    for lane in range(SUM_LANES):
        below += rough[lane] < least
    return below == SUM_LANES
