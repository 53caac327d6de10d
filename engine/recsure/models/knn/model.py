"""`knn`: user kNN, with a prediction and a reliability for each pair."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.models.base import Model
from recsure.models.knn import ordering
from recsure.models.knn.prediction import KnnPredictor
from recsure.models.knn.settings import KnnSettings
from recsure.models.registry import register
from recsure.uncertainty.evidence import Evidence
from recsure.uncertainty.factors import Measure


@register
class Knn(Model[KnnSettings]):
    """A `measure` replaces the paper's reliability."""

    name, settings_type = "knn", KnnSettings
    description = "user kNN with reliability"
    grid, nested_setting = {"shrink": (0, 25, 100, 400), "k": (25, 50, 100, 200, 400)}, "k"
    signals_at_once = 8192  # profiles: on very sparse data, fewer would spend their time in Python

    def __init__(self, *, measure: Measure | None = None, **settings: Any) -> None:
        super().__init__(**settings)
        self._measure = measure

    @classmethod
    def inherited(cls, options: Mapping[str, Any], parameters: Mapping[str, Any]) -> dict[str, Any]:
        """A request's neighbour options are all meant for kNN, but a preset in its SPEC sets the three numbers."""
        overridden = ("max_dislike", *(("k", "shrink", "min_overlap") if "preset" in parameters else ()))
        return {name: value for name, value in options.items() if name not in overridden}

    def unfitted(self) -> Self:
        return type(self)(measure=self._measure, **self.settings.given)

    def without_reliability(self) -> Self:
        """An unfitted model for predictions and signals alone. Any medians will do, so none are sampled."""
        return type(self)(**self.settings.without_medians().given)

    @property
    def identity(self) -> Hashable:
        return self.name, self.settings.without_order(), id(self._measure)

    def _learn(self, ratings: Ratings) -> None:
        in_force = self.in_force = self.settings.suited_to(ratings.feedback)
        self.predictor = ratings.shared.get(self.identity, lambda: KnnPredictor(ratings, in_force, self._measure))

    @property
    def falls_back(self) -> bool:
        """Whether its lists can hold items that no neighbour rated."""
        return self.in_force.sort == "likely" and self.in_force.centre == "baseline"

    def top(self, profiles: Profiles, n: int) -> Iterator[Evidence]:
        """The evidence for each profile's top n, a few profiles at a time."""
        return ordering.best(self.predictor, profiles, self.in_force, min(n, profiles.rated.width))

    def rank(self, profiles: Profiles, n: int) -> Array:
        return np.concatenate([best.pairs.padded(n, best.item, -1) for best in self.top(profiles, n)])

    def estimate(self, profiles: Profiles, wanted: Sparse) -> Array:
        return self.predictor.predictions(self.predictor.evidence(profiles, wanted))

    def signals(self, profiles: Profiles, wanted: Sparse) -> dict[str, Array]:
        """What calibration may learn from, for each entry of `wanted`."""
        evidence = self.predictor.evidence_without_neighbours(profiles, wanted)
        shift = np.nan_to_num(evidence.shift)
        return {
            "prediction": self.predictor.predictions(evidence),
            "raters": evidence.raters,
            "support": evidence.support,
            "variance": np.nan_to_num(evidence.variance),
            "shift": shift,
            "size of shift": abs(shift),
            "exposure": evidence.support / evidence.spread(evidence.neighbours.totals + self.predictor.half_support),
        }

    def figures(self, evidence: Evidence) -> dict[str, Array]:
        """The columns that kNN gives for each pair."""
        return {
            "prediction": self.predictor.predictions(evidence),
            "reliability": self.predictor.measure.reliability(evidence),
            "raters": evidence.raters.astype(np.int64),
            "support": evidence.support,
            "variance": evidence.variance,
        }
