"""Raters who could be among a profile's k nearest, where most of those it meets share just one item with it.

That is so in a large catalogue, and beside an item that everybody rated. Under most similarities, those who share only
one item rank alike for any profile, so its first k such raters are enough. The others need not be added up, and the
raters of a far more popular item than the rest need not even be walked.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recsure._runtime.arrays import Array, tally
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
    beside_hub = co_ratings - rated.reduce(np.maximum, raters.counts.take(rated.index))
    return (8 * beside_hub < raters.width) & (rated.counts <= MOST_ITEMS)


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
    marks, entry_of = tally("marks", 3, raters.width // 64 + 1, np.uint64), np.empty(raters.width, np.uint64)
    _keep(rated.arrays, raters.arrays, ranking.can_stop, k + 1, marks, entry_of, kept)  # one may be the profile's user
    return Sparse(*kept, raters.width)


@kernel
def _keep(
    rated: Arrays, raters: Arrays, can_stop: Array | None, k: int, marks: Array, entry_of: Array, kept: Arrays
) -> None:
    """`marks` has three bits per user, which are left zero: for being met, met again, and kept for the hub.

    `entry_of` is room for each user's entry among the hub's raters.
    """
    (starts, users, ratings), met, again, size, last_hub = raters, marks[0], marks[1], 0, -1
    for row in range(len(rated.starts) - 1):
        items = rated.index[rated.starts[row] : rated.starts[row + 1]]
        hub = _hub(items, starts)
        if 0 <= hub != last_hub:
            last_hub = hub
            for entry in _entries(starts, hub):
                entry_of[users[entry]] = entry
        for item in items:
            for entry in _entries(starts, item, hub):
                word, bit = _place(users[entry])
                if met[word] & bit:
                    again[word] |= bit
                met[word] |= bit
        for item in items[: len(items) if hub >= 0 else 0]:
            for entry in _entries(starts, item, hub):
                if _is_in(hub, users[entry], raters, entry_of):
                    word, bit = _place(users[entry])
                    again[word] |= bit
        for j in range(len(items)):
            if items[j] == hub:
                size = _keep_of_hub(items, hub, raters, entry_of, marks[2], kept, size)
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
            again[word] = marks[2, word] = 0


@step
def _keep_of_hub(items: Array, hub: int, raters: Arrays, entry_of: Array, done: Array, kept: Arrays, size: int) -> int:
    """Keep the hub's raters who are met through another item, and return the new size of `kept`."""
    for item in items:
        for entry in _entries(raters.starts, item, hub):
            user = raters.index[entry]
            word, bit = _place(user)
            if not done[word] & bit and _is_in(hub, user, raters, entry_of):
                kept.index[size], kept.value[size], size = user, raters.value[entry_of[user]], size + 1
                done[word] |= bit
    return size


@step
def _is_in(hub: int, user: int, raters: Arrays, entry_of: Array) -> bool:
    entry = entry_of[user]
    return raters.starts[hub] <= entry < raters.starts[hub + 1] and raters.index[entry] == user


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
