"""Quotes in delimited text: whether they wrap cells, and the stray ones that would swallow the rows below them."""

import re

from recsure.io.cells import is_number


def uses_quotes(data: bytes, separator: str) -> bool:
    """With tabs, bars or `::`, a cell such as `"Weird Al" Yankovic` shows that quotes are plain text."""
    ends = re.escape(separator.encode()) + rb"\r\n"
    well_quoted = rb'(?:"(?:[^"]|"")*+" *(?![^%b])|[^"%b][^%b]*+|[%b])*+' % (ends, ends, ends, ends)
    return b'"' in data and (separator in ",; " or re.fullmatch(well_quoted, data) is not None)


def escape_stray_quotes(data: bytes, separator: str, rows: list[list[str]]) -> tuple[bytes, int]:
    """The text with each stray quote made a plain character, and how many there were.

    A quote is stray if it opens a cell that goes on over further lines, and those lines look like `rows`.
    """
    mark = re.escape(separator).encode()
    if not (row := _row_pattern(rows, mark)):
        return data, 0
    row_start, whole_row = re.compile(row), re.compile(row + rb"[ %b]*" % mark)
    up_to_open_cell = re.compile(rb'(?:[^"]++|(?<=[^%b\r\n])"|"(?:[^"\r\n]++|"")*+")*+' % mark)
    quoted_cell = re.compile(rb'("(?:[^"]++|"")*+"?)[^\r\n]*')
    plain_cell = re.compile(rb"[^%b\r\n]*" % mark)
    pieces, copied, position = [], 0, 0
    while (start := _end(up_to_open_cell, data, position)) < len(data):
        cell = quoted_cell.match(data, start)
        assert cell
        below = list(filter(bytes.strip, cell[0].splitlines()[1:]))
        swallows_rows = 2 * sum(bool(whole_row.fullmatch(line)) for line in below) > len(below)
        if swallows_rows and row_start.match(data, data.rfind(b"\n", 0, start) + 1 or data.rfind(b"\r", 0, start) + 1):
            position = _end(plain_cell, data, start)
            pieces += [data[copied:start], b'"%b"' % data[start:position].replace(b'"', b'""')]
            copied = position
        else:
            position = cell.end(1)
    return b"".join([*pieces, data[copied:]]), len(pieces) // 2


def _end(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    match = pattern.match(data, start)
    return match.end() if match else start


def _row_pattern(rows: list[list[str]], mark: bytes) -> bytes | None:
    """Matches a line with numbers and one-word ids where these rows have them, or None if they have neither."""
    number = rb'(?> *"?[-+.\d]*+(?:(?!%b),\d+)?(?:[eE][-+]?\d+)?"?)' % mark
    word = rb"(?> ?[^\s%b]+)" % mark
    text = rb'(?>"(?:[^"\r\n]|"")*"(?![^%b\r\n])|[^%b\r\n]*)' % (mark, mark)
    cells: list[bytes] = []
    for column in zip(*rows, strict=True):
        is_numeric = 2 * sum(is_number(cell.strip()) for cell in column) >= len(column)
        is_id = len(cells) < 2 and all(len(cell.split()) == 1 for cell in column[1:])
        cells.append(number if is_numeric else word if is_id else text)
    return mark.join(cells) if set(cells) - {text} else None
