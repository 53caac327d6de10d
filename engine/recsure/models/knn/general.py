"""The six sums for ratings of any value, at a cost in proportion to the profile's co-ratings."""

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.jit import step
from recsure._runtime.vectors import add_products
from recsure.data.sparse import Arrays
from recsure.models.knn.formulas import Formula, is_centred, to_units


@step
def general_sums(
    items: Array, values: Array, co_ratings: float, raters: Arrays, formula: Formula, room: tuple[Array, Array],
    met: Array, sums: Array,
) -> int:  # fmt: skip
    """List in `met` the users who share enough items with the profile, fill their columns of `sums`, and count them.

    `room` has a row number and a row per user, all zero and left so. Where few users are met, rows are handed out in
    turn, to stay in the cache. Pearson measures each pair from its first common ratings, so that equal values cancel
    exactly.
    """
    (starts, users, ratings), (row_of, rows) = raters, room
    meets_most, from_first, count = co_ratings > len(row_of), is_centred(formula), 0
    origin = 0.0 if from_first else formula.origin
    for j in range(len(items)):
        own = values[j] - origin
        for entry in range(np.uint64(starts[items[j]]), np.uint64(starts[items[j] + 1])):
            row = user = users[entry]
            if not meets_most:
                if not row_of[user]:
                    met[count], row_of[user], count = user, count + 1, count + 1
                row = np.uint32(row_of[user] - 1)
            if from_first and rows[row, 0] == 0:
                rows[row, 0], rows[row, 6], rows[row, 7] = 1, own, ratings[entry]
            else:
                add_products(rows, row, own, ratings[entry] - origin)
    kept = 0
    for j in range(len(row_of) if meets_most else count):
        totals, other = rows[j], j if meets_most else met[j]
        if totals[0] >= formula.min_overlap:
            for s in range(6):
                sums[s, kept] = totals[s]
            met[kept], kept = other, kept + 1
        row_of[other] = 0
        for s in range(8):
            totals[s] = 0
    to_units(kept, formula, sums)
    return kept
