"""Raters who could be among a profile's k nearest, where most of those it meets share just one item with it.

That is so in a large catalogue, and beside an item that everybody rated. Under most similarities, those who share only
one item rank alike for any profile, so its first k such raters are enough. The others need not be added up, and the
raters of a far more popular item than the rest need not even be walked.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.jit import kernel, step
from recsure._runtime.work import map_here
from recsure.data.profiles import cut_blocks
from recsure.data.sparse import Arrays, Sparse
from recsure.models.knn.formulas import BLEND, COSINE, JACCARD, PEARSON, Formula

# Within the first two limits, merits that differ by the share APART give similarities that are no tie.
MOST_ITEMS, MOST_SHRINK, APART = 1000, 100, 1e-3
HUB = 2  # an item with this many times the raters of all the profile's others is looked up, and not walked
SORTED_AT_ONCE = 100_000


class Ranking(NamedTuple):
    """Each item's raters, as they rank when they share nothing else with a profile."""

    raters: Sparse
    can_stop: Array | None  # whether all who follow lose to all so far, ties included. None if one item is not enough


def suits(rated: Sparse, co_ratings: Array, raters: Sparse, formula: Formula) -> Array:
    """For each profile, whether it meets few users twice."""
    ranks_alike = formula.kind == BLEND or (formula.kind in (COSINE, JACCARD) and formula.shrink <= MOST_SHRINK)
    if not (ranks_alike or _needs_two(formula)):
        return np.zeros(len(rated), bool)
    return (8 * (co_ratings - _most_raters(rated, raters)) < raters.width) & (rated.counts <= MOST_ITEMS)


def has_hub(rated: Sparse, co_ratings: Array, raters: Sparse) -> Array:
    """For each profile, whether one of its items brings nearly all its co-ratings, and many of all users."""
    most = _most_raters(rated, raters)
    return ((HUB + 1) * most > HUB * co_ratings) & (64 * most > raters.width)


def _most_raters(rated: Sparse, raters: Sparse) -> Array:
    return rated.reduce(np.maximum, raters.counts.take(rated.index))


def _needs_two(formula: Formula) -> bool:
    """Whether one common item never makes a neighbour."""
    return formula.kind == PEARSON or formula.min_overlap > 1


def ranking_of(raters: Sparse, sizes: Array, formula: Formula) -> Ranking:
    if _needs_two(formula):
        return Ranking(raters, None)

    users, ratings, can_stop = (
        np.empty_like(raters.index),
        np.empty_like(raters.value),
        np.empty(len(raters.index), bool),
    )

    def rank(items: Array) -> None:
        some, entries = raters.take(items), slice(raters.starts[items[0]], raters.starts[items[-1] + 1])
        merit = (some.value - formula.origin if formula.kind == COSINE else 1) / sizes.take(some.index)
        order = np.lexsort((-merit, some.rows()))
        merit = merit[order]
        drop = -np.diff(merit, append=0)
        is_last = drop > APART * np.abs(merit)  # of a run of nearly equal merits
        is_last[some.starts[1:][some.counts > 0] - 1] = True
        run = np.cumsum(is_last) - is_last
        is_exact = np.bincount(run, (drop != 0) & ~is_last) == 0
        users[entries], ratings[entries], can_stop[entries] = (
            some.index[order],
            some.value[order],
            is_last | is_exact[run],
        )

    map_here(rank, cut_blocks(np.arange(len(raters)), raters.counts, SORTED_AT_ONCE))
    return Ranking(replace(raters, index=users, value=ratings), can_stop)


def contenders(rated: Sparse, ranking: Ranking, k: int) -> Sparse:
    """A row for each entry of `rated`: those of its item's raters who could be near, in any order."""
    raters = ranking.raters
    size = raters.counts.take(rated.index).sum() + 1
    kept = Arrays(np.zeros(len(rated.index) + 1, np.int64), np.empty(size, np.uint32), np.empty(size))
    marks, hub_ratings = np.zeros((4, raters.width // 64 + 1), np.uint64), np.empty(raters.width)
    _keep(rated.arrays, raters.arrays, ranking.can_stop, k + 1, marks, hub_ratings, kept)  # one may be the own user
    return Sparse(*kept, raters.width)


@kernel
def _keep(
    rated: Arrays, raters: Arrays, can_stop: Array | None, k: int, marks: Array, hub_ratings: Array, kept: Arrays
) -> None:
    """`marks` has four zeroed bits per user, and `hub_ratings` is room for a rating per user."""
    (starts, users, ratings), size, last_hub = raters, 0, -1
    met, again, in_hub, kept_for_hub = marks[0], marks[1], marks[2], marks[3]
    for row in range(len(rated.starts) - 1):
        items = rated.index[rated.starts[row] : rated.starts[row + 1]]
        hub = _hub(items, starts)
        if 0 <= hub != last_hub:
            last_hub = hub
            _look_up(hub, raters, in_hub, hub_ratings)
        for item in items:
            for entry in _entries(starts, item, hub):
                word, bit = _place(users[entry])
                if met[word] & bit or (hub >= 0 and in_hub[word] & bit):
                    again[word] |= bit
                met[word] |= bit
        for j in range(len(items)):
            for item in items[: len(items) if items[j] == hub else 0]:  # its raters who are met through other items
                for entry in _entries(starts, item, hub):
                    user = users[entry]
                    word, bit = _place(user)
                    if in_hub[word] & ~kept_for_hub[word] & bit:
                        kept.index[size], kept.value[size], size = user, hub_ratings[user], size + 1
                        kept_for_hub[word] |= bit
            for entry in _entries(starts, items[j], hub):
                word, bit = _place(users[entry])
                met[word] = 0
                if again[word] & bit:
                    kept.index[size], kept.value[size], size = users[entry], ratings[entry], size + 1
            if can_stop is not None:
                first = size
                for entry in _entries(starts, items[j]):
                    word, bit = _place(users[entry])
                    if not again[word] & bit:
                        kept.index[size], kept.value[size], size = users[entry], ratings[entry], size + 1
                    if size - first >= k and can_stop[entry]:
                        break
            kept.starts[rated.starts[row] + j + 1] = size
        for place in range(kept.starts[rated.starts[row]], size):
            word = _place(kept.index[place])[0]
            again[word] = kept_for_hub[word] = 0


@step
def _look_up(hub: int, raters: Arrays, in_hub: Array, hub_ratings: Array) -> None:
    for place in range(len(in_hub)):
        in_hub[place] = 0
    for entry in _entries(raters.starts, hub):
        user = raters.index[entry]
        word, bit = _place(user)
        in_hub[word] |= bit
        hub_ratings[user] = raters.value[entry]


@step
def _place(user: int) -> tuple[np.uint64, np.uint64]:
    """The word and the bit that stand for a user. Bytes would not stay in the cache."""
    return np.uint64(user) >> np.uint64(6), np.uint64(1) << (np.uint64(user) & np.uint64(63))


@step
def _entries(starts: Array, item: int, hub: int = -1) -> range:
    """An item's raters, unless it is the hub."""
    return range(np.uint64(starts[item]), np.uint64(starts[item + (item != hub)]))


@step
def _hub(items: Array, starts: Array) -> int:
    """The item whose raters are not worth walking, or −1."""
    co_ratings = 0
    for item in items:
        co_ratings += starts[item + 1] - starts[item]
    for item in items:
        if (HUB + 1) * (starts[item + 1] - starts[item]) > HUB * co_ratings:
            return np.int64(item)  # type: ignore[return-value]
    return -1
