"""Who rated what, whatever the rating, reduced to a few directions by a truncated SVD."""

import numpy as np
lazy from scipy.sparse import csr_array

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure._runtime.dense import by_rows
from recsure.data.sparse import Sparse

RANK = 64
ROUNDS = 3  # of subspace iteration
STRONGEST, FADING = 5, 0.6  # a direction counts by its strength beside the strongest few, to this power
DAMPING = 5  # in ratings
CONSTANT = 10  # large, so that its coefficient is hardly shrunk


class Choices:
    """Places rows by the columns that they rated: users by their items, or items by their users."""

    def __init__(self, rated: Sparse, random: np.random.Generator) -> None:
        chosen, places = _chosen(rated), random.standard_normal((len(rated), RANK), np.float32)
        for _ in range(ROUNDS):
            work.checkpoint()
            directions = _orthonormal(chosen.T @ places)
            places = chosen @ directions
        strengths, turn = np.linalg.eigh(places.T @ places)
        self.directions = directions @ turn
        self._trust = np.clip(strengths / strengths[-STRONGEST:].mean(), 0, 1) ** FADING
        seen = rated.counts > 0
        places, counts = places[seen] @ turn, rated.counts[seen]
        self._centre, self._usual_count, self._least_count = places.mean(axis=0), np.log(counts).mean(), counts.min()
        self._spread = max(np.sqrt(places.var(axis=0).sum()), 0.01)  # rows that all chose alike differ by rounding

    def features(self, rated: Sparse) -> Array:
        """What a row's prior mean is regressed on: a constant, its number of ratings, and its place.

        The place of a row with few ratings is damped. It mostly names the columns of those very ratings, so the
        regression would learn those columns' biases, and miss them when it predicts.
        """
        others = np.maximum(rated.counts - 1, 0).astype(np.float32)[:, None]
        features = np.full((len(rated), 2 + len(self._centre)), CONSTANT, np.float32)
        features[:, 1] = np.log(np.maximum(rated.counts, self._least_count)) - self._usual_count
        places = _chosen(rated) @ self.directions - self._centre
        features[:, 2:] = places * (others / (others + DAMPING) / self._spread)
        return features

    def tastes(self, rated: Sparse) -> Array:
        """A row's tastes times a column's `directions` are roughly the chance that the row rates the column."""
        return (_chosen(rated) @ self.directions) * self._trust * np.sqrt(rated.counts)[:, None]


def _chosen(rated: Sparse) -> csr_array:
    """Rows of length 1, so that the busiest do not decide the directions."""
    shares = np.maximum(rated.counts, 1).astype(np.float32) ** -0.5
    return csr_array((rated.spread(shares), rated.index, rated.starts), (len(rated), rated.width))


def _orthonormal(table: Array) -> Array:
    """A basis of the columns, without the directions that only rounding put there."""

    def gram_of(some: slice) -> Array:
        precise = table[some].astype(np.float64)
        return precise.T @ precise

    squares, turn = np.linalg.eigh(np.sum(by_rows(gram_of, len(table)), axis=0))
    real = squares > 1e-10 * squares[-1]
    basis, turn = np.empty((len(table), real.sum()), np.float32), turn[:, real] / np.sqrt(squares[real])
    by_rows(lambda some: np.copyto(basis[some], table[some].astype(np.float64) @ turn), len(table))
    return basis
