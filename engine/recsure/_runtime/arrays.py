"""Small array helpers that every layer shares."""

import threading
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_tallies = threading.local()


def offsets(counts: Array) -> Array:
    """Where each run starts, given the runs' lengths; the last entry is their total."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def spans(starts: Array, counts: Array) -> Array:
    """The ranges start … start + count, joined."""
    ends = offsets(counts)
    return np.arange(ends[-1]) + np.repeat(starts - ends[:-1], counts)


def joined(parts: Iterable[Mapping[str, Array]]) -> dict[str, Array]:
    """Parts that have the same columns, one below the other."""
    parts = list(parts)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def stable_order(keys: Array) -> Array:
    """A stable argsort of natural numbers. Sorting key and position as one word is several times faster."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 64:
        return np.argsort(keys, kind="stable")
    words = keys.astype(np.uint64)
    words <<= np.uint64(bits)
    words |= np.arange(len(keys), dtype=np.uint32)
    words.sort()
    words &= np.uint64(2**bits - 1)
    return words.view(np.int64)


def value_counts(values: Array) -> tuple[Array, Array]:
    """The distinct values, rising, and how often each comes. Slices that stay in the cache are sorted first."""
    if len(np.unique(values[:1000])) > 100:  # too many for that to pay
        return np.unique(values, return_counts=True)
    found = [np.unique(values[part], return_counts=True) for part in slices(len(values))]
    distinct, which = np.unique(np.concatenate([each for each, _ in found]), return_inverse=True)
    return distinct, np.bincount(which, np.concatenate([counts for _, counts in found])).astype(np.int64)


def slices(length: int, size: int = 2**17) -> list[slice]:
    """Work on long arrays goes slice by slice, so that what it makes on the way stays in the cache."""
    return [slice(start, start + size) for start in range(0, max(length, 1), size)]


def aligned_zeros(rows: int, width: int, kind: type) -> Array:
    """A table that starts on a cache line, so that a short row never straddles two."""
    size = rows * width * np.dtype(kind).itemsize
    buffer = np.zeros(size + 64, np.uint8)
    return buffer[-buffer.ctypes.data % 64 :][:size].view(kind).reshape(rows, width)


def tally(name: str, rows: int, width: int, kind: type) -> Array:
    """Zeros for a kernel that leaves them zero. Each thread keeps its own, so a block costs nothing per row."""
    kept = getattr(_tallies, name, None)
    if kept is None or kept.shape != (rows, width):
        setattr(_tallies, name, kept := aligned_zeros(rows, width, kind))
    return kept


def ratio(top: Any, bottom: Any) -> Array:
    """top / bottom, and NaN where the bottom is 0."""
    return top / np.where(bottom == 0, np.nan, bottom)


def mean(values: Array) -> float:
    """The mean of the values that are not NaN, or NaN if there are none."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan
