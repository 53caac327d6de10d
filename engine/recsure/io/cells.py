"""A column's cells as ids or numbers, and what a single cell looks like."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsure._runtime.arrays import Array, offsets
from recsure.data.options import ReadOptions
from recsure.io import limits
from recsure.io.table import as_strings

UNRATED = ("", "n/a", "na", "#n/a")
NUMBER = r"^[+\-−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+\-]?[0-9]+)?$"
THOUSANDS = r"^[0-9]{1,3}([,.'’ \x{a0}\x{202f}][0-9]{3})+$"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|{MONTH}\W+\d\d?\W+\d\d|\d\W{MONTH}\W+\d\d"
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
    is_blank = as_array(pc.equal(text, ""))
    return pa.DictionaryArray.from_arrays(codes, text), is_blank[codes] if is_blank.any() else np.zeros(
        len(codes), bool
    )


def as_array(marks: pa.Array) -> Array:
    return marks.to_numpy(zero_copy_only=False)


def plain_numbers(column: pa.ChunkedArray) -> Array | None:
    """The quick way, for a column that holds nothing but finite numbers."""
    try:
        values = np.empty(len(column))
        for start, part in zip(offsets(np.array([len(part) for part in column.chunks])), column.chunks, strict=False):
            values[start : start + len(part)] = as_array(part.cast(pa.float64(), safe=False))
    except pa.ArrowInvalid:
        return None
    return values if np.isfinite(values).all() else None


def parsed(text: pa.Array) -> Array:
    numeric = pc.if_else(pc.match_substring_regex(text, NUMBER), text, None)
    return as_array(pc.replace_substring(pc.replace_substring(numeric, ",", "."), "−", "-").cast(pa.float64()))


def numbers(column: pa.ChunkedArray, options: ReadOptions) -> tuple[Array, Array]:
    """The values, NaN where there is none; and which rows hold something that is neither a number nor 'unrated'."""
    missing = options.missing or ()
    stand_ins = parsed(pa.array(missing, pa.string()))
    values = None if options.counts else plain_numbers(column)
    if values is None:
        text, codes = distinct(column)
        grouped = pc.match_substring_regex(text, THOUSANDS)
        if options.counts and not (parsed(text.filter(pc.invert(grouped))) % 1 > 0).any():  # whole, so 1.234 is 1234
            text = pc.if_else(grouped, pc.replace_substring_regex(text, "[^0-9]", ""), text)
        unrated = as_array(pc.is_in(pc.utf8_lower(text), pa.array([*UNRATED, *map(str.lower, missing)])))
        values = parsed(text)
        values, bad = values[codes], (~unrated & ~(np.abs(values) < limits.MAGNITUDE))[codes]
    else:
        bad = np.abs(values) >= limits.MAGNITUDE
    values += 0.0  # −0 is 0
    values[bad | np.isin(values, stand_ins)] = np.nan
    return values, bad
