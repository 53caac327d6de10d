"""What a rating is expected to be from averages alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.sparse import Sparse

ROUNDS = 10
DAMPING = 5


@dataclass(frozen=True, eq=False)
class Baseline:
    """A part per item plus a part per profile, which is the damped mean of what the item parts leave."""

    of_item: Array
    damping: float

    @classmethod
    def user_means(cls, items: int) -> Self:
        """The plain mean of each user's ratings: no item parts, and no damping."""
        return cls(np.zeros(items), 0)

    @classmethod
    def fitted(cls, by_user: Sparse, by_item: Sparse) -> Self:
        """Overall mean + item bias + user bias, the biases fitted in turn from zero, items first."""
        overall, user_bias = by_user.value.mean(), np.zeros(len(by_user))
        excess = by_item.totals - overall * by_item.counts
        for _ in range(ROUNDS):
            item_bias = (excess - by_item.sums_of(user_bias)) / (by_item.counts + DAMPING)
            baseline = cls(overall + item_bias, DAMPING)
            user_bias = baseline.of_profiles(by_user)
        return baseline

    def of_profiles(self, rated: Sparse) -> Array:
        """Each profile's part. With no rating, a user's mean is NaN and a user's bias is 0."""
        if not self.damping:
            return rated.means
        return (rated.totals - rated.sums_of(self.of_item)) / (rated.counts + self.damping)

    def estimates(self, rated: Sparse, wanted: Sparse) -> Array:
        """The baseline, not clipped, for the items in each profile's row of `wanted`."""
        return wanted.spread(self.of_profiles(rated)) + self.of_item.take(wanted.index)

    def residuals(self, rated: Sparse) -> Sparse:
        """Each rating less its baseline."""
        of_profile = self.of_profiles(rated)
        return rated.mapped(
            lambda some, rows: some.value - some.spread(of_profile[rows]) - self.of_item.take(some.index)
        )

    def residuals_by_item(self, by_user: Sparse, by_item: Sparse) -> Sparse:
        """The same bits as the transpose of `residuals`, without a second sort."""
        of_user = self.of_profiles(by_user)
        return by_item.mapped(
            lambda some, rows: some.value - of_user.take(some.index) - some.spread(self.of_item[rows])
        )
