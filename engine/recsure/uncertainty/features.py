"""What calibration knows about a prediction. Everything comes from the predictor's own training ratings."""

from typing import Protocol

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.scale import Thresholds
from recsure.data.sparse import Sparse

PRIOR = 5  # a user's or item's figures start from everyone's, with the weight of this many ratings
QUANTILES = np.linspace(0.01, 0.99, 30)  # they find the levels that ratings usually take
TRAITS = 5  # of a user or an item: see `_totals`
PREDICTION = 1  # its column


class Predictor(Protocol):
    """Any model that predicts ratings. It may also have `signals(profiles, wanted)`: its evidence, as named arrays."""

    def fit(self, ratings: Ratings) -> object: ...

    def estimate(self, profiles: Profiles, wanted: Sparse) -> Array: ...


class Features:
    def __init__(self, ratings: Ratings, predictor: Predictor, thresholds: Thresholds) -> None:
        self._scale, self._baseline = ratings.scale, ratings.baseline
        self._predictor, self._thresholds = predictor, thresholds
        by_item = ratings.by_item
        self._levels = np.unique(np.quantile(by_item.value[:: len(ratings) // 10_000 + 1], QUANTILES, method="nearest"))
        residuals, totals = ratings.residuals_by_item.value, np.zeros((len(by_item), TRAITS))

        def add_up(some: Sparse, items: slice) -> None:
            totals[items] = self._totals(some, residuals[by_item.entries(items)])

        by_item.by_slices(add_up)
        self._overall = totals.sum(axis=0) / len(ratings)
        self._of_item = np.column_stack([by_item.counts, self._damped_means(by_item, totals)])

    def _totals(self, rows: Sparse, residuals: Array) -> Array:
        """For each row, the sums of what is averaged over a user's or an item's ratings."""
        limits, values = self._thresholds, rows.value
        traits = values, np.abs(residuals), limits.liked(values), limits.disliked(values), values == self._scale.high
        return np.column_stack([rows.sums(trait) for trait in traits])

    def _damped_means(self, rows: Sparse, totals: Array) -> Array:
        return (totals + PRIOR * self._overall) / (rows.counts[:, None] + PRIOR)

    def _of_profiles(self, rated: Sparse) -> Array:
        totals = self._totals(rated, self._baseline.residuals(rated).value)
        spread = rated.sums(np.abs(rated.value - rated.spread(rated.means))) / (rated.counts + 1)
        return np.column_stack([rated.counts, spread, self._damped_means(rated, totals)])

    def of(self, profiles: Profiles, wanted: Sparse) -> Array:
        """A row per pair. It starts with the prediction or else the baseline, and then the prediction or else NaN."""
        predictor, baseline = self._predictor, self._baseline.estimates(profiles.rated, wanted)
        signals = dict(predictor.signals(profiles, wanted)) if hasattr(predictor, "signals") else {}
        prediction = signals.pop("prediction") if "prediction" in signals else predictor.estimate(profiles, wanted)
        guess = np.where(np.isnan(prediction), baseline, prediction)
        of_user, of_item = wanted.spread(self._of_profiles(profiles.rated)), self._of_item[wanted.index]
        off_level = np.abs(guess[:, None] - self._levels).min(axis=1)  # no rating can be nearer than this
        of_pair = guess, prediction, baseline, guess - baseline, off_level
        return np.column_stack([*of_pair, *signals.values(), of_user, of_item])
