"""One Gibbs step: each user's row and weight given the items', or the other way round.

A row holds a bias, then the factors, then zeros (at least one). A rating is normal. Its mean is the sum of two biases
and the product of two rows of factors, and its precision is the user's weight times the item's.
"""

from typing import NamedTuple

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure._runtime.dense import by_rows, factor_rows
from recsure._runtime.jit import kernel
from recsure._runtime.vectors import LANES, Width, add_gram, blend, dot, width_of
from recsure.data.profiles import cut_blocks
from recsure.data.sparse import Arrays, Sparse

BATCH = 64  # ratings whose rows stay in the nearest cache together
ROW_COST, BLOCK_COST = 50, 100_000  # in ratings
NOISE_FLOOR = 0.01  # added to each squared error, so that ratings without noise cannot drive the weights to infinity
JITTER = 1e-4  # this share is added to the diagonal, so that rounding never makes a system indefinite


class State(NamedTuple):
    """Where one side of the chain stands."""

    rows: Array
    weights: Array


class Prior(NamedTuple):
    """A row is normal, with `precision` times its weight. The weight is a chi-square over `noise_sum`."""

    means: Array  # for each row
    precision: Array
    noise_sum: float


class Luck(NamedTuple):
    """All that is random in a step. It is drawn beforehand, so the number of threads plays no part."""

    normals: Array  # a standard normal draw for each row's bias and factors
    chi_squares: Array  # for each row, with as many degrees of freedom as it has ratings, real and prior


def draw(rated: Sparse, other: State, prior: Prior, luck: Luck) -> tuple[State, Array]:
    """A new state for the rows of `rated`, and the mean of the distribution that each row was drawn from."""
    count, size = prior.means.shape
    own, means = State(factor_rows(count, size + 1), np.empty(count, np.float32)), factor_rows(count, size + 1)
    columns = means.shape[1]
    precision = factor_rows(columns, columns)
    precision[:size, :size] = prior.precision
    pulls = np.empty((count, columns), np.float32)

    def pull(some: slice) -> None:
        np.matmul(prior.means[some], precision[:size], out=pulls[some])
        pulls[some, size] = np.vecdot(prior.means[some], pulls[some, :size])

    def draw_block(rows: Array) -> None:
        room = factor_rows(columns, columns), factor_rows(BATCH, columns)
        given = *other, precision, pulls, prior.noise_sum, *luck
        _draw(rated.arrays, rows[0], rows[-1] + 1, *given, *own, means, *room, width_of(means))

    by_rows(pull, count)
    work.map_here(draw_block, cut_blocks(np.arange(count), rated.counts + ROW_COST, BLOCK_COST))
    return own, means


@kernel
def _draw(
    rated: Arrays, first: int, end: int, other: Array, other_weights: Array,
    precision: Array, pulls: Array, noise_sum: float, normals: Array, chi_squares: Array,
    own: Array, own_weights: Array, means: Array, system: Array, batch: Array, width: Width,
) -> None:  # fmt: skip
    """Each row is the coefficients of a weighted linear regression, with a normal-gamma prior.

    A rating's target is put beside its regressors, so one Gram matrix [A b; bᵀ c] holds the normal equations.
    Elimination leaves U and U⁻ᵀb, where A = UᵀU, and turns c into the squared error. Only the upper half is kept up:
    what lies below the diagonal is only ever multiplied by zeros.
    """
    size = normals.shape[1]
    for row in range(first, end):
        start, stop = rated.starts[row], rated.starts[row + 1]
        for line in range(len(system)):
            blend(0, system[line], 1, precision[line], width)
            system[line, size] = pulls[row, line]
        for entry in range(start, stop, BATCH):
            count = min(BATCH, stop - entry)
            for j in range(count):
                column = rated.index[entry + j]
                y, root = other[column], np.sqrt(other_weights[column])
                blend(0, batch[j], root, y, width)
                batch[j, 0], batch[j, size] = root, root * (np.float32(rated.value[entry + j]) - y[0])
            for top in range(0, len(system), LANES):
                for left in range(top, len(system), LANES):
                    add_gram(system, batch, count, top, left, width)
        for line in range(size):
            system[line, line] *= np.float32(1 + JITTER)
        for line in range(size):
            pivot = system[line]
            blend(0, pivot, np.float32(1) / np.sqrt(pivot[line]), pivot, width)
            for below in range(line + 1, size + 1):
                blend(1, system[below], -pivot[below], pivot, width)
        own_weights[row] = chi_squares[row] / (noise_sum + abs(system[size, size]) + NOISE_FLOOR * (stop - start))
        x, mean, spread = own[row], means[row], np.float32(1) / np.sqrt(own_weights[row])
        for line in range(size - 1, -1, -1):
            pivot = system[line]
            mean[line] = (pivot[size] - dot(pivot, mean, width)) / pivot[line]
            x[line] = (pivot[size] + spread * normals[row, line] - dot(pivot, x, width)) / pivot[line]
