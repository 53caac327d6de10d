"""What calibration knows about a prediction. Everything comes from the predictor's own training ratings."""

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.scale import Thresholds
from recsure.data.sparse import Sparse
from recsure.models.knn.prediction import Predictor
from recsure.uncertainty.evidence import Evidence

PRIOR = 5  # a user's or item's figures start from everyone's, with the weight of this many ratings


class Features:
    def __init__(self, predictor: Predictor, thresholds: Thresholds) -> None:
        ratings = predictor.ratings
        self._predictor, self._thresholds, self._baseline = predictor, thresholds, ratings.baseline
        columns = ratings.by_item
        self._overall, by_item = [], [columns.counts]
        for trait in self._traits(columns.value, self._baseline.residuals_by_item(ratings.by_user, columns).value):
            self._overall.append(trait.mean())
            by_item.append(self._damped(columns.sums(trait), columns.counts, trait.mean()))
        self._of_item = np.stack(by_item, axis=1)

    def _traits(self, values: Array, residuals: Array) -> list[Array]:
        scale, limits = self._predictor.ratings.scale, self._thresholds
        return [values, np.abs(residuals), limits.liked(values), limits.disliked(values), values == scale.high]

    @staticmethod
    def _damped(total: Array, count: Array, overall: float) -> Array:
        return (total + PRIOR * overall) / (count + PRIOR)

    def _of_profiles(self, rated: Sparse) -> Array:
        traits = self._traits(rated.value, self._baseline.residuals(rated).value)
        means = (self._damped(rated.sums(t), rated.counts, m) for t, m in zip(traits, self._overall, strict=True))
        spread = rated.sums(np.abs(rated.value - rated.spread(rated.means))) / (rated.counts + 1)
        return np.stack([rated.counts, spread, *means], axis=1)

    def of(self, evidence: Evidence) -> Array:
        """A row per pair. The first column is the prediction, NaN where there is none."""
        rated, prediction = evidence.profiles.rated, self._predictor.predictions(evidence)
        baseline = evidence.spread(self._baseline.of_profiles(rated)) + self._baseline.of_item[evidence.item]
        shift, variance = np.nan_to_num(evidence.shift), np.nan_to_num(evidence.variance)
        levels = prediction, baseline, prediction - baseline
        of_raters = evidence.raters, evidence.support, variance, shift, abs(shift)
        of_user = evidence.spread(self._of_profiles(rated))
        return np.column_stack([*levels, *of_raters, of_user, self._of_item[evidence.item]])
