"""Cut a large catalogue into overlapping blocks of related items, each small enough to be solved exactly."""

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from recsure._runtime.arrays import Array
from recsure.data.sparse import Sparse
from recsure.models.strongest import strongest_links, thinned

LINKS, LINKS_IN_ALL = 100, 10_000_000  # per item, unless the catalogue is vast
LONGEST_PROFILE = 500  # a sample is enough to tell which items are related
CORE_SHARE = 4  # a block is this many times its core


def blocks_of(by_user: Sparse, items: Array, size: int, doing: str) -> list[tuple[Array, Array]]:
    """Pairs of a core and its block, both sorted. Every item is in one core, and the rest of a block is its context."""
    chosen = thinned(by_user.valued(np.abs(by_user.value)), LONGEST_PROFILE)
    lengths = np.sqrt(np.bincount(chosen.index, chosen.value**2, chosen.width))
    chosen = chosen.valued(chosen.value / lengths[chosen.index] / chosen.spread(chosen.counts) ** 0.25)
    links = strongest_links(chosen.transposed(), chosen, min(LINKS, LINKS_IN_ALL // len(items) + 1), doing)
    order = items[np.lexsort([level[items] for level in _clusters(links)])]
    cores = map(np.sort, np.array_split(order, min(-(-CORE_SHARE * len(items) // size), len(items))))
    return [(core, _with_context(core, links.take(core), size)) for core in cores]


def _clusters(links: Sparse) -> list[Array]:
    """Each item's cluster at every level, finest first. In a round, every cluster joins the one it links to most."""
    ends, strength = np.stack([links.rows(), links.index]).astype(np.int32), links.value
    levels = [np.arange(len(links))]
    while len(strength):
        sizes = np.bincount(levels[-1])
        graph = coo_array((strength, tuple(ends)), (len(sizes), len(sizes))).tocsr()
        between = Sparse(graph.indptr.astype(np.int64), graph.indices, graph.data / sizes[graph.indices], len(sizes))
        ends = np.stack([between.rows(), graph.indices])
        best = np.flatnonzero(between.value == between.spread(between.reduce(np.maximum, between.value)))
        best = best[np.unique(ends[0, best], return_index=True)[1]]
        joined = connected_components(coo_array((np.ones(len(best)), tuple(ends[:, best])), graph.shape))[1]
        levels.append(joined[levels[-1]])
        ends = joined[ends]
        is_outer = ends[0] != ends[1]
        ends, strength = ends[:, is_outer], graph.data[is_outer]
    return levels


def _with_context(core: Array, links: Sparse, size: int) -> Array:
    linked, place = np.unique(links.index, return_inverse=True)
    pull = np.bincount(place, links.value)
    others = linked[np.argsort(-pull, kind="stable")]
    return np.union1d(core, others[~np.isin(others, core)][: size - len(core)])
