"""A table with a row per rating, as checked rows of (user, item, value, time)."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from recsure._runtime.arrays import Array
from recsure._runtime.work import map_here
from recsure.data.options import ReadOptions
from recsure.data.scale import LARGEST
from recsure.errors import InputError
from recsure.io import cells
from recsure.io.events import Events, refuse_unexplained
from recsure.io.faults import Faults, quoted
from recsure.io.labels import Labels, labels
from recsure.io.roles import ROLES, Roles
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
    events: dict[str, int] = field(default_factory=dict)  # how many rows have each word

    def where(self, keep: Array) -> Rows:
        if keep.all():
            return self
        time = None if self.time is None else self.time[keep]
        row = np.flatnonzero(keep) if self.row is None else self.row[keep]
        return Rows(
            self.user.filter(keep), self.item.filter(keep), self.value[keep], time, row, self.facts, self.events
        )

    def table_row(self, entry: int) -> int:
        return entry if self.row is None else int(self.row[entry])


def checked_values(column: pa.ChunkedArray, options: ReadOptions, faults: Faults, noun: str = "rating") -> Array:
    values, bad = cells.numbers(column, options)
    hint = "; if it means 'not rated', give it to `missing=`" if noun == "rating" else ""
    faults.add(bad, lambda row: f"the {noun} {quoted(column, row)} is not a usable number{hint}")
    if noun == "rating":
        too_large = (values >= LARGEST) | (values <= -LARGEST)
        faults.add(too_large, lambda row: f"the rating {quoted(column, row)} is past the limit of {LARGEST:g} in size")
    if options.counts:
        faults.add(values < 0, lambda row: f"the count {quoted(column, row)} is negative")
    elif scale := options.scale:
        outside = (values < scale.low) | (values > scale.high)
        faults.add(outside, lambda row: f"the rating {quoted(column, row)} lies outside the scale {scale}")
    return values


def checked_pairs(table: Table, columns: Mapping[str, int], faults: Faults) -> tuple[Rows, Array]:
    """The user and item of every row, and which rows are blank. Rows of a wrong width or with no id are faults."""
    user, item = map_here(labels, [table.columns[columns[role]] for role in ("user", "item")])
    blank = user.is_blank & item.is_blank
    for column in columns.values():
        if blank.any():
            blank[blank] = labels(table.columns[column].filter(blank)).is_blank
    faults.add(*table.overflow())
    for role, column in columns.items():
        is_text = pa.types.is_string(table.columns[column].type)
        if is_text and table.columns[column].null_count and (role != "time" or table.header is None):
            faults.add(table.columns[column].is_null().to_numpy() & ~blank, f"the row ends before its {role}")
    for role, found in (("item", item), ("user", user)):
        faults.add(found.is_blank & ~blank, f"the {role} is empty")
        refuse_rounded(table, columns[role], found)
        if "stray_quotes" in table.facts:
            is_open = cells.matches(found.ids.dictionary, '^"[^"]*$')[found.ids.indices.to_numpy()]
            faults.add(is_open, f"a quote opens before the {role} and is never closed")
    return Rows(user.ids, item.ids, np.broadcast_to(1.0, len(table))), blank


def refuse_rounded(table: Table, column: int, found: Labels) -> None:
    if found.is_rounded.any():
        row = int(found.is_rounded.argmax())
        raise InputError(
            f"{table.place(row)}: the id {quoted(table.columns[column], row)} is a long number that was rounded, as a "
            "spreadsheet or a column of floats does, so different ids may have merged. Export it again with ids as text"
        )


def long_rows(table: Table, roles: Roles, options: ReadOptions) -> Rows:
    columns, faults = roles.columns, Faults(len(table), table.place, options.skip_bad_rows)
    if options.ignores_values and not (roles.has_events or options.missing):
        columns = {role: column for role, column in columns.items() if role != "rating"}
    rows, blank = checked_pairs(table, columns, faults)
    events = Events.of(table.columns[columns["rating"]]) if roles.has_events else None
    if events:
        rows = replace(rows, value=events.values(options))
    elif "rating" in columns:
        rows = replace(rows, value=checked_values(table.columns[columns["rating"]], options, faults))
    if "time" in columns:
        pa.default_memory_pool().release_unused()
        time, bad = times(table, columns["time"], options)
        stamps = table.columns[columns["time"]]
        faults.add(bad, lambda row: f"{quoted(stamps, row)} is not a time; `columns=` can leave the times out")
        rows = replace(rows, time=time)
    names = {role: "event" if role == "rating" and events else role for role in ROLES if role in columns}
    described = ", ".join(f"{name}: {table.label(columns[role])}" for role, name in names.items())
    facts: dict[str, Any] = {"columns": described + " (assumed)" * roles.assumed} | faults.settle()
    unrated = np.isnan(rows.value) & ~blank & ~faults.bad
    facts |= {"unrated": int(unrated.sum())} if unrated.any() else {}
    keep = ~(blank | unrated | faults.bad)
    if events:
        rows = replace(rows, events=events.counts(keep))
        refuse_unexplained(table, columns["rating"], rows.events, options)
    return replace(rows, facts=facts).where(keep)
