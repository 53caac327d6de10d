"""`random`: each user's own seeded shuffle of the items."""

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.models.base import Model, Seeded
from recsure.models.lists import first_unrated
from recsure.models.registry import register


@register
class Random(Model[Seeded]):
    name, settings_type = "random", Seeded
    description = "any items"

    def _learn(self, ratings: Ratings) -> None:
        self._items = np.flatnonzero(ratings.candidates)

    def rank(self, profiles: Profiles, n: int) -> Array:
        return first_unrated(self._items, profiles, n, seed=self.settings.seed)
