"""Parts of a product of two sparse matrices, in float32: how the item-to-item models learn and score.

The rows of the right matrix may be in any order, but a row that has every index must have them rising.
"""

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array, offsets, tally
from recsure._runtime.jit import kernel, step
from recsure._runtime.machine import require_memory
from recsure._runtime.top import bar
from recsure.data.profiles import cut_blocks
from recsure.data.sparse import Arrays, Sparse

LONGEST_PROFILE = 5000  # pairs of items grow with the square of this
LOW_HALF = 2**32 - 1


def single(rows: Sparse) -> Sparse:
    """With float32 values."""
    return rows.valued(rows.value.astype(np.float32, copy=False))


def thinned(by_user: Sparse, most: int = LONGEST_PROFILE) -> Sparse:
    """With a seeded sample of about `most` items in place of each longer row."""
    if by_user.counts.max() <= most:
        return by_user
    return by_user.where(np.random.default_rng(0).random(len(by_user.index)) * by_user.spread(by_user.counts) < most)


def strongest_links(by_item: Sparse, by_user: Sparse, k: int, doing: str) -> Sparse:
    """For each item, the k other items with the greatest positive entries in by_item × by_user."""
    costs, by_user = by_item.sums_of(by_user.counts), single(by_user)
    room = int(np.minimum(costs, min(k, by_user.width)).sum())
    require_memory(8 * room, doing)

    def link(items: Array) -> Sparse:
        itself = Sparse.of(items - items[0], items, items, (len(items), by_user.width))
        return strongest_products(by_item.take(items), by_user, k, itself)

    starts, index, value = np.zeros(len(by_item) + 1, np.int64), np.empty(room, np.uint32), np.empty(room, np.float32)
    blocks = cut_blocks(np.arange(len(by_item)), costs)
    for items, links in zip(blocks, work.map_ahead(link, blocks), strict=True):  # so that they are never held twice
        work.progress(doing, items[0] / len(by_item))
        starts[items + 1] = starts[items[0]] + links.starts[1:]
        entries = slice(starts[items[0]], starts[items[-1] + 1])
        index[entries], value[entries] = links.index, links.value
    return Sparse(starts, index[: starts[-1]], value[: starts[-1]], by_user.width)


def strongest_products(left: Sparse, right: Sparse, k: int, barred: Sparse) -> Sparse:
    """The k greatest positive entries in each row of left × right, but for the barred. Lower indices win ties."""
    width, k = right.width, min(k, right.width)
    size = int(np.minimum(left.sums_of(right.counts), k).sum()) + 1
    found = Arrays(offsets(np.zeros(len(left), int)), np.empty(size, np.uint32), np.empty(size, np.float32))
    kept = np.empty(width + 1, np.float32)
    space = _sums(width), np.empty(width + 1, np.uint32), kept, kept.view(np.uint32), np.empty(width, np.int64)
    _strongest(single(left).arrays, right.arrays, barred.arrays, k, space, found)
    return Sparse(found.starts, found.index[: found.starts[-1]], found.value[: found.starts[-1]], width)


def products_at(left: Sparse, right: Sparse, wanted: Sparse) -> Array:
    """The entries of left × right at the places of `wanted`."""
    found = np.empty(len(wanted.index))
    _pick(single(left).arrays, right.arrays, wanted.starts, wanted.index, _sums(right.width), found)
    return found


def _sums(width: int) -> Array:
    return tally("products", 1, width, np.float32)[0]


@step
def _add_up(left: Arrays, row: int, right: Arrays, sums: Array) -> bool:
    """Add one row of the product to `sums`. Say whether a pass over all of them beats a second walk."""
    walked = 0
    for term in range(left.starts[row], left.starts[row + 1]):
        first, end, factor = right.starts[left.index[term]], right.starts[left.index[term] + 1], left.value[term]
        index, values = right.index[first:end], right.value[first:end]
        walked += len(values)
        if len(values) == len(sums):
            for column in range(len(sums)):
                sums[column] += factor * values[column]
        else:
            for entry in range(len(values)):
                sums[index[entry]] += factor * values[entry]
    return 6 * walked > len(sums)


@kernel
def _pick(left: Arrays, right: Arrays, starts: Array, wanted: Array, sums: Array, found: Array) -> None:
    for row in range(len(starts) - 1):
        is_crowded = _add_up(left, row, right, sums)
        for entry in range(starts[row], starts[row + 1]):
            found[entry] = sums[wanted[entry]]
        if is_crowded:
            sums[:] = 0
        else:
            for source in left.index[left.starts[row] : left.starts[row + 1]]:
                for column in right.index[right.starts[source] : right.starts[source + 1]]:
                    sums[column] = 0


@kernel
def _strongest(left: Arrays, right: Arrays, barred: Arrays, k: int, space: tuple[Array, ...], found: Arrays) -> None:
    """`bits` is the memory of `kept`: positive floats have the order of their bits, so one key settles ties too."""
    sums, met, kept, bits, keys = space
    size = 0
    for row in range(len(found.starts) - 1):
        is_crowded, count = _add_up(left, row, right, sums), np.uint64(0)
        for column in barred.index[barred.starts[row] : barred.starts[row + 1]]:
            sums[column] = 0
        if is_crowded:
            least, teams = bar(sums, 0.0, k, kept)
            contenders = 0
            for team in range(teams):
                keys[contenders] = team
                contenders += (kept[team] >= least) & (kept[team] > 0)
            for team in keys[:contenders]:
                for column in range(np.uint64(team), np.uint64(len(sums)), np.uint64(teams)):
                    met[count], kept[count] = column, sums[column]
                    count += np.uint64((sums[column] >= least) & (sums[column] > 0))
            sums[:] = 0
        else:
            for source in left.index[left.starts[row] : left.starts[row + 1]]:
                for column in right.index[right.starts[source] : right.starts[source + 1]]:
                    total = sums[column]
                    met[count], kept[count], sums[column] = column, total, 0
                    count += np.uint64(total > 0)
        for place in range(count):
            keys[place] = np.int64(bits[place]) << 32 | LOW_HALF - met[place]
        least_key = _kth_key(keys[:count], k)
        for place in range(count):
            found.index[size], found.value[size] = met[place], kept[place]
            size += keys[place] >= least_key
        found.starts[row + 1] = size


@step
def _kth_key(keys: Array, k: int) -> int:
    """A bar that k of these distinct keys reach. Counting vectorises, so bisection is quick."""
    low, high = 0, 2**63 - 1
    while len(keys) > k:
        middle, count = low + (high - low) // 2, 0
        for place in range(len(keys)):
            count += keys[place] >= middle
        if count == k:
            return middle
        low, high = (middle, high) if count > k else (low, middle)
    return low
