"""The six sums for ratings on a few even levels, such as stars: exact, and one integer addition per co-rating.

All six are bit fields of one 64-bit word per user. An item's raters are grouped by level, so a whole group gets
the same addend. The words are unpacked before a field can overflow.
"""

from bisect import bisect
from typing import Any, NamedTuple

import numpy as np

from recsure._runtime.arrays import Array, slices, value_counts
from recsure._runtime.jit import each, step
from recsure._runtime.vectors import Width, prefetch
from recsure.data.scale import Scale
from recsure.data.sparse import Sparse
from recsure.models.knn.formulas import COSINE, Formula, reads

MOST_STEPS = 20
ON_LEVEL = 1e-12
FETCHED: Width = (True,) * 16  # eight cache lines


class Packed(NamedTuple):
    starts: Array  # of each (item, level) group
    users: Array
    addends: Array  # by the profile's level and the rater's
    shifts: Array
    masks: Array
    batch: int  # items that fit into the words at a time
    low: float
    unit: float

    def levels(self, rows: Sparse) -> Sparse:
        """Each rating replaced by its level, from 0."""
        return rows.valued(level_of(rows.value, self))

    def has_levels_of(self, rows: Sparse) -> Array:
        """For each row, whether all its values lie on the levels. A guest's need not."""
        return rows.sums(np.abs((rows.value - self.low) / self.unit - level_of(rows.value, self)) >= ON_LEVEL) == 0


@step
def level_of(value: Any, packed: Packed) -> Any:
    return np.rint((value - packed.low) / packed.unit)


def six_terms(x: Array, y: Array) -> tuple[Array, ...]:
    """What one co-rating adds to the six sums."""
    return np.ones_like(x), x, y, x * x, y * y, x * y


def pack(by_user: Sparse, scale: Scale, kind: int) -> Packed | None:
    """None unless every rating lies on one of a few even steps of the scale. Sums that go unread get no bits."""
    shares = (value_counts(by_user.value)[0] - scale.low) / scale.range
    fitting = (s for s in range(1, MOST_STEPS + 1) if np.abs(shares * s - np.rint(shares * s)).max() < ON_LEVEL)
    if (steps := next(fitting, None)) is None:
        return None
    unit = scale.range / steps

    def widths(batch: int) -> list[int]:
        return [(batch * steps**power).bit_length() * reads(kind, s) for s, power in enumerate((0, 1, 1, 2, 2, 2))]

    batch = bisect(range(1, 2**20), 64, key=lambda size: sum(widths(size)))
    bits = np.array(widths(batch), np.uint64)
    shifts = np.cumsum(bits) - bits
    x, y = np.indices((steps + 1, steps + 1), np.uint64)
    addends: Any = sum(term << shifts[s] for s, term in enumerate(six_terms(x, y)) if bits[s])
    return Packed(*_groups(by_user, scale.low, unit, steps + 1), addends, shifts, 2**bits - 1, batch, scale.low, unit)


def _groups(by_user: Sparse, low: float, unit: float, levels: int) -> tuple[Array, Array]:
    """Where each (item, level) group starts, and the users in all groups."""
    group = np.empty(len(by_user.index), np.uint32)
    for part in slices(len(group)):
        level = (by_user.value[part] - (low - unit / 2)) / unit
        group[part] = by_user.index[part] * levels + level.astype(np.uint32)
    groups = Sparse(by_user.starts, group, np.zeros(len(group), bool), by_user.width * levels).transposed()
    return groups.starts.astype(np.uint64), groups.index


def pays_to_pack(rated: Sparse, co_ratings: Array, users: int, batch: int) -> Array:
    """For each profile, whether it has enough co-ratings to pay for unpacking every user's word."""
    return 4 * co_ratings >= users * (rated.counts // batch + 1)


@step
def fetch_raters(items: Array, place: int, packed: Packed) -> None:
    """Start to bring the first raters of a coming item into the cache."""
    if place < len(items):
        prefetch(packed.users[packed.starts[items[place] * len(packed.addends)] :], FETCHED)


@step
def add_levels(items: Array, values: Array, packed: Packed, words: Array) -> None:
    """Add each co-rating's addend to its user's word."""
    levels, starts, users = len(packed.addends), packed.starts, packed.users
    for own in range(len(items)):
        fetch_raters(items, own + 2, packed)
        addends = packed.addends[np.int64(level_of(values[own], packed))]
        for level in range(levels):
            group, addend = items[own] * levels + level, addends[level]
            for entry in range(starts[group], starts[group + 1]):
                words[users[entry]] += addend


@step
def packed_sums(items: Array, values: Array, packed: Packed, formula: Formula, words: Array, sums: Array) -> None:
    """Fill a column of `sums` for every user. `words` is zeroed, and is left so."""
    for first in range(0, len(items), packed.batch):
        add_levels(items[first : first + packed.batch], values[first : first + packed.batch], packed, words)
        for s in range(6):
            row, shift, mask = sums[s], packed.shifts[s], packed.masks[s]
            for user in range(len(words) if reads(formula.kind, s) else 0):
                row[user] = np.int32(words[user] >> shift & mask) + (row[user] if first else 0.0)
        for user in range(len(words)):
            words[user] = 0
    move_origin(len(words), packed, formula, sums)


@step
def move_origin(count: int, packed: Packed, formula: Formula, sums: Array) -> None:
    """From sums of levels to sums around the formula's origin."""
    origin = (formula.origin - packed.low) / packed.unit
    n, x, y, xx, yy, xy = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
    origin = np.rint(origin * 2) / 2 if -1e-9 < origin - np.rint(origin * 2) / 2 < 1e-9 else origin
    for j in each(count if origin else 0):  # Σx and Σy stay as they are: only Pearson reads them
        xy[j] += origin * (origin * n[j] - x[j] - y[j])
    for j in each(count if origin and formula.kind != COSINE else 0):
        xx[j] += origin * (origin * n[j] - 2 * x[j])
        yy[j] += origin * (origin * n[j] - 2 * y[j])
