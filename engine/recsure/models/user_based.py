"""`ub`: Σ similarity · weight over the user's neighbours."""

from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.models.base import Model
from recsure.models.knn.search import Similarity, search_for
from recsure.models.knn.settings import POSTER_GRID, SIMILARITIES
from recsure.models.knn.shares import ratings_by, shares
from recsure.models.products import top_products
from recsure.models.registry import register
from recsure.settings import Settings, choice, whole


class UserBasedSettings(Settings):
    similarity: str = choice("cosine", "How alike two users are.", SIMILARITIES)
    k: int = whole(100, "Neighbours per user.", least=1)


@register
class UserBased(Model[UserBasedSettings]):
    name, settings_type = "ub", UserBasedSettings
    description = "what similar users chose"
    grid, nested_setting = POSTER_GRID, "k"

    def _learn(self, ratings: Ratings) -> None:
        self._search = search_for(ratings, Similarity(self.settings.similarity))
        self._weights = ratings.weights(ratings.by_user)

    def rank(self, profiles: Profiles, n: int) -> Array:
        return top_products(self._search.neighbours(profiles, self.settings.k).nearest, self._weights, profiles, n)

    def contributions(self, profile: Profiles, item: int) -> Array:
        """What each of one profile's items adds to this item's score, by making its raters similar."""
        ratings, nearest = self.ratings, self._search.neighbours(profile, self.settings.k).nearest
        weights = ratings.weights(nearest.valued(ratings_by(nearest, ratings, item))).value
        return shares(ratings, Similarity(self.settings.similarity), profile, nearest, weights)
