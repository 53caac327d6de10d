"""Where a table's data starts: below any title lines, and below the header if there is one."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from recsure.data.options import ReadOptions
from recsure.errors import InputError
from recsure.io.cells import as_number, is_number, is_time, is_unrated
from recsure.io.names import is_header, role_of
from recsure.io.table import Table

type Row = Sequence[str]


def with_header(table: Table, options: ReadOptions) -> Table:
    """The table from its first row of data on, with the header that stood above it."""
    if table.header is not None or not all(pa.types.is_string(column.type) for column in table.columns):
        return table
    rows = table.head
    filled = [number for number, row in enumerate(rows) if sum(map(bool, row)) > 1] or [0]
    is_table = bool(rows) and len(table.columns) > 1
    header = next(
        (number for number in filled[:20] if is_table and _is_header_row(rows, number, filled, options)), None
    )
    start = filled[0] if header is None else header
    if header is None:  # a lone number or id above the data is a broken row, not a title
        start = next((n for n, row in enumerate(rows[:start]) if any(map(is_number, row))), start)
    above = sum(any(row) for row in rows[:start])
    table = replace(table, facts={**table.facts, **({"title_lines": above} if above else {})})
    if header is None:
        return table.after(start)
    as_written = [column[start].as_py() for column in table.columns]
    return _without_repeated_header(replace(table.after(start + 1), header=rows[start]), as_written)


def _without_repeated_header(table: Table, as_written: list[str | None]) -> Table:
    """Files that were joined each bring their header. The first cell may then begin with a byte order mark."""
    assert table.header
    names = pa.array(list(filter(None, as_written)), pa.string())
    if not pc.any(is_name := pc.is_in(table.columns[1], names)).as_py():
        return table
    marks = is_name.to_numpy().copy()
    is_same = marks.copy()
    for column, name in zip(table.columns, table.header, strict=True):
        cells = pc.utf8_trim(column.filter(marks).fill_null(""), ' \t"\ufeff')
        is_same[marks] &= pc.equal(cells, name).to_numpy()
        marks[marks] = pc.is_in(cells, pa.array(table.header)).to_numpy()
    if (is_other := marks & ~is_same).any() and is_header(table.header):
        raise InputError(
            f"{table.place(int(is_other.argmax()))}: the header comes again, with its columns in another order. "
            "Give the parts one order before joining them"
        )
    return table.without(is_same, "repeated_headers")


def _is_header_row(rows: list[list[str]], number: int, filled: list[int], options: ReadOptions) -> bool:
    """Whether the row with this number is the header. `filled` are the rows that have several cells."""
    row, below = rows[number], [rows[n] for n in filled if n > number]
    wanted = {name.lower() for name in options.columns or () if name and not name.isdigit()}
    if wanted and wanted <= {cell.lower() for cell in row}:
        return True
    if any(map(is_header, below[:20])) and not is_header(row):
        return False
    above = [rows[n] for n in filled if n < number]
    if any(sum(map(bool, each)) >= sum(map(bool, row)) for each in above) and not is_header(row):
        return False  # a row as full as this one came first, and was data
    return is_header(row) or _names_columns(row, below, options) or (options.is_wide and _numbers_items(row, below))


def _names_columns(row: Row, below: Sequence[Row], options: ReadOptions) -> bool:
    """Whether the row has only words that never come again, and has one above each column of numbers."""
    if list(row) == ["", *map(str, range(len(row) - 1))] and len(row) > 3:  # pandas' index and default names
        return True
    words = [c for c, cell in enumerate(row) if not (is_number(cell) or is_time(cell) or is_unrated(cell, options))]
    numeric = [c for c in range(len(row)) if _holds_numbers([each[c] for each in below if each[c]])]
    if any(row[c] == each[c] for each in below for c in words):
        return False
    if options.is_wide:
        return len(set(words) & set(numeric)) > len(numeric) / 2
    named = [c for c in numeric if c in words]
    return bool(named) and len(words) == sum(map(bool, row)) and all(row[c] for c in numeric[1:])


def _holds_numbers(cells: Row) -> bool:
    return 2 * sum(map(is_number, cells)) > len(cells)


def _numbers_items(row: Row, below: Sequence[Row]) -> bool:
    """A wide sheet's header of item numbers, such as `user,1,2,3` or `101,102,103`."""
    items = row[1:]
    if not all(items) or len(set(items)) < len(items):
        return False
    if role_of(row[0]):
        return True
    values = [as_number(cell) for each in below for cell in each[1:] if is_number(cell)]
    return all(map(str.isdecimal, items)) and sum(int(cell) > max(values, default=0) for cell in items) > len(items) / 3
