"""Neighbours and evidence in NumPy and SciPy, for jobs that are over before a kernel could be compiled or loaded.

Only the walks are written again here. They add the same terms in the same order as the kernels do, and the formulas
are the kernels' own steps, so every bit of a result is the same.
"""

import numpy as np

from recsure._runtime.arrays import Array, offsets
from recsure._runtime.top import GRAIN, best_of
from recsure.data.sparse import Sparse, matrix
from recsure.models.knn.formulas import Formula, is_centred, similarities, to_units
from recsure.models.knn.offset import offset_terms, unpack_offsets
from recsure.models.knn.packed import Packed, level_of, move_origin, six_terms


def level_sums(
    items: Array, values: Array, packed: Packed, of_item: Array | None, formula: Formula, ones: Array, sums: Array
) -> None:
    """As `offset_sums` or, with nothing `of_item`, as `packed_sums`. `ones` has at least a 1 per co-rating."""
    levels = len(packed.addends)
    own, theirs = level_of(values, packed)[:, None], np.arange(float(levels))
    terms = six_terms(own, theirs) if of_item is None else offset_terms(own, theirs, of_item[items, None])
    bounds = packed.starts[items[:, None] * levels + np.arange(levels + 1)]
    users = np.concatenate([packed.users[first:end] for first, end in bounds[:, ::levels].tolist()])
    groups = matrix(offsets(np.diff(bounds).ravel()), users, ones[: len(users)], sums.shape[1], transposed=True)
    totals = (groups @ np.stack(np.broadcast_arrays(*terms), axis=2).reshape(-1, len(terms))).T
    if of_item is None:
        sums[:] = totals
        move_origin(sums.shape[1], packed, formula, sums)
    else:
        sums[[1, 3, 4, 0]] = totals
        unpack_offsets(sums.shape[1], sums)


def any_sums(items: Array, values: Array, raters: Sparse, formula: Formula) -> tuple[Array, Array]:
    """As `general_sums`: the users who are met, and their sums."""
    met = raters.take(items)
    users, first, column = np.unique(met.index, return_index=True, return_inverse=True)
    x, y = (
        ratings - (ratings[first][column] if is_centred(formula) else formula.origin)
        for ratings in (met.spread(values), met.value)
    )
    sums = _totals(column, len(users), *six_terms(x, y))
    to_units(len(users), formula, sums)
    return users, sums


def nearest(
    users: Array, sums: Array, own_user: int, own_size: float, sizes: Array, formula: Formula, k: int
) -> tuple[Array, Array, Array]:
    """The k nearest of these users, their similarities, and their numbers of items in common."""
    scores, common = np.empty(len(users)), sums[0]
    common[users == own_user] = 0
    with np.errstate(all="ignore"):
        similarities(formula, sums, own_size, sizes, scores)
    best = best_of((scores, common), users, 0.5 / GRAIN, k)
    return users[best], scores[best], common[best].astype(np.int64)


def evidence_for_pairs(neighbours: Sparse, wanted: Sparse, by_item: Sparse) -> Array:
    """As `gather_pairs`."""
    sums, weight = np.empty((len(wanted.index), 4)), np.zeros(neighbours.width)
    for row in range(len(wanted)):
        near, pairs = neighbours.span(row), wanted.span(row)
        weight[neighbours.index[near]] = neighbours.value[near]
        raters = by_item.take(wanted.index[pairs])
        raters = raters.where(weight[raters.index] > 0)
        sums[pairs] = moments(raters.rows(), len(raters), weight[raters.index], raters.value)
        weight[neighbours.index[near]] = 0
    return sums


def moments(pair: Array, pairs: int, weight: Array, deviation: Array) -> Array:
    """As `add_moments`: a row of four sums per pair."""
    return _totals(pair, pairs, np.ones(len(pair)), weight, weight * deviation, weight * deviation * deviation).T


def _totals(group: Array, groups: int, *terms: Array) -> Array:
    return np.array([np.bincount(group, term, groups) for term in terms], np.float64)
