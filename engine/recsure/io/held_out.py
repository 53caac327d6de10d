"""Test ratings from a file of their own, joined to the ratings that they go with."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.ids import Ids
from recsure.data.options import ReadOptions
from recsure.data.ratings import Ratings
from recsure.errors import InputError
from recsure.io.build import build, rows_of
from recsure.io.load import Data, checked_rows, note_counts, open_table
from recsure.io.roles import QRELS, is_qrels
from recsure.io.rows import Rows, long_rows
from recsure.io.table import Table

TOP_GRADE = 4  # of relevance, in TREC's collections


def load_test(ratings: Ratings, test: Data | Ratings) -> tuple[Ratings, Array]:
    """Both sets as one, on one scale, and which entries are the test's. A pair that is in both is the test's."""
    options, ours = ratings.origin.options.changed(member=None), rows_of(ratings)
    if isinstance(test, Ratings):
        _refuse_unlike(ratings, test, test.origin.name)
        theirs = rows_of(test)
    else:
        table, _ = open_table(test, options)
        theirs = _judgements(table, ratings) if is_qrels(table) else _test_ratings(table, ratings, options)
    if "filtered_out" in ratings.origin.facts:
        theirs = theirs.where((ratings.users.find(theirs.user) >= 0) & (ratings.items.find(theirs.item) >= 0))
    is_test = np.repeat([False, True], [len(ours.value), len(theirs.value)])
    user, item = (pa.concat_arrays([getattr(ours, role), getattr(theirs, role)]) for role in ("user", "item"))
    both, order = build(Rows(user, item, np.append(ours.value, theirs.value)), options, is_test.astype(float))
    if shared := len(is_test) - len(both):
        work.note(f"{shared:,} pairs are in the test ratings too, and were left out of training")
    titles = _renumbered(ratings.titles, ratings.items, both.items)
    user_titles = _renumbered(ratings.user_titles, ratings.users, both.users)
    return replace(both, titles=titles, user_titles=user_titles, origin=ratings.origin), is_test[order]


def _renumbered(titles: pa.Array | None, old: Ids, new: Ids) -> pa.Array | None:
    return None if titles is None else titles.take(pc.index_in(new.labels, value_set=old.labels))


def _test_ratings(table: Table, ratings: Ratings, options: ReadOptions) -> Rows:
    is_clicks = ratings.feedback == "clicks"
    rows, roles = checked_rows(table, options, rows_of(ratings).value)
    is_rated = roles is None or ("rating" in roles.columns and (bool(options.words) or not roles.has_events))
    if not (is_rated or is_clicks):
        raise InputError(f"{table.name} has no rating column, so it cannot tell hits from bad suggestions")
    test, order = build(rows, options)
    note_counts(table.name, {**table.facts, **rows.facts, "duplicates": len(rows.value) - len(test)}, ratings.feedback)
    if is_clicks:
        _refuse_unlike(ratings, test, table.name)
    return rows_of(test) if is_clicks else replace(rows_of(test), value=rows.value[order])


def _refuse_unlike(ratings: Ratings, test: Ratings, name: str) -> None:
    if (test.feedback == "clicks") != (ratings.feedback == "clicks") and not ratings.origin.options.ignores_values:
        raise InputError(
            f"{name} holds {test.feedback}, but the training data holds {ratings.feedback}. "
            "Give `clicks=True` to read both as clicks"
        )


def _judgements(table: Table, ratings: Ratings) -> Rows:
    """TREC qrels. Their last column holds ratings, or else grades of relevance such as 0 and 1.

    A grade above 0 becomes the top of the scale, 0 its middle, and one below 0 its bottom.
    """
    options, scale = ratings.origin.options, ratings.scale
    rows = long_rows(table, QRELS, ReadOptions(skip_bad_rows=options.skip_bad_rows, missing=options.missing))
    note_counts(table.name, rows.facts)
    if ratings.feedback == "clicks":
        if not (rows.value > 0).any():
            raise InputError(f"{table.name} judges no item relevant")
        return rows_of(build(rows.where(rows.value > 0), ReadOptions(clicks=True))[0])
    low, high = rows.value.min(initial=np.inf), rows.value.max(initial=-np.inf)
    is_on_scale = scale.low <= low and high <= scale.high and scale.thresholds().liked(high)
    if (high > TOP_GRADE and (is_on_scale or not options.words)) or (is_on_scale and not options.counts):
        return _test_ratings(
            table, ratings, options.changed(columns=QRELS.option()["columns"], likes=None, dislikes=None)
        )
    work.note(
        f"{table.name} holds grades of relevance: one above 0 counts as liked, and 0 as neither liked nor disliked"
    )
    top = np.full(len(rows.value), scale.high)
    if ratings.plays is not None:  # each user's greatest count makes the top rating
        greatest = np.append(ratings.by_user.reduce(np.maximum, ratings.plays), 1)
        top = np.maximum(greatest[ratings.users.find(rows.user)], 1e-9)
    bottom = scale.low if ratings.plays is None else 0
    values = bottom + (top - bottom) * (np.sign(rows.value) + 1) / 2
    test, order = build(replace(rows, value=values), options)
    return replace(rows_of(test), value=values[order])
