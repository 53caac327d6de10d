"""A split: ratings cut into training and test, with everything that is needed to say how."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.ratings import Ratings
from recsure.data.scale import Thresholds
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
    thresholds: Thresholds

    def baseline_errors(self, users: Array) -> Array:
        """The absolute error of the clipped baseline on each test rating of these users."""
        test, scale = self.test.take(users), self.train.scale
        estimates = self.train.baseline.estimates(self.train.by_user.take(users), test)
        return np.abs(np.clip(estimates, scale.low, scale.high) - test.value)


class Split:
    def __init__(self, ratings: Ratings, protocol: Protocol, test: Data | Ratings | None = None) -> None:
        """`test` stands in for the file that the protocol names."""
        if protocol.test is not None:
            ratings, is_test = load_test(ratings, protocol.test if test is None else test)
            if is_test.all() or not is_test.any():
                raise InputError(f"with {protocol.test} as the test, no rating is left to train on, or to test on")
        ratings.require_range()
        if protocol.folds:
            self._fold_of = fold_numbers(ratings, protocol.split, protocol.folds, protocol.seed)
        else:
            if protocol.test is None:
                is_test = held_out(ratings, protocol.split, protocol.share, protocol.seed)
            self._fold_of = (~is_test).view(np.uint8)
        self.ratings, self.protocol, self.count = ratings, protocol, protocol.folds or 1
        self.thresholds = ratings.scale.thresholds(protocol.relevant, protocol.anti_relevant)
        self._tested = self._fold_of < self.count
        self.users = np.flatnonzero(ratings.by_user.sums(self._tested))
        self.is_sampled = (protocol.sample_users or len(self.users)) < len(self.users)
        if self.is_sampled:
            self.users = np.sort(np.random.default_rng(protocol.seed).permutation(self.users)[: protocol.sample_users])
        self._kept: dict[int, Fold] = {}

    @classmethod
    def quick(cls, ratings: Ratings, protocol: Protocol) -> Self:
        """A split for someone who waits: on large data it scores a sample of users, unless the protocol has one.

        All who ask for the same split get one object, and so share its training ratings and neighbour searches.
        """
        users = int(np.clip(round(QUICK_CO_RATINGS / ratings.co_ratings.mean(), -2), 1000, 50_000))
        if not protocol.sample_users and users < len(ratings.users):
            protocol = protocol.changed(sample_users=users)
        return ratings.shared.get(protocol, lambda: cls(ratings, protocol))

    def is_test(self, number: int) -> Array:
        return self._fold_of == number

    def fold(self, number: int) -> Fold:
        if number in self._kept:
            return self._kept[number]
        is_test = self.is_test(number)
        test = self.ratings.by_user.where(is_test)
        fold = Fold(self.ratings.where(~is_test), test, self.users[test.counts[self.users] > 0], self.thresholds)
        if self.count == 1 or self.count * len(self.ratings) <= KEPT_RATINGS:
            self._kept[number] = fold
        return fold

    def folds(self) -> Iterator[Fold]:
        return (fold for number in range(self.count) if len((fold := self.fold(number)).users))

    @cached_property
    def split_in_words(self) -> str:
        protocol = self.protocol
        if protocol.test is not None:
            how = f"tested on {protocol.test}"
        elif protocol.folds:
            how = f"{protocol.folds} {protocol.split} folds"
        else:
            wordings = {
                "random": "a random {} held out",
                "per-user": "{} of each user's ratings held out",
                "time": "the latest {} held out",
            }
            how = wordings[protocol.split].format(f"{protocol.share * 100:g}%")
        sample = f", a sample of {len(self.users):,} users" if self.is_sampled else ""
        return f"{how}{sample}, seed {protocol.seed}"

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
