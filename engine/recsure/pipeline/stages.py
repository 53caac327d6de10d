"""A predictor, a ranker, a kNN and a calibration, fitted together."""

from collections.abc import Callable, Hashable
from copy import copy
from typing import Any, Self

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import NO_RATINGS, Ratings
from recsure.data.sparse import Sparse
from recsure.errors import InputError
from recsure.models.base import name_of
from recsure.models.knn.model import Knn
from recsure.models.knn.settings import KnnSettings
from recsure.models.lists import admitted_lists, ranked_lists
from recsure.models.own import fitted_on, fresh, is_model, is_ready
from recsure.models.specs import Spec
from recsure.uncertainty.calibration import Calibration
from recsure.uncertainty.hits import HitChance
from recsure.uncertainty.listed import ListedCalibration

DEFAULT_PREDICTOR = "knn"


class Stages:
    """It ranks and predicts as any model does. `Pipeline` adds the tables."""

    borrows_predictor = False  # the predictions are not the recommender's own

    def __init__(
        self,
        predictor: Any = DEFAULT_PREDICTOR,
        ranker: Any = "knn",
        *,
        relevant: float | None = None,
        anti_relevant: float | None = None,
        **knn: Any,
    ) -> None:
        self.options, self._thresholds = KnnSettings(**knn), (relevant, anti_relevant)
        self.predictor, _ = model_and_limit(predictor, self.options)
        self.ranker, self.max_dislike = model_and_limit(ranker, self.options)
        if ranker == predictor:
            self.ranker = self.predictor
        if not hasattr(self.predictor, "estimate"):
            raise InputError(f"{name_of(self.predictor)} ranks items, but predicts no ratings. Use knn or bmf")
        own_knns = (each for each in (self.predictor, self.ranker) if isinstance(each, Knn))
        self.knn = next(own_knns, None) or Knn(**self.options.changed(max_dislike=None).given)
        self._calibration: Any = None

    @classmethod
    def of(cls, recommender: Any, **options: Any) -> Self:
        """The pipeline in which this recommender ranks and, if it can, predicts."""
        knn = KnnSettings(**{name: value for name, value in options.items() if name in KnnSettings.declared})
        model, limit = model_and_limit(recommender, knn)
        predicts = hasattr(model, "estimate")
        pipeline = cls(model if predicts else DEFAULT_PREDICTOR, model, **options | {"max_dislike": limit})
        pipeline.borrows_predictor = not predicts
        return pipeline

    def __repr__(self) -> str:
        name = name_of(self.ranker)
        if self.max_dislike is not None:
            name += f"{',' if ':' in name else ':'}max-dislike={self.max_dislike:g}"
        return name if self.predictor is self.ranker or self.borrows_predictor else f"{name}+{name_of(self.predictor)}"

    @property
    def settings(self) -> KnnSettings:
        """kNN's, which on counts and clicks have other defaults once it is fitted."""
        return getattr(self.knn, "in_force", self.knn.settings)

    @property
    def ratings(self) -> Ratings:
        return self.knn.ratings

    def _replace_models(self, by: Callable[[Any], Any]) -> None:
        """Each model is replaced once, whatever roles it has."""
        roles = self.knn, self.predictor, self.ranker
        new = {key: by(model) for key, model in {id(model): model for model in roles}.items()}
        self.knn, self.predictor, self.ranker = (new[id(model)] for model in roles)
        self._calibration = None

    def unfitted(self) -> Self:
        (other := copy(self))._replace_models(fresh)
        return other

    def is_fitted_on(self, ratings: Ratings) -> bool:
        return self.knn.is_fitted_on(ratings)

    def fit(self, ratings: Ratings) -> Self:
        """Fit the models. One that has learned from other ratings is left as it is, and a fresh one takes its place."""
        self._replace_models(lambda model: fitted_on(model, ratings))
        self.thresholds = ratings.scale.thresholds(*self._thresholds)
        self._calibration = ratings.shared.find(self._calibration_key(self.ranker))
        self._check_limit()
        return self

    def _check_limit(self) -> None:
        """A limit needs chances of a dislike, which are learned now, before any list is asked for."""
        if self.max_dislike is not None and (reason := self.why_no_dislikes()):
            raise InputError(f"`max_dislike=` cannot be applied. {reason}")

    def why_no_dislikes(self) -> str:
        """A sentence, or nothing if there are chances of a dislike."""
        return NO_RATINGS if self.is_of_clicks else self._learned().missing_reason

    @property
    def is_of_clicks(self) -> bool:
        return self.ratings.feedback == "clicks"

    @property
    def is_calibrated(self) -> bool:
        return self._calibration is not None

    def _calibration_key(self, ranker: Any) -> Hashable:
        """Pipelines with equal keys share a calibration. It holds its models, so a user's own can go by its id."""
        subjects = self.knn if self.is_of_clicks else self.predictor, ranker
        identities = (getattr(each, "identity", None) or id(each) for each in subjects)
        order = self.settings if self.is_of_clicks or (ranker is self.knn is not self.predictor) else None
        return self.thresholds, self.options.seed, order, *identities

    def calibration(self) -> Any:
        """A Calibration or its like. It takes seconds to learn, so that waits until it is wanted."""
        if reason := self._learned().missing_reason:
            work.note(reason)
        return self._calibration

    def _learned(self) -> Any:
        ratings, predictor, seed = self.ratings, self.predictor, self.options.seed

        def of_predictor() -> Calibration:
            unfitted = predictor.without_reliability if isinstance(predictor, Knn) else lambda: fresh(predictor)
            return Calibration(ratings, predictor, unfitted, self.thresholds, seed)

        def learn() -> Any:
            if self.is_of_clicks:
                return HitChance(ratings, copy(self), self.unfitted, seed)
            plain = ratings.shared.get(self._calibration_key(predictor), of_predictor)
            if self.ranker is predictor:
                return plain
            ranker = _Bare(self.ranker)
            return ListedCalibration(plain, ratings, ranker, lambda: _Bare(fresh(self.ranker)), self.thresholds, seed)

        with work.locally():
            self._calibration = self._calibration or ratings.shared.get(self._calibration_key(self.ranker), learn)
        return self._calibration

    def rank(self, profiles: Profiles, n: int) -> Array:
        least = 0 if self.ranker is self.knn else self.settings.min_reliability
        if not least and self.max_dislike is None:
            return ranked_lists(self.ranker, profiles, n)

        def admits(few: Profiles, wanted: Sparse) -> Array:
            knn, is_fine = self.knn.predictor, np.ones(len(wanted.index), bool)
            if least:
                is_fine &= knn.measure.reliability(knn.evidence(few, wanted)) >= least
            if self.max_dislike is not None:
                is_fine &= self.calibration().chance_of_dislike(few, wanted) <= self.max_dislike
            return is_fine

        return admitted_lists(self.ranker, profiles, n, admits)

    def estimate(self, profiles: Profiles, wanted: Sparse) -> Array:
        return self.predictor.estimate(profiles, wanted)

    def warm_up(self) -> None:
        """Load the kernels of kNN's lists. A single answer does without them, but is quicker once they are there."""
        self.knn.rank(self.ratings.profiles(np.zeros(2, np.int64)), 1)

    def hit_signals(self, profiles: Profiles, listed: Array) -> list[Array]:
        """The share of the neighbours who chose each listed item, and the ranker's score if it tells."""
        exposure = np.zeros(listed.shape)
        exposure[listed >= 0] = self.knn.signals(profiles, Sparse.of_lists(listed, profiles.rated.width))["exposure"]
        return [exposure, *([self.ranker.scores_of(profiles, listed)] if hasattr(self.ranker, "scores_of") else [])]

    def _prepared(self, ranker: Any, calibrated: bool) -> Self:
        """This pipeline or a copy with another ranker, with everything learned that blocks of work will need."""
        other = self
        if ranker is not None and ranker is not self.ranker:
            other = copy(self)
            model, other.max_dislike = model_and_limit(ranker, self.options.changed(max_dislike=self.max_dislike))
            other.ranker = (
                model if model is self.predictor or is_ready(model, self.ratings) else fitted_on(model, self.ratings)
            )
            other._calibration = None
            other._check_limit()
        if calibrated:
            self._latest = other.calibration()  # while it is held, the next request finds it among what is shared
        return other


class _Bare:
    """A ranker alone, with its lists in the usual shape."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def fit(self, ratings: Ratings) -> None:
        self._model.fit(ratings)

    def rank(self, profiles: Profiles, n: int) -> Array:
        return ranked_lists(self._model, profiles, n)


def model_and_limit(given: Any, options: KnnSettings) -> tuple[Any, float | None]:
    """The model that a SPEC names or a function builds, or else the model itself; and its limit on dislikes."""
    if isinstance(given, str | Spec):
        spec = Spec.parse(given) if isinstance(given, str) else given
        return spec.build(options), options.max_dislike if spec.max_dislike is None else spec.max_dislike
    model = given() if callable(given) and not is_model(given) else given
    if not is_model(model):
        raise InputError(f"{given!r} is not a recommender: give a name such as 'pop', or a model with fit and rank")
    if isinstance(model, Stages) and model.knn is model.predictor is model.ranker:
        return model.knn, options.max_dislike if model.max_dislike is None else model.max_dislike
    return model, options.max_dislike
