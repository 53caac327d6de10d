"""Recommenders that exist only in an evaluation, such as the skylines, which read the test ratings."""

from abc import abstractmethod

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.scale import Thresholds
from recsure.data.sparse import Sparse
from recsure.evaluation.folds import Fold
from recsure.models.base import Model
from recsure.models.registry import Catalogue
from recsure.settings import Settings


class Oracle(Model[Settings]):
    """Its lists are made beforehand, with the fold in view."""

    settings_type = Settings
    _lists: Sparse

    def _learn(self, ratings: Ratings) -> None:
        """There is nothing to learn from the training ratings alone."""

    @abstractmethod
    def look_at(self, fold: Fold) -> None:
        """Make the lists."""

    def rank(self, profiles: Profiles, n: int) -> Array:
        lists = self._lists.take(profiles.users)
        return lists.padded(n, lists.index, -1)


class Skyline(Oracle):
    """The user's relevant test items, best first: the most that any recommender could reach."""

    name, description = "skyline", "the best possible lists"

    def _merit(self, ratings: Array, thresholds: Thresholds) -> Array:
        return np.where(thresholds.liked(ratings), ratings, np.nan)

    def look_at(self, fold: Fold) -> None:
        hits = fold.test.valued(self._merit(fold.test.value, fold.thresholds))
        hits = hits.where(~np.isnan(hits.value) & fold.train.candidates[hits.index])
        order = np.lexsort((-hits.value, hits.rows()))
        self._lists = Sparse(hits.starts, hits.index[order], hits.value[order], hits.width)


class AntiSkyline(Skyline):
    """The anti-relevant ones, worst first."""

    name, description = "anti-skyline", "the worst possible lists"

    def _merit(self, ratings: Array, thresholds: Thresholds) -> Array:
        return np.where(thresholds.disliked(ratings), -ratings, np.nan)


SKYLINES: Catalogue = {model.name: model for model in (Skyline, AntiSkyline)}
