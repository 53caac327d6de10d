"""`ib`: Σ similarity · weight over the rated items that have this one among their neighbours."""

from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.models.base import Model
from recsure.models.knn.search import Similarity, search_for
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
        self._search = search_for(ratings, Similarity(self.settings.similarity, of_items=True))
        self._nearest = self._search.neighbours_of_all(self.settings.k).nearest

    def rank(self, profiles: Profiles, n: int) -> Array:
        return top_products(self.ratings.weights(profiles.rated), self._nearest, profiles, n)

    def contributions(self, profile: Profiles, item: int) -> Array:
        """What each of one profile's items adds to this item's score."""
        nearest = self._nearest.take(profile.rated.index)
        return self.ratings.weights(profile.rated).value * nearest.sums(nearest.value * (nearest.index == item))
