"""`ease`: Steck's closed-form regression of each item on all the others."""

import numpy as np

from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.models.item_to_item import ItemToItem
from recsure.models.registry import register
from recsure.models.regression import RegressionSettings, regress
from recsure.settings import number


class EaseSettings(RegressionSettings):
    reg: float | None = number(
        None, "Regularisation: 4 times the sum of a user's squared inputs, on average, unless given.", 0.01
    )


@register
class Ease(ItemToItem[EaseSettings]):
    name, settings_type = "ease", EaseSettings
    description = "item-to-item regression"
    grid = {"reg": (15, 30, 60, 125, 250, 500, 1000)}

    def _weights_from(self, inputs: Sparse, ratings: Ratings) -> Sparse:
        reg = self.settings.reg or 4 * np.sum(inputs.value**2) / np.count_nonzero(ratings.by_user.counts)
        return regress(inputs, np.full(inputs.width, reg), self.settings.items, "Fitting ease")
