"""The Ratings value: the one place where ids become numbers."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from recsure._runtime.arrays import Array, slices
from recsure._runtime.sharing import Shared
from recsure.data.baseline import Baseline
from recsure.data.ids import Ids
from recsure.data.origin import Origin
from recsure.data.profiles import BLOCK_CO_RATINGS, Profiles, cut_blocks
from recsure.data.scale import Scale
from recsure.data.sparse import Sparse, marked

NO_RATINGS = "Clicks say what people chose and not what they thought of it, so there are no predictions and no dislikes"


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """Immutable. Users and items are numbered in id order, and a subset keeps the numbers and the scale."""

    users: Ids
    items: Ids
    by_user: Sparse
    scale: Scale
    stamps: Array | None = None  # `time`, in any type that holds it
    plays: Array | None = None  # likewise, the count that the rating was made from
    titles: pa.Array | None = None  # for each item; null where unknown
    origin: Origin = field(default_factory=Origin)
    user_titles: pa.Array | None = None  # as `titles`: the users have them when users and items are swapped

    def __len__(self) -> int:
        return len(self.by_user.value)

    def __repr__(self) -> str:
        return f"<Ratings: {len(self):,} by {len(self.users):,} users of {len(self.items):,} items, scale {self.scale}>"

    @property
    def feedback(self) -> str:
        """What the values are: ratings, counts, events or clicks."""
        return self.origin.feedback

    @property
    def time(self) -> Array | None:
        """Seconds since 1970 for each entry of `by_user`; NaN where unknown."""
        return None if self.stamps is None else self.stamps.astype(np.float64, copy=False)

    @cached_property
    def by_item(self) -> Sparse:
        return self.by_user.transposed()

    @cached_property
    def item_counts(self) -> Array:
        index, items = self.by_user.index, len(self.items)
        parts = slices(len(index), max(16 * items, 2**17))
        return sum((np.bincount(index[part], minlength=items) for part in parts), np.zeros(items, np.int64))

    @cached_property
    def candidates(self) -> Array:
        """Which items have a rating, and so may be recommended."""
        return self.item_counts > 0

    @cached_property
    def baseline(self) -> Baseline:
        return Baseline.fitted(self.by_user, self.by_item)

    @cached_property
    def residuals_by_item(self) -> Sparse:
        """Each rating less its baseline."""
        return self.baseline.residuals_by_item(self.by_user, self.by_item)

    @cached_property
    def residual_spread(self) -> float:
        """The standard deviation of the ratings around the baseline."""
        residuals = self.residuals_by_item.value
        mean = residuals.mean()
        return math.sqrt(sum(np.square(residuals[part] - mean).sum() for part in slices(len(residuals))) / len(self))

    @cached_property
    def shared(self) -> Shared:
        """What has been built from these ratings and is still in use, such as neighbour searches and splits."""
        return Shared()

    @cached_property
    def co_ratings(self) -> Array:
        """For each user, how many ratings there are of the items they rated: the cost of finding their neighbours."""
        return self.by_user.sums_of(self.item_counts)

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the ids, values, times and scale. The file's format and the order of its rows play no part."""
        ids = self.users.labels.tolist(), self.items.labels.tolist()
        digest = hashlib.sha256(ascii((ids, float(self.scale.low), float(self.scale.high))).encode())
        for array in self.by_user.arrays:
            digest.update(np.ascontiguousarray(array).data)
        if self.stamps is not None:
            for part in slices(len(self)):
                digest.update(self.stamps[part].astype(np.float64).data)
        return digest.hexdigest()

    def weights(self, rows: Sparse) -> Sparse:
        return rows.valued((rows.value - self.scale.weight_origin) / self.scale.unit)

    def where(self, keep: Array) -> Self:
        """The entries of `by_user` that `keep` marks."""
        stamps, plays = (None if each is None else marked(keep, each)[0] for each in (self.stamps, self.plays))
        return replace(self, by_user=self.by_user.where(keep), stamps=stamps, plays=plays)

    def profiles(self, users: Array) -> Profiles:
        return Profiles(users.astype(np.int64), self.by_user.take(users), self.candidates)

    def profile(self, user: Any) -> Profiles:
        """The profile of a user's id, or of a guest's {item: rating}. On clicks, a guest may be a list of items."""
        if self.feedback == "clicks" and isinstance(user, list | set | tuple):
            user = dict.fromkeys(user, 1)
        if not isinstance(user, Mapping):
            return self.profiles(np.array([self.users.number(user)]))
        rated = {self.items.number(item): self.scale.checked(rating) for item, rating in user.items()}
        items = np.array(sorted(rated), np.int64)
        row = Sparse.of(items * 0, items, np.array([rated[item] for item in items]), (1, len(self.items)))
        return Profiles(np.array([-1]), row, self.candidates)

    def blocks(self, users: Array | None = None, most: int | None = None) -> list[Array]:
        """These users (or all) in blocks of about equal cost, and of `most` users if that is not the usual limit."""
        users = np.arange(len(self.users)) if users is None else users
        return cut_blocks(users, self.co_ratings[users], most=most)

    def pair_blocks(self, users: Array, items: Array, budget: float = BLOCK_CO_RATINGS) -> list[tuple[Array, Sparse]]:
        """Pairs that are sorted by user, as blocks of users with a row of items for each."""
        distinct, row = np.unique(users, return_inverse=True)
        wanted = Sparse.of(row, items, np.zeros(len(items)), (len(distinct), len(self.items)))
        blocks = cut_blocks(np.arange(len(distinct)), self.co_ratings[distinct], budget)
        return [(distinct[block], wanted.take(block)) for block in blocks]

    def titles_of(self, items: Array) -> pd.Series:
        return (pa.nulls(len(items), pa.string()) if self.titles is None else self.titles.take(items)).to_pandas()

    @cached_property
    def has_dislikes(self) -> bool:
        """Whether some values can mean a dislike. Clicks cannot, few plays do not, and events only if a word does."""
        return self.feedback == "ratings" or (self.feedback == "events" and self.by_user.value.min() == self.scale.low)

    def to_frame(self) -> pd.DataFrame:
        rows = self.by_user
        frame = pd.DataFrame({"user": self.users[rows.rows()], "item": self.items[rows.index], "rating": rows.value})
        return frame if self.stamps is None else frame.assign(time=pd.Series(self.time).convert_dtypes())
