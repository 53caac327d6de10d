"""Calibration for the lists of a ranker that is not the predictor.

A good ranker knows things that the predictor does not, so what it lists is disliked less than the predictor expects.
Where held-out training ratings show that beyond doubt, the odds of a like and of a dislike are moved for the items
near the top of its lists.
"""

from collections.abc import Callable
from itertools import islice
from typing import Protocol

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.scale import Thresholds
from recsure.data.sparse import Sparse
from recsure.uncertainty.calibration import Calibration
from recsure.uncertainty.examples import Turn, turns

TOP = 25  # places: fewer would hold too few held-out ratings to go by
MOST_TURNS = 3
BEYOND_DOUBT = 3  # standard errors


class Ranker(Protocol):
    def fit(self, ratings: Ratings) -> object: ...

    def rank(self, profiles: Profiles, n: int) -> Array: ...


class ListedCalibration:
    """As the Calibration that it wraps. `ranker` is fitted on the ratings, and `unfitted` makes another like it."""

    def __init__(
        self,
        plain: Calibration,
        ratings: Ratings,
        ranker: Ranker,
        unfitted: Callable[[], Ranker],
        thresholds: Thresholds,
        seed: int,
    ) -> None:
        self._plain, self._ranker, self.columns, self.missing_reason = (
            plain,
            ranker,
            plain.columns,
            plain.missing_reason,
        )
        self._odds = [1.0, 1.0]  # what those of a like and of a dislike are multiplied by
        found: list[tuple[Array, Array]] = []
        for turn in () if self.missing_reason else islice(turns(ratings, seed), MOST_TURNS):
            (inner := unfitted()).fit(turn.train)
            found += work.map_blocks(_block, (turn, inner), turn.train.blocks(turn.users))
        if found:
            is_top, real = map(np.concatenate, zip(*found, strict=True))
            outcomes = thresholds.liked(real[is_top]), thresholds.disliked(real[is_top])
            chances = plain.chances_of_examples(np.flatnonzero(is_top))
            self._odds = list(map(_odds_factor, chances, outcomes, strict=True))

    def _factors(self, profiles: Profiles, wanted: Sparse) -> list[Array | float]:
        if self._odds == [1, 1]:
            return [1.0, 1.0]
        is_top = _is_top(self._ranker, profiles, wanted)
        return [np.where(is_top, factor, 1) for factor in self._odds]

    def figures(self, profiles: Profiles, wanted: Sparse) -> dict[str, Array]:
        figures, (of_like, of_dislike) = self._plain.figures(profiles, wanted), self._factors(profiles, wanted)
        dislike = _with_odds_times(figures["p_dislike"], of_dislike)
        return figures | {
            "p_like": np.minimum(_with_odds_times(figures["p_like"], of_like), 1 - dislike),
            "p_dislike": dislike,
        }

    def chance_of_dislike(self, profiles: Profiles, wanted: Sparse) -> Array:
        return _with_odds_times(self._plain.chance_of_dislike(profiles, wanted), self._factors(profiles, wanted)[1])


def _with_odds_times(chances: Array, factor: Array | float) -> Array:
    return chances * factor / (1 + chances * (factor - 1))


def _odds_factor(chances: Array, happened: Array) -> float:
    """What the odds must be multiplied by to promise as many as happened; 1 if the gap could be chance."""
    count = happened.sum()
    if not 0 < count < len(chances) or abs(count - chances.sum()) < BEYOND_DOUBT * np.sqrt(chances @ (1 - chances)):
        return 1.0
    factor = 1.0
    for _ in range(30):
        promised = _with_odds_times(chances, factor).sum()
        factor *= count / promised * (len(chances) - promised) / (len(chances) - count)
    return factor


def _is_top(ranker: Ranker, profiles: Profiles, wanted: Sparse) -> Array:
    listed = Sparse.of_lists(ranker.rank(profiles, TOP), wanted.width).by_index()
    return ~np.isnan(listed.lookup(wanted.rows(), wanted.index))


def _block(shared: tuple[Turn, Ranker], users: Array) -> tuple[Array, Array]:
    turn, ranker = shared
    test = turn.held_out.take(users)
    return _is_top(ranker, turn.train.profiles(users), test), test.value
