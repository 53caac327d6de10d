"""Absolute figures for each prediction: its expected error, an 80% range, and the chances of a like and a dislike."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
lazy from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure._runtime.machine import one_thread
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.scale import Thresholds
from recsure.data.sparse import Sparse
from recsure.reporting.columns import RANGE_LEVEL
from recsure.uncertainty.examples import CALIBRATING, examples
from recsure.uncertainty.features import Features, Predictor

COLUMNS = ("expected_error", "low", "high", "p_like", "p_dislike")
LEAST_EXAMPLES = 1000


class Calibration:
    """With too few examples, `missing_reason` says so and every figure is NaN."""

    columns = COLUMNS

    def __init__(
        self,
        ratings: Ratings,
        predictor: Predictor,
        unfitted: Callable[[], Predictor],
        thresholds: Thresholds,
        seed: int,
    ) -> None:
        """`predictor` is fitted on the ratings, and `unfitted` makes another like it."""
        self._scale = ratings.scale
        self.missing_reason, real = "", np.empty(0)
        if len(ratings) >= LEAST_EXAMPLES:
            features, real = examples(ratings, unfitted, thresholds, seed)
        if len(real) < LEAST_EXAMPLES:
            self.missing_reason = (
                f"Too little data to calibrate: it takes {LEAST_EXAMPLES:,} ratings that can be predicted"
            )
            work.note(self.missing_reason)
            return
        self._features = Features(ratings, predictor, thresholds)
        error, spare = np.abs(real - features[:, 0]) / self._scale.range, len(real) // 5
        targets = [
            (error, slice(spare, None)),
            (thresholds.liked(real), slice(None)),
            (thresholds.disliked(real), slice(None)),
        ]
        self._error, self._like, self._dislike = work.map_blocks(_learn, features, targets, CALIBRATING)
        # The range is ± a multiple of the expected error, set on the spare examples for each level of that error.
        expected = self._error(features[:spare])
        levels = np.array_split(np.argsort(expected, kind="stable"), min(10, max(1, spare // 1000)))
        self._levels = [np.median(expected[level]) for level in levels]
        self._multiples = [np.quantile(error[level] / expected[level], RANGE_LEVEL) for level in levels]

    def figures(self, profiles: Profiles, wanted: Sparse) -> dict[str, Array]:
        if self.missing_reason or not len(wanted.index):
            return {name: np.full(len(wanted.index), np.nan) for name in COLUMNS}
        features, scale = self._features.of(profiles, wanted), self._scale
        prediction, expected = features[:, 0], self._error(features)
        reach = expected * np.interp(expected, self._levels, self._multiples) * scale.range
        like, dislike = self._like(features), self._dislike(features)
        total = np.maximum(like + dislike, 1)
        low, high = np.maximum(prediction - reach, scale.low), np.minimum(prediction + reach, scale.high)
        columns = expected * scale.range, low, high, like / total, dislike / total
        return {name: np.where(np.isnan(prediction), np.nan, each) for name, each in zip(COLUMNS, columns, strict=True)}


def _learn(features: Array, target: tuple[Array, slice]) -> Callable[[Array], Array]:
    """Small boosted trees: for a chance if the target is true or false, else for a positive mean."""
    values, features = target[0][target[1]], features[target[1]]
    if min(np.count_nonzero(values), np.count_nonzero(values != values[0]), np.count_nonzero(values != 1)) < 10:
        return partial(_constant, max(values.mean(), 1e-9))
    size = {"max_leaf_nodes": int(np.clip(np.sqrt(len(values)) / 14, 4, 31)), "max_iter": 100, "min_samples_leaf": 100}
    options = {**size, "learning_rate": 0.1, "max_bins": 127, "early_stopping": len(values) < 50_000, "random_state": 0}
    kind = HistGradientBoostingClassifier if values.dtype == bool else partial(HistGradientBoostingRegressor, "poisson")
    with one_thread("openmp"):
        return partial(_apply, kind(**options).fit(features, values))


def _constant(value: float, features: Array) -> Array:
    return np.full(len(features), value)


def _apply(model: Any, features: Array) -> Array:
    with one_thread("openmp"):
        return model.predict_proba(features)[:, 1] if hasattr(model, "predict_proba") else model.predict(features)
