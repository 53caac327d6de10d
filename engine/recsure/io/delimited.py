"""Delimited text as a table that has a row for every line, so that each error can name its line."""

import csv
import re
from collections import Counter
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recsure.data.options import SEPARATOR_NAMES
from recsure.errors import InputError
from recsure.io import limits
from recsure.io.names import is_header
from recsure.io.table import HEAD_ROWS, Table, check_width

UNIT_SEPARATOR = "\x1f"  # stands in for a separator of several characters
HEAD_BYTES = 2**20

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))


def read_delimited(name: str, data: bytes, separator: str | None, needed: int, facts: dict[str, Any]) -> Table:
    """`data` is UTF-8. `needed` is how many columns the caller hopes for, which helps to tell the separator."""
    first = re.match(rb"[^\r\n]*", data[: limits.LINE_BYTES + 1])
    assert first
    if first.end() > limits.LINE_BYTES:
        raise InputError(f"{name}, line 1 is longer than the limit of {limits.LINE_BYTES >> 20} MiB")
    lines = data[: HEAD_BYTES + 3 * first.end()].splitlines()
    head = [line.decode(errors="ignore") for line in islice(filter(bytes.strip, lines), HEAD_ROWS)]
    separator = separator or _separator(head, needed)
    width = _usual_width(_cells(head, separator))[0]
    check_width(name, width)
    facts["separator"] = {mark: word for word, mark in SEPARATOR_NAMES.items()}.get(separator, separator)
    quoted = b'"' in data and _uses_quotes(data, separator)
    if separator == " " and any(mark in data for mark in (b"  ", b" \n", b" \r", b"\n ", b"\t")):
        data = re.sub(
            rb'("[^"\n]*")|(?<![^\r\n])[ \t]+|[ \t]+(?![^\r\n])|[ \t]*( )[ \t]*', rb"\1\2", data.replace(b"\t", b" ")
        )
    elif len(separator.encode()) > 1:
        data, separator = data.replace(separator.encode(), UNIT_SEPARATOR.encode()), UNIT_SEPARATOR
    elif quoted and f'{separator} "'.encode() in data:
        data = re.sub(rb'("[^"]*")|(%b) +(?=")' % re.escape(separator.encode()), rb"\1\2", data)
    return _parse(name, data, separator, width, quoted, facts)


def _cells(lines: list[str], separator: str) -> list[list[str]]:
    if len(separator) > 1:
        return [line.split(separator) for line in lines]
    lines = [line.strip() for line in lines] if separator == " " else lines
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The width of a header, or else the commonest; and how many rows have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    header = next(filter(is_header, rows), None)
    width = len(header) if header else max(widths, key=lambda each: (widths[each], each), default=1)
    return width, widths[width]


def _separator(lines: list[str], needed: int) -> str:
    """The one that reveals a header or else, in order of preference, cuts most lines into enough columns."""
    cut = {separator: _cells(lines, separator) for separator in SEPARATOR_NAMES.values()}
    shapes = {separator: _usual_width(rows) for separator, rows in cut.items()}
    most = max(count for _, count in shapes.values())

    def merit(separator: str) -> tuple[bool, bool, int]:
        width, count = shapes[separator]
        return count > most / 2, any(map(is_header, cut[separator])) and separator != " ", min(width, needed)

    return max(cut, key=merit) if most else ","


def _uses_quotes(data: bytes, separator: str) -> bool:
    """With tabs, bars or `::`, a cell such as `"Weird Al" Yankovic` shows that quotes are plain text."""
    ends = re.escape(separator.encode()) + rb"\r\n"
    well_quoted = rb'(?:"(?:[^"]|"")*+" *(?![^%b])|[^"%b][^%b]*+|[%b])*+' % (ends, ends, ends, ends)
    return separator in ",; " or re.fullmatch(well_quoted, data) is not None


def _parse(name: str, data: bytes, separator: str, width: int, quoted: bool, facts: dict[str, Any]) -> Table:
    ragged: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names = list(map(str, range(width)))
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=limits.LINE_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char='"' if quoted else False,
                newlines_in_values=quoted, ignore_empty_lines=False, invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )  # fmt: skip
    except pa.ArrowInvalid:
        limit = limits.LINE_BYTES >> 20
        raise InputError(f"{name} has a line longer than the limit of {limit} MiB, or an unclosed quote") from None
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    odd = {row: next(csv.reader([text], delimiter=separator, quoting=quoting), []) for row, text in ragged.items()}
    columns = parsed.columns
    if odd:  # rows of another width go back into their places, padded with nulls
        is_odd = np.zeros(len(parsed) + len(odd), bool)
        is_odd[list(odd)] = True
        order = np.where(is_odd, len(parsed) + np.cumsum(is_odd), np.cumsum(~is_odd)) - 1
        extra = [[cells[c] if c < len(cells) else None for cells in odd.values()] for c in range(width)]
        columns = [
            pa.chunked_array([*column.chunks, pa.array(cells, pa.string())]).take(order)
            for column, cells in zip(columns, extra, strict=True)
        ]
    if re.search(rb"'[=+\-@]", data):  # the apostrophe that keeps =1+1 from being a formula
        columns = [pc.replace_substring_regex(column, r"^'('*[=+\-@])", r"\1") for column in columns]
    too_long = [row for row, cells in odd.items() if any(cell.strip() for cell in cells[width:])]
    table = Table(name, columns, facts, too_long=too_long)
    if quoted and data.count(b'"') % 2 and len(table):  # an unclosed quote swallows every line after it
        last = len(table) - 1
        if any(re.search(r"[\r\n].*\S", column[last].as_py() or "") for column in columns):
            raise InputError(f"{table.place(last)}: a quote opens here and is never closed. Close or remove it")
    return table
