"""Every item's k nearest by cosine, with each pair added up once.

Cosine is symmetric. So the items are ranked by popularity, each meets only those above it, and a pair that is near
enough is offered to both. Each thread has shortlists of its own, and the best of them all are the same however the
items were shared out. The sums and the rough cosine are those of `dots`.
"""

from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array, ratio, tally, value_counts
from recsure._runtime.jit import kernel, step
from recsure._runtime.top import GRAIN, Room, room_for, select, top_rows
from recsure._runtime.vectors import prefetch
from recsure.data.profiles import cut_blocks
from recsure.data.ratings import Ratings
from recsure.data.sparse import Arrays, Sparse
from recsure.models.knn.contenders import HUB, has_hub
from recsure.models.knn.dots import HALF, ONE, ROUGH
from recsure.models.knn.formulas import cosine
from recsure.models.knn.search import Neighbours

LEAST_CO_RATINGS, MOST_BYTES = 1_000_000_000, 2**29  # to be worth compiling for; of all shortlists
FOR_PAIR, FOR_NEIGHBOUR = 1 / 8, 3000  # the co-ratings that pay for screening a pair, and for shortlisting a neighbour
MOST_FROM_HUBS = 0.05  # of the co-ratings. They end in ties, which are slow to shortlist
WEIGHT_BITS, MOST_WEIGHT = np.uint64(5), np.uint64(31)
RUN, LINE = 32, 16  # words that are screened together, so what they read is padded; entries in a cache line


class Ranked(NamedTuple):
    """The ratings, with items known by their rank."""

    items: Array  # at each rank, and likewise:
    sizes: Array
    inverse_sizes: Array
    shares: Array  # of all ratings, those of the items above
    starts: Array  # of each user's entries
    entries: Array  # a rank and a weight in one number, rising
    origin: float
    per_unit: float


class Shortlists(NamedTuple):
    """Up to 2k candidates for each rank, and a spare row. A full list is cut down to its best k."""

    items: Array
    scores: Array
    common: Array
    lengths: Array
    # What a rough cosine, times this item's size, has to exceed. Threads share these with no lock: k candidates have
    # reached whichever value is read.
    bars: Array

    @classmethod
    def of(cls, ranks: int, k: int, bars: Array) -> Shortlists:
        items, scores, common = (np.zeros((ranks + 1, 2 * k), kind) for kind in (np.uint32, float, float))
        return cls(items, scores, common, np.zeros(ranks, np.int64), bars)


def nearest_items(ratings: Ratings, k: int) -> Neighbours | None:
    """None where another way is quicker, or the weights are not small whole numbers."""
    counts, items, threads = ratings.by_user.counts, len(ratings.items), work.current().threads
    pays = counts @ counts >= max(LEAST_CO_RATINGS, FOR_PAIR * items * items, FOR_NEIGHBOUR * items * k)
    if not pays or threads * items * 40 * k > MOST_BYTES or work.current().cluster:
        return None
    by_item = ratings.by_item
    co_ratings = by_item.sums_of(counts)
    rare = np.flatnonzero(co_ratings < HUB * counts.max())  # no one user brings nearly all of another item's
    from_hubs = co_ratings[rare] @ has_hub(by_item.take(rare), co_ratings[rare], ratings.by_user) / co_ratings.sum()
    if from_hubs > MOST_FROM_HUBS or (ranked := _ranked(ratings)) is None:
        return None
    bars = np.zeros(items + RUN, np.float32)
    shortlists, free = [Shortlists.of(items, k, bars) for _ in range(threads)], SimpleQueue[Shortlists]()
    for each in shortlists:
        free.put(each)

    def meet(ranks: Array) -> None:
        own = free.get()
        try:
            _meet_above(
                ranks, by_item.arrays, ranked, tally("words", 1, items + RUN, np.uint64)[0], own, room_for(2 * k)
            )
        finally:
            free.put(own)

    work.map_here(meet, cut_blocks(np.arange(items), co_ratings[ranked.items] * ranked.shares), "Finding neighbours")
    return _best_of(shortlists, k).take(np.argsort(ranked.items))


def _ranked(ratings: Ratings) -> Ranked | None:
    by_user, by_item, origin = ratings.by_user, ratings.by_item, ratings.scale.weight_origin
    weights = value_counts(by_user.value)[0] - origin
    per_unit = next((each for each in (1.0, 2.0, 4.0) if not (weights * each % 1).any()), np.inf)
    most = weights[-1] * per_unit
    if most > MOST_WEIGHT or most**2 * len(by_user) >= 2**31 or len(by_item) >= 2**32 >> WEIGHT_BITS:
        return None
    items = np.argsort(-by_item.counts, kind="stable")
    of_item = (np.argsort(items).astype(np.uint64) << WEIGHT_BITS).astype(np.uint32)
    entries, sizes = np.empty(len(ratings), np.uint32), np.empty(len(items))

    def sort(some: Sparse, users: slice) -> None:
        keys = some.spread(np.arange(len(some), dtype=np.uint64) << HALF)
        keys |= of_item.take(some.index) | ((some.value - origin) * per_unit).astype(np.uint32)
        keys.sort()
        entries[by_user.entries(users)] = keys  # this keeps the lower half

    def measure(some: Sparse, rows: slice) -> None:
        sizes[rows] = np.sqrt(some.sums((some.value - origin) ** 2)) * per_unit

    by_user.by_slices(sort)
    by_item.by_slices(measure)
    inverse_sizes = np.pad(np.nan_to_num(ratio(1, sizes[items])).astype(np.float32), (0, RUN))
    shares = np.cumsum(by_item.counts[items]) / len(ratings)
    return Ranked(items, sizes[items], inverse_sizes, shares, by_user.starts, entries, float(origin), per_unit)


def _best_of(shortlists: list[Shortlists], k: int) -> Neighbours:
    items, scores, common = (np.hstack([each[n][:-1] for each in shortlists]).ravel() for n in range(3))
    is_listed = np.hstack([np.arange(2 * k) < each.lengths[:, None] for each in shortlists])
    starts = np.arange(len(is_listed) + 1) * is_listed.shape[1]
    best = Sparse.of_lists(top_rows(starts, items, k, np.where(is_listed.ravel(), scores, -np.inf), common), len(items))
    at = best.index
    return Neighbours(Sparse(best.starts, items[at], scores[at], len(best)), common[at].astype(np.int64), k)


@kernel
def _meet_above(ranks: Array, by_item: Arrays, ranked: Ranked, words: Array, lists: Shortlists, room: Room) -> None:
    sizes, inverse_sizes, bars = ranked.sizes, ranked.inverse_sizes, lists.bars
    for rank in ranks:
        item, own = ranked.items[rank], inverse_sizes[rank]
        a, b = by_item.starts[item], by_item.starts[item + 1]
        _add_above(rank, by_item.index[a:b], by_item.value[a:b], ranked, words)
        for first in range(0, rank if a < b else 0, RUN):
            own_bar, any_near = bars[rank], np.int32(0)
            for place in range(RUN):
                other = np.uint64(first + place)
                rough = np.float32(np.int32(words[other] >> HALF))
                any_near = np.int32(any_near | (rough * inverse_sizes[other] > own_bar) | (rough * own > bars[other]))
            for place in range(RUN if any_near else 0):
                other = np.uint64(first + place)
                rough = np.float32(np.int32(words[other] >> HALF))
                if rough * inverse_sizes[other] > own_bar:
                    _offer(rank, ranked.items[other], words[other], sizes[rank], sizes[other], lists, room)
                if rough * own > bars[other]:
                    _offer(first + place, item, words[other], sizes[other], sizes[rank], lists, room)
            for place in range(RUN):
                words[np.uint64(first + place)] = 0


@step
def _add_above(rank: int, users: Array, values: Array, ranked: Ranked, words: Array) -> None:
    """Add to the words of the items above this rank. Each rater's walk ends at the item itself."""
    starts, entries, end = ranked.starts, ranked.entries, np.uint64(rank) << WEIGHT_BITS
    for place in range(len(users)):
        if place + 8 < len(users):
            prefetch(starts[users[place + 8] :], (True,))
        if place + 3 < len(users):
            first, last = starts[users[place + 3]], starts[users[place + 3] + ONE]
            for coming in range(first, first + np.int64((last - first) * ranked.shares[rank]) + LINE, LINE):
                prefetch(entries[coming:], (True,))
        weight = np.uint64(np.int64((values[place] - ranked.origin) * ranked.per_unit)) << HALF
        at = np.uint64(starts[users[place]])
        while entries[at] < end:
            entry = np.uint64(entries[at])
            words[entry >> WEIGHT_BITS] += weight * (entry & MOST_WEIGHT) + ONE
            at += ONE


@step
def _offer(rank: int, item: int, word: int, own_size: float, size: float, lists: Shortlists, room: Room) -> None:
    length, k = lists.lengths[rank], lists.items.shape[1] // 2
    lists.items[rank, length], lists.common[rank, length] = item, np.uint32(word)
    lists.scores[rank, length] = cosine(np.float64(word >> HALF), own_size, size)
    lists.lengths[rank] = length + 1
    if length + 1 == 2 * k:
        _cut_down(rank, k, own_size, lists, room)


@step
def _cut_down(rank: int, k: int, own_size: float, lists: Shortlists, room: Room) -> None:
    items, scores, common = lists.items, lists.scores, lists.common
    kept = lists.lengths[rank] = select((scores[rank], common[rank], common[rank]), items[rank], 0.5 / GRAIN, k, room)
    for place in range(kept):
        at = room.best[place]
        items[-1, place], scores[-1, place], common[-1, place] = items[rank, at], scores[rank, at], common[rank, at]
    for at in range(kept):
        items[rank, at], scores[rank, at], common[rank, at] = items[-1, at], scores[-1, at], common[-1, at]
    if kept == k:
        lists.bars[rank] = max((scores[rank, k - 1] * (1 - ROUGH) - 2 / GRAIN) * own_size, lists.bars[rank])
