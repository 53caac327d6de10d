"""Rows of (index, value) entries: the layout that every kernel walks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
lazy from scipy.sparse import csc_array, csr_array, get_index_dtype

from recsure._runtime.arrays import Array, offsets, ratio, slices, spans
from recsure._runtime.work import map_here

FEW, SUMMED_AT_ONCE, WORTH_A_THREAD = 2**15, 2**18, 2**21  # entries


class Arrays(NamedTuple):
    """Sparse rows as a kernel takes them."""

    starts: Array
    index: Array  # type: ignore[assignment]  # it hides tuple.index
    value: Array


@dataclass(frozen=True, eq=False)
class Sparse:
    """Row r holds the entries starts[r] … starts[r + 1]. Unsigned indices spare kernels the wrap-around check."""

    starts: Array  # int64
    index: Array  # uint32, rising within a row unless stated
    value: Array  # float64
    width: int

    def __post_init__(self) -> None:
        for array in self.arrays:
            array.flags.writeable = False

    @classmethod
    def of(cls, row: Array, index: Array, value: Array, shape: tuple[int, int]) -> Self:
        """From entries that are already grouped by row."""
        starts = offsets(np.bincount(row, minlength=shape[0]))
        return cls(starts, index.astype(np.uint32, copy=False), value.astype(np.float64, copy=False), shape[1])

    @classmethod
    def stacked(cls, parts: Sequence[Sparse]) -> Self:
        counts, index, value = (
            np.concatenate(each) for each in zip(*[(p.counts, p.index, p.value) for p in parts], strict=True)
        )
        return cls(offsets(counts), index, value, parts[0].width)

    @classmethod
    def of_lists(cls, lists: Array, width: int) -> Self:
        """From rows of indices that are padded with −1. They keep their order, and each value is 0."""
        listed = lists >= 0
        return cls(offsets(listed.sum(axis=1)), lists[listed].astype(np.uint32), np.zeros(listed.sum()), width)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def arrays(self) -> Arrays:
        return Arrays(self.starts, self.index, self.value)

    @cached_property
    def counts(self) -> Array:
        return np.diff(self.starts)

    @cached_property
    def totals(self) -> Array:
        return self.sums(self.value)

    @cached_property
    def means(self) -> Array:
        return ratio(self.totals, self.counts)

    def rows(self) -> Array:
        """The row of each entry."""
        return self.spread(np.arange(len(self), dtype=np.uint32))

    def positions(self) -> Array:
        """The place of each entry within its row, from 0."""
        return np.arange(len(self.index)) - self.spread(self.starts[:-1])

    def padded(self, n: int, per_entry: Array, blank: float) -> Array:
        """A table with the first n entries of each row."""
        table, position = np.full((len(self), n), blank), self.positions()
        table[self.rows()[position < n], position[position < n]] = per_entry[position < n]
        return table

    def spread(self, per_row: Array) -> Array:
        """Each row's value, repeated for each of its entries."""
        return np.repeat(per_row, self.counts, axis=0)

    def reduce(self, operation: np.ufunc, per_entry: Array) -> Array:
        """Combine each row's entries; an empty row gives 0."""
        totals, filled = np.zeros(len(self)), self.counts > 0
        kind = None if operation in (np.maximum, np.minimum) else np.float64  # a change of type copies all entries
        totals[filled] = operation.reduceat(per_entry, self.starts[:-1][filled], dtype=kind)
        return totals

    def sums(self, per_entry: Array) -> Array:
        return self.reduce(np.add, per_entry)

    def sums_of(self, per_column: Array) -> Array:
        """For each row, the sum of `per_column` at its indices."""
        if len(self.index) < FEW:  # the same bits, and less to set up
            return np.bincount(self.rows(), per_column.take(self.index), len(self)).astype(np.float64, copy=False)
        totals, ones = np.zeros(len(self)), np.ones(SUMMED_AT_ONCE + self.counts.max())
        per_column = np.asarray(per_column, np.float64)

        def add_up(some: Sparse, rows: slice) -> None:
            totals[rows] = matrix(some.starts, some.index, ones[: len(some.index)], len(per_column)) @ per_column

        self.by_slices(add_up)
        return totals

    def mapped(self, values_of: Callable[[Sparse, slice], Array]) -> Self:
        """With new values, which `values_of` gives for a slice of the rows at a time."""
        values = np.empty(len(self.index))

        def fill(some: Sparse, rows: slice) -> None:
            values[self.entries(rows)] = values_of(some, rows)

        self.by_slices(fill)
        return self.valued(values)

    def by_slices(self, work: Callable[[Sparse, slice], None]) -> None:
        """Each slice of rows is small enough to stay in the cache. Many are shared among the threads."""
        if len(self.index) <= SUMMED_AT_ONCE:
            work(self, slice(0, len(self)))
            return
        cuts = np.unique([*np.searchsorted(self.starts, range(0, len(self.index), SUMMED_AT_ONCE)), len(self)])

        def work_through(parts: Array) -> None:
            for first, end in zip(cuts[parts], cuts[parts + 1], strict=True):
                starts, entries = self.starts[first : end + 1], slice(self.starts[first], self.starts[end])
                some = Sparse(starts - starts[0], self.index[entries], self.value[entries], self.width)
                work(some, slice(first, end))

        map_here(work_through, np.array_split(np.arange(len(cuts) - 1), len(self.index) // WORTH_A_THREAD + 1))

    def entries(self, rows: slice) -> slice:
        """Where the entries of a slice of rows are."""
        return slice(self.starts[rows.start], self.starts[rows.stop])

    def span(self, row: int) -> slice:
        """Where one row's entries are."""
        return slice(self.starts[row], self.starts[row + 1])

    def take(self, rows: Array) -> Self:
        counts = self.counts[rows]
        entries = spans(self.starts[rows], counts)
        return replace(self, starts=offsets(counts), index=self.index[entries], value=self.value[entries])

    def where(self, keep: Array) -> Self:
        counts = np.zeros(len(self), np.int64)

        def count(some: Sparse, rows: slice) -> None:
            counts[rows] = np.diff(np.searchsorted(np.flatnonzero(keep[self.entries(rows)]), some.starts))

        self.by_slices(count)
        index, value = marked(keep, self.index, self.value)
        return replace(self, starts=offsets(counts), index=index, value=value)

    def valued(self, value: Array) -> Self:
        return replace(self, value=value)

    def without_values(self) -> Self:
        """Only the places, for a model that must not see what is there."""
        return self.valued(np.zeros(len(self.value)))

    def by_index(self) -> Self:
        """With each row in the order of its indices."""
        order = np.argsort(self.rows() * np.int64(self.width) + self.index)
        return replace(self, index=self.index[order], value=self.value[order])

    def transposed(self) -> Self:
        columns = matrix(*self.arrays, self.width).tocsc()
        index = columns.indices.astype(np.int32, copy=False).view(np.uint32)
        return type(self)(columns.indptr.astype(np.int64), index, columns.data, len(self))

    def lookup(self, row: Array, index: Array) -> Array:
        """The value at each (row, index), or NaN. Meant for a block of rows."""
        cells = np.append(self.rows() * np.int64(self.width) + self.index, np.iinfo(np.int64).max)
        wanted = row * np.int64(self.width) + index
        place = np.searchsorted(cells, wanted)
        return np.where(
            (cells[place] == wanted) & (index >= 0) & (index < self.width), np.append(self.value, np.nan)[place], np.nan
        )


def marked(keep: Array, *arrays: Array) -> list[Array]:
    """`array[keep]` for each array. Slice by slice, this has no branch to mispredict, and is shared among threads."""
    if len(keep) < FEW:
        return [array[keep] for array in arrays]
    parts = slices(len(keep))
    ends = offsets(np.array([np.count_nonzero(keep[part]) for part in parts]))
    kept = [np.empty((ends[-1], *array.shape[1:]), array.dtype) for array in arrays]

    def copy(numbers: Array) -> None:
        for n in numbers:
            places = np.flatnonzero(keep[parts[n]])
            for array, out in zip(arrays, kept, strict=True):
                array[parts[n]].take(places, 0, out[ends[n] : ends[n + 1]], "clip")  # clipping spares a buffer

    map_here(copy, np.array_split(np.arange(len(parts)), len(keep) // WORTH_A_THREAD + 1))
    return kept


def matrix(starts: Array, index: Array, value: Array, width: int, transposed: bool = False) -> Any:
    """SciPy's view of sparse rows. Its constructor, and its `T`, would copy whatever is a slice of a longer array."""
    shape, kind = (len(starts) - 1, width), get_index_dtype(maxval=len(index))
    rows = csc_array(shape[::-1]) if transposed else csr_array(shape)
    rows.indptr, rows.indices, rows.data = starts.astype(kind), index.view(np.int32).astype(kind, copy=False), value
    return rows
