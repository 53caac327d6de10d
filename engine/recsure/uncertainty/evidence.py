"""What the neighbours who rated an item say about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from recsure._runtime.arrays import Array, offsets, spans
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse

NO_VARIANCE = 1e-12  # of the squared range


@dataclass(frozen=True, eq=False)
class Evidence:
    """One entry per (profile, item) pair, grouped by profile. Where `raters` is 0, `shift` and `variance` are NaN."""

    ratings: Ratings  # the training ratings
    deviations: Sparse  # by item: each rating minus its centre
    profiles: Profiles
    neighbours: Sparse  # of each profile
    k: int
    starts: Array  # where each profile's pairs start
    item: Array
    sums: Array  # four rows: the raters' count, Σ sim, Σ sim·d and Σ sim·d²

    def __len__(self) -> int:
        return len(self.item)

    def spread(self, per_profile: Array) -> Array:
        """A value per profile, repeated for each of its pairs."""
        return np.repeat(per_profile, np.diff(self.starts), axis=0)

    @cached_property
    def pairs(self) -> Sparse:
        """A row of items per profile."""
        return Sparse(self.starts, self.item, self.support, len(self.ratings.items))

    @classmethod
    def joined(cls, parts: Sequence[Evidence], profiles: Profiles) -> Evidence:
        """Parts that, in turn, cover these profiles."""
        if len(parts) == 1:
            return parts[0]
        pairs, sums = Sparse.stacked([part.pairs for part in parts]), np.hstack([part.sums for part in parts])
        neighbours = Sparse.stacked([part.neighbours for part in parts])
        return replace(
            parts[0], profiles=profiles, neighbours=neighbours, starts=pairs.starts, item=pairs.index, sums=sums
        )

    def chosen(self, pairs: Array) -> Evidence:
        """Only these pairs: a row of positions per profile, padded with −1."""
        kept = pairs[pairs >= 0]
        return replace(self, starts=offsets((pairs >= 0).sum(axis=1)), item=self.item[kept], sums=self.sums[:, kept])

    @property
    def raters(self) -> Array:
        return self.sums[0]

    @property
    def support(self) -> Array:
        """S: the sum of the raters' similarities."""
        return self.sums[1]

    @cached_property
    def shift(self) -> Array:
        """D: the raters' weighted mean deviation."""
        with np.errstate(invalid="ignore"):
            return self.sums[2] / self.support

    @cached_property
    def variance(self) -> Array:
        """V: the weighted variance of their deviations."""
        with np.errstate(invalid="ignore"):
            variance = self.sums[3] / self.support - self.shift**2
        variance[variance < NO_VARIANCE * self.ratings.scale.range**2] = 0
        return variance

    def each_rater(self) -> pd.DataFrame:
        """A row per rater of each pair, nearest first: pair, neighbour (a number), similarity, rating, deviation."""
        by_item, frames = self.ratings.by_item, []
        for row in range(len(self.profiles)):
            nearest = self.neighbours.take(np.array([row]))
            pairs = np.arange(self.starts[row], self.starts[row + 1])
            counts = by_item.counts[self.item[pairs]]
            entries, pair = spans(by_item.starts[self.item[pairs]], counts), np.repeat(pairs, counts)
            rank = pd.Index(nearest.index).get_indexer(by_item.index[entries])
            kept = np.flatnonzero(rank >= 0)
            kept = kept[np.lexsort((rank[kept], pair[kept]))]
            frames.append((pair[kept], entries[kept], nearest.value[rank[kept]]))
        pair, entries, similarity = map(np.concatenate, zip(*frames, strict=True))
        return pd.DataFrame(
            {
                "pair": pair,
                "neighbour": by_item.index[entries],
                "similarity": similarity,
                "rating": by_item.value[entries],
                "deviation": self.deviations.value[entries],
            }
        )
