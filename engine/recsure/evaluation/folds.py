"""A split: ratings cut into training and test, with everything that is needed to say how."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.ratings import Ratings
from recsure.data.scale import Scale, Thresholds
from recsure.data.sparse import Sparse, marked
from recsure.data.split import fold_numbers, held_out
from recsure.errors import InputError
from recsure.evaluation.protocol import Protocol
from recsure.io.held_out import load_test
from recsure.io.load import Data
from recsure.models.liking import popularity

KEPT_RATINGS = 20_000_000  # several folds are kept for the next recommender only up to this, all together
QUICK_CO_RATINGS = 3e9  # some seconds of neighbour search


@dataclass(frozen=True, eq=False)
class Truth:
    """What lists and predictions are scored against. It is small, so it stays when a fold's training ratings go."""

    users: Array  # who is scored
    test: Sparse  # a row for each of them
    activity: Array  # how many training ratings each user has, scored or not
    fame: Array  # for each item, the share of users who rated it in training
    scale: Scale
    has_dislikes: bool
    thresholds: Thresholds

    def part(self, of: str, members: Array) -> Part:
        """Only the test ratings of the marked users or items."""
        counted = self.test.spread(members[self.users]) if of == "user" else members[self.test.index]
        left = self.test.where(counted)
        rows = np.flatnonzero(left.counts)
        test = replace(left, starts=np.append(left.starts[rows], len(left.index)))
        return Part(replace(self, users=self.users[rows], test=test), rows, counted, None if of == "user" else members)


class Part(NamedTuple):
    truth: Truth
    rows: Array  # of the whole's users that remain
    counted: Array  # which of its test ratings do
    items: Array | None  # a mark for each item that counts, unless all do


@dataclass(frozen=True, eq=False)
class Fold:
    train: Ratings
    test: Sparse  # by user
    users: Array = field(repr=False)  # who is scored
    thresholds: Thresholds

    @property
    def classes(self) -> dict[str, Any]:
        """The thresholds, as a Pipeline takes them."""
        limits = {"relevant": self.thresholds.relevant, "anti_relevant": self.thresholds.anti_relevant}
        return {} if self.train.feedback == "clicks" else limits

    def baseline_errors(self, users: Array) -> Array:
        """The absolute error of the clipped baseline on each test rating of these users."""
        test, scale = self.test.take(users), self.train.scale
        estimates = self.train.baseline.estimates(self.train.by_user.take(users), test)
        return np.abs(np.clip(estimates, scale.low, scale.high) - test.value)

    def truth(self) -> Truth:
        train, users = self.train, self.users
        of_training = train.by_user.counts, popularity(train), train.scale, train.has_dislikes
        return Truth(users, self.test.take(users), *of_training, self.thresholds)


class Split:
    def __init__(self, ratings: Ratings, protocol: Protocol, test: Data | Ratings | None = None) -> None:
        """`test` stands in for the file that the protocol names."""
        if protocol.test is not None:
            ratings, is_test = load_test(ratings, protocol.test if test is None else test)
            if is_test.all() or not is_test.any():
                raise InputError(f"with {protocol.test} as the test, no rating is left to train on, or to test on")
        if protocol.folds:
            self._fold_of = fold_numbers(ratings, protocol.split, protocol.folds, protocol.seed)
        else:
            if protocol.test is None:
                is_test = held_out(ratings, protocol.split, protocol.share, protocol.seed)
            self._fold_of = (~is_test).view(np.uint8)
        self.ratings, self.protocol, self.count = ratings, protocol, protocol.folds or 1
        self.thresholds = ratings.scale.thresholds(protocol.relevant, protocol.anti_relevant)
        self._tested = self._fold_of < self.count
        self.users = np.flatnonzero(ratings.by_user.reduce(np.maximum, self._tested))
        self.is_sampled = (protocol.sample_users or len(self.users)) < len(self.users)
        if self.is_sampled:
            self.users = np.sort(np.random.default_rng(protocol.seed).permutation(self.users)[: protocol.sample_users])
        self.keeps_folds = self.count == 1 or self.count * len(ratings) <= KEPT_RATINGS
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

    def __getstate__(self) -> dict[str, Any]:
        """A cluster's workers cut their own folds, so the ratings travel once."""
        for_scoring = ("truths", "baseline_errors")
        return {name: value for name, value in vars(self).items() if name not in for_scoring} | {"_kept": {}}

    def is_test(self, number: int) -> Array:
        return self._fold_of == number

    def part_to_write(self, keep: Array) -> pd.DataFrame:
        """These of the ratings, in a form that reads back with the same classes."""
        ratings, frame = self.ratings, self.ratings.where(keep).to_frame()
        if ratings.feedback == "clicks":
            return frame.drop(columns="rating")
        if ratings.feedback == "events" and np.ptp(ratings.by_user.value) < ratings.scale.range:
            words = {1: "dislike", 3: "other", 5: "like"}  # as numbers, these would pass for a narrower scale
            meaning = '`dislikes="dislike"`' if ratings.has_dislikes else '`likes="like"`'
            work.note(f"The events are written as words: read them with {meaning}")
            return frame.assign(rating=frame.rating.map(words)).rename(columns={"rating": "event"})
        return frame

    def fold(self, number: int) -> Fold:
        if number in self._kept:
            return self._kept[number]
        is_test = self.is_test(number)
        test = self.ratings.by_user.where(is_test)
        fold = Fold(self.ratings.where(~is_test), test, self.users[test.counts[self.users] > 0], self.thresholds)
        if self.keeps_folds:
            self._kept[number] = fold
        return fold

    @cached_property
    def truths(self) -> dict[int, Truth]:
        """By the number of each fold in which somebody is scored."""
        folds = ((number, self.fold(number)) for number in range(self.count))
        return {number: fold.truth() for number, fold in folds if len(fold.users)}

    @cached_property
    def baseline_errors(self) -> list[Array]:
        """For the test ratings of each truth. Only a model that predicts needs them."""
        return [fold.baseline_errors(fold.users) for fold in self.folds()]

    @cached_property
    def checksum(self) -> str:
        """Of everything that decides a result: the ratings, which are held out, who is scored, and the classes."""
        ratings = self.ratings
        digest = hashlib.sha256(repr((ratings.checksum, ratings.feedback, self.count, self.thresholds)).encode())
        for part in (self._fold_of, self.users):
            digest.update(np.ascontiguousarray(part))
        return digest.hexdigest()

    def cold_start(self) -> str:
        """A sentence on the test users and items that have no training rating, if there are any."""
        users = items = all_users = all_items = 0
        for truth in self.truths.values():
            tested = np.flatnonzero(np.bincount(truth.test.index))
            users, all_users = users + np.sum(truth.activity[truth.users] == 0), all_users + len(truth.users)
            items, all_items = items + np.sum(truth.fame[tested] == 0), all_items + len(tested)
        counts = f"{users:,} of {all_users:,} test users and {items:,} of {all_items:,} test items"
        return f"{counts} have no training rating{', over all folds' * (self.count > 1)}" if users or items else ""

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
            has_times = self.ratings.stamps is not None
            wordings = {
                "random": "a random {} held out",
                "per-user": "{} of each user's ratings held out",
                "time": "the latest {} held out",
                "leave-one-out": f"{'the latest' if has_times else 'one random'} rating of each user held out",
            }
            how = wordings[protocol.split].format(f"{protocol.share * 100:g}%")
        sample = f", a sample of {len(self.users):,} users" if self.is_sampled else ""
        return f"{how}{sample}, seed {protocol.seed}"

    @cached_property
    def in_words(self) -> str:
        (values,), limits = marked(self._tested, self.ratings.by_user.value), self.thresholds
        liked, disliked = limits.liked(values).mean(), limits.disliked(values).mean()
        candidates = "candidates: all training items that the user has not rated"
        if self.ratings.feedback == "clicks":
            return f"{self.split_in_words}; {len(values):,} test clicks, all relevant; {candidates}"
        meaning = ", rarely played" if self.ratings.plays is not None else ""
        return (
            f"{self.split_in_words}; {len(values):,} test ratings: {liked:.0%} relevant (≥ {limits.relevant:g}), "
            f"{abs(1 - liked - disliked):.0%} borderline, {disliked:.0%} anti-relevant (≤ {limits.anti_relevant:g}"
            f"{meaning}); {candidates}"
        )
