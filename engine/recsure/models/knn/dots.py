"""The two sums that cosine reads, for whole weights, and only for the users who could be among the k nearest.

One 64-bit word per user holds n and Σxy. A rough cosine in single precision then rules out nearly everybody.
"""

from typing import NamedTuple

import numpy as np

from recsure._runtime.arrays import Array, ratio, tally
from recsure._runtime.jit import step
from recsure._runtime.top import GRAIN, bar
from recsure._runtime.vectors import prefetch
from recsure.models.knn.formulas import COSINE, Formula
from recsure.models.knn.packed import FETCHED, Packed, add_levels, fetch_raters, level_of

ONE, HALF = np.uint64(1), np.uint64(32)  # the bits of half a word
SCATTER = np.uint64(0x9E3779B97F4A7C15)
SPARE_SLOTS = 8  # for each co-rating, at least
ROUGH = 1e-6  # the share by which a rough cosine may be off


class Dots(NamedTuple):
    packed: Packed  # with addends for these words
    inverse_sizes: Array
    inverse_sizes_by_entry: Array  # in the order of the walk: a large table by user would not stay in the cache


def dots_for(packed: Packed, sizes: Array, formula: Formula) -> Dots | None:
    """None unless the formula is plain cosine, and every way to gather its sums is exact."""
    levels = len(packed.addends)
    weights = np.arange(levels) + (packed.low - formula.origin) / packed.unit
    is_plain = formula.kind == COSINE and not formula.shrink and formula.min_overlap <= 1
    is_exact = np.frexp(packed.unit)[0] == 0.5 and not (weights % 1).any()
    if not (is_plain and is_exact and weights[-1] ** 2 * (len(packed.starts) // levels) < 2**31):
        return None
    addends = np.outer(weights, weights).astype(np.uint64) << HALF | np.uint64(1)
    inverse_sizes = np.nan_to_num(ratio(1, sizes)).astype(np.float32)
    return Dots(packed._replace(addends=addends), inverse_sizes, inverse_sizes[packed.users])


class DotRoom(NamedTuple):
    """What `dot_sums` works in. `words` and `slots` are zero, and are left so."""

    words: Array
    slots: Array
    listed_words: Array
    listed_users: Array
    rough: Array
    peaks: Array

    @classmethod
    def of(cls, users: int) -> DotRoom:
        words, listed_words = tally("dots", 2, users + 1, np.uint64)
        slots, listed_users = tally("slots", 2, 2 * users + 2, np.uint32)
        rough, peaks = np.empty((2, users), np.float32)
        return cls(words, slots, listed_words, listed_users, rough, peaks)


@step
def dot_sums(
    items: Array, values: Array, own_user: int, own_size: float, co_ratings: float, k: int,
    dots: Dots, room: DotRoom, met: Array, sums: Array,
) -> int:  # fmt: skip
    """List in `met` the users who could be among the k nearest, fill their n and Σxy in `sums`, and count them."""
    words, rough, inverse_sizes = room.words, room.rough, dots.inverse_sizes
    meets_most = SPARE_SLOTS * co_ratings > len(rough)
    if meets_most:
        add_levels(items, values, dots.packed, words)
    else:
        rough = inverse_sizes = rough[: _list_words(items, values, co_ratings, dots, room)]
        words = room.listed_words
    for place in range(len(rough)):
        rough[place] = np.float32(np.int32(words[place] >> HALF)) * inverse_sizes[place]
    least, teams = bar(rough, 0.0, k + (own_user >= 0), room.peaks)
    least, kept = max(least * (1 - ROUGH) - 2 / GRAIN * own_size, 0.0), 0
    for team in range(teams):
        for place in range(team, len(rough) if room.peaks[team] > least else 0, teams):
            if rough[place] > least:
                sums[0, kept], sums[5, kept] = np.uint32(words[place]), words[place] >> HALF
                met[kept], kept = place if meets_most else room.listed_users[place], kept + 1
    for user in range(len(rough) if meets_most else 0):
        words[user] = 0
    return kept


@step
def _list_words(items: Array, values: Array, co_ratings: float, dots: Dots, room: DotRoom) -> np.int64:
    """List those who are met, with their words and, in `rough`, their inverse sizes; and count them.

    A word for every user would not stay in the cache, so a small hash table tells each user's place in the list.
    """
    (packed, _, inverse_sizes), (_, slots, words, users, rough, _) = dots, room
    levels, count, last_slot = len(packed.addends), np.uint64(0), np.uint64(0)
    while last_slot + ONE < SPARE_SLOTS * co_ratings:
        last_slot += last_slot + ONE
    for own in range(len(items)):
        fetch_raters(items, own + 1, packed)
        if own + 1 < len(items):
            prefetch(inverse_sizes[packed.starts[items[own + 1] * levels] :], FETCHED)
        addends = packed.addends[np.int64(level_of(values[own], packed))]
        for level in range(levels):
            group, addend = items[own] * levels + level, addends[level]
            for entry in range(packed.starts[group], packed.starts[group + 1]):
                user = packed.users[entry]
                slot = np.uint64(user) * SCATTER >> HALF & last_slot
                while slots[slot] and users[slots[slot] - ONE] != user:
                    slot = slot + ONE & last_slot
                if slots[slot]:
                    words[slots[slot] - ONE] += addend
                else:
                    users[count], words[count], rough[count] = user, addend, inverse_sizes[entry]
                    slots[slot] = count = count + ONE
    for used in range(last_slot + ONE):
        slots[used] = 0
    return np.int64(count)
