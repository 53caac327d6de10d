"""The two sums that cosine reads, for whole weights, and only for the users who could be among the k nearest.

One 64-bit word per user holds n and Σxy. A rough cosine in single precision then rules out nearly everybody.
"""

from typing import NamedTuple

import numpy as np

from recsure._runtime.arrays import Array, ratio, tally
from recsure._runtime.jit import step
from recsure._runtime.top import GRAIN, bar
from recsure.models.knn.formulas import COSINE, Formula
from recsure.models.knn.packed import Packed, add_levels

HALF = np.uint64(32)  # of a word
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
    """What `dot_sums` works in. `words` is zero, and is left so."""

    words: Array
    collected: Array
    owners: Array  # of the collected words
    rough: Array
    peaks: Array

    @classmethod
    def of(cls, users: int) -> DotRoom:
        words, collected = tally("dots", 2, users + 1, np.uint64)
        rough, peaks = np.empty((2, users + 1), np.float32)
        return cls(words, collected, np.empty(users + 1, np.uint32), rough, peaks)


@step
def dot_sums(
    items: Array, values: Array, own_user: int, own_size: float, co_ratings: float, k: int,
    dots: Dots, room: DotRoom, met: Array, sums: Array,
) -> int:  # fmt: skip
    """List in `met` the users who could be among the k nearest, fill their n and Σxy in `sums`, and count them."""
    (packed, inverse_sizes, _), (words, collected, owners, rough, peaks) = dots, room
    add_levels(items, values, packed, words)
    if own_user >= 0:
        words[own_user] = 0
    meets_most = 12 * co_ratings > len(inverse_sizes)
    if meets_most:
        rough = rough[: len(inverse_sizes)]
        for user in range(len(rough)):
            rough[user] = _dot(words[user]) * inverse_sizes[user]
    else:
        rough, words = rough[: _collect(items, dots, room)], collected
    least, teams = bar(rough, 0.0, k, peaks)
    least, kept = max(least * (1 - ROUGH) - 2 / GRAIN * own_size, 0.0), 0
    for team in range(teams):
        for place in range(team, len(rough) if peaks[team] > least else 0, teams):
            if rough[place] > least:
                sums[0, kept], sums[5, kept] = np.uint32(words[place]), words[place] >> HALF
                met[kept], kept = place if meets_most else owners[place], kept + 1
    for user in range(len(rough) if meets_most else 0):
        words[user] = 0
    return kept


@step
def _dot(word: int) -> np.float32:
    return np.float32(np.int32(word >> HALF))


@step
def _collect(items: Array, dots: Dots, room: DotRoom) -> np.int64:
    """Take the word of each of these items' raters once, with their rough cosine, and count them."""
    (packed, _, inverse_sizes), (words, collected, owners, rough, _) = dots, room
    levels, count = len(packed.addends), np.uint64(0)
    for item in items:
        for entry in range(packed.starts[item * levels], packed.starts[(item + 1) * levels]):
            user = packed.users[entry]
            word, words[user] = words[user], 0
            owners[count], collected[count], rough[count] = user, word, _dot(word) * inverse_sizes[entry]
            count += np.uint64(word != 0)
    return np.int64(count)
