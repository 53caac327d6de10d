"""Tables as text for people, spreadsheets and programs. Whole columns are turned at once, with Arrow.

The libraries' own writers do not serve: pandas' CSV takes three times as long and its JSON drops digits, and Arrow's
CSV quotes every string and writes 4.0 as 4.
"""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from rich.cells import cell_len
lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy from pandas import DataFrame, Series
lazy from pyarrow import Array

from recsure.reporting.text import clean, fit, is_missing
from recsure.reporting.values import python_values

# A spreadsheet would run these as formulas. A plain number, such as the id -12, is harmless and stays as it is.
FORMULA = re.compile(r"(?![+\-][0-9]+(\.[0-9]+)?(e[+\-][0-9]+)?\Z)'*[=+\-@\t\r]")
NEEDS_QUOTES = re.compile('[,"\r\n]')
MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")

type Frames = Iterable[DataFrame]


def csv_lines(frames: Frames, is_exact: bool) -> Iterator[str]:
    """Unless `is_exact`, control characters are replaced."""

    def field(value: Any) -> str:
        text = "" if is_missing(value) else str(value)
        text = "'" + text if FORMULA.match(text) else text
        text = text if is_exact else clean(text)
        return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text

    for number, frame in enumerate(frames):
        if number == 0:
            yield ",".join(map(field, frame)) + "\n"
        yield "".join(_lines([_in_full(column, field) for _, column in frame.items()], "", ",", "\n"))


def json_lines(frames: Frames) -> Iterator[str]:
    """A list with an object per row. JSON has no infinity, so that is null, as a missing value is."""

    def literal(value: Any) -> str:
        return json.dumps(None if isinstance(value, float) and not math.isfinite(value) else value, default=str)

    opening = "["
    for frame in frames:
        if len(frame):
            members = [
                _joined(f"{literal(name)}: ", _in_full(_finite(column), literal)) for name, column in frame.items()
            ]
            yield opening + ",".join(_lines(members, "\n{", ", ", "}"))
            opening = ","
    yield "[]\n" if opening == "[" else "\n]\n"


def _finite(column: Series) -> Series:
    return column.where(column.abs() < math.inf) if column.dtype.kind == "f" else column


def markdown_lines(frames: Frames) -> Iterator[str]:
    def escaped(value: Any) -> str:
        return MARKDOWN.sub(r"\\\g<0>", _for_reading(value))

    for number, frame in enumerate(frames):
        if number == 0:
            yield f"| {' | '.join(map(escaped, frame))} |\n"
            yield "|" + "".join("---|" if kind.kind == "O" else "--:|" for kind in frame.dtypes) + "\n"
        yield "".join(_lines([_rounded(column, escaped) for _, column in frame.items()], "| ", " | ", " |\n"))


def aligned(frames: Frames) -> Iterator[str]:
    """Line by line, numbers to the right and text to the left. A column widens when a later part needs it."""
    widths: dict[str, int] = {}
    for frame in frames:
        header, columns, is_first = [], [], not widths
        for name, column in frame.items():
            cells = _rounded(column, _for_reading).dictionary_encode()
            width = widths[name] = max([widths.get(name, cell_len(name)), *map(cell_len, cells.dictionary.tolist())])
            padded = partial(fit, width=width, right=column.dtype.kind != "O")
            header.append(padded(name))
            columns.append(_texts(map(padded, cells.dictionary.tolist())).take(cells.indices))
        yield from (line.rstrip() + "\n" for line in ["  ".join(header)] * is_first + _lines(columns, "", "  ", ""))


def _for_reading(value: Any) -> str:
    return "" if is_missing(value) else f"{value:z.3f}" if isinstance(value, float) else clean(str(value))


def _rounded(column: Series, show: Callable[[Any], str]) -> Array:
    if column.dtype.kind == "f":  # fewer values to show; but NumPy's rounding is not exact near a half
        small = column.where(column.abs() < 1e6)
        column = small.round(3).where((small * 1000 % 1 - 0.5).abs() > 1e-6, column)
    return _each_distinct(column, show)


def _in_full(column: Series, show: Callable[[Any], str]) -> Array:
    """Numbers in their shortest exact form, a whole float as 4.0; anything else by `show`."""
    if column.dtype.kind not in "fiu":
        return _each_distinct(column, show)
    text = pa.array(column, from_pandas=True).cast(pa.string())
    if column.dtype.kind == "f":
        text = pc.if_else(pc.ascii_is_decimal(pc.ascii_ltrim(text, "-")), _joined(text, ".0"), text)
    return text.fill_null(show(None))


def _each_distinct(column: Series, show: Callable[[Any], str]) -> Array:
    if column.dtype == object:  # its values may be of any kind, and 1 is not 1.0
        return _texts(map(show, python_values(column)))
    codes, values = column.factorize()
    return _texts(map(show, [None, *values.tolist()])).take(codes + 1)


def _texts(texts: Iterable[str]) -> Array:
    return pa.array([text.encode(errors="replace") for text in texts], pa.string())


def _joined(*parts: Array | str) -> Array:
    return pc.binary_join_element_wise(*parts, "")


def _lines(columns: Sequence[Array], start: str, separator: str, end: str) -> list[str]:
    parts = [part for column in columns for part in (separator, column)]
    return _joined(start, *parts[1:], end).tolist() if parts else []
