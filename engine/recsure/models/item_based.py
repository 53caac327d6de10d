"""`ib`: Σ similarity · weight over the rated items that have this one among their neighbours."""

from dataclasses import replace

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.models.base import Model
from recsure.models.knn.nearest_items import NearestItems
from recsure.models.knn.settings import POSTER_GRID, SIMILARITIES
from recsure.models.products import top_products
from recsure.models.registry import register
from recsure.settings import Settings, choice, whole


class ItemBasedSettings(Settings):
    similarity: str = choice("cosine", "How alike two items are.", SIMILARITIES)
    k: int = whole(10, "Neighbours per item.", least=1)


@register
class ItemBased(Model[ItemBasedSettings]):
    name, settings_type = "ib", ItemBasedSettings
    description = "what is like the user's items"
    grid, nested_setting = POSTER_GRID, "k"

    def _learn(self, ratings: Ratings) -> None:
        similarity = self.settings.similarity
        self._shared = ratings.shared.get((NearestItems, similarity), lambda: NearestItems(similarity))
        self._nearest = self._shared.first(ratings, self.settings.k)

    def rank(self, profiles: Profiles, n: int) -> Array:
        weights = self.ratings.weights(profiles.rated)
        if isinstance(self._nearest, Sparse):
            return top_products(weights, self._nearest, profiles, n)
        items, row = np.unique(weights.index, return_inverse=True)
        weights = replace(weights, index=row.astype(np.uint32), width=len(items))
        return top_products(weights, self._nearest.take(items), profiles, n)

    def contributions(self, profile: Profiles, item: int) -> Array:
        """What each of one profile's items adds to this item's score."""
        nearest = self._nearest.take(profile.rated.index)
        return self.ratings.weights(profile.rated).value * nearest.sums(nearest.value * (nearest.index == item))
