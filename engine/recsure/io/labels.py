"""A column's cells as ids: one spelling for each, and a warning where that cannot be had."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.ids import Ids
from recsure.io.cells import as_array, encoded, matches, parsed, trimmed
from recsure.io.table import exact_limit

SCIENTIFIC = r"^[0-9]([.,][0-9]+)?[eE]\+[0-9]{1,3}$"
SHEET_SHORTENS = 1e11  # from here on, a spreadsheet shows a number as 1.23457E+11
SHEET_DIGITS = 15  # and it rounds away any more digits than these
INVISIBLE = "\ufeff\u200b"  # a byte order mark, and a space of no width


class Labels(NamedTuple):
    ids: pa.DictionaryArray
    is_blank: Array
    is_rounded: Array  # a long number that has lost its last digits, so that it may stand for several ids


def labels(column: pa.ChunkedArray) -> Labels:
    """The id of each row, as written, but trimmed and in composed Unicode. Floats become the whole numbers they are."""
    cells, codes = encoded(column)
    text, is_rounded = trimmed(cells), np.zeros(len(cells), bool)
    if pa.types.is_floating(cells.type):
        is_rounded = np.abs(as_array(cells.cast(pa.float64()))) >= exact_limit(cells.type)
    elif not pc.all(pc.ascii_is_decimal(text)).as_py():
        text, is_rounded = _whole_numbers(composed(text))
    is_rounded |= _filled_with_zeros(text)

    def by_row(marks: Array) -> Array:
        return marks[codes] if marks.any() else np.zeros(len(codes), bool)

    return Labels(pa.DictionaryArray.from_arrays(codes, text), by_row(as_array(pc.equal(text, ""))), by_row(is_rounded))


def composed(text: pa.Array) -> pa.Array:
    """The text with é as one character, however it was typed."""
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return text
    return pc.utf8_normalize(pc.utf8_trim(text, INVISIBLE), "NFC")


def _whole_numbers(text: pa.Array) -> tuple[pa.Array, Array]:
    """Rewrite 196.0 and 1.96e+02 as 196 if all cells are such numbers. Also returns which cells were rounded."""
    is_rounded = np.zeros(len(text), bool)
    floats = r"^([0-9]+\.0+)?$"
    if matches(text[:10], floats).all() and matches(text, floats).all():
        return pc.replace_substring_regex(text, r"\.0+$", ""), is_rounded
    if not pc.any(pc.match_substring(text, "+")).as_py() or not (is_scientific := matches(text, SCIENTIFIC)).any():
        return text, is_rounded
    written = text.filter(is_scientific)
    values = [Decimal(cell.replace(",", ".")) for cell in written.to_pylist()]
    lacks_digits = np.array([int(value.as_tuple().exponent) > 0 for value in values])
    sizes = parsed(written)
    is_rounded[is_scientific] = (lacks_digits & (sizes >= SHEET_SHORTENS)) | (sizes >= exact_limit(pa.float64()))
    if matches(text.filter(~is_scientific), "^[0-9]*$").all() and all(value == int(value) for value in values):
        text = pc.replace_with_mask(text, pa.array(is_scientific), pa.array([str(int(value)) for value in values]))
    return text, is_rounded


def _filled_with_zeros(text: pa.Array) -> Array:
    """Marks the long numbers if all have only zeros after the digits that a spreadsheet keeps."""
    is_long = as_array(pc.and_(pc.greater(pc.binary_length(text), SHEET_DIGITS), pc.ascii_is_decimal(text)))
    kept, lost = (pc.utf8_slice_codeunits(text.filter(is_long), *span) for span in ((0, SHEET_DIGITS), (SHEET_DIGITS,)))
    is_no_chance = (pc.sum(pc.binary_length(lost)).as_py() or 0) >= 6 and matches(kept, "[1-9]$").any()
    return is_long & (is_no_chance and matches(lost, "^0+$").all())


def note_lookalikes(name: str, ids: Ids) -> None:
    """Name the ids that are words and differ only in case, width or a final full stop. They stay apart."""
    text = ids.labels
    is_ascii = pc.all(pc.string_is_ascii(text)).as_py()
    has_one_case = is_ascii and (text.equals(pc.ascii_lower(text)) or text.equals(pc.ascii_upper(text)))
    if has_one_case and not pc.any(pc.ends_with(text, ".")).as_py():
        return
    folded = pc.ascii_lower(text) if is_ascii else pc.utf8_lower(pc.utf8_normalize(text, "NFKC"))
    codes = pc.utf8_rtrim(folded, ".。").dictionary_encode().indices.to_numpy()
    is_alike = np.bincount(codes)[codes] > 1
    is_alike[is_alike] = matches(text.filter(is_alike), r"^[^0-9]|\pL\pL")  # so not an ISBN that ends in x or X
    if is_alike.any():
        groups = np.unique(codes[is_alike])
        examples = [" and ".join(map(repr, text.filter(codes == group)[:4].to_pylist())) for group in groups[:5]]
        more = f"; and {len(groups) - 5:,} more" if len(groups) > 5 else ""
        work.note(
            f"{name}: some {ids.kind} ids differ only in case, width or a final full stop, and were kept apart: "
            f"{'; '.join(examples)}{more}"
        )
