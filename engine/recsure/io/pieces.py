"""A long file of plain rows, read piece by piece, with whole numbers held as numbers and not as text.

That takes a third of the memory, and ids need no hashing. Nothing is lost: each number is written in just one way.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from recsure._runtime.work import map_ahead
from recsure.data.options import SEPARATOR_NAMES
from recsure.errors import InputError
from recsure.io.delimited import split_cells, with_plain_separator
from recsure.io.table import HEAD_ROWS, Table, as_strings

FIRST_PIECE, PIECE = 2**16, 2**22  # bytes, and then on to the end of the line
MARKS = b"\"'#%\0"  # quotes and comments are left to the reader of whole files


class IrregularError(Exception):
    """The file has to be read whole."""


def read_in_pieces(stream: BinaryIO, read_top: Callable[[bytes], Table]) -> Table | None:
    """The table, or None if the file is irregular. `read_top` finds the dialect and the header in the first piece."""
    with suppress(IrregularError, InputError, pa.ArrowInvalid):
        start = _next_piece(stream, FIRST_PIECE)
        if not start.isascii() or b"\0" in start or b'"' in start.partition(b"\n")[2]:
            return None
        top = read_top(start)
        if top.facts.get("format") != "delimited text" or len(top) < HEAD_ROWS or len(top.columns) < 2:
            return None
        first = _with_numbers([_narrowed(column, pa.uint32(), pa.uint64()) for column in top.columns])
        separator = SEPARATOR_NAMES.get(top.facts["separator"], top.facts["separator"])
        read = partial(_read_piece, separator, [cells.type for cells in first])
        rest = map_ahead(read, iter(partial(_next_piece, stream, PIECE), b""))
        return replace(top, columns=_with_numbers(list(map(_joined, zip(first, *rest, strict=True)))))
    return None


def _next_piece(stream: BinaryIO, size: int) -> bytes:
    piece, rest_of_line = stream.read(size), stream.readline(size)
    if len(rest_of_line) == size:
        raise IrregularError
    return piece + rest_of_line if rest_of_line else piece.rstrip(b"\r\n")  # the file may end in blank lines


def _read_piece(separator: str, kinds: list[pa.DataType], piece: bytes) -> list[pa.Array]:
    if not piece.isascii() or any(mark in piece for mark in MARKS):
        raise IrregularError
    columns = _split(piece, separator, len(kinds))
    return _with_numbers([_narrowed(column, kind) for column, kind in zip(columns, kinds, strict=True)])


def _split(piece: bytes, separator: str, width: int) -> list[pa.ChunkedArray]:
    if separator == "::":  # unless a cell holds a colon, that is two separators with nothing between them
        with suppress(pa.ArrowInvalid):
            return split_cells(piece, ":", ([pa.string(), pa.null()] * width)[:-1])[::2]
    return split_cells(*with_plain_separator(piece, separator, quoted=False), [pa.string()] * width)


def _narrowed(column: pa.ChunkedArray, *kinds: pa.DataType) -> pa.Array:
    """The cells as the first kind of number that holds them, or as text if one is no plain whole number, as 007 is."""
    cells = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    for kind in filter(pa.types.is_integer, () if cells.null_count else kinds):
        with suppress(pa.ArrowInvalid):
            numbers, (_, offsets, characters) = cells.cast(kind), cells.buffers()
            starts = np.frombuffer(offsets, np.int32)[cells.offset :][: len(cells) + 1]
            leads = np.frombuffer(characters, np.uint8).take(starts[:-1])
            if not ((leads <= ord("0")) & (np.diff(starts) > 1)).any():
                return numbers
    return cells


def _with_numbers(columns: list[Any]) -> list[Any]:
    """A header that comes again, or a blank line, leaves no column of numbers."""
    if not any(pa.types.is_integer(column.type) for column in columns):
        raise IrregularError
    return columns


def _joined(parts: tuple[pa.Array, ...]) -> pa.ChunkedArray:
    is_alike = len({part.type for part in parts}) == 1
    return pa.chunked_array(parts if is_alike else list(map(as_strings, parts)))
