"""The two recommenders that know nothing of taste: `pop` and `random`."""

import numpy as np

from recsure.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.sparse import Arrays
from recsure.jit import kernel
from recsure.recommenders.base import Builtin, Seeded
from recsure.recommenders.chance import below, stream
from recsure.settings import Settings


class Popular(Builtin[Settings]):
    """The items with the most raters."""

    name, settings_type = "pop", Settings

    def _learn(self, ratings: Ratings) -> None:
        self._order = np.argsort(-ratings.item_counts, kind="stable")[: np.count_nonzero(ratings.item_counts)]

    def rank(self, profiles: Profiles, n: int) -> Array:
        return _first_unrated(self._order, -1, profiles, n)


class Random(Builtin[Seeded]):
    """Each user's own shuffle of the items."""

    name, settings_type = "random", Seeded

    def rank(self, profiles: Profiles, n: int) -> Array:
        return _first_unrated(np.flatnonzero(profiles.offered), self.settings.seed, profiles, n)


def _first_unrated(order: Array, seed: int, profiles: Profiles, n: int) -> Array:
    lists = np.full((len(profiles), n), -1, np.int64)
    _walk(order, seed, profiles.users, profiles.rated.arrays, np.zeros(profiles.rated.width, bool), lists)
    return lists


@kernel
def _walk(order: Array, seed: int, users: Array, rated: Arrays, taken: Array, lists: Array) -> None:
    """Go through `order` or, given a seed, draw from it, passing over the items that are rated or listed."""
    for row in range(len(lists)):
        own, left = rated[1][rated[0][row] : rated[0][row + 1]], lists.shape[1]
        for item in own:
            taken[item] = True
        free = 0  # up to n; a draw needs one to be left
        for item in order:
            free += not taken[item]
            if free == left:
                break
        state, place = stream(seed, users[row]), -1
        for rank in range(free):
            while place < 0 or taken[order[place]]:
                state, drawn = below(state, len(order))
                place = place + 1 if seed < 0 else drawn
            lists[row, rank], taken[order[place]] = order[place], True
        for item in own:
            taken[item] = False
        for rank in range(free):
            taken[lists[row, rank]] = False
