"""Each item's nearest items, for `ib`: all at once or, in a large catalogue, as profiles ask for them."""

from copy import copy
from typing import Self

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array, offsets
from recsure._runtime.machine import require_memory
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.models.knn import mutual
from recsure.models.knn.search import Neighbours, Search, Similarity, search_for

LARGE_CATALOGUE = 100_000  # items. A user, or a sample of users, has few of so many


class OnDemand:
    """A row of neighbours per item, each found when it is first taken. Threads that race write the same values."""

    def __init__(self, search: Search, items: int, k: int) -> None:
        self._search, self.k = search, k
        self._index, self._similarity = np.zeros((items, k), np.uint32), np.zeros((items, k))
        self._counts = np.full(items, -1)  # until they are found

    def first(self, k: int) -> Self:
        """A view of the same table."""
        other = copy(self)
        other.k = k
        return other

    def take(self, items: Array) -> Sparse:
        """The rows of these distinct items."""
        if len(missing := items[self._counts[items] < 0].astype(np.int64)):
            with work.locally():
                found = self._search.neighbours_of(missing, self._index.shape[1]).nearest
            places = found.spread(missing), found.positions()
            self._index[places], self._similarity[places] = found.index, found.value
            self._counts[missing] = found.counts
        counts = np.minimum(self._counts[items], self.k)
        is_kept = np.arange(self._index.shape[1]) < counts[:, None]
        index, similarity = (table.take(items, axis=0)[is_kept] for table in (self._index, self._similarity))
        return Sparse(offsets(counts), index, similarity, len(self._counts))


class NearestItems:
    """The most neighbours asked for so far. Models that differ only in k share them."""

    def __init__(self, similarity: str) -> None:
        self._similarity = Similarity(similarity, of_items=True)
        self._known: Neighbours | OnDemand | None = None

    def first(self, ratings: Ratings, k: int) -> Sparse | OnDemand:
        known = self._known
        if known is None or known.k < k:
            known = self._known = self._found(ratings, k)
        return known.first(k) if isinstance(known, OnDemand) else known.first(k).nearest

    def _found(self, ratings: Ratings, k: int) -> Neighbours | OnDemand:
        items = len(ratings.items)
        require_memory(40 * items * min(k, items), f"{k:,} neighbours for each of {items:,} items")
        if self._similarity.name == "cosine" and (quick := mutual.nearest_items(ratings, k)):
            return quick
        search = search_for(ratings, self._similarity)
        if items < LARGE_CATALOGUE or work.current().cluster:  # each worker would search again
            return search.neighbours_of_all(k)
        return OnDemand(search, items, min(k, items))
