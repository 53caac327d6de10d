"""What every recommender does, and what the built-in ones share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar, runtime_checkable

import numpy as np

from recsure import work
from recsure.arrays import Array
from recsure.data.profiles import Profiles, cut_blocks
from recsure.data.ratings import Ratings
from recsure.errors import InputError
from recsure.settings import Settings, random_seed, shown, spelled
from recsure.top import top_rows

S = TypeVar("S", bound=Settings)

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
    width, lists = profiles.rated.width, []
    budget = np.clip(LEAST_ROWS * width, SCORES_AT_ONCE, MOST_SCORES)
    for rows in cut_blocks(np.arange(len(profiles)), np.full(len(profiles), width), budget):
        work.checkpoint()
        few = profiles.take(rows)
        scores = np.fmax(np.broadcast_to(score(few), (len(few), width)), -np.inf, dtype=np.float64)
        scores[:, ~profiles.offered] = -np.inf
        scores[few.rated.rows(), few.rated.index] = -np.inf
        items = np.tile(np.arange(width, dtype=np.uint32), len(few))
        best = top_rows(np.arange(len(few) + 1) * width, items, n, scores.ravel())
        lists.append(np.where(best < 0, -1, best % width))
    return np.concatenate(lists)


@dataclass(frozen=True)
class Seeded(Settings):
    seed: int = random_seed()


class Builtin(Generic[S]):
    """A recommender with a name and typed settings."""

    name: ClassVar[str]
    settings_type: type[S]

    def __init__(self, **settings: Any) -> None:
        self.settings = self.settings_type.of(**settings)
        self._ratings: Ratings | None = None

    def __repr__(self) -> str:
        """The SPEC that makes this model."""
        parameters = ",".join(f"{spelled(name)}={shown(value)}" for name, value in self.settings.changes().items())
        return f"{self.name}:{parameters}" if parameters else self.name

    @property
    def ratings(self) -> Ratings:
        if self._ratings is None:
            raise InputError(f"this {self.name} model is not fitted yet: call fit(ratings) first")
        return self._ratings

    def fit(self, ratings: Ratings) -> Self:
        if not isinstance(ratings, Ratings):
            raise InputError(f"fit needs Ratings, not {type(ratings).__name__}: call recsure.load on it first")
        ratings.require_range()
        self._learn(ratings)
        self._ratings = ratings
        return self

    def _learn(self, ratings: Ratings) -> None:
        """What `fit` does besides keeping the ratings."""

    def unfitted(self) -> Self:
        return type(self)(**self.settings.values())
