"""A file's cells, before any column has a meaning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsure._runtime.arrays import Array
from recsure.errors import AmbiguousInputError, InputError
from recsure.io import limits

HEAD_ROWS = 200


def as_strings(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Typed cells as text: 196.0 is "196", and a missing value is empty. In text, null marks a short row."""
    if pa.types.is_string(column.type):
        return column
    if pa.types.is_floating(column.type):
        whole = pc.and_(pc.equal(column, pc.floor(column)), pc.less(pc.abs(column), 2.0**62))
        return pc.if_else(
            whole, column.cast(pa.int64(), safe=False).cast(pa.string()), column.cast(pa.string())
        ).fill_null("")
    return column.cast(pa.string()).fill_null("")


def check_width(name: str, width: int) -> None:
    if width > limits.COLUMNS:
        raise InputError(f"{name} has {width:,} columns, and the limit is {limits.COLUMNS:,}")


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[pa.ChunkedArray]
    facts: Mapping[str, Any]
    header: Sequence[str] | None = None
    unit: str = "line"
    first: int = 1  # the number of the first row's line
    too_long: Sequence[int] = field(default=())  # rows that have cells beyond the last column

    @classmethod
    def of_rows(cls, name: str, rows: Sequence[Sequence[str]], facts: Mapping[str, Any], **details: Any) -> Self:
        check_width(name, max(map(len, rows), default=0))
        return cls(name, [pa.chunked_array([cells], pa.string()) for cells in zip_longest(*rows)], facts, **details)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def head(self) -> list[list[str]]:
        """The first rows, as trimmed text."""
        columns = [as_strings(column[:HEAD_ROWS]).to_pylist() for column in self.columns]
        return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]

    def sample(self, column: int) -> list[str]:
        return [row[column] for row in self.head if row[column]]

    def label(self, column: int) -> str:
        return self.header[column] if self.header and self.header[column] else f"column {column + 1}"

    def line(self, row: int) -> int:
        texts = [column[:row] for column in self.columns if self.unit == "line" and pa.types.is_string(column.type)]
        return self.first + row + sum(pc.sum(pc.count_substring(text, "\n")).as_py() or 0 for text in texts)

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.line(row)}"

    def overflow(self) -> tuple[Array, str]:
        """Which rows are too long, and how to say so."""
        marks = np.zeros(len(self), bool)
        marks[[row for row in self.too_long if row < len(self)]] = True
        return marks, f"there are more than the {len(self.columns)} cells of the other rows"

    def after(self, rows: int) -> Self:
        """Without its first rows."""
        too_long = [row - rows for row in self.too_long if row >= rows]
        return replace(
            self, columns=[column[rows:] for column in self.columns], first=self.line(rows), too_long=too_long
        )

    def ambiguous(self, cause: str, choices: Mapping[str, Mapping[str, Any]], row: int | None = None) -> InputError:
        preview = [*([self.header] if self.header else []), *[row for row in self.head if any(row)][:5]]
        return AmbiguousInputError(f"{self.name if row is None else self.place(row)}: {cause}", choices, preview)
