"""A column's cells as seconds since 1970, however the dates are spelled."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsure._runtime.arrays import Array
from recsure.data.options import ReadOptions
from recsure.io.cells import DATE, EPOCH_LIKE, NUMBER, UNRATED, as_array, distinct, parsed, plain_numbers
from recsure.io.table import Table

YEAR_LAST = r"^(?P<a>\d{1,2})(?P<mark>[-/. ])(?P<b>\d{1,2})(?:[-/.]|, )(?P<year>\d{4}|\d{2}\b),?"
SHEET_1970 = 25569  # a spreadsheet counts days from 1900
UNITS = (1e9, 1e6, 1e3, 1.0)  # to the second
FARTHEST = 1e12  # seconds from 1970


def times(table: Table, column: int, options: ReadOptions) -> tuple[Array, Array]:
    """Seconds since 1970, NaN where unknown; and which rows hold something that is no time."""
    cells = table.columns[column]
    if cells.type == pa.uint32() and not cells.null_count and (pc.min(cells).as_py() or 0) > EPOCH_LIKE:
        # These can only be seconds, and stay in half the memory.
        return np.concatenate([part.to_numpy() for part in cells.chunks]), np.zeros(len(cells), bool)
    if (values := plain_numbers(cells)) is not None:
        seconds = _seconds(values)
        return seconds, (seconds > FARTHEST) | (seconds < -FARTHEST)
    text, codes = distinct(cells)
    seconds = _seconds(parsed(text).copy(), codes)
    is_blank = pc.is_in(pc.utf8_lower(text), pa.array(UNRATED))
    written = ~as_array(pc.or_(pc.match_substring_regex(text, NUMBER), is_blank))
    if written.any():
        seconds[written] = _dates(_year_first(text.filter(written), table, options))
    return seconds[codes], ((written & np.isnan(seconds)) | (np.abs(seconds) > FARTHEST))[codes]


def _seconds(values: Array, rows: Array | None = None) -> Array:
    """From seconds, milli-, micro- or nanoseconds, 20240131, or a spreadsheet's days.

    Among real times, 0 means unknown. If the values are the distinct ones, `rows` says which each row holds.
    """
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=0)
    if 1900_01_01 <= low <= high <= 2100_12_31:
        days = pd.to_datetime(
            pd.Series(values).round().astype("Int64").astype("string"), format="%Y%m%d", errors="coerce", utc=True
        )
        if days.count() == np.isfinite(values).sum():
            return _since_1970(days)
    if SHEET_1970 < low <= high < 60_000:
        return (values - SHEET_1970) * 86400
    if high <= EPOCH_LIKE:
        return values
    if low <= 0:
        values[values == 0] = np.nan
        low = np.fmin.reduce(values)
    if _per_second(low) == _per_second(high):
        return values if _per_second(high) == 1 else np.divide(values, _per_second(high), out=values)
    # Units may be mixed. A value gets its own unit if that brings it near the typical time.
    typical = np.nanquantile(values if rows is None else values[rows], 0.5, method="lower")
    seconds, usual = values / _per_second(typical), typical / _per_second(typical)
    for unit in UNITS:
        fits = (values > unit * max(usual / 3, EPOCH_LIKE)) & (values < unit * usual * 3)
        seconds[fits] = values[fits] / unit
    return seconds


def _per_second(value: float) -> float:
    """The unit in which the value is a time of our era."""
    return next((unit for unit in UNITS if value > EPOCH_LIKE * unit), 1.0)


def _year_first(text: pa.Array, table: Table, options: ReadOptions) -> pa.Array:
    """Rewrite 31/01/2024 and 1/31/24 as 2024-1-31, in one order for the whole column."""
    parts = pc.extract_regex(text, YEAR_LAST).drop_null()
    if not len(parts):
        return text
    a, b = (parts.field(name).cast(pa.int64()).to_numpy() for name in "ab")
    order = options.dates or ("day-first" if a.max() > 12 else "month-first" if b.max() > 12 else None)
    if order is None and parts.field("mark")[0].as_py() != "." and (a != b).any():
        example = parts[int(np.argmax(a != b))].as_py()
        raise table.ambiguous(
            "in a date such as {a}{mark}{b}{mark}{year}, either number could be the day. ".format(**example)
            + 'Give `dates="day-first"` or `dates="month-first"`',
            {"The day comes first": {"dates": "day-first"}, "The month comes first": {"dates": "month-first"}},
        )
    text = pc.replace_substring_regex(text, YEAR_LAST, r"\4-\1-\3" if order == "month-first" else r"\4-\3-\1")
    return pc.replace_substring_regex(pc.replace_substring_regex(text, r"^([7-9]\d-)", r"19\1"), r"^(\d\d-)", r"20\1")


def _dates(text: pa.Array) -> Array:
    cells = text.to_pandas()
    seconds = _since_1970(pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True))
    other = np.isnan(seconds) & as_array(pc.match_substring_regex(text, DATE))
    with warnings.catch_warnings(action="ignore"):
        seconds[other] = _since_1970(pd.to_datetime(cells[other], format="mixed", errors="coerce", utc=True))
    return seconds


def _since_1970(moments: pd.Series) -> Array:
    return np.array((moments - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds(), np.float64)
