"""One Gibbs step: each user's row given the items' rows, or the other way round.

A row holds a bias, then the factors, then zeros (at least one). A rating's expected value is the sum of two biases
and the product of two rows of factors.
"""

from typing import NamedTuple

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure._runtime.dense import factor_rows
from recsure._runtime.jit import kernel, step
from recsure._runtime.sampling import normal_above, stream
from recsure._runtime.vectors import LANES, Width, add_gram, blend, dot, width_of
from recsure.data.profiles import cut_blocks

BATCH = 64  # ratings whose rows stay in the nearest cache together
ROW_COST, BLOCK_COST = 50, 60_000  # in ratings
NOISE_FLOOR = 0.01  # added to each squared error, so that ratings without noise cannot overwhelm float32


class Observed(NamedTuple):
    """Standardised ratings by row. One at an end of the scale is censored: the opinion lies there or beyond."""

    starts: Array
    column: Array
    value: Array  # float32
    low: np.float32
    high: np.float32


class State(NamedTuple):
    """Where one side of the chain stands. A rating's noise has the precision user's weight × item's weight."""

    rows: Array
    weights: Array


class Prior(NamedTuple):
    """A row is normal. Its weight is gamma, as if `noise_ratings` squared errors with the sum `noise_sum` were seen."""

    precision: Array  # padded like the rows
    pulls: Array  # for each row, precision × its prior mean
    noise_sum: float


class Luck(NamedTuple):
    """All that is random in a step."""

    normals: Array  # standard normal draws, in the shape of the rows
    chi_squares: Array  # for each row, a draw with as many degrees of freedom as it has ratings, real and prior
    seed: int
    names: Array  # for each row, the name of the stream for its censored ratings


def draw(observed: Observed, own: State, other: State, prior: Prior, luck: Luck, size: int) -> tuple[Array, Array]:
    """Draw `own` anew, in place; `size` values of each row are in use.

    Returns the means of the distributions that the rows were drawn from, and each row's weighted squared error.
    """
    means, errors = factor_rows(*own.rows.shape), np.empty(len(own.rows))
    columns = means.shape[1]

    def draw_block(rows: Array) -> None:
        room = factor_rows(columns, columns), factor_rows(BATCH, columns)
        _draw(observed, rows[0], rows[-1] + 1, own, other, prior, luck, size, means, errors, *room, width_of(means))

    work.map_here(draw_block, cut_blocks(np.arange(len(means)), np.diff(observed.starts) + ROW_COST, BLOCK_COST))
    return means, errors


@kernel
def _draw(
    observed: Observed, first: int, end: int, own: State, other: State, prior: Prior, luck: Luck, size: int,
    means: Array, errors: Array, system: Array, batch: Array, width: Width,
) -> None:  # fmt: skip
    """For each row, draw the opinions behind its censored ratings, then its weight, then the row itself.

    The row is the coefficients of a weighted linear regression. Each rating's target is put in column `size`, beside
    its regressors, so that one Gram matrix holds both sides of the normal equations.
    """
    for row in range(first, end):
        x, state = own.rows[row], stream(luck.seed, luck.names[row])
        bias, own_root, error = x[0], np.sqrt(own.weights[row]), 0.0
        x[0] = 0  # leaves the factors alone in the dot product
        for line in range(len(system)):
            blend(0, system[line], 0, x, width)
        for start in range(observed.starts[row], observed.starts[row + 1], BATCH):
            count = min(BATCH, observed.starts[row + 1] - start)
            for j in range(count):
                column, opinion = observed.column[start + j], observed.value[start + j]
                y, root = other.rows[column], np.sqrt(other.weights[column])
                expected = bias + y[0] + dot(x, y, width)
                if opinion >= observed.high or opinion <= observed.low:
                    outwards = root * own_root if opinion >= observed.high else -root * own_root
                    end_of_scale = min(max(opinion, observed.low), observed.high)
                    state, beyond = normal_above(state, (end_of_scale - expected) * outwards)
                    opinion = expected + np.float32(beyond) / outwards
                error += root * root * ((opinion - expected) * (opinion - expected) + NOISE_FLOOR)
                blend(0, batch[j], root, y, width)
                batch[j, 0], batch[j, size] = root, root * (opinion - y[0])
            for top in range(0, size, LANES):
                for left in range(top, len(system), LANES):
                    add_gram(system, batch, count, top, left, width)
        errors[row], own.weights[row] = error, luck.chi_squares[row] / (prior.noise_sum + error)
        for line in range(size):
            blend(own.weights[row], system[line], 1, prior.precision[line], width)
            system[line, size] += prior.pulls[row, line]
        _solve(system, size, luck.normals[row], means[row], x, width)


@step
def _solve(system: Array, size: int, normals: Array, mean: Array, x: Array, width: Width) -> None:
    """Given the upper half of [A | b], set `mean` (zeros so far) to A⁻¹b, and x to a draw from N(A⁻¹b, A⁻¹).

    Elimination leaves [U | U⁻ᵀb], where A = UᵀU. What it leaves below the diagonal meets only zeros afterwards.
    """
    for line in range(size):
        pivot = system[line]
        blend(0, pivot, np.float32(1) / np.sqrt(pivot[line]), pivot, width)
        for below in range(line + 1, size):
            blend(1, system[below], -pivot[below], pivot, width)
    blend(0, x, 0, mean, width)
    for line in range(size - 1, -1, -1):
        pivot = system[line]
        mean[line] = (pivot[size] - dot(pivot, mean, width)) / pivot[line]
        x[line] = (pivot[size] + normals[line] - dot(pivot, x, width)) / pivot[line]
