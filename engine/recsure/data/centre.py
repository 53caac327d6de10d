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
    """A part per item plus a part per profile: the damped mean of what the item parts leave.

    The user's mean is the case with no damping and no item parts.
    """

    of_item: Array
    damping: float

    @classmethod
    def mean(cls, ratings: Ratings) -> Self:
        return cls(np.zeros(len(ratings.items)), 0)

    @classmethod
    def baseline(cls, ratings: Ratings) -> Self:
        """Overall mean + item bias + user bias, the biases fitted in turn from zero, items first."""
        rows, columns = ratings.by_user, ratings.by_item
        centre, user_bias, overall = cls(np.zeros(0), DAMPING), np.zeros(len(rows)), rows.value.mean()
        by_item = columns.totals - overall * columns.counts
        for _ in range(ROUNDS):
            centre = cls(
                overall + (by_item - columns.sums(user_bias[columns.index])) / (columns.counts + DAMPING), DAMPING
            )
            user_bias = centre.of_profiles(rows)
        return centre

    def of_profiles(self, rated: Sparse) -> Array:
        """NaN for a profile with no rating under the mean, and 0 under the baseline."""
        if not self.damping:
            return rated.means
        return (rated.totals - rated.sums(self.of_item[rated.index])) / (rated.counts + self.damping)

    def residuals(self, rated: Sparse) -> Sparse:
        left = rated.spread(self.of_profiles(rated))
        np.subtract(rated.value, left, out=left)
        if self.damping:
            left -= self.of_item[rated.index]
        return rated.valued(left)

    def residuals_by_item(self, ratings: Ratings) -> Sparse:
        """The same bits as the transpose of `residuals`, without a second sort."""
        columns = ratings.by_item
        left = self.of_profiles(ratings.by_user)[columns.index]
        np.subtract(columns.value, left, out=left)
        if self.damping:
            left -= columns.spread(self.of_item)
        return columns.valued(left)
