"""Test ratings from a file of their own, joined to the ratings that they go with."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.ratings import Ratings
from recsure.errors import InputError
from recsure.io.build import build, rows_of
from recsure.io.load import Data, checked_rows, note_counts, open_table
from recsure.io.rows import Rows


def load_test(ratings: Ratings, test: Data | Ratings) -> tuple[Ratings, Array]:
    """Both sets as one, on one scale, and which entries are the test's. A pair that is in both is the test's."""
    options, ours = ratings.origin.options.changed(member=None), rows_of(ratings)
    if not isinstance(test, Ratings):
        table, _ = open_table(test, options)
        rows, roles = checked_rows(table, options, ours.value)
        if roles and "rating" not in roles.columns:
            raise InputError(f"{table.name} has no rating column, so it cannot tell hits from bad suggestions")
        test = build(rows, options)[0]
        note_counts(table.name, {**rows.facts, "duplicates": len(rows.value) - len(test)})
    theirs = rows_of(test)
    if "filtered_out" in ratings.origin.facts:
        theirs = theirs.where((ratings.users.find(theirs.user) >= 0) & (ratings.items.find(theirs.item) >= 0))
    is_test = np.repeat([False, True], [len(ours.value), len(theirs.value)])
    user, item = (pa.concat_arrays([getattr(ours, role), getattr(theirs, role)]) for role in ("user", "item"))
    both, order = build(Rows(user, item, np.append(ours.value, theirs.value)), options, is_test.astype(float))
    if shared := len(is_test) - len(both):
        work.note(f"{shared:,} pairs are in the test ratings too, and were left out of training")
    if ratings.titles is not None:
        both = replace(both, titles=ratings.titles.take(pc.index_in(both.items.labels, value_set=ratings.items.labels)))
    return replace(both, origin=ratings.origin), is_test[order]
