"""The best few of many values, with one rule for ties: for neighbours and for recommendations alike."""

from typing import NamedTuple

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.jit import is_loaded, kernel, step

GRAIN = 1e9  # values that agree to nine decimals are ties


class Room(NamedTuple):
    """What `select` works in. `best` is also its answer."""

    best: Array
    peaks: Array
    teams: Array


def room_for(entries: int) -> Room:
    best, teams = np.empty((2, entries + 1), np.uint32)
    return Room(best, np.empty(entries), teams)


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
            peaks[team] = np.fmax(peaks[team], dealt[team])  # a comparison would compile to a slow masked store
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
def _rounded(keys: tuple[Array, ...], entry: int) -> tuple[float, float, float]:
    return np.rint(keys[0][entry] * GRAIN), np.rint(keys[1][entry] * GRAIN), np.rint(keys[2][entry] * GRAIN)


@step
def _sort_best(entries: Array, k: int, keys: tuple[Array, ...], ids: Array, ends: Array) -> None:
    """Put the best k entries first, in order. It is a quicksort with no branch on the keys, so ties cost nothing.

    `ends` is room for a stack: where the parts end that wait for their turn.
    """
    first, end, waiting = 0, len(entries), 0
    while first < k:
        while end - first > 1:
            drawn = first + (end * 2654435761 + first * 40503 >> 7) % (end - first)
            pivot, entries[drawn] = entries[drawn], entries[end - 1]
            (a, b, c), split = _rounded(keys, pivot), np.uint64(first)
            for place in range(np.uint64(first), np.uint64(end - 1)):
                entry = entries[place]
                x, y, z = _rounded(keys, entry)
                entries[place], entries[split] = entries[split], entry
                wins_tie = (y > b) | (y == b) & ((z > c) | (z == c) & (ids[entry] < ids[pivot]))
                split += np.uint64((x > a) | (x == a) & wins_tie)
            entries[end - 1], entries[split] = entries[split], pivot
            ends[waiting], waiting, end = end, waiting + 1, np.int64(split)  # type: ignore[assignment]
        if not waiting:
            return
        first, end, waiting = end + 1, ends[waiting - 1], waiting - 1


@step
def select(keys: tuple[Array, ...], ids: Array, floor: float, k: int, room: Room) -> int:
    """Fill `room.best` with the positions of up to k entries, by falling keys and then rising id; return how many.

    Only entries whose first key is above `floor` count. Callers give three keys, so that this is compiled once.
    """
    first, best, contenders = keys[0], room.best, 0
    found = 0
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
    _sort_best(best[:found], k, keys, ids, room.teams)
    return k if k < found else found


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
    starts, ids = starts.copy(), np.require(ids, requirements="W")  # to Numba, read-only is another type to compile
    _select_rows(starts, keys, ids, room_for(np.diff(starts).max(initial=0)), lists)
    return lists
