"""The best few of many values, with one rule for ties: for neighbours and for recommendations alike."""

from typing import Any, NamedTuple

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.jit import is_loaded, kernel, step

GRAIN = 1e9  # values that agree to nine decimals are ties
MOST_COUNTED = 640  # entries that are sorted by counting; more go into a heap
LANES = 64  # counting runs over a multiple of this, so that its loop has no slow tail


class Room(NamedTuple):
    """What `select` works in. `best` is also its answer."""

    best: Array
    peaks: Array
    teams: Array
    rounded: Array
    placed: Array


def room_for(entries: int) -> Room:
    best, teams = np.empty((2, entries + 1), np.uint32)
    return Room(best, np.empty(entries), teams, np.empty(MOST_COUNTED, np.float32), np.empty(MOST_COUNTED, np.int64))


@step
def bar(values: Array, floor: float, k: int, peaks: Array) -> tuple[float, int]:
    """A value that at least k reach and, with luck, few more; or else the floor. Also the number of teams.

    The values are dealt into teams, and `peaks` gets each team's greatest: what k peaks reach, k values reach.
    Counting vectorises, so bisection beats a partition. It searches between the ends of a sample.
    """
    teams = 4 * k + 64 + len(values) // 64
    teams = teams if teams < len(values) else len(values)
    for team in range(teams):
        peaks[team] = floor
    for first in range(0, len(values), teams + (teams == 0)):
        dealt = values[first : first + teams]
        for team in range(len(dealt)):
            peaks[team] = dealt[team] if dealt[team] > peaks[team] else peaks[team]
    low, high, reached = np.inf, floor, floor
    for team in range(0, teams if teams > k else 0, teams // 32 + 1):
        if peaks[team] > floor:
            low, high = peaks[team] if peaks[team] < low else low, peaks[team] if peaks[team] > high else high
    high += high - low
    for _ in range(14 if low < np.inf else 0):
        middle, count = (low + high) / 2, 0
        for team in range(teams):
            count += peaks[team] >= middle
        if count < k:
            high = middle
        elif count > k + k // 32 + 1:
            low = reached = middle
        else:
            return middle, teams
    return reached, teams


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
def _sort_by_counting(found: int, keys: tuple[Array, ...], ids: Array, room: Room) -> None:
    """An entry's place is the number of greater ones. For a few entries that beats a heap: it vectorises."""
    best, rounded, placed = room.best, room.rounded[: -(-found // LANES) * LANES], room.placed
    for j in range(len(rounded)):
        rounded[j], placed[j] = np.rint(keys[0][best[j]] * GRAIN) if j < found else -np.inf, -1
    for j in range(found):
        entry: Any = best[j]
        place: Any = np.int32(0)
        for other in range(len(rounded)):
            place = np.int32(place + (rounded[other] > rounded[j]))
        while placed[place] >= 0:  # a tie, or nearly one
            if _beats(keys, ids, entry, np.uint32(placed[place])):  # type: ignore[arg-type]
                entry, placed[place] = np.uint32(placed[place]), entry
            place += 1
        placed[place] = entry
    for j in range(found):
        best[j] = placed[j]


@step
def select(keys: tuple[Array, ...], ids: Array, floor: float, k: int, room: Room) -> int:
    """Fill `room.best` with the positions of up to k entries, by falling keys and then rising id; return how many.

    Only entries whose first key is above `floor` count. Callers give three keys, so that this is compiled once.
    """
    first, best, contenders = keys[0], room.best, 0
    root: Any = np.int64(0)  # a plain 0 would have Numba compile each step a second time, for that literal
    found = root
    least, teams = bar(first, floor, k, room.peaks)
    least -= 2 / GRAIN
    for team in range(teams):
        room.teams[contenders] = team
        contenders += (room.peaks[team] >= least) & (room.peaks[team] > floor)
    for team in room.teams[:contenders]:
        member = np.uint64(team)
        while member < np.uint64(len(first)):
            best[np.uint64(found)] = member
            found += (first[member] >= least) & (first[member] > floor)
            member += np.uint64(teams)
    size = k if k < found else found
    if found <= MOST_COUNTED and found <= 2 * k + 8:
        _sort_by_counting(found, keys, ids, room)
        return size
    for place in range(size // 2 - 1, -1, -1):
        _sink(best, size, place, best[place], keys, ids)
    for j in range(size, found):
        if _beats(keys, ids, best[j], best[0]):
            _sink(best, size, root, best[j], keys, ids)
    for last in range(size - 1, 0, -1):
        entry, best[last] = best[last], best[0]
        _sink(best, last, root, entry, keys, ids)
    return size


@kernel
def _select_rows(starts: Array, keys: tuple[Array, ...], ids: Array, room: Room, lists: Array) -> None:
    for row in range(len(lists)):
        a, b = starts[row], starts[row + 1]
        size = select((keys[0][a:b], keys[1][a:b], keys[2][a:b]), ids[a:b], -np.inf, lists.shape[1], room)
        for rank in range(size):
            lists[row, rank] = a + room.best[rank]


def best_of(keys: tuple[Array, ...], ids: Array, floor: float, k: int) -> Array:
    """What `select` finds, in NumPy."""
    first, open_ = keys[0], np.flatnonzero(keys[0] > floor)
    if len(open_) > k:
        open_ = open_[first[open_] >= np.partition(first[open_], -k)[-k] - 2 / GRAIN]
    return open_[np.lexsort((ids[open_], *(-np.rint(key[open_] * GRAIN) for key in reversed(keys))))[:k]]


def top_rows(starts: Array, ids: Array, n: int, first: Array, *tie_breakers: Array) -> Array:
    """For each run of entries, the positions of the best n, padded with −1. A first key of −∞ bars an entry."""
    keys = (first, *tie_breakers, first, first)[:3]
    lists = np.full((len(starts) - 1, n), -1, np.int64)
    if len(lists) == 1 and not is_loaded(_select_rows):
        best = best_of(keys, ids, -np.inf, n)
        lists[0, : len(best)] = best
        return lists
    ids = np.require(ids, requirements="W")  # to Numba, read-only is another type, to be compiled again
    _select_rows(starts, keys, ids, room_for(np.diff(starts).max(initial=0)), lists)
    return lists
