"""What every recommender does, and what the built-in ones share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure._runtime.top import top_rows
from recsure.data.profiles import Profiles, cut_blocks
from recsure.data.ratings import Ratings
from recsure.errors import InputError
from recsure.settings import Settings, random_seed, shown, spelled

type Grid = Mapping[str, Sequence[Any]]

SCORES_AT_ONCE = 200_000  # they stay in the processor's cache
LEAST_ROWS, MOST_SCORES = 16, 16_000_000  # but a model reads all its item factors for each call, so it needs some rows


@runtime_checkable
class Recommender(Protocol):
    """A model may also have `estimate(profiles, wanted)`, which predicts a rating (or NaN) per entry of `wanted`."""

    def fit(self, ratings: Ratings) -> Any:
        """Learn from the training ratings."""

    def rank(self, profiles: Profiles, n: int) -> Any:
        """For each profile, up to n item numbers, best first: lists, or an array padded with −1.

        Only items that have a training rating and that the profile has not rated. Several threads call this at once.
        """


class Scorer(ABC):
    """A recommender that scores every item, and leaves the choice of candidates and the ties to `rank`."""

    @abstractmethod
    def fit(self, ratings: Ratings) -> Any:
        """Learn from the training ratings."""

    @abstractmethod
    def score(self, profiles: Profiles) -> Array:
        """A row per profile (or one row for all) and a column per item. Greater is better; NaN is never listed."""

    def rank(self, profiles: Profiles, n: int) -> Array:
        return best_scored(self.score, profiles, n)


def best_scored(score: Callable[[Profiles], Array], profiles: Profiles, n: int) -> Array:
    """The n candidates with the highest scores for each profile, padded with −1."""
    width, lists = profiles.rated.width, []
    budget = np.clip(LEAST_ROWS * width, SCORES_AT_ONCE, MOST_SCORES)
    for rows in cut_blocks(np.arange(len(profiles)), np.full(len(profiles), width), budget):
        work.checkpoint()
        few = profiles.take(rows)
        scores = np.fmax(np.broadcast_to(score(few), (len(few), width)), -np.inf, dtype=np.float64)
        scores[:, ~profiles.candidates] = -np.inf
        scores[few.rated.rows(), few.rated.index] = -np.inf
        items = np.tile(np.arange(width, dtype=np.uint32), len(few))
        best = top_rows(np.arange(len(few) + 1) * width, items, n, scores.ravel())
        lists.append(np.where(best < 0, -1, best % width))
    return np.concatenate(lists)


class Seeded(Settings):
    seed: int = random_seed()


class Model[S: Settings](ABC):
    """A built-in recommender. The help, the forms, `tune` and the contract tests read its class attributes.

    A subclass has `_learn`, and either `rank`, whose rows are padded with −1, or `score` as a Scorer.
    """

    name: ClassVar[str]
    description: ClassVar[str]  # a few plain words
    settings_type: ClassVar[type[Any]]
    grid: ClassVar[Grid] = {}  # what `tune` searches
    nested_setting: ClassVar[str | None] = None  # the work for its greatest value serves the smaller ones too

    def __init__(self, **settings: Any) -> None:
        self.settings: S = self.settings_type(**settings)
        self._ratings: Ratings | None = None

    def __repr__(self) -> str:
        """The SPEC that makes this model."""
        return spec_text(self.name, self.settings.changes())

    @classmethod
    def inherited(cls, options: Mapping[str, Any], parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a request's options that hold for this model, given the parameters in its SPEC: the seed."""
        return {name: value for name, value in options.items() if name == "seed" and name in cls.settings_type.declared}

    @property
    def identity(self) -> Hashable:
        """Models of one identity predict alike, and so can share what is learned about their predictions."""
        return self.name, self.settings

    @property
    def ratings(self) -> Ratings:
        if self._ratings is None:
            raise InputError(f"this {self.name} model is not fitted yet: call fit(ratings) first")
        return self._ratings

    def is_fitted_on(self, ratings: Ratings) -> bool:
        return self._ratings is ratings

    def fit(self, ratings: Ratings) -> Self:
        if not isinstance(ratings, Ratings):
            raise InputError(f"fit needs Ratings, not {type(ratings).__name__}: call recsure.load on it first")
        self._learn(ratings)
        self._ratings = ratings
        return self

    @abstractmethod
    def _learn(self, ratings: Ratings) -> None:
        """Learn from the training ratings, which `fit` has checked and will keep."""

    def unfitted(self) -> Self:
        return type(self)(**self.settings.given)


def name_of(model: Any) -> str:
    """Ours go by their SPEC, and a user's model by its class."""
    return repr(model) if hasattr(model, "unfitted") else type(model).__name__


def spec_text(name: str, parameters: Mapping[str, Any]) -> str:
    """A SPEC as one would type it, such as `ub:similarity=jaccard,k=40`."""
    listed = ",".join(f"{spelled(key)}={shown(value)}" for key, value in parameters.items())
    return f"{name}:{listed}" if listed else name
