"""Which columns of a wide sheet are items, and which one names the people."""

import numpy as np
import pyarrow as pa

from recsure.data.options import ReadOptions
from recsure.errors import InputError
from recsure.io import cells
from recsure.io.names import named, simplified
from recsure.io.roles import counts_up
from recsure.io.table import Table, as_strings

FORM_COLUMNS = {"timestamp", "starttime", "completiontime", "lastmodifiedtime", "email", "emailaddress"}
SUMMARIES = {"total", "totals", "sum", "average", "avg", "mean", "median", "count"}  # rows or columns
ID_NAMES = {"", "id", "name", "yourname", "index", "unnamed0"}


def stacked(table: Table, columns: list[int]) -> pa.ChunkedArray:
    return pa.chunked_array([part for c in columns for part in as_strings(table.columns[c]).chunks], pa.string())


def layout(table: Table, options: ReadOptions) -> tuple[int | None, list[int]]:
    """The id column, if there is one, and the item columns."""
    header = table.header or [""] * len(table.columns)
    samples = [[cell for cell in table.sample(c) if not cells.is_unrated(cell, options)] for c in range(len(header))]
    usable = [c for c, sample in enumerate(samples) if not _is_bookkeeping(header[c], sample)]
    users = named(header, "user")
    called_so = [c for c in usable if table.header and samples[c] and (c in users or simplified(header[c]) in ID_NAMES)]
    if options.item_columns:
        items = _given_items(table, options.item_columns)
        return next((c for c in [*called_so, *usable] if c < items[0] and samples[c]), None), items
    wordy = {c for c in usable if 2 * sum(map(cells.is_number, samples[c])) < len(samples[c])}
    may_fill_later = len(table) > len(table.head)
    items = [c for c in usable if c not in wordy and (samples[c] or header[c] or may_fill_later)]
    if not items:
        raise InputError(
            f"{table.name} has no column of ratings to read as a wide sheet. Check `sep=`, or drop `wide=`"
        )
    leading = [c for c in [*called_so, *sorted(wordy)] if c <= items[0]]
    who = next(iter([c for c in called_so if c in users] + leading), None)
    if who is None and len(items) > 1 and (counts_up(table, items[0]) or _stands_apart(table, items, options)):
        who = items[0]
    if items == [who]:
        raise InputError(f"{table.name} has no column of ratings beside {table.label(items[0])}. Drop `wide=`")
    return who, [c for c in items if c != who]


def _is_bookkeeping(name: str, sample: list[str]) -> bool:
    """A total, or what a form adds by itself: addresses and dates."""
    is_stamp = ("@" in cell or (cells.is_time(cell) and not cells.is_number(cell)) for cell in sample)
    return simplified(name) in FORM_COLUMNS | SUMMARIES or (bool(sample) and all(is_stamp))


def _given_items(table: Table, spans: tuple[str, ...]) -> list[int]:
    ends, width = [(int(span.split("-")[0]), int(span.split("-")[-1])) for span in spans], len(table.columns)
    if max(last for _, last in ends) > width:
        raise InputError(f'`item_columns="{",".join(spans)}"` goes past the {width} columns of {table.name}')
    return sorted({c for first, last in ends for c in range(first - 1, last)})


def _stands_apart(table: Table, columns: list[int], options: ReadOptions) -> bool:
    """Whether the first column's numbers mostly lie outside the others' range, as ids and counts do."""
    plain = options.changed(counts=False)
    first, rest = (cells.numbers(stacked(table, some), plain)[0] for some in (columns[:1], columns[1:]))
    first = first[~np.isnan(first)]
    return bool(2 * ((first < np.fmin.reduce(rest)) | (first > np.fmax.reduce(rest))).sum() > len(first))
