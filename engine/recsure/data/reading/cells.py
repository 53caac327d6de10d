"""A column's cells as ids, numbers or times."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsure.arrays import Array, offsets
from recsure.data.options import ReadOptions
from recsure.data.reading import limits
from recsure.data.reading.table import Table, as_strings

UNRATED = ("", "n/a", "na", "#n/a")
NUMBER = r"^[+\-−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+\-]?[0-9]+)?$"
THOUSANDS = r"^[0-9]{1,3}([,.'’ \x{a0}\x{202f}][0-9]{3})+$"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|{MONTH}\W+\d\d?\W+\d\d|\d\W{MONTH}\W+\d\d"
YEAR_LAST = r"^(?P<a>\d{1,2})(?P<mark>[-/. ])(?P<b>\d{1,2})(?:[-/.]|, )(?P<year>\d{4}|\d{2}\b),?"
SHEET_1970 = 25569
EPOCH_LIKE = 1e8  # seconds: 1973


def is_number(cell: str) -> bool:
    return re.match(NUMBER, cell) is not None


def is_time(cell: str) -> bool:
    """Whether the cell is surely a time: a date, or seconds since 1970."""
    if is_number(cell):
        return float(cell.replace(",", ".").replace("−", "-")) > EPOCH_LIKE
    return len(cell) < 40 and re.search(DATE, cell) is not None


def is_unrated(cell: str, options: ReadOptions) -> bool:
    return cell.lower() in (*UNRATED, *map(str.lower, options.missing or ()))


def distinct(column: pa.ChunkedArray) -> tuple[pa.Array, Array]:
    """The column's distinct cells as trimmed text, and which of them each row holds."""
    encoded = column.dictionary_encode(null_encoding="encode").combine_chunks()
    text = pc.utf8_trim_whitespace(as_strings(encoded.dictionary).fill_null(""))
    return text, encoded.indices.to_numpy()


def labels(column: pa.ChunkedArray) -> tuple[pa.DictionaryArray, Array]:
    """Ids as written, and which rows have none."""
    text, codes = distinct(column)
    if pc.all(pc.match_substring_regex(text, r"^([0-9]+\.0)?$")).as_py():  # whole numbers that pandas wrote as floats
        text = pc.utf8_slice_codeunits(text, 0, -2)
    is_blank = _array(pc.equal(text, ""))
    return pa.DictionaryArray.from_arrays(codes, text), is_blank[codes] if is_blank.any() else np.zeros(
        len(codes), bool
    )


def _array(marks: pa.Array) -> Array:
    return marks.to_numpy(zero_copy_only=False)


def _plain_numbers(column: pa.ChunkedArray) -> Array | None:
    """The quick way, for a column that holds nothing but finite numbers."""
    try:
        values = np.empty(len(column))
        for start, part in zip(offsets(np.array([len(part) for part in column.chunks])), column.chunks, strict=False):
            values[start : start + len(part)] = _array(part.cast(pa.float64(), safe=False))
    except pa.ArrowInvalid:
        return None
    return values if np.isfinite(values).all() else None


def _parsed(text: pa.Array) -> Array:
    numeric = pc.if_else(pc.match_substring_regex(text, NUMBER), text, None)
    return _array(pc.replace_substring(pc.replace_substring(numeric, ",", "."), "−", "-").cast(pa.float64()))


def numbers(column: pa.ChunkedArray, options: ReadOptions) -> tuple[Array, Array]:
    """The values, NaN where there is none; and which rows hold something that is neither a number nor 'unrated'."""
    missing = options.missing or ()
    stand_ins = _parsed(pa.array(missing, pa.string()))
    values = None if options.counts else _plain_numbers(column)
    if values is None:
        text, codes = distinct(column)
        grouped = pc.match_substring_regex(text, THOUSANDS)
        if options.counts and not (_parsed(text.filter(pc.invert(grouped))) % 1 > 0).any():  # whole, so 1.234 is 1234
            text = pc.if_else(grouped, pc.replace_substring_regex(text, "[^0-9]", ""), text)
        unrated = _array(pc.is_in(pc.utf8_lower(text), pa.array([*UNRATED, *map(str.lower, missing)])))
        values = _parsed(text)
        values, bad = values[codes], (~unrated & ~(np.abs(values) < limits.MAGNITUDE))[codes]
    else:
        bad = np.abs(values) >= limits.MAGNITUDE
    values += 0.0  # −0 is 0
    values[bad | np.isin(values, stand_ins)] = np.nan
    return values, bad


def times(table: Table, column: int, options: ReadOptions) -> tuple[Array, Array]:
    """Seconds since 1970, NaN where unknown; and which rows hold something that is no time."""
    if (values := _plain_numbers(table.columns[column])) is not None:
        return _seconds(values), np.zeros(len(values), bool)
    text, codes = distinct(table.columns[column])
    seconds = _seconds(_parsed(text))
    written = ~_array(pc.match_substring_regex(text, NUMBER)) & ~_array(
        pc.is_in(pc.utf8_lower(text), pa.array(UNRATED))
    )
    if written.any():
        seconds[written] = _dates(_year_first(text.filter(written), table, options))
    return seconds[codes], (written & np.isnan(seconds))[codes]


def _seconds(values: Array) -> Array:
    """From seconds, milli-, micro- or nanoseconds, 20240131, or a spreadsheet's days.

    Among real times, 0 means unknown.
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
    per_second = next((unit for unit in (1e9, 1e6, 1e3) if high > EPOCH_LIKE * unit), 1.0)
    seconds = values / per_second
    seconds[(values == 0) & (high > EPOCH_LIKE)] = np.nan
    return seconds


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
            + "Give --dates day-first or --dates month-first",
            {"The day comes first": {"dates": "day-first"}, "The month comes first": {"dates": "month-first"}},
        )
    text = pc.replace_substring_regex(text, YEAR_LAST, r"\4-\1-\3" if order == "month-first" else r"\4-\3-\1")
    return pc.replace_substring_regex(pc.replace_substring_regex(text, r"^([7-9]\d-)", r"19\1"), r"^(\d\d-)", r"20\1")


def _dates(text: pa.Array) -> Array:
    cells = text.to_pandas()
    seconds = _since_1970(pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True))
    other = np.isnan(seconds) & _array(pc.match_substring_regex(text, DATE))
    with warnings.catch_warnings(action="ignore"):
        seconds[other] = _since_1970(pd.to_datetime(cells[other], format="mixed", errors="coerce", utc=True))
    return seconds


def _since_1970(moments: pd.Series) -> Array:
    return np.array((moments - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds(), np.float64)
