"""The hyperparameters: what all users, or all items, have in common."""

from typing import NamedTuple

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.dense import by_rows
from recsure.models.bmf.conditional import JITTER, Prior

NOISE_RATINGS = 30  # the prior of a row's weight counts as this many ratings
BIAS_VARIANCE, FACTORS_VARIANCE = 0.1, 1.0  # guesses, for ratings of variance 1; the second is a sum over the factors


class Population(NamedTuple):
    """A row is normal around its features times the coefficients, as in Simm and others' Macau."""

    coefficients: Array
    precision: Array
    ridge: float  # the coefficients are normal around 0, with the precision `ridge` × `precision`
    noise_sum: float

    def prior(self, features: Array) -> Prior:
        coefficients = self.coefficients.astype(np.float32)
        means = np.empty((len(features), coefficients.shape[1]), np.float32)
        by_rows(lambda some: np.matmul(features[some], coefficients, out=means[some]), len(features))
        return Prior(means, self.precision, self.noise_sum)


def first_population(features: int, size: int) -> Population:
    """Wide, so that the first sweeps take up the structure in the ratings and do not shrink it away."""
    variances = np.append(0.3, np.full(size - 1, 0.15))
    return Population(np.zeros((features, size)), np.diag(1 / variances), 3.0, float(NOISE_RATINGS))


def draw_population(
    features: Array, rows: Array, weights: Array, ridge: float, random: np.random.Generator
) -> Population:
    """A draw given the rows and the last ridge: Bayesian multivariate regression with a normal-Wishart prior.

    Rows without ratings only echo the population. They have a weight of 0, and do not count.
    """
    count, size, known = np.count_nonzero(weights), rows.shape[1], features.shape[1]

    def gram_of(some: slice) -> Array:
        seen = slice(None) if weights[some].all() else weights[some] > 0
        table = np.hstack([features[some][seen], rows[some][seen]])
        table *= np.sqrt(weights[some][seen])[:, None]
        return table.T @ table

    gram = np.sum(by_rows(gram_of, len(rows)), axis=0, dtype=np.float64)
    guesses = np.append(BIAS_VARIANCE, np.full(size - 1, FACTORS_VARIANCE / size))
    gram += np.diag(JITTER * gram.diagonal() + np.append(np.full(known, ridge), size * guesses))
    lower = np.linalg.cholesky(gram)  # its last block is the root of the scatter that the regression leaves
    bartlett = np.tril(random.standard_normal((size, size)), -1)
    bartlett += np.diag(np.sqrt(random.chisquare(size + count - np.arange(size))))
    root = np.linalg.solve(lower[known:, known:].T, bartlett)  # of a Wishart draw
    noise = random.standard_normal((known, size)) @ np.linalg.inv(root)
    coefficients = np.linalg.solve(lower[:known, :known].T, lower[known:, :known].T + noise)
    ridge = random.chisquare(coefficients.size + 1) / (np.square(coefficients @ root).sum() + 1)
    noise_sum = random.chisquare(count * NOISE_RATINGS + 1) / (weights.sum(dtype=np.float64) + 1 / NOISE_RATINGS)
    return Population(coefficients, root @ root.T, ridge, float(noise_sum))
