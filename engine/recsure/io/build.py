"""Checked rows become Ratings: ids are numbered, repeats dropped, and counts turned into ratings."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from recsure._runtime.arrays import Array
from recsure._runtime.work import map_here
from recsure.data.ids import Ids
from recsure.data.options import ReadOptions
from recsure.data.ratings import Ratings
from recsure.data.scale import Scale
from recsure.data.sparse import Sparse
from recsure.errors import InputError
from recsure.io.rows import Rows


def build(rows: Rows, options: ReadOptions, precedence: Array | None = None) -> tuple[Ratings, Array]:
    """The ratings, and which row each came from. Of a repeated pair, the row of highest precedence stays: by default
    the later time, else the later row."""
    (users, user), (items, item) = map_here(lambda role: Ids.of(role, getattr(rows, role)), ["user", "item"])
    pair = user * np.int64(len(items)) + item
    order = np.argsort(pair)
    repeats = np.diff(pair[order]) == 0
    if repeats.any():
        tied = np.flatnonzero(np.append(repeats, False) | np.insert(repeats, 0, False))
        rivals = order[tied]
        precedence = rows.time if precedence is None else precedence
        later = np.zeros(len(rivals)) if precedence is None else np.nan_to_num(precedence[rivals], nan=-np.inf)
        order[tied] = rivals[np.lexsort((rivals, later, pair[rivals]))]
        order = order[np.append(~repeats, True)]
    del pair
    by_user = Sparse.of(user[order], item[order], rows.value[order], (len(users), len(items)))
    time = None if rows.time is None else rows.time[order]
    if options.counts:
        greatest = by_user.spread(by_user.reduce(np.maximum, by_user.value))
        quarters = 4 * by_user.value / np.where(greatest > 0, greatest, 1)
        stars = np.floor(quarters + 0.5 + 1e-12) + 1  # 4 · 0.3 / 0.8 falls just short of 1.5 in floating point
        return Ratings(users, items, by_user.valued(stars), Scale(1.0, 5.0), time, plays=by_user.value), order
    scale = options.scale or Scale(float(by_user.value.min()), float(by_user.value.max()))
    scale.check()
    return Ratings(users, items, by_user, scale, time), order


def rows_of(ratings: Ratings) -> Rows:
    """The reverse of `build`."""
    user = pa.DictionaryArray.from_arrays(ratings.by_user.rows().astype(np.int32), ratings.users.labels)
    item = pa.DictionaryArray.from_arrays(ratings.by_user.index.astype(np.int32), ratings.items.labels)
    return Rows(user, item, ratings.by_user.value if ratings.plays is None else ratings.plays, ratings.time)


def with_enough_ratings(ratings: Ratings, options: ReadOptions) -> Ratings:
    """Drop users and items below the minimums, again and again, until all who remain meet them."""
    while True:
        rows = ratings.by_user
        keep = rows.spread(rows.counts >= options.min_user_ratings)
        keep &= (ratings.item_counts >= options.min_item_ratings)[rows.index]
        if keep.all():
            break
        ratings = ratings.where(keep)
    if not len(ratings):
        raise InputError(
            f"no rating is left with `min_user_ratings={options.min_user_ratings}` and "
            f"`min_item_ratings={options.min_item_ratings}`. Lower them"
        )
    users, items = np.flatnonzero(rows.counts), ratings.item_counts > 0
    numbers = (np.cumsum(items) - 1).astype(np.uint32)
    by_user = Sparse(np.append(rows.starts[users], len(ratings)), numbers[rows.index], rows.value, int(items.sum()))
    user_ids, item_ids = Ids("user", ratings.users.labels.take(users)), Ids("item", ratings.items.labels.filter(items))
    return replace(ratings, users=user_ids, items=item_ids, by_user=by_user)
