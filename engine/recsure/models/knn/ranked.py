"""The six sums for Spearman: of ranks within the common items, which differ for every pair of users."""

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.jit import step
from recsure.data.sparse import Arrays, Sparse


def places(rows: Sparse) -> Sparse:
    """Each rating replaced by its place, from 0, among the distinct values of its row. Ranks then need no sorting."""
    order = np.lexsort((rows.value, rows.rows()))
    rises = np.cumsum(np.diff(rows.value[order], prepend=np.nan) != 0)
    place = np.empty(len(order))
    place[order] = rises - rises[rows.spread(rows.starts[:-1])]
    return rows.valued(place)


@step
def _rank(places: Array, table: Array) -> None:
    """Replace places by their average ranks, doubled and centred on 0. `table` is zeroed, and is left so."""
    size = 0
    for place in places:
        table[np.uint32(place)] += 1
        size = place + 1 if place >= size else size
    below = 0
    for place in range(size):
        count = table[place]
        table[place] = 2 * below + count - len(places)
        below += count
    for j in range(len(places)):
        places[j] = table[np.uint32(places[j])]
    for place in range(size):
        table[place] = 0


@step
def ranked_sums(
    items: Array, own_places: Array, raters: Arrays, room: tuple[Array, ...], met: Array, sums: Array
) -> int:
    """As `general_sums`. `room` is a zeroed cursor per user, two rows for the co-ratings, and a table for `_rank`."""
    starts, users, their_places = raters
    cursor, pairs, table = room
    count = 0
    for item in items:
        for entry in range(starts[item], starts[item + 1]):
            met[count] = users[entry]
            count += cursor[users[entry]] == 0
            cursor[users[entry]] += 1
    end = 0
    for column in range(count):
        cursor[met[column]], end = end, end + cursor[met[column]]
    for own in range(len(items)):
        for entry in range(starts[items[own]], starts[items[own] + 1]):
            at = cursor[users[entry]]
            pairs[0, at], pairs[1, at] = own_places[own], their_places[entry]
            cursor[users[entry]] = at + 1
    end = 0
    for column in range(count):
        start, end, cursor[met[column]] = end, cursor[met[column]], 0
        x, y = pairs[0, start:end], pairs[1, start:end]
        _rank(x, table)
        _rank(y, table)
        xx = yy = xy = 0.0
        for j in range(len(x)):
            a, b = np.float64(x[j]), np.float64(y[j])
            xx, yy, xy = xx + a * a, yy + b * b, xy + a * b
        sums[0, column], sums[1, column], sums[2, column] = len(x), 0, 0
        sums[3, column], sums[4, column], sums[5, column] = xx, yy, xy
    return count
