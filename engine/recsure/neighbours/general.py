"""The six sums for ratings of any value, at a cost in proportion to the profile's co-ratings."""

from recsure.arrays import Array
from recsure.data.sparse import Arrays
from recsure.jit import step
from recsure.neighbours.formulas import PEARSON, Formula


@step
def general_sums(
    items: Array, values: Array, raters: Arrays, formula: Formula, tally: Array, met: Array, sums: Array
) -> int:
    """List in `met` the users who share an item with the profile, fill their columns of `sums`, and count them.

    `tally` has a zeroed row per user, and is left so: six sums and two origins. Pearson measures each pair from its
    first common ratings, so that equal values cancel exactly.
    """
    starts, users, ratings = raters
    count = 0
    for own in range(len(items)):
        for entry in range(starts[items[own]], starts[items[own] + 1]):
            user, rating = users[entry], ratings[entry]
            row = tally[user]
            if row[0] == 0:
                met[count] = user
                count += 1
                row[6] = values[own] if formula.kind == PEARSON else formula.origin
                row[7] = rating if formula.kind == PEARSON else formula.origin
            x, y = values[own] - row[6], rating - row[7]
            row[0] += 1
            row[1] += x
            row[2] += y
            row[3] += x * x
            row[4] += y * y
            row[5] += x * y
    per_unit = 1 / formula.unit
    for column in range(count):
        row = tally[met[column]]
        for s in range(6):
            sums[s, column] = row[s] * (1.0 if s == 0 else per_unit if s < 3 else per_unit * per_unit)
            row[s] = 0
    return count
