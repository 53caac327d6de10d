"""`pop`: the same items for everyone, the most rated first."""

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.models.base import Model
from recsure.models.lists import first_unrated
from recsure.models.registry import register
from recsure.settings import Settings


@register
class Popular(Model[Settings]):
    name, settings_type = "pop", Settings
    description = "the most rated items"

    def _learn(self, ratings: Ratings) -> None:
        self._order = np.argsort(-ratings.item_counts, kind="stable")[: np.count_nonzero(ratings.candidates)]

    def rank(self, profiles: Profiles, n: int) -> Array:
        return first_unrated(self._order, profiles, n)
