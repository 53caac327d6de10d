"""Delimited text as a table that knows the line of every row, so that each error can name its line."""

import csv
import re
from dataclasses import replace
from itertools import filterfalse, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recsure._runtime import work
from recsure.data.options import SEPARATOR_NAMES
from recsure.errors import InputError
from recsure.io import limits
from recsure.io.dialect import find_separator, has_row_names, header_in_comments, split_lines, usual_width
from recsure.io.quotes import escape_stray_quotes, uses_quotes
from recsure.io.table import HEAD_ROWS, Table

UNIT_SEPARATOR = "\x1f"  # stands in for a separator of several characters
HEAD_BYTES = 2**20
COMMENT = r"^(#+|%+)(\s|$)"  # with no space after it, the mark may begin an id, as in #horror
LEADING_COMMENTS = re.compile(rb"(?:(?:(?:#+|%+)(?:[ \t][^\r\n]*)?)?(?:\r\n?|\n))*+")


def read_delimited(name: str, data: bytes, separator: str | None, needed: int, facts: dict[str, Any]) -> Table:
    """`data` is UTF-8. `needed` is how many columns the caller hopes for, which helps to tell the separator."""
    limits.check_lines(name, data)
    preamble = LEADING_COMMENTS.match(data)
    assert preamble
    comments, data = preamble[0].decode().split("\n" if b"\n" in preamble[0] else "\r")[:-1], data[preamble.end() :]
    head = _first_lines(data)
    separator = separator or find_separator(head, needed)
    facts["separator"] = {mark: word for word, mark in SEPARATOR_NAMES.items()}.get(separator, separator)
    rows, first_line = split_lines(head, separator), 1 + len(comments)
    if header := header_in_comments([line.strip() for line in comments], rows, separator):
        data, first_line = f"{header}\n".encode() + data, first_line - 1
    elif has_row_names(head, rows, separator):
        data, rows = f"index{separator}".encode() + data.lstrip(), rows[1:]
    width = usual_width(rows)[0]
    limits.check_shape(name, width)
    quoted = uses_quotes(data, separator)
    data, separator = with_plain_separator(data, separator, quoted)
    table = _parse(name, data, separator, width, quoted, use_threads=work.current().threads > 1)
    table = _parse(name, data, separator, width, quoted) if table is None else table
    if table is None or (quoted and len(table) < _count_lines(data)):
        data, strays = escape_stray_quotes(data, separator, [row for row in rows if len(row) == width])
        if strays:
            table, facts["stray_quotes"] = _parse(name, data, separator, width, quoted), strays
        if table is None:
            limit = limits.LINE_BYTES >> 20
            raise InputError(f"{name} has a row longer than the limit of {limit} MiB, or an unclosed quote")
        _refuse_open_quote(replace(table, first=first_line), data)
    table = replace(table, facts=facts, first=first_line)
    if b"'" in data and re.search(rb"'[=+\-@]", data):  # the apostrophe that keeps =1+1 from being a formula
        unescaped = [pc.replace_substring_regex(column, r"^'('*[=+\-@])", r"\1") for column in table.columns]
        table = replace(table, columns=unescaped)
    return _without_comments(table) if b"#" in data or b"%" in data or (b"/" in data and b"//" in data) else table


def _count_lines(data: bytes) -> int:
    parts = np.array_split(np.frombuffer(data, np.uint8), len(data) // HEAD_BYTES + 1)  # `bytes.count` is far slower
    return max(sum(int(np.count_nonzero(part == end)) for part in parts) for end in b"\r\n") + (data[-1] not in b"\r\n")


def _first_lines(data: bytes) -> list[str]:
    """The first lines that are neither blank nor comments."""
    first = re.match(rb"[^\r\n]*", data)
    assert first
    lines = (line.decode(errors="ignore") for line in data[: HEAD_BYTES + 3 * first.end()].splitlines() if line.strip())
    return list(islice(filterfalse(re.compile(COMMENT).match, lines), HEAD_ROWS))


def with_plain_separator(data: bytes, separator: str, quoted: bool) -> tuple[bytes, str]:
    """The text with one byte between cells, as the parser needs it, and that byte."""
    if separator == " ":
        data = data.replace(b"\t", b" ")
        if data.startswith(b" ") or any(mark in data for mark in (b"  ", b" \n", b" \r", b"\n ")):
            data = re.sub(rb'("[^"\n]*")|(?<![^\r\n]) +| +(?![^\r\n])|( ) +', rb"\1\2", data)
    elif len(separator.encode()) > 1:
        return data.replace(separator.encode(), UNIT_SEPARATOR.encode()), UNIT_SEPARATOR
    elif quoted and data.find(f'{separator} "'.encode(), 0, data.rfind(b'"') + 1) >= 0:
        data = re.sub(rb'("[^"]*")|(%b) +(?=")' % re.escape(separator.encode()), rb"\1\2", data)
    return data, separator


def split_cells(
    data: bytes, separator: str, kinds: list[pa.DataType], use_threads: bool = False, **parsing: Any
) -> list[Any]:
    """A column of each kind. Unless `parsing` says otherwise, quotes are plain, and another width is an error."""
    names = list(map(str, range(len(kinds))))
    return pyarrow.csv.read_csv(
        pa.BufferReader(data or b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=use_threads, block_size=limits.LINE_BYTES + 2),
        pyarrow.csv.ParseOptions(
            **{"delimiter": separator, "quote_char": False, "ignore_empty_lines": False} | parsing
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict(zip(names, kinds, strict=True)), null_values=[""], check_utf8=False
        ),
    ).columns


def _parse(name: str, data: bytes, separator: str, width: int, quoted: bool, use_threads: bool = False) -> Table | None:
    """A row for every line, or None if a row is too long for the parser. Threads cannot place ragged rows either."""
    ragged: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    may_span_blocks = quoted and (not use_threads or data.find(b'"', HEAD_BYTES) >= 0)
    try:
        columns = split_cells(
            data, separator, [pa.string()] * width, use_threads, quote_char='"' if quoted else False,
            newlines_in_values=may_span_blocks, invalid_row_handler=None if use_threads else set_aside,
        )  # fmt: skip
    except pa.ArrowInvalid:
        return None
    if not ragged:
        return Table(name, columns, {})
    # Where no cell between tabs holds a space, a line that has spaces in their place is whole too.
    by_blanks = separator == "\t" and not any(pc.any(pc.match_substring(cells[1:], " ")).as_py() for cells in columns)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE

    def cells_of(line: str) -> list[str]:
        if by_blanks and len(words := line.split()) == width:
            return words
        cells = next(csv.reader([line], delimiter=separator, quoting=quoting), [])
        return (
            ["#"] if line.lstrip().startswith(("#", "%", "//")) and len(cells) == 1 else cells
        )  # a comment, however it goes on

    return _with_ragged_rows(name, columns, {row: cells_of(line) for row, line in ragged.items()}, separator)


def _with_ragged_rows(name: str, columns: list[pa.ChunkedArray], rows: dict[int, list[str]], separator: str) -> Table:
    """Put rows of another width back in their places, padded with nulls."""
    width, is_ragged = len(columns), np.zeros(len(columns[0]) + len(rows), bool)
    is_ragged[list(rows)] = True
    order = np.where(is_ragged, len(columns[0]) + np.cumsum(is_ragged), np.cumsum(~is_ragged)) - 1
    extra = [[cells[c] if c < len(cells) else None for cells in rows.values()] for c in range(width)]
    columns = [
        pa.chunked_array([*column.chunks, pa.array(cells, pa.string())]).take(order)
        for column, cells in zip(columns, extra, strict=True)
    ]
    rests = {row: ["", *cells[width:]] for row, cells in rows.items() if any(map(str.strip, cells[width:]))}
    return Table(name, columns, {}, too_long={row: separator.join(rest) for row, rest in rests.items()})


def _refuse_open_quote(table: Table, data: bytes) -> None:
    """A quote that is never closed swallows every line after it."""
    last = len(table) - 1
    if data.count(b'"') % 2 and any(re.search(r"[\r\n].*\S", column[last].as_py() or "") for column in table.columns):
        raise InputError(f"{table.place(last)}: a quote opens here and is never closed. Close or remove it")


def _without_comments(table: Table) -> Table:
    first = table.columns[0]
    marks = pc.or_(pc.starts_with(first, "#"), pc.starts_with(first, "%")).fill_null(False).to_numpy().copy()
    others = [cell for cell in table.sample(0)[1:] if cell[0] not in "#%"]
    if 2 * len(others) <= len(table.head) or not all(map(str.isdecimal, others)):  # among numbers, no id has the mark
        marks[marks] = pc.match_substring_regex(first.filter(marks), COMMENT).to_numpy()
    marks[:1] &= not any(table.head[0][1:])  # a header may call its first column #
    return table.without(marks, "comment_lines")
