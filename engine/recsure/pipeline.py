"""User kNN with a reliability for each prediction: the model behind the screens, the commands and the API."""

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
from recsure.data.sparse import Sparse
from recsure.errors import InputError
from recsure.io.load import Data
from recsure.io.pairs import load_pairs
from recsure.models.base import Model, Recommender
from recsure.models.knn import ordering
from recsure.models.knn.absence import why_no_neighbours
from recsure.models.knn.prediction import Predictor
from recsure.models.knn.settings import KnnSettings
from recsure.uncertainty.calibration import Calibration
from recsure.uncertainty.evidence import Evidence
from recsure.uncertainty.factors import Measure

Columns = dict[str, Array]

GUEST = "guest"
ROW_BYTES = 200


class UserKNN(Model[KnnSettings]):
    """Takes the settings of `KnnSettings`. A `measure` replaces the paper's in the `reliability` column."""

    name, settings_type = "knn", KnnSettings

    def __init__(self, *, measure: Measure | None = None, **settings: Any) -> None:
        super().__init__(**settings)
        self._measure = measure

    def unfitted(self) -> Self:
        return type(self)(measure=self._measure, **self.settings.values())

    def _learn(self, ratings: Ratings) -> None:
        self.predictor = Predictor(ratings, self.settings, self._measure)
        self.calibration: Calibration | None = None

    def ready(self, calibrated: bool) -> Self:
        """Calibration takes seconds, so it is learned when it is first wanted."""
        if calibrated and self.calibration is None:
            self.calibration = Calibration(self.predictor)
        return self

    def reordered(self, sort: str, min_reliability: float) -> Self:
        """The same fitted model with another order or filter."""
        model = copy(self)
        model.settings = self.settings.changed(sort=sort, min_reliability=min_reliability)
        return model

    def rank(self, profiles: Profiles, n: int) -> Array:
        return np.concatenate([best.pairs.padded(n, best.item, -1) for best in self.best(profiles, n)])

    def estimate(self, profiles: Profiles, wanted: Sparse) -> Array:
        return self.predictor.predictions(self.predictor.evidence(profiles, wanted))

    def best(self, profiles: Profiles, n: int, ranker: Recommender | None = None) -> Iterator[Evidence]:
        """The evidence for each profile's top n, in this model's order or in the ranker's."""
        n = min(n, profiles.rated.width)
        if ranker:
            return ordering.ranked_by(ranker, self.predictor, profiles, self.settings.min_reliability, n)
        return ordering.best(self.predictor, profiles, self.settings, n)

    def figures(self, evidence: Evidence, calibrated: bool = False) -> Columns:
        calibration = self.ready(calibrated).calibration if calibrated else None
        return {
            "prediction": self.predictor.predictions(evidence),
            "reliability": self.predictor.measure.reliability(evidence),
            "raters": evidence.raters.astype(np.int64),
            "support": evidence.support,
            "variance": evidence.variance,
            **(calibration.figures(evidence) if calibration else {}),
        }

    def neighbours(self, user: Any) -> pd.DataFrame:
        """Nearest first: neighbour, similarity, overlap."""
        return self.neighbours_of(self._with_neighbours(user))

    def neighbours_of(self, profile: Profiles) -> pd.DataFrame:
        found = self.predictor.neighbours(profile)
        labels = self.ratings.users[found.nearest.index]
        return pd.DataFrame({"neighbour": labels, "similarity": found.nearest.value, "overlap": found.overlap})

    def recommend(
        self, user: Any, n: int = 10, *, ranker: Recommender | None = None, calibrated: bool = False
    ) -> pd.DataFrame:
        """The top n for a user's id, or for a guest's {item: rating}.

        A fitted `ranker` chooses the items; the figures are still this model's.
        """
        return self.table(self.top(self._with_neighbours(user), _count(n), ranker), calibrated)

    def recommend_all(
        self, n: int = 10, *, ranker: Recommender | None = None, calibrated: bool = False
    ) -> pd.DataFrame:
        rows = len(self.ratings.users) * min(_count(n), len(self.ratings.items))
        require_memory(ROW_BYTES * rows, f"a table of {rows:,} recommendations (recommend_blocks streams them)")
        return self._labelled(joined(self._recommend_all(n, ranker, calibrated)))

    def recommend_blocks(
        self, n: int = 10, *, ranker: Recommender | None = None, calibrated: bool = False
    ) -> Iterator[pd.DataFrame]:
        """`recommend_all`, a few users at a time."""
        return map(self._labelled, self._recommend_all(n, ranker, calibrated))

    def _recommend_all(self, n: int, ranker: Recommender | None, calibrated: bool) -> Iterator[Columns]:
        shared = self.ready(calibrated), _count(n), ranker, calibrated
        return work.map_blocks(_recommend_block, shared, self.ratings.blocks(), "Recommending")

    def top(self, profiles: Profiles, n: int, ranker: Recommender | None = None) -> Evidence:
        """`best`, in one piece."""
        return Evidence.joined(list(self.best(profiles, n, ranker)), profiles)

    def rows(self, evidence: Evidence, calibrated: bool) -> Columns:
        """Pairs as rows of recommendations, with users and items still as numbers."""
        figures = self.figures(evidence, calibrated)
        del figures["support"], figures["variance"]
        users = evidence.spread(evidence.profiles.users)
        return {"user": users, "rank": evidence.pairs.positions() + 1, "item": evidence.item, **figures}

    def table(self, evidence: Evidence, calibrated: bool = False) -> pd.DataFrame:
        return self._labelled(self.rows(evidence, calibrated))

    def _labelled(self, rows: Columns) -> pd.DataFrame:
        ratings, users, items = self.ratings, rows.pop("user"), rows.pop("item")
        labels = {
            "user": ratings.users[users] if (users >= 0).all() else GUEST,
            "rank": rows.pop("rank"),
            "item": ratings.items[items],
            "title": ratings.titles_of(items),
        }
        return pd.DataFrame(labels | rows, copy=False)

    def predict(self, pairs: Data, *, calibrated: bool = False) -> pd.DataFrame:
        """A row for each (user, item) of a DataFrame or file, in its order. Unknown ids get no prediction."""
        ratings, rows = self.ratings, load_pairs(pairs, self.ratings.origin.options)
        labels = {"user": rows.user.cast(pa.string()).to_pandas(), "item": rows.item.cast(pa.string()).to_pandas()}
        figures = self.figures_for(ratings.users.find(rows.user), ratings.items.find(rows.item), calibrated)
        return pd.DataFrame(labels | figures, copy=False)

    def figures_for(self, users: Array, items: Array, calibrated: bool) -> Columns:
        """For pairs of numbers in any order, where −1 is an unknown id."""
        known = np.flatnonzero((users >= 0) & (items >= 0))
        if len(known) < len(users):
            work.note(
                f"{len(users) - len(known):,} of {len(users):,} pairs get no prediction: {(users < 0).sum():,} have "
                f"an unknown user and {(items < 0).sum():,} an unknown item"
            )
        known = known[stable_order(users[known])]
        blocks = self.predictor.pair_blocks(users[known], items[known])
        parts = work.map_blocks(_predict_block, (self.ready(calibrated), calibrated), blocks, "Predicting")
        columns = {}
        for name, found in joined(parts).items():
            columns[name] = np.full(len(users), {"raters": 0, "reliability": 0.0, "support": 0.0}.get(name, np.nan))
            columns[name][known] = found
        return columns

    def explain(self, user: Any, item: Any) -> pd.DataFrame:
        """The raters behind a prediction, nearest first. Their contributions add up to the neighbours' shift, D."""
        number, profile = self.ratings.items.number(item), self._with_neighbours(user)
        raters = self.evidence(profile, np.array([number])).each_rater()
        if raters.empty:
            work.note(f"None of the neighbours rated item {item}")
        return pd.DataFrame(
            {
                "neighbour": self.ratings.users[raters.neighbour.to_numpy()],
                "similarity": raters.similarity,
                "rating": raters.rating,
                "mean": raters.rating - raters.deviation,
                "contribution": raters.similarity * raters.deviation / raters.similarity.sum(),
            }
        )

    def evidence(self, profile: Profiles, items: Array) -> Evidence:
        """For one profile and these item numbers."""
        return self.predictor.evidence(profile, Sparse.of_lists(items[None], len(self.ratings.items)))

    def _with_neighbours(self, user: Any) -> Profiles:
        """The user's profile, with a note if it has no neighbours."""
        profile = self.ratings.profile(user)
        if not len(self.predictor.neighbours(profile).overlap):
            work.note(f"No neighbours: {why_no_neighbours(self.ratings, profile, self.settings)}.")
        return profile


def _count(n: int) -> int:
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"n must be a whole number of at least 1, not {n!r}")
    return int(n)


def _recommend_block(shared: tuple[UserKNN, int, Recommender | None, bool], users: Array) -> Columns:
    model, n, ranker, calibrated = shared
    return model.rows(model.top(model.ratings.profiles(users), n, ranker), calibrated)


def _predict_block(shared: tuple[UserKNN, bool], block: tuple[Array, Sparse]) -> Columns:
    model, calibrated = shared
    return model.figures(model.predictor.evidence_for(block), calibrated)
