"""Which items have a rater in common.

A neighbour shares an item with the profile. So where a wanted item has no rater in common with any of the profile's,
no neighbour rated it, and that is known without a search. On very sparse data it is so for most pairs.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsure._runtime.arrays import Array, offsets, spans
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse

MOST_PATHS = 1  # from a usual profile to a usual item, through one other user. With more, most are linked
MOST_PER_RATING = 5  # links: so listing them costs no more than a few passes over the ratings
MOST_LOOKED_UP = 1000  # for one profile


@dataclass(frozen=True, eq=False)
class Links:
    keys: Array  # a number for each pair of one user's items, rising, and then one above them all

    @classmethod
    def of(cls, ratings: Ratings) -> Self | None:
        """None unless they are few."""
        by_user, shares = ratings.by_user, ratings.by_item.counts / len(ratings)
        starts = offsets(by_user.counts * (by_user.counts - 1) // 2)
        others = 2 * starts[-1] / len(ratings)  # how many more items a rating's user has
        paths = (others + 1) * others * len(ratings) * (shares @ shares) ** 2
        if paths > MOST_PATHS or starts[-1] > MOST_PER_RATING * len(ratings):
            return None
        keys = np.full(starts[-1] + 1, np.iinfo(np.int64).max)

        def fill(some: Sparse, users: slice) -> None:
            earlier = some.positions()
            others = some.index[spans(some.spread(some.starts[:-1]), earlier)]
            keys[starts[users.start] : starts[users.stop]] = _key(np.repeat(some.index, earlier), others)

        by_user.by_slices(fill)
        keys.sort()
        return cls(keys)

    def reach(self, rated: Sparse, wanted: Sparse) -> Array:
        """For each profile, whether one of its items may be linked to one in its row of `wanted`."""
        is_large = rated.counts * wanted.counts > MOST_LOOKED_UP
        sizes = wanted.spread(rated.counts * ~is_large)
        own, other = rated.index[spans(wanted.spread(rated.starts[:-1]), sizes)], np.repeat(wanted.index, sizes)
        keys = _key(own, other)
        is_linked = (self.keys[np.searchsorted(self.keys, keys)] == keys) | (own == other)
        return is_large | (np.bincount(np.repeat(wanted.rows(), sizes), is_linked, len(rated)) > 0)


def _key(item: Array, other: Array) -> Array:
    return np.minimum(item, other).astype(np.int64) << 32 | np.maximum(item, other)
