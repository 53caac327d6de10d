"""What a rating is expected to be before any neighbour is asked: the user's mean, or the baseline."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsure.arrays import Array
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse

ROUNDS = 10
DAMPING = 5


@dataclass(frozen=True, eq=False)
class Centre:
    """A part per item plus a part per profile: the damped mean of what the item parts leave."""

    of_item: Array
    damping: float

    @classmethod
    def mean(cls, ratings: Ratings) -> Self:
        return cls(np.zeros(len(ratings.items)), 0)

    @classmethod
    def baseline(cls, ratings: Ratings) -> Self:
        """Overall mean + item bias + user bias, the biases fitted in turn from zero, items first."""
        rows, items = ratings.by_user, ratings.by_user.index.astype(np.intp)
        overall = rows.value.mean()
        item_totals = np.bincount(items, rows.value - overall, rows.width)
        user_bias = np.zeros(len(rows))
        for _ in range(ROUNDS):
            left = item_totals - np.bincount(items, rows.spread(user_bias), rows.width)
            centre = cls(overall + left / (ratings.item_counts + DAMPING), DAMPING)
            user_bias = centre.of_profiles(rows)
        return centre

    def of_profiles(self, rated: Sparse) -> Array:
        """NaN for a profile with no rating under the mean, and 0 under the baseline."""
        with np.errstate(invalid="ignore"):
            return rated.sums(rated.value - self.of_item.take(rated.index)) / (rated.counts + self.damping)

    def residuals(self, rated: Sparse) -> Sparse:
        return rated.valued(rated.value - self.of_item.take(rated.index) - rated.spread(self.of_profiles(rated)))
