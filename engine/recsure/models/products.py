"""The best items of a product of two sparse matrices, which is how the neighbourhood rankers score."""

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.jit import kernel
from recsure._runtime.top import GRAIN, Room, room_for, select
from recsure.data.profiles import Profiles
from recsure.data.sparse import Arrays, Sparse


def top_products(left: Sparse, right: Sparse, profiles: Profiles, n: int) -> Array:
    """The n unrated items with the highest positive values in each profile's row of left × right."""
    lists, width = np.full((len(profiles), n), -1, np.int64), right.width
    space = np.zeros(width), np.empty(width + 1), np.empty(width + 1, np.uint32)
    everything = np.arange(width, dtype=np.uint32)
    _products(left.arrays, right.arrays, profiles.rated.arrays, everything, space, room_for(width), lists)
    return lists


@kernel
def _products(
    left: Arrays, right: Arrays, rated: Arrays, everything: Array, space: tuple[Array, ...], room: Room, lists: Array
) -> None:
    """`space` has a zero per item to add up in, and room for the scores and the items that are met."""
    tally = space[0]
    starts, index, values = right
    for row in range(len(lists)):
        terms, walked = range(left.starts[row], left.starts[row + 1]), 0
        for j in terms:
            source, factor = left.index[j], left.value[j]
            walked += starts[source + 1] - starts[source]
            for entry in range(np.uint64(starts[source]), np.uint64(starts[source + 1])):
                tally[index[entry]] += factor * values[entry]
        for item in rated.index[rated.starts[row] : rated.starts[row + 1]]:
            tally[item] = 0
        scores, items, count = space[1], space[2], 0
        if 4 * walked > len(tally):
            items, count = everything, len(tally)
            for item in range(count):
                scores[item], tally[item] = tally[item], 0
        else:
            for j in terms:
                for entry in range(starts[left.index[j]], starts[left.index[j] + 1]):
                    items[count], scores[count], tally[index[entry]] = index[entry], tally[index[entry]], 0
                    count += scores[count] > 0
        size = select((scores[:count], scores, scores), items, 0.5 / GRAIN, lists.shape[1], room)
        for rank in range(size):
            lists[row, rank] = items[room.best[rank]]
