"""Tables as Parquet files and Excel workbooks, where numbers are numbers and text is text."""

import math
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO
lazy import tempfile

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy from pandas import DataFrame, Series
lazy from xlsxwriter import Workbook  # type: ignore[import-untyped]
lazy from xlsxwriter.exceptions import FileCreateError  # type: ignore[import-untyped]

from recsure._runtime import work
from recsure._runtime.drafts import draft_in
from recsure.errors import InputError
from recsure.reporting.values import python_values

ROWS_IN_A_GROUP = 100_000
SHEET_ROWS, SHEET_COLUMNS, CELL_LENGTH, EXACT_DIGITS = 2**20 - 1, 2**14, 2**15 - 1, 15  # Excel's, below the header
_INSTEAD = "Write .parquet or .csv instead"


def parquet(frames: Iterable[DataFrame], out: BinaryIO) -> None:
    """Write row groups as the parts come. The first group settles each column's type."""
    try:
        _write_groups(_row_groups(map(_to_arrow, frames)), out)
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise InputError(f"the parts of the table differ in their columns' types: {error}") from None


def _write_groups(groups: Iterator[pa.Table], out: BinaryIO) -> None:
    first = next(groups, pa.table({}))
    schema = pa.schema(field.with_type(pa.string()) if field.type == pa.null() else field for field in first.schema)
    with pq.ParquetWriter(out, schema, compression="zstd") as writer:
        for group in chain([first], groups):
            writer.write_table(group.cast(schema))


def _row_groups(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small parts joined, as many small groups would make a file large and slow to read."""
    waiting, rows = [], 0
    for part in parts:
        waiting.append(part)
        if (rows := rows + len(part)) >= ROWS_IN_A_GROUP:
            yield pa.concat_tables(waiting, promote_options="permissive")
            waiting, rows = [], 0
    if waiting:
        yield pa.concat_tables(waiting, promote_options="permissive")


def _to_arrow(frame: DataFrame) -> pa.Table:
    return pa.table([_column(column) for _, column in frame.items()], names=list(frame))


def _column(column: Series) -> pa.Array:
    """A column of one type. One that mixes kinds of value becomes text."""
    try:
        values = pa.array(column, from_pandas=True)
    except pa.ArrowException, OverflowError, UnicodeError:
        return pa.array([None if each is None else _text(each) for each in python_values(column)], pa.large_string())
    return values.cast(values.type.value_type) if pa.types.is_dictionary(values.type) else values


def xlsx(frames: Iterable[DataFrame], out: BinaryIO) -> None:
    """Write one sheet. The parts are counted first, so that too many rows are refused before the slow writing."""
    parts, rows = [], 0
    for frame in frames:
        parts.append(frame)
        if (rows := rows + len(frame)) > SHEET_ROWS or len(frame.columns) > SHEET_COLUMNS:
            limits = f"{SHEET_ROWS:,} rows and {SHEET_COLUMNS:,} columns"
            raise InputError(f"an xlsx sheet holds at most {limits}, and this table has more. {_INSTEAD}")
    with draft_in(Path(tempfile.gettempdir())) as scratch:
        scratch.mkdir(mode=0o700)
        book = Workbook(packed := BytesIO(), {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for row, values in enumerate(_rows(parts)):
            if row % 1000 == 999:
                work.progress("Writing the workbook", row / rows)
            for column, value in enumerate(values):
                if value is not None:
                    _write_cell(sheet, row, column, value)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    out.write(packed.getbuffer())


def _rows(parts: list[DataFrame]) -> Iterator[Iterable[Any]]:
    yield parts[0].columns if parts else ()
    for part in parts:
        yield from zip(*(python_values(column) for _, column in part.items()), strict=True)


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    """Never by the sheet's own `write`, which takes text for formulas and links."""
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif _is_cell_number(value):
        sheet.write_number(row, column, value)
    elif sheet.write_string(row, column, _text(value)) != 0:
        raise InputError(f"an xlsx cell holds at most {CELL_LENGTH:,} characters, and row {row:,} has more. {_INSTEAD}")


def _is_cell_number(value: Any) -> bool:
    """Excel has no infinity, and would round a long whole number, such as an id."""
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and abs(value) < 10**EXACT_DIGITS


def _text(value: Any) -> str:
    return str(value).encode(errors="replace").decode()
