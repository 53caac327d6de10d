"""Tables whose columns have types: DataFrames, Parquet and Matrix Market."""

import io
import uuid
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
lazy import pyarrow.parquet
lazy import scipy.io

from recsure._runtime.machine import require_memory
from recsure.data.ids import as_text
from recsure.errors import InputError
from recsure.io import limits
from recsure.io.archives import check_size
from recsure.io.table import Table, as_strings


def frame_table(frame: pd.DataFrame, name: str = "the DataFrame", format: str = "DataFrame") -> Table:
    limits.check_shape(name, frame.shape[1])
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    header = None if isinstance(frame.columns, pd.RangeIndex) else list(map(as_text, frame.columns))
    return _table(name, [_from_pandas(cells) for _, cells in frame.items()], header, format)


def read_parquet(name: str, parts: list[bytes]) -> Table:
    try:
        files = [pyarrow.parquet.ParquetFile(pa.BufferReader(part)) for part in parts]
        groups = [file.metadata.row_group(n) for file in files for n in range(file.num_row_groups)]
        rows, width = sum(group.num_rows for group in groups), files[0].metadata.num_columns
        limits.check_shape(name, width, rows)
        check_size(name, sum(group.total_byte_size for group in groups), limits.unpacked_bytes(sum(map(len, parts))))
        require_memory(8 * rows * width, f"reading {name}")
        tables = [file.read() for file in files]
    except pa.ArrowException, OSError:
        raise InputError(f"{name}: the Parquet file is truncated or damaged. Write it again") from None
    try:
        table = pa.concat_tables(tables, promote_options="permissive") if len(tables) > 1 else tables[0]
    except pa.ArrowException as error:
        raise InputError(f"{name}: the parts do not have the same columns: {error}") from None
    return _table(name, table.columns, table.column_names, "Parquet")


def read_matrix_market(name: str, data: bytes) -> Table:
    """Rows are users and columns are items, numbered from 1 as in the file."""
    limits.check_lines(name, data)
    try:
        _, _, entries, layout, field, _ = scipy.io.mminfo(io.BytesIO(data))
        limits.check_shape(name, 3, entries)
        if entries > len(data):
            raise ValueError(f"it is too short for its {entries:,} entries")
        matrix = scipy.io.mmread(io.BytesIO(data + b"\n"), spmatrix=False)
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"{name} cannot be read as Matrix Market: {error}") from None
    if field == "complex":
        raise InputError(f"{name} holds complex numbers, which are no ratings")
    user, item = matrix.coords if layout == "coordinate" else np.indices(matrix.shape).reshape(2, -1)
    columns = {"user": user + 1, "item": item + 1}
    if field != "pattern":
        columns["rating"] = matrix.data if layout == "coordinate" else matrix.ravel()
    return Table(name, pa.table(columns).columns, {"format": "Matrix Market"}, list(columns), "entry")


def _from_pandas(cells: pd.Series) -> pa.ChunkedArray:
    if isinstance(cells.dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    if cells.dtype != object or pd.api.types.infer_dtype(cells) in ("string", "bytes"):
        with suppress(pa.ArrowException):  # categories of mixed types, for one
            return pa.table([pa.array(cells, from_pandas=True)], ["cells"]).column(0)
    return pa.chunked_array([list(map(as_text, cells))], pa.string())


def _table(name: str, columns: Sequence[pa.ChunkedArray], header: list[str] | None, format: str) -> Table:
    return Table(name, list(map(_numbers_or_text, columns)), {"format": format}, header, "row")


def _numbers_or_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = pa.chunked_array(
            [each.dictionary.take(each.indices) for each in column.chunks], column.type.value_type
        )
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column
    if column.type in (pa.uuid(), pa.binary(16)):
        return _spelled_bytes(column.cast(pa.binary(16)))
    try:
        return as_strings(column).fill_null("")
    except pa.ArrowException:
        if pa.types.is_binary(column.type) or pa.types.is_fixed_size_binary(column.type):
            return _spelled_bytes(column)
        return pa.chunked_array([pa.repeat("", len(column))])  # lists and the like: no role can use them


def _spelled_bytes(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Binary ids as text: sixteen bytes as a UUID, and others in hexadecimal. An image is too long for an id."""
    encoded = column.dictionary_encode().combine_chunks()
    spelled = [
        str(uuid.UUID(bytes=each)) if len(each) == 16 else each.hex() if len(each) <= 64 else ""
        for each in encoded.dictionary.to_pylist()
    ]
    return pa.chunked_array([pa.array(spelled, pa.string()).take(encoded.indices).fill_null("")])
