"""A column's cells as numbers, and what a single cell looks like."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsure._runtime.arrays import Array, offsets
from recsure._runtime.work import map_here
from recsure.data.options import ReadOptions
from recsure.io.table import as_strings

UNRATED = ("", "n/a", "na", "#n/a", "nan", "-nan", "<na>", "nat", "null", "none", "\\n")
NUMBER = r"^[+\-−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+\-]?[0-9]+)?$"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|{MONTH}\W+\d\d?\W+\d\d|\d\W{MONTH}\W+\d\d"
EPOCH_LIKE = 1e8  # seconds: 1973


def is_number(cell: str) -> bool:
    return re.match(NUMBER, cell) is not None


def as_number(cell: str) -> float:
    """The value of a cell that is a number."""
    return float(cell.replace(",", ".").replace("−", "-"))


def is_time(cell: str) -> bool:
    """Whether the cell is surely a time: a date, or seconds since 1970."""
    if is_number(cell):
        return as_number(cell) > EPOCH_LIKE
    return len(cell) < 40 and re.search(DATE, cell) is not None


def is_unrated(cell: str, options: ReadOptions) -> bool:
    return cell.lower() in (*UNRATED, *map(str.lower, options.missing or ()))


def encoded(column: pa.ChunkedArray) -> tuple[pa.Array, Array]:
    """The column's distinct cells, and which of them each row holds."""
    if pa.types.is_integer(column.type) and len(column) and not column.null_count:
        parts = [part.to_numpy() for part in column.chunks if len(part)]
        if min(part.min() for part in parts) >= 0 and (greatest := max(part.max() for part in parts)) < len(column):
            return _by_value(parts, int(greatest))
    both = column.dictionary_encode(null_encoding="encode").combine_chunks()
    return both.dictionary, both.indices.to_numpy()


def _by_value(parts: list[Array], greatest: int) -> tuple[pa.Array, Array]:
    """Small whole numbers need no hashing: each has its own place in a table."""
    is_used, starts = np.zeros(greatest + 1, bool), offsets(np.array(list(map(len, parts))))
    for part in parts:
        is_used[part.astype(np.intp)] = True
    code_of, codes = np.cumsum(is_used, dtype=np.int32) - 1, np.empty(starts[-1], np.int32)
    for part, start in zip(parts, starts, strict=False):
        code_of.take(part.astype(np.intp), out=codes[start : start + len(part)], mode="wrap")
    return pa.array(np.flatnonzero(is_used)), codes


def trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(as_strings(cells).fill_null(""))


def distinct(column: pa.ChunkedArray) -> tuple[pa.Array, Array]:
    """The column's distinct cells as trimmed text, and which of them each row holds."""
    cells, codes = encoded(column)
    return trimmed(cells), codes


def as_array(marks: pa.Array) -> Array:
    return marks.to_numpy(zero_copy_only=False)


def matches(text: pa.Array, pattern: str) -> Array:
    """Which cells match a regular expression."""
    return as_array(pc.match_substring_regex(text, pattern))


def plain_numbers(column: pa.ChunkedArray) -> Array | None:
    """The values of a column that holds nothing but finite numbers, or else None. This is the quick way."""
    values, starts = np.empty(len(column)), offsets(np.array([len(part) for part in column.chunks]))
    is_whole = pa.types.is_integer(column.type) and not column.null_count

    def fill(part: int) -> None:
        cells = column.chunk(part) if is_whole else column.chunk(part).cast(pa.float64(), safe=False)
        values[starts[part] : starts[part + 1]] = as_array(cells)

    try:
        map_here(fill, range(column.num_chunks))
    except pa.ArrowInvalid:
        return None
    return values if is_whole or np.isfinite(values).all() else None


def parsed(text: pa.Array) -> Array:
    """The value of each cell, or NaN if it is no number."""
    numeric = pc.if_else(pc.match_substring_regex(text, NUMBER), text, None)
    return as_array(pc.replace_substring(pc.replace_substring(numeric, ",", "."), "−", "-").cast(pa.float64()))


def numbers(column: pa.ChunkedArray, options: ReadOptions) -> tuple[Array, Array]:
    """The values, NaN where there is none; and which rows hold something that is neither a number nor 'unrated'."""
    missing = options.missing or ()
    may_group_digits = options.counts and pa.types.is_string(column.type)
    goes_by_text = may_group_digits or pa.types.is_float32(column.type)  # whose 4.1 would widen to 4.0999999
    if goes_by_text or (values := plain_numbers(column)) is None:
        text, codes = distinct(column)
        unrated = as_array(pc.is_in(pc.utf8_lower(text), pa.array([*UNRATED, *map(str.lower, missing)])))
        values = parsed(_without_thousands_marks(text) if may_group_digits else text)
        values, bad = values[codes], (~unrated & ~np.isfinite(values))[codes]
    else:
        bad = np.zeros(len(values), bool)
    if not pa.types.is_integer(column.type):
        values += 0.0  # −0 is 0
    if missing or bad.any():
        values[bad | np.isin(values, parsed(pa.array(missing, pa.string())))] = np.nan
    return values, bad


def _without_thousands_marks(text: pa.Array) -> pa.Array:
    """1,234 and 1.234 are both 1234, unless another cell, such as 0.5 or 12.25, shows the mark to be decimal."""
    is_grouped = matches(text, r"^[1-9][0-9]{0,2}([,.][0-9]{3})+$")
    decimal = "".join(mark for mark in ",." if matches(text.filter(~is_grouped), rf"[0-9][{mark}][0-9]+$").any())
    marks = "[" + "".join(set(",.") - set(decimal)) + r"'’ \x{a0}\x{202f}]"
    has_groups = matches(text, rf"^[1-9][0-9]{{0,2}}({marks}[0-9]{{3}})+([,.][0-9]+)?$")
    return pc.if_else(has_groups, pc.replace_substring_regex(text, marks, ""), text)
