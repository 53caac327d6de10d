"""Any recommender's lists, in one shape and with only what may be recommended."""

import numpy as np

from recsure.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.sparse import Sparse
from recsure.errors import InputError
from recsure.recommenders.base import Builtin, Recommender, Scorer


def ranked_lists(model: Recommender, profiles: Profiles, n: int) -> Array:
    """A row of n item numbers per profile, padded with −1. A foreign model's lists are checked and cleaned."""
    lists = model.rank(profiles, n)
    if isinstance(model, Builtin) or type(model).rank is Scorer.rank:
        return lists
    rows, width = [np.asarray(row) for row in lists], profiles.rated.width
    items = np.concatenate([np.empty(0, np.int64), *filter(len, rows)])
    if len(rows) != len(profiles) or items.dtype.kind != "i" or not ((items >= -1) & (items < width)).all():
        raise InputError(f"{type(model).__name__}.rank must give a list of item numbers, 0 to {width - 1}, per profile")
    row = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    keep = (items >= 0) & profiles.offered[items] & is_first(row, items) & np.isnan(profiles.rated.lookup(row, items))
    return Sparse.of(row[keep], items[keep], items[keep], (len(rows), width)).padded(n, items[keep], -1)


def is_first(row: Array, item: Array) -> Array:
    """Which entries are the first of their (row, item)."""
    first = np.zeros(len(row), bool)
    first[np.unique(row * np.int64(item.max(initial=0) + 2) + item, return_index=True)[1]] = True
    return first
