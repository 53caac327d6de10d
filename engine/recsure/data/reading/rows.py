"""A table with a row per rating, as checked rows of (user, item, value, time)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from recsure.arrays import Array
from recsure.data.options import ReadOptions
from recsure.data.reading import cells
from recsure.data.reading.roles import Roles
from recsure.data.reading.table import Table, as_strings
from recsure.errors import InputError
from recsure.work import map_here


@dataclass(frozen=True)
class Rows:
    user: pa.DictionaryArray
    item: pa.DictionaryArray
    value: Array
    time: Array | None = None
    row: Array | None = None  # in the table
    facts: Mapping[str, Any] = field(default_factory=dict)

    def where(self, keep: Array) -> "Rows":
        if keep.all():
            return self
        time = None if self.time is None else self.time[keep]
        row = np.flatnonzero(keep) if self.row is None else self.row[keep]
        return Rows(self.user.filter(keep), self.item.filter(keep), self.value[keep], time, row, self.facts)

    def table_row(self, entry: int) -> int:
        return entry if self.row is None else int(self.row[entry])


class Faults:
    """Collects bad entries. The earliest is an error with its line, unless they are to be skipped and counted."""

    def __init__(self, size: int, place: Callable[[int], str], skip: bool | None) -> None:
        self.bad = np.zeros(size, bool)
        self._place, self._skip = place, skip
        self._first: list[tuple[int, Callable[[int], str]]] = []

    def add(self, bad: Array, cause: Callable[[int], str]) -> None:
        if bad.any():
            self.bad |= bad
            self._first.append((int(bad.argmax()), cause))

    def settle(self) -> dict[str, int]:
        """`skip` is None for files that have no such option."""
        if self._first and not self._skip:
            entry, cause = min(self._first, key=lambda fault: fault[0])
            count = int(self.bad.sum())
            others = f" ({count - 1:,} more are bad too)" if count > 1 else ""
            way_out = "Mend it" if self._skip is None else "Mend it, or give --skip-bad-rows"
            raise InputError(f"{self._place(entry)}: {cause(entry)}{others}. {way_out}")
        return {"bad_rows": int(self.bad.sum())} if self._first else {}


def quoted(column: pa.ChunkedArray, row: int) -> str:
    text = (as_strings(column[row : row + 1])[0].as_py() or "").strip()
    return repr(text if len(text) <= 40 else text[:40] + "…")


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
    too_long = np.zeros(len(table), bool)
    too_long[list(table.too_long)] = True
    faults.add(too_long, lambda row: f"there are more than the {len(table.columns)} cells of the other rows")
    for role, column in columns.items():
        is_text = pa.types.is_string(table.columns[column].type)
        if is_text and table.columns[column].null_count and (role != "time" or table.header is None):
            short = table.columns[column].is_null().to_numpy() & ~blank
            faults.add(short, lambda row, role=role: f"the row ends before its {role}")  # type: ignore[misc]
    faults.add(no_item & ~blank, lambda row: "the item is empty")
    faults.add(no_user & ~blank, lambda row: "the user is empty")
    return Rows(user, item, np.ones(len(table))), blank


def long_rows(table: Table, roles: Roles, options: ReadOptions) -> Rows:
    columns, faults = roles.columns, Faults(len(table), table.place, options.skip_bad_rows)
    rows, blank = checked_pairs(table, columns, faults)
    if "rating" in columns:
        rows = replace(rows, value=checked_values(table.columns[columns["rating"]], options, faults))
    if "time" in columns:
        time, bad = cells.times(table, columns["time"], options)
        stamps = table.columns[columns["time"]]
        faults.add(bad, lambda row: f"{quoted(stamps, row)} is not a time; --columns can leave the times out")
        rows = replace(rows, time=time)
    described = ", ".join(f"{role}: {table.label(column)}" for role, column in columns.items())
    facts: dict[str, Any] = {"columns": described + " (assumed)" * roles.assumed} | faults.settle()
    unrated = np.isnan(rows.value) & ~blank & ~faults.bad
    facts |= {"unrated": int(unrated.sum())} if unrated.any() else {}
    return replace(rows, facts=facts).where(~(blank | unrated | faults.bad))
