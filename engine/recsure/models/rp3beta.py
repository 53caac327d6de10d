"""`rp3beta`: a random walk, user → item → user → item, that is less drawn to popular items (Paudel and others)."""

import numpy as np

from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.models.item_to_item import ItemToItem
from recsure.models.registry import register
from recsure.models.strongest import strongest_links, thinned
from recsure.settings import Settings, number, whole


class RP3BetaSettings(Settings):
    alpha: float = number(0.7, "The power of each step's probability.", 0, 2)
    beta: float = number(0.3, "Divide by this power of an item's popularity.", 0, 1)
    k: int = whole(300, "Neighbours per item.", least=1)


@register
class RP3Beta(ItemToItem[RP3BetaSettings]):
    name, settings_type = "rp3beta", RP3BetaSettings
    description = "a short random walk from the user's items"
    grid = {"alpha": (0.4, 0.6, 0.8, 1), "beta": (0, 0.2, 0.4, 0.6), "k": (100, 1000)}

    def _weights_from(self, inputs: Sparse, ratings: Ratings) -> Sparse:
        alpha, beta = self.settings.alpha, self.settings.beta
        chosen, popularity = thinned(inputs), np.bincount(inputs.index, inputs.value, inputs.width)
        to_user = (chosen.value / popularity[chosen.index]) ** alpha
        to_item = (chosen.value / chosen.spread(inputs.totals)) ** alpha / popularity[chosen.index] ** beta
        steps = chosen.valued(to_user).transposed(), chosen.valued(to_item)
        return strongest_links(*steps, self.settings.k, "Fitting rp3beta")
