"""Absolute figures for each prediction: its expected error, an 80% range, and the chances of a like and a dislike."""

from collections.abc import Callable
from typing import Any

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.scale import Thresholds
from recsure.data.sparse import Sparse
from recsure.reporting.columns import RANGE_LEVEL
from recsure.uncertainty.examples import CALIBRATING, examples
from recsure.uncertainty.features import PREDICTION, Features, Predictor
from recsure.uncertainty.trees import Trees, importing_trees

COLUMNS = ("expected_error", "low", "high", "p_like", "p_dislike")
LEAST_EXAMPLES = 1000
RISING, FALLING = (1, 1), (-1, -1)  # how a chance must move with the prediction, which is the first two features
MOST_SPARE = 12_000


class Calibration:
    """With too few examples, `missing_reason` says so and every figure is NaN."""

    columns: tuple[str, ...] = COLUMNS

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
        self.missing_reason, predicted = "", np.empty(0, np.int64)
        if len(ratings) >= LEAST_EXAMPLES:
            with importing_trees():
                features, real, _ = examples(ratings, unfitted, thresholds, seed)
            predicted = np.flatnonzero(~np.isnan(features[:, PREDICTION]))
        if len(predicted) < LEAST_EXAMPLES:
            self.missing_reason = (
                f"Too little data to calibrate: it takes {LEAST_EXAMPLES:,} ratings that can be predicted"
            )
            return
        self._examples = features
        self._features = Features(ratings, predictor, thresholds)
        error = np.abs(real - features[:, PREDICTION]) / self._scale.range
        spare, taught = np.split(
            np.random.default_rng(seed).permutation(predicted), [min(len(predicted) // 5, MOST_SPARE)]
        )
        lessons = [
            (taught, error, ()),
            (slice(None), thresholds.liked(real), RISING),
            (slice(None), thresholds.disliked(real), FALLING),
        ]
        with work.sharing_cores(len(lessons)):
            self._error, self._like, self._dislike = work.map_blocks(_learn, features, lessons, CALIBRATING)
        # The range is ± a multiple of the expected error, set on the spare examples for each level of that error.
        expected, error = self._error(features[spare]), error[spare]
        levels = np.array_split(np.argsort(expected, kind="stable"), min(10, max(1, len(spare) // 2000)))
        self._levels = [np.median(expected[level]) for level in levels]
        self._multiples = [np.quantile(error[level] / expected[level], RANGE_LEVEL) for level in levels]

    def figures(self, profiles: Profiles, wanted: Sparse) -> dict[str, Array]:
        """The COLUMNS for each entry of `wanted`; NaN where there is no prediction."""
        if self.missing_reason or not len(wanted.index):
            return {name: np.full(len(wanted.index), np.nan) for name in COLUMNS}
        features, scale = self._features.of(profiles, wanted), self._scale
        prediction, expected, dislike = features[:, PREDICTION], self._error(features), self._dislike(features)
        reach = expected * np.interp(expected, self._levels, self._multiples) * scale.range
        low, high = (np.clip(prediction + sign * reach, scale.low, scale.high) for sign in (-1, 1))
        columns = expected * scale.range, low, high, np.minimum(self._like(features), 1 - dislike), dislike
        return {name: np.where(np.isnan(prediction), np.nan, each) for name, each in zip(COLUMNS, columns, strict=True)}

    def chance_of_dislike(self, profiles: Profiles, wanted: Sparse) -> Array:
        """`p_dislike`, also where there is no prediction: then from what is known of the user and of the item."""
        return self._dislike(self._features.of(profiles, wanted)) if len(wanted.index) else np.empty(0)

    def chances_of_examples(self, rows: Array) -> tuple[Array, Array]:
        """`p_like` and `p_dislike` for these of the examples that it learned from."""
        return self._like(self._examples[rows]), self._dislike(self._examples[rows])


def _learn(features: Array, lesson: tuple[Any, Array, tuple[int, ...]]) -> Trees:
    rows, targets, trends = lesson
    return Trees(features[rows], targets[rows], trends)
