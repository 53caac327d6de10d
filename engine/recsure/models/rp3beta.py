"""`rp3beta`: a random walk of three steps, user → item → user → item, less drawn to popular items (Paudel and others)."""

import numpy as np

from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.models.item_to_item import ItemToItem
from recsure.models.registry import register
from recsure.models.strongest import strongest_links, thinned
from recsure.settings import Settings, number, whole


class RP3BetaSettings(Settings):
    alpha: float = number(0.7, "The power of each step's probability.", 0, 2)
    beta: float = number(0.2, "Divide by this power of an item's popularity.", 0, 1)
    k: int = whole(500, "Neighbours per item.", least=1)


@register
class RP3Beta(ItemToItem[RP3BetaSettings]):
    name, settings_type = "rp3beta", RP3BetaSettings
    description = "a short random walk from the user's items"
    grid = {"alpha": (0.4, 0.6, 0.8, 1), "beta": (0, 0.2, 0.4, 0.6), "k": (100, 1000)}

    def _weights_from(self, inputs: Sparse, ratings: Ratings) -> Sparse:
        alpha, beta, popularity = self.settings.alpha, self.settings.beta, np.bincount(inputs.index, inputs.value, inputs.width)
        chosen = thinned(inputs)
        to_user = (chosen.value / popularity[chosen.index]) ** alpha
        to_item = (chosen.value / chosen.spread(inputs.totals)) ** alpha / popularity[chosen.index] ** beta
        return strongest_links(chosen.valued(to_user).transposed(), chosen.valued(to_item), self.settings.k, "Fitting rp3beta")
