"""Checked rows become Ratings: ids are numbered, repeats dropped, and counts turned into ratings."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from recsure._runtime.arrays import Array, stable_order
from recsure._runtime.work import map_here
from recsure.data.ids import Ids
from recsure.data.options import ReadOptions
from recsure.data.origin import Origin
from recsure.data.ratings import Ratings
from recsure.data.scale import Scale
from recsure.data.sparse import Sparse
from recsure.errors import InputError
from recsure.io.events import DISLIKED, LIKED
from recsure.io.rows import Rows

STARS = Scale(1.0, 5.0)  # of counts and events


def build(rows: Rows, options: ReadOptions, precedence: Array | None = None) -> tuple[Ratings, Array | slice]:
    """The ratings, and which rows they came from.

    Of a repeated pair, the row of highest precedence stays: by default a dislike and then a like among events, then
    the later time, and then the later row.
    """
    (users, user), (items, item) = map_here(lambda role: Ids.of(role, getattr(rows, role)), ["user", "item"])
    values = np.ones(len(user)) if options.ignores_values else rows.value
    columns = [user, item, values, *([] if rows.time is None else [_stamps(rows.time)])]
    order: Array | slice = slice(None)
    if not ((user[:-1] < user[1:]) | (user[:-1] == user[1:]) & (item[:-1] < item[1:])).all():
        order = _order_of(user, item, len(items), lambda: _precedences(rows, options, precedence))
    user, item, values, *stamps = map_here(lambda column: np.ascontiguousarray(column[order]), columns)
    by_user = Sparse(np.searchsorted(user, np.arange(len(users) + 1, dtype=user.dtype)), item, values, len(items))
    return _with_feedback(Ratings(users, items, by_user, STARS, stamps[0] if stamps else None), options), order


def _stamps(seconds: Array) -> Array:
    """In half the memory, if that loses nothing."""
    with np.errstate(invalid="ignore"):
        whole = seconds.astype(np.uint32, copy=False)
    return whole if whole is seconds or (whole == seconds).all() else seconds


def _order_of(user: Array, item: Array, items: int, keys: Callable[[], list[Array]]) -> Array:
    """The rows by user and item, with one for each pair."""
    pair = user * np.int64(items)
    pair += item
    order = stable_order(pair)
    pair = pair.take(order)
    is_first = np.append(True, pair[1:] != pair[:-1])
    del pair
    return order if is_first.all() else _winners(order, is_first, keys())


def _precedences(rows: Rows, options: ReadOptions, given: Array | None) -> list[Array]:
    if given is None and options.words:
        given = (rows.value == DISLIKED) * np.int8(2) + (rows.value == LIKED)
    return [key for key in (given, rows.time) if key is not None]


def _winners(order: Array, is_first: Array, keys: list[Array]) -> Array:
    """From each run of rows in `order`, the one with the greatest keys, and of those the last."""
    is_tied = ~(is_first & np.append(is_first[1:], True))
    rivals, starts = order[is_tied], np.flatnonzero(is_first[is_tied])
    is_best = np.ones(len(rivals), bool)
    for key in keys:
        merit = np.where(is_best, np.fmax(key[rivals], -np.inf, dtype=float), -np.inf)
        is_best &= merit == np.repeat(np.maximum.reduceat(merit, starts), np.diff(starts, append=len(rivals)))
    winners = order[is_first]
    winners[is_tied[is_first]] = np.maximum.reduceat(np.where(is_best, rivals, -1), starts)
    return winners


def _with_feedback(ratings: Ratings, options: ReadOptions) -> Ratings:
    """With the values and the scale that suit what the numbers stand for."""
    rows = ratings.by_user
    if options.words:
        return replace(ratings, origin=Origin(feedback="events"))
    if options.counts:
        greatest = rows.spread(rows.reduce(np.maximum, rows.value))
        quarters = 4 * rows.value / np.where(greatest > 0, greatest, 1)
        stars = np.floor(quarters + 0.5 + 1e-12) + 1  # 4 · 0.3 / 0.8 falls just short of 1.5 in floating point
        return replace(ratings, by_user=rows.valued(stars), plays=rows.value, origin=Origin(feedback="counts"))
    scale = options.scale or Scale(float(rows.value.min()), float(rows.value.max()))
    if not scale.range:
        ones = rows if scale.low == 1 else rows.valued(np.ones(len(ratings)))
        return replace(ratings, by_user=ones, scale=Scale(1.0, 1.0), origin=Origin(feedback="clicks"))
    scale.check()
    return replace(ratings, scale=scale)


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
