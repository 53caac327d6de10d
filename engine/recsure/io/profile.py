"""A guest's own ratings, events or clicks."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.options import ReadOptions
from recsure.data.ratings import Ratings
from recsure.errors import InputError
from recsure.io.events import DISLIKED, LIKED, Events, event_column, holds_words, refuse_unexplained
from recsure.io.exports import export_profile, service_of
from recsure.io.faults import Faults, quoted
from recsure.io.labels import labels
from recsure.io.load import Data, open_table
from recsure.io.names import named, role_of
from recsure.io.rows import checked_pairs, checked_values
from recsure.io.source import read_standard_input
from recsure.io.table import Table


def load_profile(data: Data, ratings: Ratings) -> dict[str, float]:
    """A guest's {item: rating}, from a row for each item or from an export. Clicks need only the items."""
    table = _open(read_standard_input() if isinstance(data, str) and data == "-" else data, ratings)
    if service := service_of(table):
        return export_profile(table, service, ratings)
    columns = _columns(table, ratings)
    faults = Faults(len(table), table.place, skip=None)
    rows, blank = checked_pairs(table, {"user": columns["item"], **columns}, faults)
    values = _values(table, columns.get("rating"), ratings, faults)
    is_given = ~blank & ~np.isnan(values)
    is_unknown = (ratings.items.find(rows.item) < 0) & is_given
    faults.add(is_unknown, lambda row: f"there is no item {quoted(table.columns[columns['item']], row)} in the ratings")
    faults.settle()
    profile = list(zip(rows.item.filter(is_given).to_pylist(), values[is_given].tolist(), strict=True))
    if ratings.feedback == "events":  # the last of an item's events stays
        profile.sort(key=lambda entry: (entry[1] == DISLIKED, entry[1] == LIKED))
    return dict(profile)


def _open(data: Data, ratings: Ratings) -> Table:
    """The profile as a table. A bare list has one column, even if its items have spaces in them."""
    options = ReadOptions(encoding=ratings.origin.options.encoding)
    table, _ = open_table(data, options, is_companion=True)
    if table.facts.get("separator") == "space" and any(
        _is_item(" ".join(row), ratings) for row in table.head if row[1:] and row[1]
    ):
        table, _ = open_table(data, options.changed(sep="tab"), is_companion=True)
    if table.header is not None or not table.head:
        return table
    first = table.head[0]
    if ratings.origin.options.adjacency and len(table) == 1 and len(first) > 1:
        return Table.of_rows(table.name, [[item] for item in first[1:]], {}, unit="item")
    is_header = role_of(first[0]) in ("item", "title") and not _is_item(first[0], ratings)
    return replace(table.after(1), header=first) if is_header else table


def _is_item(text: str, ratings: Ratings) -> bool:
    return bool(ratings.items.find(labels(pa.chunked_array([[text]])).ids)[0] >= 0)


def _columns(table: Table, ratings: Ratings) -> dict[str, int]:
    options, width = ratings.origin.options, len(table.columns)
    item, rating = (named(table.header or (), role) for role in ("item", "rating"))
    if not width or (not item and width > 2):
        raise InputError(f"{table.name} needs a header that names its item column, or no more than item and rating")
    others = [column for column in range(width) if column != (item or [0])[0]]
    values = rating or (others if width == 2 and not named(table.header or (), "user") else [])
    if ratings.feedback in ("events", "clicks"):
        events = event_column(table, [c for c in others if c not in named(table.header or (), "user")], options)
        values = [events] if events is not None else rating if ratings.feedback == "events" else []
    elif not values:
        raise InputError(f"{table.name} needs two columns, or a header that names them: item and rating")
    return {"item": (item or [0])[0]} | ({"rating": values[0]} if values else {})


def _values(table: Table, column: int | None, ratings: Ratings, faults: Faults) -> Array:
    options = ratings.origin.options
    if column is None:
        if ratings.feedback == "events":
            work.note(f"{table.name} has no events, so each of its items counts as liked")
        return np.full(len(table), ratings.scale.high)
    events = Events.of(table.columns[column])
    if ratings.feedback == "clicks":
        values = events.values(options)
        refuse_unexplained(table, column, events.counts(~np.isnan(values)), options)
        return np.sign(values)
    is_coded = any(word.isdecimal() for word in options.words) and not named(table.header or (), "rating")
    if ratings.feedback == "events" and (is_coded or holds_words(table, column)):
        return events.values(options)
    return checked_values(table.columns[column], ReadOptions(scale=ratings.scale), faults, "value")
