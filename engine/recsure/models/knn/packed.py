"""The six sums for ratings on a few even levels, such as stars: exact, and one integer addition per co-rating.

All six are bit fields of one 64-bit word per user. An item's raters are grouped by level, so a whole group gets
the same addend. The words are unpacked before a field can overflow.
"""

from bisect import bisect
from typing import Any, NamedTuple

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.jit import kernel, step
from recsure.data.scale import Scale
from recsure.data.sparse import Arrays, Sparse
from recsure.models.knn.formulas import COSINE, Formula, reads

MOST_STEPS = 20
ON_LEVEL = 1e-12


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
        return rows.valued(np.rint((rows.value - self.low) / self.unit))


def pack(by_item: Sparse, scale: Scale) -> Packed | None:
    """None unless every rating lies on one of a few even steps of the scale."""
    shares = (np.unique(by_item.value) - scale.low) / scale.range
    fitting = (s for s in range(1, MOST_STEPS + 1) if np.abs(shares * s - np.rint(shares * s)).max() < ON_LEVEL)
    if (steps := next(fitting, None)) is None:
        return None
    unit = scale.range / steps

    def widths(batch: int) -> list[int]:
        return [(batch * steps**power).bit_length() for power in (0, 1, 1, 2, 2, 2)]

    batch = bisect(range(1, 1024), 64, key=lambda size: sum(widths(size)))
    bits = np.array(widths(batch), np.uint64)
    shifts = np.cumsum(bits) - bits
    x, y = np.indices((steps + 1, steps + 1), np.uint64)
    addends: Any = sum(term << shift for term, shift in zip((x**0, x, y, x * x, y * y, x * y), shifts, strict=True))
    starts, users = np.zeros(len(by_item) * (steps + 1) + 1, np.uint64), np.empty_like(by_item.index)
    packed = Packed(starts, users, addends, shifts, 2**bits - 1, batch, scale.low, unit)
    _group(by_item.arrays, packed, np.empty(by_item.counts.max(initial=0), np.uint8))
    return packed


@kernel
def _group(by_item: Arrays, packed: Packed, level: Array) -> None:
    """Fill in the groups, by a counting sort of each item's raters."""
    levels = len(packed.addends)
    for item in range(len(by_item.starts) - 1):
        first, end = by_item.starts[item], by_item.starts[item + 1]
        users, values, cursor = by_item.index[first:end], by_item.value[first:end], packed.starts[item * levels + 1 :]
        for j in range(len(users)):
            level[j] = (values[j] - packed.low) / packed.unit + 0.5
        for each in range(levels):
            cursor[each] = first
            for j in range(len(users)):
                first += level[j] == each
        for j in range(len(users)):
            packed.users[cursor[level[j]]] = users[j]
            cursor[level[j]] += 1


@step
def is_on_levels(values: Array, packed: Packed) -> bool:
    for value in values:
        level = (value - packed.low) / packed.unit
        if not -ON_LEVEL < level - np.rint(level) < ON_LEVEL:
            return False
    return True


@step
def packed_sums(
    items: Array, values: Array, co_ratings: float, packed: Packed, formula: Formula, words: Array, sums: Array
) -> int:
    """Fill a column of `sums` for every user, or for none; return how many. `words` is zeroed, and is left so."""
    pays_for_unpacking = 4 * co_ratings >= len(words) * (len(values) // packed.batch + 1)
    if not (pays_for_unpacking and is_on_levels(values, packed)):
        return 0
    levels, starts, users = len(packed.addends), packed.starts, packed.users
    for first in range(0, len(items), packed.batch):
        for own in range(first, first + packed.batch if first + packed.batch < len(items) else len(items)):
            addends = packed.addends[np.int64(np.rint((values[own] - packed.low) / packed.unit))]
            for level in range(levels):
                group, addend = items[own] * levels + level, addends[level]
                for entry in range(starts[group], starts[group + 1]):
                    words[users[entry]] += addend
        for s in range(6):
            row, shift, mask = sums[s], packed.shifts[s], packed.masks[s]
            for user in range(len(words) if reads(formula, s) else 0):
                row[user] = np.int32(words[user] >> shift & mask) + (row[user] if first else 0.0)
        for user in range(len(words)):
            words[user] = 0
    origin = (formula.origin - packed.low) / packed.unit
    n, x, y, xx, yy, xy = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
    origin = np.rint(origin * 2) / 2 if -1e-9 < origin - np.rint(origin * 2) / 2 < 1e-9 else origin
    for j in range(len(words) if origin else 0):  # Σx and Σy stay as they are: only Pearson reads them
        xy[j] += origin * (origin * n[j] - x[j] - y[j])
    for j in range(len(words) if origin and formula.kind != COSINE else 0):
        xx[j] += origin * (origin * n[j] - 2 * x[j])
        yy[j] += origin * (origin * n[j] - 2 * y[j])
    return len(words)
