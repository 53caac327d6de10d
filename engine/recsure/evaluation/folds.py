"""A trial: ratings cut into training and test, with everything that is needed to say how."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.baseline import Baseline
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.data.split import fold_numbers, held_out
from recsure.errors import InputError
from recsure.evaluation.protocol import Protocol
from recsure.io.held_out import load_test
from recsure.io.load import Data

KEPT_RATINGS = 20_000_000  # several folds are kept for the next recommender only up to this, all together
QUICK_CO_RATINGS = 3e9  # some seconds of neighbour search


@dataclass(frozen=True, eq=False)
class Fold:
    train: Ratings
    test: Sparse  # by user
    users: Array = field(repr=False)  # who is scored

    @cached_property
    def baseline(self) -> Baseline:
        return self.train.baseline

    def baseline_estimates(self, users: Array, wanted: Sparse) -> Array:
        own = self.baseline.of_profiles(self.train.by_user.take(users))
        scale = self.train.scale
        return np.clip(wanted.spread(own) + self.baseline.of_item[wanted.index], scale.low, scale.high)


class Split:
    def __init__(self, ratings: Ratings, settings: Protocol, test: Data | Ratings | None = None) -> None:
        """`test` stands in for the file that the settings name."""
        if settings.test is not None:
            ratings, is_test = load_test(ratings, settings.test if test is None else test)
            if is_test.all() or not is_test.any():
                raise InputError(f"with {settings.test} as the test, no rating is left to train on, or to test on")
        ratings.require_range()
        if settings.folds:
            self._fold_of = fold_numbers(ratings, settings.split, settings.folds, settings.seed)
        else:
            if settings.test is None:
                is_test = held_out(ratings, settings.split, settings.share, settings.seed)
            self._fold_of = (~is_test).view(np.uint8)
        self.ratings, self.settings, self.count = ratings, settings, settings.folds or 1
        self.thresholds = ratings.scale.thresholds(settings.relevant, settings.anti_relevant)
        self._tested = self._fold_of < self.count
        self._users = np.flatnonzero(ratings.by_user.sums(self._tested))
        self.is_sampled = (settings.sample_users or len(self._users)) < len(self._users)
        if self.is_sampled:
            self._users = np.sort(
                np.random.default_rng(settings.seed).permutation(self._users)[: settings.sample_users]
            )
        self.share_of_users = len(self._users) / len(ratings.users)
        self._kept: dict[int, Fold] = {}

    def is_test(self, number: int) -> Array:
        return self._fold_of == number

    def fold(self, number: int) -> Fold:
        if number in self._kept:
            return self._kept[number]
        is_test = self.is_test(number)
        test = self.ratings.by_user.where(is_test)
        fold = Fold(self.ratings.where(~is_test), test, self._users[test.counts[self._users] > 0])
        if self.count == 1 or self.count * len(self.ratings) <= KEPT_RATINGS:
            self._kept[number] = fold
        return fold

    def folds(self) -> Iterator[Fold]:
        return (fold for number in range(self.count) if len((fold := self.fold(number)).users))

    @cached_property
    def split_in_words(self) -> str:
        settings = self.settings
        if settings.test is not None:
            how = f"tested on {settings.test}"
        elif settings.folds:
            how = f"{settings.folds} {settings.split} folds"
        else:
            how = {"random": "a random {} held out", "per-user": "{} of each user's ratings held out"}.get(
                settings.split, "the latest {} held out"
            ).format(f"{settings.share * 100:g}%")
        sample = f", a sample of {len(self._users):,} users" if self.is_sampled else ""
        return f"{how}{sample}, seed {settings.seed}"

    @cached_property
    def in_words(self) -> str:
        values, limits = self.ratings.by_user.value[self._tested], self.thresholds
        liked, disliked = limits.liked(values).mean(), limits.disliked(values).mean()
        meaning = ", rarely played" if self.ratings.plays is not None else ""
        return (
            f"{self.split_in_words}; {len(values):,} test ratings: {liked:.0%} relevant (≥ {limits.relevant:g}), "
            f"{abs(1 - liked - disliked):.0%} borderline, {disliked:.0%} anti-relevant (≤ {limits.anti_relevant:g}"
            f"{meaning}); candidates: all training items that the user has not rated"
        )


_in_use: WeakValueDictionary[tuple[Ratings, Protocol], Split] = WeakValueDictionary()


def quick_trial(ratings: Ratings, settings: Protocol) -> Split:
    """For those who wait: on large data it takes a sample of users, unless the settings have one.

    All who ask for the same trial get one object, and so share its training ratings and neighbour searches.
    """
    users = int(np.clip(round(QUICK_CO_RATINGS / ratings.co_ratings.mean(), -2), 1000, 50_000))
    if not settings.sample_users and users < len(ratings.users):
        settings = settings.changed(sample_users=users)
    return _in_use.get((ratings, settings)) or _in_use.setdefault((ratings, settings), Split(ratings, settings))
