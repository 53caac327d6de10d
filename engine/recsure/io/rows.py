"""A table with a row per rating, as checked rows of (user, item, value, time)."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from recsure._runtime.arrays import Array
from recsure._runtime.work import map_here
from recsure.data.options import ReadOptions
from recsure.io import cells
from recsure.io.faults import Faults, quoted
from recsure.io.roles import Roles
from recsure.io.table import Table
from recsure.io.times import times


@dataclass(frozen=True)
class Rows:
    user: pa.DictionaryArray
    item: pa.DictionaryArray
    value: Array
    time: Array | None = None
    row: Array | None = None  # in the table
    facts: Mapping[str, Any] = field(default_factory=dict)

    def where(self, keep: Array) -> Rows:
        if keep.all():
            return self
        time = None if self.time is None else self.time[keep]
        row = np.flatnonzero(keep) if self.row is None else self.row[keep]
        return Rows(self.user.filter(keep), self.item.filter(keep), self.value[keep], time, row, self.facts)

    def table_row(self, entry: int) -> int:
        return entry if self.row is None else int(self.row[entry])


def checked_values(column: pa.ChunkedArray, options: ReadOptions, faults: Faults, noun: str = "rating") -> Array:
    values, bad = cells.numbers(column, options)
    hint = "; if it means 'not rated', give it to --missing" if noun == "rating" else ""
    faults.add(bad, lambda row: f"the {noun} {quoted(column, row)} is not a usable number{hint}")
    if options.counts:
        faults.add(values < 0, lambda row: f"the count {quoted(column, row)} is negative")
    elif scale := options.scale:
        outside = (values < scale.low) | (values > scale.high)
        faults.add(outside, lambda row: f"the rating {quoted(column, row)} lies outside the scale {scale}")
    return values


def checked_pairs(table: Table, columns: Mapping[str, int], faults: Faults) -> tuple[Rows, Array]:
    """The user and item of every row, and which rows are blank. Rows of a wrong width or with no id are faults."""
    (user, no_user), (item, no_item) = map_here(cells.labels, [table.columns[columns[r]] for r in ("user", "item")])
    blank = no_user & no_item
    for column in columns.values():
        if blank.any():
            blank[blank] = cells.labels(table.columns[column].filter(blank))[1]
    faults.add(*table.overflow())
    for role, column in columns.items():
        is_text = pa.types.is_string(table.columns[column].type)
        if is_text and table.columns[column].null_count and (role != "time" or table.header is None):
            faults.add(table.columns[column].is_null().to_numpy() & ~blank, f"the row ends before its {role}")
    faults.add(no_item & ~blank, "the item is empty")
    faults.add(no_user & ~blank, "the user is empty")
    return Rows(user, item, np.ones(len(table))), blank


def long_rows(table: Table, roles: Roles, options: ReadOptions) -> Rows:
    columns, faults = roles.columns, Faults(len(table), table.place, options.skip_bad_rows)
    rows, blank = checked_pairs(table, columns, faults)
    if "rating" in columns:
        rows = replace(rows, value=checked_values(table.columns[columns["rating"]], options, faults))
    if "time" in columns:
        time, bad = times(table, columns["time"], options)
        stamps = table.columns[columns["time"]]
        faults.add(bad, lambda row: f"{quoted(stamps, row)} is not a time; --columns can leave the times out")
        rows = replace(rows, time=time)
    described = ", ".join(f"{role}: {table.label(column)}" for role, column in columns.items())
    facts: dict[str, Any] = {"columns": described + " (assumed)" * roles.assumed} | faults.settle()
    unrated = np.isnan(rows.value) & ~blank & ~faults.bad
    facts |= {"unrated": int(unrated.sum())} if unrated.any() else {}
    return replace(rows, facts=facts).where(~(blank | unrated | faults.bad))
