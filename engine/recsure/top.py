"""The best few of many values, with one rule for ties: for neighbours and for recommendations alike."""

from typing import Any

import numpy as np

from recsure.arrays import Array
from recsure.jit import kernel, step

GRAIN = 1e9  # values that agree to nine decimals are ties


def spare_room() -> Array:
    return np.empty((2, 600))


@step
def _bar(values: Array, floor: float, k: int) -> float:
    """A value that at least k reach and, with luck, few more; or else the floor.

    Counting vectorises, so bisection beats a partition. It searches between the ends of a sample.
    """
    low, high, bar = np.inf, floor, floor
    for j in range(0, len(values) if len(values) > 2 * k else 0, len(values) // 64 + 1):
        if values[j] > floor:
            low, high = values[j] if values[j] < low else low, values[j] if values[j] > high else high
    high += high - low
    for _ in range(14 if low < np.inf else 0):
        middle, count = (low + high) / 2, 0
        for j in range(len(values)):
            count += values[j] >= middle
        if count < k:
            high = middle
        elif count > k + k // 32 + 1:
            low = bar = middle
        else:
            return middle
    return bar


@step
def _beats(keys: tuple[Array, ...], ids: Array, a: int, b: int) -> bool:
    if abs(keys[0][a] - keys[0][b]) > 2 / GRAIN:
        return keys[0][a] > keys[0][b]
    for key in keys:
        x, y = np.rint(key[a] * GRAIN), np.rint(key[b] * GRAIN)
        if x != y:
            return x > y
    return ids[a] < ids[b]


@step
def _sink(heap: Array, size: int, place: int, entry: int, keys: tuple[Array, ...], ids: Array) -> None:
    """Put `entry` at or below `place` in a heap whose root is the worst."""
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size:
            child += _beats(keys, ids, heap[child], heap[child + 1])
        if not _beats(keys, ids, entry, heap[child]):
            break
        heap[place], place = heap[child], child
    heap[place] = entry


@step
def _sort_by_counting(best: Array, found: int, keys: tuple[Array, ...], ids: Array, spare: Array) -> None:
    """An entry's place is the number of greater ones. For a few entries that beats a heap: it vectorises."""
    rounded, placed = spare[0], spare[1]
    for j in range(found):
        rounded[j], placed[j] = np.rint(keys[0][best[j]] * GRAIN), -1
    for j in range(found):
        entry: Any = best[j]
        place = 0
        for other in range(found):
            place += rounded[other] > rounded[j]
        while placed[place] >= 0:  # a tie
            if _beats(keys, ids, entry, np.uint32(placed[place])):  # type: ignore[arg-type]
                entry, placed[place] = np.uint32(placed[place]), entry
            place += 1
        placed[place] = entry
    for j in range(found):
        best[j] = placed[j]


@step
def select(keys: tuple[Array, ...], ids: Array, floor: float, k: int, best: Array, spare: Array) -> int:
    """Fill `best` with the positions of up to k entries, by falling keys and then rising id; return how many.

    Only entries whose first key is above `floor` count. `best` has room for every entry, and `spare` is from
    `spare_room`.
    """
    first = keys[0]
    bar, found = _bar(first, floor, k) - 2 / GRAIN, 0
    for j in range(len(first)):
        best[found] = j
        found += (first[j] >= bar) & (first[j] > floor)
    size = k if k < found else found
    if found <= spare.shape[1] and found <= 2 * k:
        _sort_by_counting(best, found, keys, ids, spare)
        return size
    for place in range(size // 2 - 1, -1, -1):
        _sink(best, size, place, best[place], keys, ids)
    root: Any = np.int64(0)  # a plain 0 would have Numba compile `_sink` a second time, for that literal
    for j in range(size, found):
        if _beats(keys, ids, best[j], best[0]):
            _sink(best, size, root, best[j], keys, ids)
    for last in range(size - 1, 0, -1):
        entry, best[last] = best[last], best[0]
        _sink(best, last, root, entry, keys, ids)
    return size


@kernel
def _select_rows(starts: Array, keys: tuple[Array, ...], ids: Array, best: Array, spare: Array, lists: Array) -> None:
    for row in range(len(lists)):
        a, b = starts[row], starts[row + 1]
        size = select((keys[0][a:b], keys[1][a:b], keys[2][a:b]), ids[a:b], -np.inf, lists.shape[1], best, spare)
        for rank in range(size):
            lists[row, rank] = a + best[rank]


def top_rows(starts: Array, ids: Array, n: int, first: Array, *tie_breakers: Array) -> Array:
    """For each run of entries, the positions of the best n, padded with −1. A first key of −∞ bars an entry."""
    keys = (first, *tie_breakers, first, first)[:3]
    lists = np.full((len(starts) - 1, n), -1, np.int64)
    _select_rows(starts, keys, ids, np.empty(np.diff(starts).max(initial=0) + 1, np.uint32), spare_room(), lists)
    return lists
