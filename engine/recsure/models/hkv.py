"""Hu, Koren and Volinsky's alternating least squares, with the weight (not 1) as the target of a rated cell."""

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure._runtime.dense import factor_rows
from recsure._runtime.jit import kernel, step
from recsure._runtime.machine import one_thread, require_memory
from recsure._runtime.vectors import Width, blend, dot, width_of
from recsure.data.profiles import Profiles, cut_blocks
from recsure.data.ratings import Ratings
from recsure.data.sparse import Arrays, Sparse
from recsure.models.base import Model, Scorer, Seeded
from recsure.models.registry import register
from recsure.settings import number, whole

STEPS = 3  # of conjugate gradients per row and iteration, starting from the last iteration's answer
BLOCK_RATINGS = 100_000


class HkvSettings(Seeded):
    factors: int = whole(50, "Latent factors.", least=1, most=1024)
    reg: float = number(10.0, "Regularisation.", 0, strict=True)
    alpha: float = number(1.0, "Confidence is 1 + alpha · weight.", 0)
    iterations: int = whole(20, "Rounds over users and items.", least=1)


@register
class Hkv(Model[HkvSettings], Scorer):
    name, settings_type = "hkv", HkvSettings
    description = "matrix factorisation by least squares"
    grid = {"factors": (10, 50, 100), "reg": (0.1, 1, 10), "alpha": (0.1, 1, 10, 100)}

    def _learn(self, ratings: Ratings) -> None:
        settings = self.settings
        by_user, by_item = ratings.weights(ratings.by_user), ratings.weights(ratings.by_item)
        require_memory(28 * settings.factors * (len(by_user) + len(by_item)), repr(self))
        users, items = factor_rows(len(by_user), settings.factors), factor_rows(len(by_item), settings.factors)
        start = np.random.default_rng(settings.seed).normal(0, 0.1, (len(by_item), settings.factors))
        items[:, : settings.factors] = start * ratings.candidates[:, None]
        with one_thread("blas"):
            for iteration in range(settings.iterations):
                work.progress("Fitting hkv", iteration / settings.iterations)
                self.solve(by_user, users, items, STEPS)
                self.solve(by_item, items, users, STEPS)
        self.user_factors, self.item_factors = users, items
        self._columns = items.T.astype(np.float64)

    def solve(self, weights: Sparse, own: Array, other: Array, steps: int) -> None:
        """Improve `own` with `other` fixed.

        The part that all rows share, OᵀO + reg·I, is factored once and divided out. What is left is close to the
        identity, so few steps are needed, and they touch the rated cells only.
        """
        precise = other.astype(np.float64)
        shared = precise.T @ precise
        del precise
        shared[np.diag_indices_from(shared)] += self.settings.reg + 1e-7 * shared.max()  # never lost in rounding
        lower = np.linalg.cholesky(shared)
        inverse = np.linalg.inv(lower).astype(np.float32)
        white, guess = factor_rows(*other.shape), factor_rows(*own.shape)
        np.matmul(other, inverse.T, out=white)
        np.matmul(own, lower.astype(np.float32), out=guess)

        def refine(rows: Array) -> None:
            alpha, room = np.float32(self.settings.alpha), (factor_rows(3, own.shape[1]), np.empty(64, np.float32))
            _refine(weights.arrays, rows[0], rows[-1] + 1, alpha, steps, white, guess, *room, width_of(own))

        work.map_here(refine, cut_blocks(np.arange(len(own)), weights.counts, BLOCK_RATINGS))
        np.matmul(guess, inverse, out=own)

    def score(self, profiles: Profiles) -> Array:
        own = self.user_factors[profiles.users]
        if (guests := np.flatnonzero(profiles.users < 0)).size:
            fitted = factor_rows(len(guests), self.settings.factors)
            self.solve(self.ratings.weights(profiles.rated.take(guests)), fitted, self.item_factors, own.shape[1])
            own[guests] = fitted
        return own @ self._columns


@kernel
def _refine(
    weights: Arrays, first: int, end: int, alpha: np.float32, steps: int,
    other: Array, own: Array, room: Array, shares: Array, width: Width,
) -> None:  # fmt: skip
    """Conjugate gradients on (I + Σ alpha·w·y·yᵀ) x = Σ (1 + alpha·w)·w·y, over each row's rated cells."""
    starts, index, values = weights
    residual, direction, image = room[0], room[1], room[2]
    for row in range(first, end):
        x, cells, w = own[row], index[starts[row] : starts[row + 1]], values[starts[row] : starts[row + 1]]
        blend(0, residual, -1, x, width)
        _add_cells(residual, x, -alpha, alpha, 1, cells, w, other, shares, width)
        size = dot(residual, residual, width)
        blend(0, direction, 1, residual, width)
        for _ in range(steps):
            if size < 1e-20:
                break
            blend(0, image, 1, direction, width)
            _add_cells(image, direction, alpha, alpha, 0, cells, w, other, shares, width)
            length = size / dot(direction, image, width)
            blend(1, x, length, direction, width)
            blend(1, residual, -length, image, width)
            before, size = size, dot(residual, residual, width)
            blend(size / before, direction, 1, residual, width)


@step
def _add_cells(
    total: Array, x: Array, pull: np.float32, alpha: np.float32, aim: int,
    cells: Array, weights: Array, other: Array, shares: Array, width: Width,
) -> None:  # fmt: skip
    """total += Σ (pull·w·(y·x) + aim·(1 + alpha·w)·w)·y. Taking a batch's dot products first lets them overlap."""
    for first in range(0, len(cells), len(shares)):
        batch, w = cells[first : first + len(shares)], weights[first : first + len(shares)]
        for j in range(len(batch)):
            shares[j] = dot(other[batch[j]], x, width)
        for j in range(len(batch)):
            shares[j] = w[j] * (pull * shares[j] + aim * (1 + alpha * w[j]))
        for j in range(len(batch)):
            blend(1, total, shares[j], other[batch[j]], width)
