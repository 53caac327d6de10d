"""The poster's neighbourhood rankers, `ub` and `ib`. Each scores by a product of two sparse matrices."""

from dataclasses import dataclass

import numpy as np

from recsure.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.sparse import Arrays, Sparse
from recsure.jit import kernel
from recsure.neighbours.search import Likeness, search_for
from recsure.neighbours.settings import SIMILARITIES
from recsure.recommenders.base import Builtin
from recsure.settings import Settings, choice, whole
from recsure.top import GRAIN, Room, room_for, select


@dataclass(frozen=True)
class UserBasedSettings(Settings):
    similarity: str = choice("cosine", "How alike two users are.", SIMILARITIES)
    k: int = whole(100, "Neighbours per user.", least=1)


@dataclass(frozen=True)
class ItemBasedSettings(Settings):
    similarity: str = choice("cosine", "How alike two items are.", SIMILARITIES)
    k: int = whole(10, "Neighbours per item.", least=1)


class UserBased(Builtin[UserBasedSettings]):
    """Σ similarity · weight over the user's neighbours."""

    name, settings_type = "ub", UserBasedSettings

    def _learn(self, ratings: Ratings) -> None:
        self._search = search_for(ratings, Likeness(self.settings.similarity))
        self._weights = ratings.weights(ratings.by_user)

    def rank(self, profiles: Profiles, n: int) -> Array:
        return _top_products(self._search.neighbours(profiles, self.settings.k).nearest, self._weights, profiles, n)


class ItemBased(Builtin[ItemBasedSettings]):
    """Σ similarity · weight over the rated items that have this one among their neighbours."""

    name, settings_type = "ib", ItemBasedSettings

    def _learn(self, ratings: Ratings) -> None:
        self._search = search_for(ratings, Likeness(self.settings.similarity, of_items=True))
        self._nearest = self._search.neighbours_of_all(self.settings.k).nearest

    def rank(self, profiles: Profiles, n: int) -> Array:
        return _top_products(self.ratings.weights(profiles.rated), self._nearest, profiles, n)


def _top_products(left: Sparse, right: Sparse, profiles: Profiles, n: int) -> Array:
    lists, width = np.full((len(profiles), n), -1, np.int64), right.width
    space = np.zeros(width), np.empty(width + 1), np.empty(width + 1, np.uint32)
    _products(
        left.arrays,
        right.arrays,
        profiles.rated.arrays,
        np.arange(width, dtype=np.uint32),
        space,
        room_for(width),
        lists,
    )
    return lists


@kernel
def _products(
    left: Arrays, right: Arrays, rated: Arrays, everything: Array, space: Arrays, room: Room, lists: Array
) -> None:
    """The best unrated items of each row of left × right. All values are positive."""
    tally = space[0]
    starts, index, values = right
    for row in range(len(lists)):
        terms, walked = range(left[0][row], left[0][row + 1]), 0
        for j in terms:
            source, factor = left[1][j], left[2][j]
            walked += starts[source + 1] - starts[source]
            for entry in range(np.uint64(starts[source]), np.uint64(starts[source + 1])):
                tally[index[entry]] += factor * values[entry]
        for item in rated[1][rated[0][row] : rated[0][row + 1]]:
            tally[item] = 0
        scores, items, count = space[1], space[2], 0
        if 4 * walked > len(tally):
            items, count = everything, len(tally)
            for item in range(count):
                scores[item], tally[item] = tally[item], 0
        else:
            for j in terms:
                for entry in range(starts[left[1][j]], starts[left[1][j] + 1]):
                    items[count], scores[count], tally[index[entry]] = index[entry], tally[index[entry]], 0
                    count += scores[count] > 0
        size = select((scores[:count], scores, scores), items, 0.5 / GRAIN, lists.shape[1], room)
        for rank in range(size):
            lists[row, rank] = items[room.best[rank]]
