"""A quick estimate of the chance that a user would not dislike an item."""

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.models.liking import LENIENCY, liking_curve, normal_cdf
from recsure.models.strongest import products_at, strongest_links, thinned

LINKS, LINKS_IN_ALL = 200, 20_000_000
SHRINK = 120  # added to an item's squared residuals, so that a few raters give a small cosine
GAIN, DAMPING = 2.4, 0.03  # the prediction is the baseline + GAIN · Σ cosine² · residual / (Σ cosine² + DAMPING)
USER_PRIOR, ITEM_PRIOR = 10, 20  # ratings of the usual spread that each user and item starts with


class Dislikes:
    """A rating is taken as normal around an item-kNN prediction, and wider where the user's or item's ratings vary.

    Residuals are in units of their standard deviation.
    """

    def __init__(self, ratings: Ratings, doing: str) -> None:
        self._baseline, self._unit = ratings.baseline, liking_curve(ratings)[1]
        self._edge = ratings.scale.thresholds().anti_relevant + LENIENCY * ratings.scale.range
        residuals = thinned(self._residuals(ratings.by_user))
        counts, squares = (np.bincount(residuals.index, each, residuals.width) for each in (None, residuals.value**2))
        self._spreads = np.sqrt((squares + ITEM_PRIOR) / (counts + ITEM_PRIOR))
        scaled = residuals.valued(residuals.value / np.sqrt(squares + SHRINK)[residuals.index])
        links = min(LINKS, LINKS_IN_ALL // int(np.count_nonzero(counts)) + 1)
        cosines = strongest_links(scaled.transposed(), scaled, links, doing)
        self._weights = cosines.valued(cosines.value**2)

    def _residuals(self, rated: Sparse) -> Sparse:
        return rated.valued(np.round(self._baseline.residuals(rated).value / self._unit, 9))

    def chance_of_none(self, rated: Sparse, wanted: Sparse) -> Array:
        """For each item in a profile's row of `wanted`."""
        residuals, ones = self._residuals(rated), rated.valued(np.ones(len(rated.value)))
        pull, support = (products_at(each, self._weights, wanted) for each in (residuals, ones))
        margin = (self._baseline.estimates(rated, wanted) - self._edge) / self._unit + GAIN * pull / (support + DAMPING)
        own_spread = np.sqrt((rated.sums(residuals.value**2) + USER_PRIOR) / (rated.counts + USER_PRIOR))
        return normal_cdf(margin / (wanted.spread(own_spread) * self._spreads[wanted.index]))
