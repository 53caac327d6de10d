"""`wary`: what a user is likely to pick and enjoy, discounted by the chance that they would dislike it."""

from collections.abc import Sequence

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.models.dislikes import Dislikes
from recsure.models.item_to_item import TINY, ItemToItem
from recsure.models.liking import has_opinions
from recsure.models.registry import register
from recsure.models.regression import RegressionSettings, regress
from recsure.settings import number

DOING = "Fitting wary"
WORST, OTHERS = -0.3, (0, 0.6, 1.2, 2)  # what a rating counts, at the scale's ends and quarters
OF_COUNTS = 1, 2
POWER = 2.4  # of the chance of no dislike, for a user with no ratings
POPULARITY = 0.15  # a score is divided by this power of the item's number of raters
DROPOUT = 1.5  # an item's penalty grows by this share of its own squared inputs
MOST_CAUTION = 100  # beyond this only the discount grows, for the inputs must fit in float32


class WarySettings(RegressionSettings):
    caution: float = number(1.0, "How much a dislike weighs: more gives fewer bad suggestions, and fewer hits.", 0)
    reg: float | None = number(None, "Regularisation: 0.6 · √ratings, unless given.", 0.01)


@register
class Wary(ItemToItem[WarySettings]):
    name, settings_type = "wary", WarySettings
    description = "item-to-item; learns from dislikes"
    grid = {"reg": (100, 300, 1000, 3000)}
    shortlist = 8

    def _input_curve(self, ratings: Ratings) -> Sequence[float]:
        return (min(self.settings.caution, MOST_CAUTION) * WORST, *OTHERS) if has_opinions(ratings) else OF_COUNTS

    def _learn(self, ratings: Ratings) -> None:
        super()._learn(ratings)
        self._dislikes = Dislikes(ratings, DOING) if has_opinions(ratings) and self.settings.caution else None

    def _weights_from(self, inputs: Sparse, ratings: Ratings) -> Sparse:
        """A user's say in the regression falls with the root of their number of items, and is 1 on average."""
        say = inputs.spread(inputs.counts) ** -0.5
        weighed = inputs.valued(inputs.value * np.sqrt(say * len(say) / max(say.sum(), TINY)))
        penalties = DROPOUT * np.bincount(weighed.index, weighed.value**2, inputs.width)
        penalties += self.settings.reg or 0.6 * len(ratings) ** 0.5
        weights = regress(weighed, penalties, self.settings.items, DOING)
        damping = np.maximum(ratings.item_counts, 1, dtype=np.float32) ** POPULARITY
        return weights.valued(weights.value / damping[weights.index])

    def _discounts(self, rated: Sparse, wanted: Sparse) -> Array:
        """The more a user has rated, the more their chances of dislike can be trusted."""
        if self._dislikes is None:
            return super()._discounts(rated, wanted)
        powers = wanted.spread(POWER * (1 + rated.counts) ** 0.25)
        return np.maximum((self._dislikes.chance_of_none(rated, wanted) ** powers) ** self.settings.caution, TINY)
