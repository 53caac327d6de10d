"""A predictor, a ranker and a calibration, fitted together: what the screens, the commands and Python ask."""

from collections.abc import Iterator
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from recsure._runtime import work
from recsure._runtime.arrays import Array, joined, stable_order
from recsure._runtime.machine import require_memory
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.search import matching
from recsure.data.sparse import Sparse
from recsure.errors import InputError
from recsure.io.load import Data
from recsure.io.pairs import load_pairs
from recsure.models.base import name_of
from recsure.models.knn import ordering
from recsure.models.knn.absence import why_no_neighbours
from recsure.models.knn.model import Knn
from recsure.models.knn.reasons import Reasons, raters_of, reasons
from recsure.models.knn.settings import KnnSettings
from recsure.models.own import fresh, is_model, is_ready
from recsure.models.specs import Spec
from recsure.uncertainty.calibration import Calibration
from recsure.uncertainty.evidence import Evidence
from recsure.uncertainty.factors import Measure

type Columns = dict[str, Array]

GUEST = "guest"
ROW_BYTES = 200
MOST_MATCHES = 500
WITHOUT_RATERS = {"raters": 0, "reliability": 0.0, "support": 0.0}  # any other figure is missing then


class Pipeline:
    """The `ranker` chooses the items, and the `predictor` predicts their ratings. Each is a SPEC or a model.

    Neighbours, reliability and explanations always come from a kNN. The keywords are the options of `knn`.
    """

    def __init__(
        self,
        predictor: Any = "knn",
        ranker: Any = "knn",
        *,
        relevant: float | None = None,
        anti_relevant: float | None = None,
        **knn: Any,
    ) -> None:
        self.options, self._thresholds = KnnSettings(**knn), (relevant, anti_relevant)
        self.predictor = as_model(predictor, self.options)
        self.ranker = self.predictor if ranker == predictor else as_model(ranker, self.options)
        if not hasattr(self.predictor, "estimate"):
            raise InputError(f"{name_of(self.predictor)} ranks items, but predicts no ratings. Use one that does: knn")
        own_knns = (each for each in (self.predictor, self.ranker) if isinstance(each, Knn))
        self.knn = next(own_knns, None) or Knn(**knn)
        self._calibration: Calibration | None = None

    @classmethod
    def of(cls, recommender: Any, **options: Any) -> Self:
        """The pipeline in which this recommender ranks and, if it can, predicts."""
        knn = KnnSettings(**{name: value for name, value in options.items() if name in KnnSettings.declared})
        model = as_model(recommender, knn)
        return cls(model if hasattr(model, "estimate") else "knn", model, **options)

    def __repr__(self) -> str:
        ranker = name_of(self.ranker)
        return ranker if self.predictor is self.ranker else f"{ranker}+{name_of(self.predictor)}"

    @property
    def settings(self) -> KnnSettings:
        return self.knn.settings

    @property
    def ratings(self) -> Ratings:
        return self.knn.ratings

    def _models(self) -> list[Any]:
        """Each model once, whatever roles it has."""
        return list({id(each): each for each in (self.knn, self.predictor, self.ranker)}.values())

    def unfitted(self) -> Self:
        other, copies = copy(self), {id(each): fresh(each) for each in self._models()}
        other.knn, other.predictor, other.ranker = (copies[id(m)] for m in (self.knn, self.predictor, self.ranker))
        other._calibration = None
        return other

    def is_fitted_on(self, ratings: Ratings) -> bool:
        return self.knn.is_fitted_on(ratings)

    def fit(self, ratings: Ratings) -> Self:
        """Fit the models. A built-in one that is fitted on these ratings already stays as it is."""
        for model in self._models():
            if not (hasattr(model, "is_fitted_on") and model.is_fitted_on(ratings)):
                model.fit(ratings)
        self.thresholds = ratings.scale.thresholds(*self._thresholds)
        self._calibration_key = Calibration, getattr(self.predictor, "identity", None) or object(), self.thresholds
        self._calibration = ratings.shared.find(self._calibration_key)
        return self

    @property
    def is_calibrated(self) -> bool:
        return self._calibration is not None

    def calibration(self) -> Calibration:
        """It takes seconds to learn, so that happens when it is first wanted."""
        if self._calibration is None:
            ratings, predictor = self.ratings, self.predictor
            self._calibration = ratings.shared.get(
                self._calibration_key,
                lambda: Calibration(ratings, predictor, lambda: fresh(predictor), self.thresholds, self.settings.seed),
            )
        return self._calibration

    def rank(self, profiles: Profiles, n: int) -> Array:
        return np.concatenate([best.pairs.padded(n, best.item, -1) for best in self._top(profiles, n)])

    def estimate(self, profiles: Profiles, wanted: Sparse) -> Array:
        return self.predictor.estimate(profiles, wanted)

    def neighbours(self, user: Any) -> pd.DataFrame:
        """A user's neighbours, nearest first, with their similarity and overlap."""
        found = self.knn.predictor.neighbours(self._profile(user))
        labels = self.ratings.users[found.nearest.index]
        return pd.DataFrame({"neighbour": labels, "similarity": found.nearest.value, "overlap": found.overlap})

    def recommend(self, user: Any, n: int = 10, *, ranker: Any = None, calibrated: bool = False) -> pd.DataFrame:
        """The top n for a user's id, a guest's {item: rating}, or a profile. A `ranker` replaces the pipeline's."""
        profile = self._profile(user)
        return self._labelled(self._prepared(ranker, calibrated)._rows(profile, _count(n), calibrated))

    def recommend_all(self, n: int = 10, *, ranker: Any = None, calibrated: bool = False) -> pd.DataFrame:
        rows = len(self.ratings.users) * min(_count(n), len(self.ratings.items))
        require_memory(ROW_BYTES * rows, f"a table of {rows:,} recommendations (recommend_blocks streams them)")
        return self._labelled(joined(self._all_rows(n, ranker, calibrated)))

    def recommend_blocks(self, n: int = 10, *, ranker: Any = None, calibrated: bool = False) -> Iterator[pd.DataFrame]:
        """The rows of `recommend_all`, a few users at a time."""
        return map(self._labelled, self._all_rows(n, ranker, calibrated))

    def search(self, profile: Profiles, text: str, *, calibrated: bool = False) -> pd.DataFrame:
        """Rows as `recommend` gives, for the most rated items that match the text, and the user's own rating."""
        ratings = self.ratings
        names = [each for each in (ratings.items.labels, ratings.titles) if each is not None]
        items = matching(names, text, ratings.item_counts)[:MOST_MATCHES]
        table = self._labelled(self._rows_of(self.knn.predictor.evidence_of_items(profile, items), calibrated))
        return table.assign(rank=np.nan, rated=profile.rated.lookup(np.zeros(len(items), np.int64), items))

    def predict(self, pairs: Data, *, calibrated: bool = False) -> pd.DataFrame:
        """A row for each (user, item) of a DataFrame or file, in its order. Unknown ids get no prediction."""
        ratings, rows = self.ratings, load_pairs(pairs, self.ratings.origin.options)
        labels = {"user": rows.user.cast(pa.string()).to_pandas(), "item": rows.item.cast(pa.string()).to_pandas()}
        figures = self.figures_for(ratings.users.find(rows.user), ratings.items.find(rows.item), calibrated)
        return pd.DataFrame(labels | figures, copy=False)

    def figures_for(self, users: Array, items: Array, calibrated: bool) -> Columns:
        """The columns of `predict` for pairs of numbers in any order, where −1 is an unknown id."""
        known = np.flatnonzero((users >= 0) & (items >= 0))
        if len(known) < len(users):
            work.note(
                f"{len(users) - len(known):,} of {len(users):,} pairs get no prediction: {(users < 0).sum():,} have "
                f"an unknown user and {(items < 0).sum():,} an unknown item"
            )
        known = known[stable_order(users[known])]
        blocks = self.ratings.pair_blocks(users[known], items[known])
        parts = work.map_blocks(_predict_block, (self._prepared(None, calibrated), calibrated), blocks, "Predicting")
        columns = {}
        for name, found in joined(parts).items():
            columns[name] = np.full(len(users), WITHOUT_RATERS.get(name, np.nan))
            columns[name][known] = found
        return columns

    def explain(self, user: Any, item: Any) -> pd.DataFrame:
        """The raters behind kNN's prediction, nearest first. Their contributions add up to the neighbours' shift."""
        number = self.ratings.items.number(item)
        raters = raters_of(self.knn.predictor, self._profile(user), number)
        if raters.empty:
            work.note(f"None of the neighbours rated item {item}")
        return raters

    def reasons(self, profile: Profiles, item: Any) -> Reasons:
        return reasons(self.knn.predictor, profile, self.ratings.items.number(item))

    def why_no_neighbours(self, profile: Profiles) -> str:
        """A sentence, or nothing if the profile has neighbours."""
        if len(self.knn.predictor.neighbours(profile).overlap):
            return ""
        return f"No neighbours: {why_no_neighbours(self.ratings, profile, self.settings)}."

    def _profile(self, user: Any) -> Profiles:
        """The user's profile, with a note if it has no neighbours."""
        if isinstance(user, Profiles):
            return user
        profile = self.ratings.profile(user)
        if reason := self.why_no_neighbours(profile):
            work.note(reason)
        return profile

    def _prepared(self, ranker: Any, calibrated: bool) -> Self:
        """This pipeline or a copy with another ranker, with everything learned that blocks of work will need."""
        if calibrated:
            self.calibration()
        if ranker is None:
            return self
        other = copy(self)
        other.ranker = as_model(ranker, self.options)
        if not is_ready(other.ranker, self.ratings):
            other.ranker = fresh(other.ranker)
            other.ranker.fit(self.ratings)
        return other

    def _top(self, profiles: Profiles, n: int) -> Iterator[Evidence]:
        if self.ranker is self.knn:
            return self.knn.top(profiles, n)
        n = min(n, profiles.rated.width)
        return ordering.ranked_by(self.ranker, self.knn.predictor, profiles, self.settings.min_reliability, n)

    def _all_rows(self, n: int, ranker: Any, calibrated: bool) -> Iterator[Columns]:
        shared = self._prepared(ranker, calibrated), _count(n), calibrated
        return work.map_blocks(_recommend_block, shared, self.ratings.blocks(), "Recommending")

    def _rows(self, profiles: Profiles, n: int, calibrated: bool) -> Columns:
        return self._rows_of(Evidence.joined(list(self._top(profiles, n)), profiles), calibrated)

    def _rows_of(self, evidence: Evidence, calibrated: bool) -> Columns:
        """Pairs as rows of recommendations, with users and items still as numbers."""
        profiles, pairs, figures = evidence.profiles, evidence.pairs, self.knn.figures(evidence)
        rows = {"user": pairs.spread(profiles.users), "rank": pairs.positions() + 1, "item": pairs.index}
        rows |= {name: figures[name] for name in ("prediction", "reliability", "raters")}
        if self.predictor is not self.knn:
            rows["prediction"] = self.estimate(profiles, pairs)
        return rows | (self.calibration().figures(profiles, pairs) if calibrated else {})

    def _labelled(self, rows: Columns) -> pd.DataFrame:
        ratings, users, items = self.ratings, rows.pop("user"), rows.pop("item")
        labels = {
            "user": ratings.users[users] if (users >= 0).all() else GUEST,
            "rank": rows.pop("rank"),
            "item": ratings.items[items],
            "title": ratings.titles_of(items),
        }
        return pd.DataFrame(labels | rows, copy=False)


class UserKNN(Pipeline):
    """The pipeline in which one user kNN does everything. A `measure` replaces the paper's reliability."""

    def __init__(
        self,
        *,
        measure: Measure | None = None,
        relevant: float | None = None,
        anti_relevant: float | None = None,
        **settings: Any,
    ) -> None:
        knn = Knn(measure=measure, **settings)
        super().__init__(knn, knn, relevant=relevant, anti_relevant=anti_relevant, **settings)


def as_model(given: Any, options: KnnSettings) -> Any:
    """The model that a SPEC names or a function builds, or else the model itself."""
    if isinstance(given, str | Spec):
        return (Spec.parse(given) if isinstance(given, str) else given).build(options)
    model = given() if callable(given) and not is_model(given) else given
    if not is_model(model):
        raise InputError(f"{given!r} is not a recommender: give a name such as 'pop', or a model with fit and rank")
    return model.knn if isinstance(model, UserKNN) else model


def _count(n: int) -> int:
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"n must be a whole number of at least 1, not {n!r}")
    return int(n)


def _recommend_block(shared: tuple[Pipeline, int, bool], users: Array) -> Columns:
    pipeline, n, calibrated = shared
    return pipeline._rows(pipeline.ratings.profiles(users), n, calibrated)


def _predict_block(shared: tuple[Pipeline, bool], block: tuple[Array, Sparse]) -> Columns:
    (pipeline, calibrated), (users, wanted) = shared, block
    knn, profiles = pipeline.knn, pipeline.ratings.profiles(users)
    if pipeline.predictor is knn:
        figures = knn.figures(knn.predictor.evidence(profiles, wanted))
    else:
        figures = {"prediction": pipeline.estimate(profiles, wanted)}
    return figures | (pipeline.calibration().figures(profiles, wanted) if calibrated else {})
