"""Recommenders that exist only in an evaluation: the skylines, which read the test ratings, and runs from files."""

from typing import Self

import numpy as np
import pyarrow as pa

from recsure import work
from recsure.arrays import Array
from recsure.data.ids import Ids
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.reading.load import Data
from recsure.data.reading.pairs import load_run
from recsure.data.scale import Thresholds
from recsure.data.sparse import Sparse
from recsure.evaluation.trial import Fold
from recsure.recommenders.base import Builtin
from recsure.recommenders.lists import is_first
from recsure.settings import Settings


class Oracle(Builtin[Settings]):
    """Its lists are made beforehand, with the fold in view."""

    settings_type = Settings
    _lists: Sparse

    def look_at(self, fold: Fold, thresholds: Thresholds) -> None:
        raise NotImplementedError

    def rank(self, profiles: Profiles, n: int) -> Array:
        lists = self._lists.take(profiles.users)
        return lists.padded(n, lists.index, -1)


class Skyline(Oracle):
    """The user's relevant test items, best first: the most that any recommender could reach."""

    name = "skyline"

    def _merit(self, ratings: Array, thresholds: Thresholds) -> Array:
        return np.where(thresholds.liked(ratings), ratings, np.nan)

    def look_at(self, fold: Fold, thresholds: Thresholds) -> None:
        hits = fold.test.valued(self._merit(fold.test.value, thresholds))
        hits = hits.where(~np.isnan(hits.value) & fold.train.offered[hits.index])
        order = np.lexsort((-hits.value, hits.rows()))
        self._lists = Sparse(hits.starts, hits.index[order], hits.value[order], hits.width)


class AntiSkyline(Skyline):
    """The anti-relevant ones, worst first."""

    name = "anti-skyline"

    def _merit(self, ratings: Array, thresholds: Thresholds) -> Array:
        return np.where(thresholds.disliked(ratings), -ratings, np.nan)


class Run(Oracle):
    """Lists that were made elsewhere. An item that the ratings do not know keeps its place, as an unknown."""

    name = "run"

    def __init__(self, label: str, data: Data) -> None:
        super().__init__()
        self.label, self._rows = label, load_run(data)

    def unfitted(self) -> Self:
        return self

    def look_at(self, fold: Fold, thresholds: Thresholds) -> None:
        self._lists = self.lists_for(fold.train, fold.test.counts > 0)[0]

    def lists_for(self, train: Ratings, expected: Array) -> tuple[Sparse, pa.Array]:
        """Each user's list, and the label of each entry. `expected` marks the users who should have a list."""
        rows, width = self._rows, len(train.items)
        names, by_name = Ids.of("item", rows.item)
        order = np.lexsort((by_name, rows.value, train.users.find(rows.user)))
        user, item = train.users.find(rows.user)[order], train.items.find(rows.item)[order]
        is_extra = (user < 0) | ~expected[user]
        is_repeat = ~is_first(user, by_name[order]) & ~is_extra
        is_rated = ~np.isnan(train.by_user.lookup(user, item)) & ~is_extra & ~is_repeat
        keep = ~(is_extra | is_repeat | is_rated)
        counts = {
            "users have no list": np.count_nonzero(expected) - len(np.unique(user[~is_extra])),
            "extra users were ignored": len(rows.user.take(order[is_extra]).cast(pa.string()).unique()),
            "repeats were dropped": is_repeat.sum(),
            "already rated items were dropped": is_rated.sum(),
            "listed items are not in the ratings": (item[keep] < 0).sum(),
        }
        if any(counts.values()):
            work.note(f"{self.label}: " + "; ".join(f"{count:,} {what}" for what, count in counts.items() if count))
        lists = Sparse.of(user[keep], np.where(item < 0, width, item)[keep], item[keep], (len(train.users), width))
        return lists, names.labels.take(by_name[order][keep])
