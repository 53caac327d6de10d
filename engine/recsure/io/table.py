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

type Choices = dict[str, dict[str, Any]]  # each reading in words, and the options that select it


def exact_limit(kind: pa.DataType) -> float:
    """Up to here, a floating-point type holds every whole number."""
    return 2.0 ** {16: 11, 32: 24, 64: 53}[kind.bit_width]


def as_strings(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Typed cells as text: 196.0 is "196", and a missing value is empty. In text, null marks a short row."""
    if pa.types.is_string(column.type):
        return column
    if pa.types.is_floating(column.type):
        column = column.cast(pa.float32()) if pa.types.is_float16(column.type) else column
        is_whole = pc.and_(pc.equal(column, pc.floor(column)), pc.less(pc.abs(column), 2.0**62))
        whole = column.cast(pa.int64(), safe=False).cast(pa.string())
        return pc.if_else(pc.is_nan(column), "", pc.if_else(is_whole, whole, column.cast(pa.string()))).fill_null("")
    return column.cast(pa.string()).fill_null("")


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[pa.ChunkedArray]
    facts: Mapping[str, Any]
    header: Sequence[str] | None = None
    unit: str = "line"
    first: int = 1  # the number of the first row's line
    too_long: Mapping[int, str] = field(default_factory=dict)  # for a row that goes on past the last column, the rest
    dropped: Sequence[int] = ()  # for each line that was taken out, the row that now follows it

    @classmethod
    def of_rows(cls, name: str, rows: Sequence[Sequence[str]], facts: Mapping[str, Any], **details: Any) -> Self:
        limits.check_shape(name, max(map(len, rows), default=0))
        return cls(name, [pa.chunked_array([cells], pa.string()) for cells in zip_longest(*rows)], facts, **details)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def head(self) -> list[list[str]]:
        """The first rows, as trimmed text."""
        columns = [as_strings(column[:HEAD_ROWS]).to_pylist() for column in self.columns]
        return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]

    def sample(self, column: int) -> list[str]:
        """The cells of a column's first rows that are not empty."""
        return [row[column] for row in self.head if row[column]]

    def label(self, column: int) -> str:
        return self.header[column] if self.header and self.header[column] else f"column {column + 1}"

    def line(self, row: int) -> int:
        """The number of the line on which a row starts."""
        texts = [column[:row] for column in self.columns if self.unit == "line" and pa.types.is_string(column.type)]
        breaks_in_cells = sum(pc.sum(pc.count_substring(text, "\n")).as_py() or 0 for text in texts)
        return self.first + row + breaks_in_cells + sum(each <= row for each in self.dropped)

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.line(row)}"

    def overflow(self) -> tuple[Array, str]:
        """Which rows are too long, and how to say so."""
        marks = np.zeros(len(self), bool)
        marks[[row for row in self.too_long if row < len(self)]] = True
        return marks, f"there are more than the {len(self.columns)} cells of the other rows"

    def after(self, rows: int) -> Self:
        """The table without its first rows."""
        return replace(
            self,
            columns=[column[rows:] for column in self.columns],
            first=self.line(rows),
            too_long={row - rows: rest for row, rest in self.too_long.items() if row >= rows},
            dropped=[row - rows for row in self.dropped if row > rows],
        )

    def without(self, marks: Array, fact: str) -> Self:
        """The table without the marked rows, which are counted under `fact`. The others keep their line numbers."""
        if not len(gone := np.flatnonzero(marks)):
            return self

        def renumbered(row: int) -> int:
            return int(row - np.searchsorted(gone, row))

        return replace(
            self,
            columns=[column.filter(~marks) for column in self.columns],
            facts={**self.facts, fact: self.facts.get(fact, 0) + len(gone)},
            too_long={renumbered(row): rest for row, rest in self.too_long.items() if not marks[row]},
            dropped=list(map(renumbered, [*self.dropped, *gone])),
        )

    def ambiguous(self, cause: str, choices: Choices, row: int | None = None) -> InputError:
        """An error that offers the choices, with a preview of the first rows."""
        return AmbiguousInputError(f"{self.name if row is None else self.place(row)}: {cause}", choices, self.preview)

    @property
    def preview(self) -> list[Sequence[str]]:
        return [*([self.header] if self.header else []), *[row for row in self.head if any(row)][:5]]
