"""Bytes or a DataFrame as a table, whatever the format."""

import io
import json
import re
from dataclasses import replace
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.parquet
lazy from python_calamine import CalamineError, CalamineWorkbook

from recsure._runtime.machine import require_memory
from recsure.data.ids import as_text
from recsure.data.options import ReadOptions
from recsure.errors import AmbiguousInputError, InputError
from recsure.io import limits
from recsure.io.delimited import read_delimited
from recsure.io.names import is_header
from recsure.io.source import Source
from recsure.io.table import HEAD_ROWS, Table, as_strings, check_width

MEMORY_PER_BYTE = 3
ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # given a free choice, the detector takes Latin-1 for cp1250


def read_table(source: Source, options: ReadOptions, is_companion: bool = False) -> Table:
    """A companion goes with the ratings, as titles or pairs do. It may have two columns, and may always be UTF-8."""
    needed = 2 if is_companion else 3
    name, data = source.name, source.read()
    require_memory(MEMORY_PER_BYTE * len(data), f"reading {name}")
    if data.startswith(b"PAR1"):
        return _parquet(name, data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook(name, data, options.member)
    text, encoding = _decode(name, data, options.encoding, is_companion)
    del data
    if not re.search(r"\S", text):
        raise InputError(f"{name} is empty. It needs a line for each rating: user, item, rating")
    facts: dict[str, Any] = {"format": "delimited text", "encoding": encoding}
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        return _json(name, text, facts | {"format": "JSON"})
    if re.match(r"\s*\d+:\s*[\r\n]", text):
        return _netflix(read_delimited(name, text.encode(), ",", needed, facts | {"format": "Netflix Prize blocks"}))
    data = text.encode()
    del text
    return read_delimited(name, data, options.sep, needed, facts)


def _decode(name: str, data: bytes, encoding: str | None, is_companion: bool) -> tuple[str, str]:
    allowed = ([encoding, "utf_8"] if is_companion else [encoding]) if encoding else ENCODINGS
    matches = charset_normalizer.from_bytes(data, cp_isolation=allowed, threshold=np.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda each: not each.encoding.startswith("utf"), default=None)  # it ranks 0€ below 0â‚¬
    if match is None and data:
        raise InputError(f"{name} is not {encoding} text. Name its real encoding with --encoding")
    if "\0" in (text := str(match or "")):
        raise InputError(f"{name} is a binary file, not ratings. If it is text after all, name its --encoding")
    return text, match.encoding.replace("_", "-") if match else ""


def frame_table(frame: pd.DataFrame, name: str = "the DataFrame") -> Table:
    check_width(name, frame.shape[1])
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()

    def column(cells: pd.Series) -> pa.ChunkedArray:
        typed = cells.dtype != object or pd.api.types.infer_dtype(cells) == "string"
        array = pa.array(cells if typed else cells.map(as_text), from_pandas=True)
        return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])

    named = not isinstance(frame.columns, pd.RangeIndex)
    columns = [column(cells) for _, cells in frame.items()]
    return _typed(name, columns, list(map(as_text, frame.columns)) if named else None, "DataFrame")


def _typed(name: str, columns: list[pa.ChunkedArray], header: list[str] | None, format: str) -> Table:
    def plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if pa.types.is_integer(column.type) or pa.types.is_float64(column.type):
            return column
        try:
            return as_strings(column).fill_null("")
        except pa.ArrowException:  # lists, images and the like: no role can use them
            return pa.chunked_array([pa.repeat("", len(column))])

    return Table(name, list(map(plain, columns)), {"format": format}, header, "row")


def _parquet(name: str, data: bytes) -> Table:
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        if file.metadata.num_rows > limits.ROWS:
            raise InputError(f"{name} has {file.metadata.num_rows:,} rows, and the limit is {limits.ROWS:,}")
        check_width(name, file.metadata.num_columns)
        table = file.read()
    except pa.ArrowException, OSError:
        raise InputError(f"{name}: the Parquet file is truncated or damaged. Write it again") from None
    return _typed(name, table.columns, table.column_names, "Parquet")


def _workbook(name: str, data: bytes, member: str | None) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {title: book.get_sheet_by_name(title, load_merged_cells=False) for title in book.sheet_names}
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a workbook: {error}") from None

    def rows(title: str, most: int | None = None) -> list[list[str]]:
        return [list(map(as_text, row)) for row in sheets[title].to_python(skip_empty_area=False, nrows=most)]

    filled = [title for title, sheet in sheets.items() if sheet.height]
    titles = [title for title in filled if any(map(is_header, rows(title, HEAD_ROWS)))] or filled
    if member in sheets:
        titles = [member]
    elif not titles:
        raise InputError(f"{name} is empty")
    elif len(titles) > 1 or member:
        message = f"{name} has the sheets {', '.join(filled)}. Name the ratings with --member NAME"
        raise AmbiguousInputError(message, {title: {"member": title} for title in filled})
    return Table.of_rows(name, rows(titles[0]), {"format": "workbook", "sheet": titles[0]}, unit="row")


def _json(name: str, text: str, facts: dict[str, Any]) -> Table:
    """A record per line, or one list of records. Numbers stay as they are written."""
    parse = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode
    is_list, number = text.lstrip().startswith("["), 0
    records: list[Any] = []
    try:
        for number, line in enumerate([text] if is_list else io.StringIO(text, newline=None)):  # noqa: B007
            records += parse(line) if is_list else [parse(line) if line.strip() else {}]
        header = list(dict.fromkeys(key for record in records for key in record.keys()))  # noqa: SIM118
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {number + (error.lineno if is_list else 1)}: bad JSON: {error.msg}") from None
    except AttributeError, RecursionError:
        raise InputError(f'{name}: every JSON record must be an object, such as {{"user": 1, "item": 2}}') from None
    check_width(name, len(header))

    def column(key: str) -> pa.ChunkedArray:
        cells = (record.get(key) for record in records)
        texts = [cell if isinstance(cell, str) else "" if cell is None else str(cell) for cell in cells]
        return pa.chunked_array([[each.encode(errors="replace") for each in texts]], pa.binary()).cast(pa.string())

    return Table(name, list(map(column, header)), facts, header, "record" if is_list else "JSON line")


def _netflix(table: Table) -> Table:
    """A line `movie:` names the item of the `user,rating,date` lines below it."""
    user, *rest = (column.combine_chunks() for column in table.columns)
    user = pc.utf8_trim_whitespace(user)
    names_item = pc.ends_with(user, ":")
    item = pc.fill_null_forward(pc.if_else(names_item, pc.utf8_rtrim(user, ":"), None))
    user = pc.if_else(names_item, "", user)
    columns = [pa.chunked_array([cells]) for cells in (user, pc.if_else(pc.equal(user, ""), "", item), *rest[:2])]
    return replace(table, columns=columns, header=["user", "item", "rating", "date"][: len(columns)])
