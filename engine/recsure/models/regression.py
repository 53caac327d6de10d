"""Ridge regression of each item on all the others, in closed form (Steck 2019, EASE).

With P the inverse of XᵀX + the penalties, the weight of item j for item i is −P[j, i] / P[i, i]. A large catalogue
takes each row of P from the inverse of a block of related items, after Steck's Markov random fields. P is
symmetric, so each entry is the mean of its two estimates.
"""

import numpy as np
lazy from scipy.sparse import csr_array

from recsure._runtime import work
from recsure._runtime.arrays import Array, offsets
from recsure._runtime.dense import invert
from recsure._runtime.jit import kernel
from recsure._runtime.machine import one_thread, require_memory
from recsure.data.profiles import cut_blocks
from recsure.data.sparse import Arrays, Sparse
from recsure.models.blocks import blocks_of
from recsure.models.strongest import single, thinned
from recsure.settings import Settings, whole

BLOCK = 2000  # items
LEAST_PENALTY = 1e-4  # of an item's squared inputs: with less, float32 cannot tell twin items apart
KEPT_PER_ITEM, KEPT_IN_ALL = 500, 30_000_000  # weights, where there are blocks


class RegressionSettings(Settings):
    items: int = whole(4000, "Solve up to this many items exactly, and more in overlapping blocks.", least=1, most=7000)


def regress(by_user: Sparse, penalties: Array, most: int, doing: str) -> Sparse:
    """A row per item, with its weights for the other items. They are exact for up to `most` items."""
    items = np.flatnonzero(np.bincount(by_user.index))
    with one_thread("blas"):
        if len(items) <= most:
            return _exact(by_user, items, penalties, doing)
        return _by_blocks(thinned(by_user), items, penalties, min(most, BLOCK), doing)


def _exact(by_user: Sparse, items: Array, penalties: Array, doing: str) -> Sparse:
    """Rows that have every index are added up fastest, so a few gaps are filled with zeros."""
    width = by_user.width
    columns = np.arange(width) if 2 * len(items) > width else items
    require_memory(12 * len(items) * len(columns), doing)
    weights = _inverse(by_user.transposed().take(items), penalties[items], doing)
    weights /= -weights.diagonal()
    np.fill_diagonal(weights, 0)
    if len(columns) > len(items):
        weights = weights.take(np.searchsorted(items, columns), axis=1, mode="clip")
        weights[:, np.setdiff1d(columns, items)] = 0
    starts = offsets(np.bincount(items, minlength=width) * len(columns))
    return Sparse(starts, np.tile(columns.astype(np.uint32), len(items)), weights.ravel(), width)


def _by_blocks(by_user: Sparse, items: Array, penalties: Array, size: int, doing: str) -> Sparse:
    width, kept = by_user.width, min(KEPT_PER_ITEM, KEPT_IN_ALL // len(items) + 1, size - 1)
    require_memory(64 * kept * len(items), doing)
    by_item, diagonal = by_user.transposed(), np.ones(width, np.float32)
    index, values = np.zeros((width, kept), np.int32), np.zeros((width, kept), np.float32)

    def solve(part: tuple[Array, Array]) -> None:
        core, block = part
        own = np.arange(len(core)), np.searchsorted(block, core)
        rows = _inverse(by_item.take(block), penalties[block])[own[1]]
        diagonal[core], rows[own] = rows[own], 0
        best = np.argpartition(-np.abs(rows), min(kept, len(block) - 1))[:, :kept]
        index[core, : len(block)], values[core, : len(block)] = block[best], np.take_along_axis(rows, best, axis=1)

    work.map_here(solve, blocks_of(by_user, items, size, doing), doing)
    own_rows = csr_array((values.ravel(), index.ravel(), np.arange(width + 1, dtype=np.int32) * kept), (width, width))
    own_rows.eliminate_zeros()
    work.checkpoint()
    both = own_rows + own_rows.T
    both.data /= (-2 * diagonal)[both.indices]
    return _trimmed(Sparse(both.indptr.astype(np.int64), both.indices.astype(np.uint32), both.data, width), 8 * kept)


def _trimmed(weights: Sparse, most: int) -> Sparse:
    """An item that is in every block would otherwise cost each of its raters the whole catalogue."""
    long, keep = np.flatnonzero(weights.counts > most), np.ones(len(weights.value), bool)
    for first, end in zip(weights.starts[long], weights.starts[long + 1], strict=True):
        keep[first + np.argpartition(-np.abs(weights.value[first:end]), most)[most:]] = False
    starts = offsets(np.minimum(weights.counts, most))
    return Sparse(starts, weights.index[keep], weights.value[keep], weights.width)


def _inverse(by_item: Sparse, penalties: Array, doing: str = "") -> Array:
    by_user, gram = single(by_item.transposed()), np.zeros((len(by_item), len(by_item)), np.float32)
    blocks = cut_blocks(np.arange(len(gram)), by_item.sums_of(by_user.counts))
    work.map_here(lambda rows: _gram(by_item.arrays, by_user.arrays, rows, np.zeros(len(gram)), gram), blocks, doing)
    gram[np.diag_indices_from(gram)] += np.maximum(penalties, LEAST_PENALTY * gram.diagonal())
    return invert(gram, doing)


@kernel
def _gram(by_item: Arrays, by_user: Arrays, items: Array, row: Array, gram: Array) -> None:
    """These rows of the lower half of XᵀX. Each is added up in `row`, which is more precise."""
    for item in items:
        for entry in range(by_item.starts[item], by_item.starts[item + 1]):
            user, own = by_item.index[entry], by_item.value[entry]
            for cell in range(np.uint64(by_user.starts[user]), np.uint64(by_user.starts[user + 1])):
                if by_user.index[cell] > item:
                    break
                row[by_user.index[cell]] += own * by_user.value[cell]
        for other in range(item + 1):
            gram[item, other], row[other] = row[other], 0
