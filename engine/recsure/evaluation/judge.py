"""The judge behind `expected_dislikes`: one calibrated model per fold, which rates every row's lists alike.

The anti-metrics count only the dislikes that people chose to rate, so an obscure list looks safe to them. The judge
gives every listed item a chance of a dislike.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.ids import Ids
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.evaluation.folds import Fold
from recsure.models.specs import Spec
from recsure.uncertainty.calibration import FALLING, LEAST_EXAMPLES
from recsure.uncertainty.examples import examples
from recsure.uncertainty.features import Features
from recsure.uncertainty.trees import Trees, importing_trees

JUDGE = "bmf"
LARGE, QUICK_JUDGE = 200_000, "bmf:factors=14,sweeps=20"  # on this many ratings, it loses little
MANY_IDS, FEW_EACH = 50_000, 10
EXAMPLES, ENOUGH_RATINGS = 16_000, 2_000_000
JUDGING = "Estimating dislikes"


class Judge:
    """It is calibrated as any predictor is, but only for dislikes, and on fewer examples."""

    def __init__(self, fold: Fold) -> None:
        (self._train, self._users), limits = _enough_to_judge(fold), fold.thresholds
        self._trees: Trees | None = None
        if len(self._train) < LEAST_EXAMPLES:
            work.note(f"expected_dislikes is empty: it takes {LEAST_EXAMPLES:,} training ratings")
            return
        work.progress(JUDGING)
        unfitted = _predictor_for(self._train)
        with importing_trees():
            features, real, only_turn = examples(self._train, unfitted, limits, seed=0, enough=EXAMPLES)
            # On that much data, the model of nine tenths of it is as good a judge, and spares a second fit.
            self._train, self._features = only_turn or (
                self._train,
                Features(self._train, unfitted().fit(self._train), limits),
            )
        self._trees = Trees(features, limits.disliked(real), FALLING)
        self._of_unknown_item = limits.disliked(real).mean()

    def chances(self, items: Array) -> Array | None:
        """The chance of a dislike for each place of the scored users' lists; None with too little data."""
        if self._trees is None:
            return None
        blocks = [(users, items[np.searchsorted(self._users, users)]) for users in self._train.blocks(self._users)]
        return np.concatenate(list(work.map_blocks(Judge._of_block, self, blocks, JUDGING)))

    def _of_block(self, block: tuple[Array, Array]) -> Array:
        users, items = block
        width = len(self._train.items)
        known, chances = (items >= 0) & (items < width), np.where(items < 0, np.nan, self._of_unknown_item)
        wanted = Sparse.of_lists(np.where(known, items, -1), width)
        if self._trees and known.any():
            chances[known] = self._trees(self._features.of(self._train.profiles(users), wanted))
        return chances


class Averages:
    """The baseline as a predictor."""

    def fit(self, ratings: Ratings) -> Self:
        self._baseline = ratings.baseline
        return self

    def estimate(self, profiles: Profiles, wanted: Sparse) -> Array:
        return self._baseline.estimates(profiles.rated, wanted)


def _enough_to_judge(fold: Fold) -> tuple[Ratings, Array]:
    """The ratings to learn from, and the numbers of the scored users in them.

    Where few users of very many are scored, the judge learns from those and from others that are drawn at random.
    """
    train, counts = fold.train, fold.train.by_user.counts
    others = np.random.default_rng(0).permutation(np.setdiff1d(np.arange(len(counts)), fold.users))
    wanted = ENOUGH_RATINGS - counts[fold.users].sum()
    users = np.union1d(fold.users, others[np.cumsum(counts[others]) - counts[others] < wanted])
    if 2 * counts[users].sum() > len(train):
        return train, fold.users
    ids = Ids("user", train.users.labels.take(users))
    some = Ratings(ids, train.items, train.by_user.take(users), train.scale, origin=train.origin)
    return some, np.searchsorted(users, fold.users)


def _predictor_for(train: Ratings) -> Callable[[], Any]:
    """Factors cost by the number of users and items, and add little where each has few ratings."""
    ids = len(train.users) + len(train.items)
    if ids > MANY_IDS and len(train) < FEW_EACH * ids:
        return Averages
    return Spec.parse(QUICK_JUDGE if len(train) > LARGE else JUDGE).build


def is_flattered(model: Any) -> bool:
    """Whether the model chooses its items by a chance of dislike, or by the kind of predictions that the judge uses."""
    ranker = getattr(model, "ranker", model)
    return getattr(model, "max_dislike", None) is not None or getattr(ranker, "name", "") == JUDGE
