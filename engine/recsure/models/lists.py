"""Lists of items in one shape, a row per profile padded with −1, and with only what may be recommended."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure._runtime.jit import kernel
from recsure._runtime.sampling import below, stream
from recsure.data.profiles import Profiles, cut_blocks
from recsure.data.sparse import Arrays, Sparse
from recsure.errors import InputError
from recsure.models.base import Model, Recommender, Scorer, best_scored

LOOKED_AT_ONCE = 200_000  # places of lists


def ranked_lists(model: Recommender, profiles: Profiles, n: int) -> Array:
    """Any model's top n. The lists of a user's own model are checked and cleaned."""
    if not hasattr(model, "rank"):
        return best_scored(partial(_every_estimate, model), profiles, n)
    lists = model.rank(profiles, n)
    if isinstance(model, Model) or type(model).rank is Scorer.rank:
        return lists
    rows, width = [np.asarray(row) for row in lists], profiles.rated.width
    items = np.concatenate([np.empty(0, np.int64), *filter(len, rows)])
    if len(rows) != len(profiles) or items.dtype.kind != "i" or not ((items >= -1) & (items < width)).all():
        raise InputError(f"{type(model).__name__}.rank must give a list of item numbers, 0 to {width - 1}, per profile")
    row = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    is_repeat, is_rated = repeated_and_rated(profiles.rated, row, items)
    keep = (items >= 0) & profiles.candidates[items] & ~is_repeat & ~is_rated
    return Sparse.of(row[keep], items[keep], items[keep], (len(rows), width)).padded(n, items[keep], -1)


def _every_estimate(model: Any, profiles: Profiles) -> Array:
    """A model that only predicts lists the highest predictions first."""
    everything = np.tile(np.arange(profiles.rated.width), (len(profiles), 1))
    return np.reshape(model.estimate(profiles, Sparse.of_lists(everything, profiles.rated.width)), everything.shape)


def admitted_lists(
    model: Recommender, profiles: Profiles, n: int, admits: Callable[[Profiles, Sparse], Array]
) -> Array:
    """Each profile's first n items that are admitted. It looks further down only where it must."""
    width = profiles.rated.width
    found, counts = np.full((len(profiles), n), -1), np.zeros(len(profiles), np.int64)
    rows, seen, depth = np.arange(len(profiles)), 0, min(2 * n, width)
    while len(rows) and seen < width:
        unfilled = []
        for block in cut_blocks(rows, np.full(len(rows), depth), LOOKED_AT_ONCE):
            work.checkpoint()
            few = profiles if len(block) == len(profiles) else profiles.take(block)
            further = ranked_lists(model, few, depth)[:, seen:]
            kept = Sparse.of_lists(further, width)
            kept = kept.where(admits(few, kept))
            places = kept.spread(counts[block]) + kept.positions()
            found[kept.spread(block)[places < n], places[places < n]] = kept.index[places < n]
            counts[block] += kept.counts
            unfilled.append(block[(counts[block] < n) & (further[:, -1] >= 0)])
        rows, seen, depth = np.concatenate(unfilled), depth, min(4 * depth, width)
    return found


def repeated_and_rated(rated: Sparse, row: Array, item: Array) -> tuple[Array, Array]:
    """Which listed (row, item) pairs repeat an earlier one, and which of the others the user has rated already."""
    pair = row * np.int64(item.max(initial=0) + 2) + item
    is_repeat = np.ones(len(row), bool)
    is_repeat[np.unique(pair, return_index=True)[1]] = False
    return is_repeat, ~np.isnan(rated.lookup(row, item)) & ~is_repeat


def first_unrated(order: Array, profiles: Profiles, n: int, seed: int = -1) -> Array:
    """The first n items of `order` that each profile has not rated or, given a seed, n drawn from it."""
    lists = np.full((len(profiles), n), -1, np.int64)
    _walk(order, seed, profiles.users, profiles.rated.arrays, np.zeros(profiles.rated.width, bool), lists)
    return lists


@kernel
def _walk(order: Array, seed: int, users: Array, rated: Arrays, taken: Array, lists: Array) -> None:
    """`taken` marks the items that are rated or listed. It is all false before and after."""
    for row in range(len(lists)):
        own = rated.index[rated.starts[row] : rated.starts[row + 1]]
        for item in own:
            taken[item] = True
        free = 0  # up to n; a draw needs one to be left
        for item in order:
            free += not taken[item]
            if free == lists.shape[1]:
                break
        state, place = stream(seed, users[row]), -1
        for rank in range(free):
            while place < 0 or taken[order[place]]:
                state, drawn = below(state, len(order))
                place = place + 1 if seed < 0 else drawn
            lists[row, rank], taken[order[place]] = order[place], True
        for item in own:
            taken[item] = False
        for rank in range(free):
            taken[lists[row, rank]] = False
