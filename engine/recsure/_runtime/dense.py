"""What the models with dense matrices share."""

from collections.abc import Callable

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array, aligned_zeros, slices
from recsure._runtime.machine import one_thread
from recsure._runtime.vectors import LANES

TILE, ROWS_AT_ONCE = 384, 2**13


def by_rows[Result](function: Callable[[slice], Result], rows: int) -> list[Result]:
    """The results for each slice of a tall table, from this machine's threads. No whole copy of it is ever made."""
    return work.map_here(function, slices(rows, ROWS_AT_ONCE))


def factor_rows(rows: int, factors: int) -> Array:
    return aligned_zeros(rows, -(-factors // LANES) * LANES, np.float32)


def invert(matrix: Array, doing: str = "") -> Array:
    """Invert a positive definite matrix in place, given its lower half.

    LAPACK would take one call that can neither be cancelled nor report progress. This is the sweep operator on tiles,
    which needs as few multiplications.
    """
    tiles = [slice(first, min(first + TILE, len(matrix))) for first in range(0, len(matrix), TILE)]

    def update(rows: slice) -> None:
        matrix[rows, : rows.stop] -= scaled[rows] @ column[: rows.stop].T

    with one_thread("blas"):
        for done, pivot in enumerate(tiles):
            if doing:
                work.progress(doing, done / len(tiles))
            corner = np.tril(matrix[pivot, pivot]).astype(np.float64)
            inverse = np.linalg.inv(corner + np.tril(corner, -1).T).astype(matrix.dtype)
            column = np.vstack([matrix[pivot, : pivot.start].T, matrix[pivot.start :, pivot]])
            scaled = column @ inverse
            work.map_here(update, [rows for rows in reversed(tiles) if rows != pivot])
            matrix[pivot, : pivot.start], matrix[pivot.start :, pivot] = scaled[: pivot.start].T, scaled[pivot.start :]
            matrix[pivot, pivot] = -inverse
    for rows in tiles:
        matrix[: rows.start, rows] = matrix[rows, : rows.start].T
        matrix[rows, rows] = np.tril(matrix[rows, rows]) + np.tril(matrix[rows, rows], -1).T
    return np.negative(matrix, out=matrix)
