"""`ib`: Σ similarity · weight over the rated items that have this one among their neighbours."""

from recsure._runtime.arrays import Array
from recsure._runtime.machine import require_memory
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.models.base import Model
from recsure.models.knn import mutual
from recsure.models.knn.search import Neighbours, Similarity, search_for
from recsure.models.knn.settings import POSTER_GRID, SIMILARITIES
from recsure.models.products import top_products
from recsure.models.registry import register
from recsure.settings import Settings, choice, whole


class ItemBasedSettings(Settings):
    similarity: str = choice("cosine", "How alike two items are.", SIMILARITIES)
    k: int = whole(10, "Neighbours per item.", least=1)


class NearestItems:
    """The most neighbours found so far. Models that differ only in k share them."""

    def __init__(self, similarity: str) -> None:
        self._similarity = Similarity(similarity, of_items=True)
        self._known: Neighbours | None = None

    def first(self, ratings: Ratings, k: int) -> Sparse:
        known, items = self._known, len(ratings.items)
        if known is None or known.k < k:
            require_memory(40 * items * min(k, items), f"{k:,} neighbours for each of {items:,} items")
            quick = mutual.nearest_items(ratings, k) if self._similarity.name == "cosine" else None
            known = self._known = quick or search_for(ratings, self._similarity).neighbours_of_all(k)
        return known.first(k).nearest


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
        return top_products(self.ratings.weights(profiles.rated), self._nearest, profiles, n)

    def contributions(self, profile: Profiles, item: int) -> Array:
        """What each of one profile's items adds to this item's score."""
        nearest = self._nearest.take(profile.rated.index)
        return self.ratings.weights(profile.rated).value * nearest.sums(nearest.value * (nearest.index == item))
