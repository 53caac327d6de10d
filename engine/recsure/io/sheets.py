"""Files that may hold several tables: workbooks and SQLite databases."""

import io
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any
lazy import sqlite3

import pandas as pd
lazy from python_calamine import CalamineError, CalamineWorkbook

from recsure._runtime.machine import require_memory
from recsure.data.ids import as_text
from recsure.errors import AmbiguousInputError, InputError
from recsure.io import limits
from recsure.io.labels import SHEET_DIGITS
from recsure.io.names import is_header, named
from recsure.io.source import Source
from recsure.io.table import HEAD_ROWS, Table
from recsure.io.typed import frame_table

BYTES_PER_CELL = 50  # as a Python object


def read_workbook(source: Source, data: bytes) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {title: book.get_sheet_by_name(title, load_merged_cells=False) for title in book.sheet_names}
    except CalamineError as error:
        raise InputError(f"{source.name} cannot be read as a workbook: {error}") from None

    def rows(title: str, most: int | None = None) -> list[list[str]]:
        return [list(map(_cell_text, row)) for row in sheets[title].to_python(skip_empty_area=False, nrows=most)]

    filled = [title for title, sheet in sheets.items() if sheet.height]
    title = _chosen(
        source, "sheets", filled, [title for title in filled if any(map(is_header, rows(title, HEAD_ROWS)))]
    )
    return Table.of_rows(source.name, rows(title), {"format": "workbook", "sheet": title}, unit="row")


def read_sqlite(source: Source, data: bytes) -> Table:
    try:
        with closing(_connect(source, data)) as database:
            listing = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
            quoted = {name: '"{}"'.format(name.replace('"', '""')) for (name,) in database.execute(listing)}
            headers = {
                name: [column for (column,) in database.execute("SELECT name FROM pragma_table_info(?)", [name])]
                for name in quoted
            }
            likely = [name for name, header in headers.items() if named(header, "user") and named(header, "item")]
            name = _chosen(source, "tables", list(quoted), likely)
            (count,) = database.execute(f"SELECT count(*) FROM {quoted[name]}").fetchone()
            limits.check_shape(source.name, len(headers[name]), count)
            require_memory(BYTES_PER_CELL * count * len(headers[name]), f"reading {source.name}")
            frame = pd.read_sql(f"SELECT * FROM {quoted[name]}", database, dtype_backend="numpy_nullable")
    except sqlite3.Error, pd.errors.DatabaseError:
        raise InputError(f"{source.name}: the SQLite file is truncated, damaged or locked. Copy it again") from None
    table = frame_table(frame, source.name, "SQLite")
    return replace(table, facts={**table.facts, "table": name})


def _connect(source: Source, data: bytes) -> sqlite3.Connection:
    """A database that is in use keeps its latest rows in a log beside it, and so is read where it lies."""
    if source.paths and Path(f"{source.name}-wal").is_file():
        return sqlite3.connect(f"{Path(source.name).resolve().as_uri()}?mode=ro", uri=True)
    database = sqlite3.connect(":memory:")
    database.deserialize(data[:18] + b"\1\1" + data[20:])  # these two bytes say that there is no such log
    return database


def _cell_text(value: Any) -> str:
    is_rounded = isinstance(value, float | int) and abs(value) >= 10**SHEET_DIGITS
    return f"{value:.{SHEET_DIGITS - 1}E}" if is_rounded else as_text(value)


def _chosen(source: Source, kind: str, names: list[str], likely: list[str]) -> str:
    """The table that was asked for, or else the only likely one, or else the only one."""
    if not names:
        raise InputError(f"{source.name} is empty")
    if source.table in names:
        return source.table
    if source.table is None and len(found := likely or names) == 1:
        return found[0]
    within = f"{source.member}/" if source.member else ""
    raise AmbiguousInputError(
        f'{source.name} has the {kind} {", ".join(names)}. Name the ratings with `member="{within}NAME"`',
        {name: {"member": within + name} for name in names},
    )
