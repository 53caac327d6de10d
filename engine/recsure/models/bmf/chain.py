"""The Gibbs sampler, and what is kept of it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure._runtime.dense import by_rows, factor_rows
from recsure.data.sparse import Sparse
from recsure.models.bmf.choices import Choices
from recsure.models.bmf.conditional import Luck, State, draw
from recsure.models.bmf.population import NOISE_RATINGS, Population, draw_population, first_population

KEPT = 8  # samples, each the mean of a run of sweeps. Runs are short, since the factors slowly rotate
BURN_IN = 0.3  # of the sweeps
FIRST_SPREAD = 0.1
GUEST_DRAWS = 4  # for each kept sample


@dataclass(frozen=True, eq=False)
class Posterior:
    """The bias and factors of each user, or of each item."""

    samples: Array  # row × kept sample × (bias, factors)
    variances: Array  # for each row, what the doubt about it adds to the variance of a typical prediction
    noise: Array  # for each row, 1 / its weight

    @classmethod
    def zeros(cls, rows: int, kept: int, size: int) -> Self:
        return cls(*(np.zeros(shape, np.float32) for shape in ((rows, kept, size), rows, rows)))

    def add(self, sample: int, share: float, state: State, means: Array, moments: Array) -> None:
        """Count a draw as this share of a sample. Its conditional means stand for it, since they have less noise.

        `moments` are those of the other side's rows.
        """
        _, kept, size = self.samples.shape

        def add_rows(some: slice) -> None:
            deviations = state.rows[some] - means[some]
            self.samples[some, sample] += share * means[some, :size]
            self.variances[some] += share / kept * np.vecdot(deviations @ moments, deviations)

        by_rows(add_rows, len(means))
        self.noise[:] += share / kept / state.weights

    def take(self, rows: Array) -> Self:
        return type(self)(self.samples[rows], self.variances[rows], self.noise[rows])

    def put(self, rows: Array, other: Self) -> None:
        self.samples[rows], self.variances[rows], self.noise[rows] = other.samples, other.variances, other.noise


class Side:
    """The users, or the items, while the chain runs."""

    def __init__(self, rated: Sparse, size: int, random: np.random.Generator, *, learns_noise: bool) -> None:
        """Only the product of two weights matters, so one side alone learns the overall level of noise."""
        self.rated, self.size, self.random, self.learns_noise = rated, size, random, learns_noise
        self.choices = Choices(rated, random)
        self.features = self.choices.features(rated)
        self.population = first_population(self.features.shape[1], size)
        self.state = State(factor_rows(len(rated), size + 1), np.ones(len(rated), np.float32))
        self.state.rows[:, :size] = random.normal(0, FIRST_SPREAD, (len(rated), size))

    def step(self, other: State) -> Array:
        """Draw the rows and then their population. Returns the rows' conditional means."""
        counts, random = self.rated.counts, self.random
        normals = random.standard_normal((len(counts), self.size), np.float32)
        luck = Luck(normals, random.chisquare(counts + NOISE_RATINGS))
        self.state, means = draw(self.rated, other, self.population.prior(self.features), luck)
        rows, weights = self.state.rows[:, : self.size], self.state.weights * (counts > 0)
        drawn = draw_population(self.features, rows, weights, self.population.ridge, random)
        self.population = drawn if self.learns_noise else drawn._replace(noise_sum=self.population.noise_sum)
        return means

    def moments(self, rows: Array) -> Array:
        """The mean over all ratings of x·xᵀ, where x is what the other side's bias and factors are multiplied by."""
        roots = np.sqrt(self.rated.counts / len(self.rated.index)).astype(np.float32)
        regressors = rows * roots[:, None]
        regressors[:, 0] = roots
        return regressors.T @ regressors


class Chain:
    """Runs on ratings with mean 0 and variance 1. Its memory does not depend on the number of sweeps."""

    def __init__(self, by_user: Sparse, by_item: Sparse, factors: int, sweeps: int, seed: int) -> None:
        self._seed, random, size = seed, np.random.default_rng(seed), factors + 1
        users, items = Side(by_user, size, random, learns_noise=True), Side(by_item, size, random, learns_noise=False)
        burn_in = int(BURN_IN * sweeps)
        kept = min(KEPT, sweeps - burn_in)
        self.choices = users.choices
        self.users, self.items = Posterior.zeros(len(by_user), kept, size), Posterior.zeros(len(by_item), kept, size)
        self._for_guests: list[tuple[Population, Array]] = []  # for each sample: the users', and the items' moments

        def sweep(number: int) -> tuple[Array, Array]:
            work.progress("Fitting bmf", number / sweeps)
            return users.step(items.state), items.step(users.state)

        for number in range(burn_in):
            sweep(number)
        ends = [burn_in + (sweeps - burn_in) * sample // kept for sample in range(kept + 1)]
        for sample, (first, end) in enumerate(pairwise(ends)):
            share = 1 / (end - first)
            totals: list[Any] = [0.0] * (len(Population._fields) + 1)
            for number in range(first, end):
                user_means, item_means = sweep(number)
                # Draws on one side and means on the other, so that the product of the two doubts counts once.
                item_moments, user_moments = items.moments(items.state.rows), users.moments(user_means)
                self.users.add(sample, share, users.state, user_means, item_moments)
                self.items.add(sample, share, items.state, item_means, user_moments)
                parts: list[Any] = [*users.population, item_moments]
                totals = [total + share * part for total, part in zip(totals, parts, strict=True)]
            self._for_guests.append((Population(*totals[:-1]), totals[-1]))

    def guests(self, rated: Sparse) -> Posterior:
        """Solve new users from the items' samples. All get the same luck, so none depends on who else is asked."""
        _, kept, size = self.items.samples.shape
        found, features = Posterior.zeros(len(rated), kept, size), self.choices.features(rated)
        items, index = np.unique(rated.index, return_inverse=True)
        rated = Sparse(rated.starts, index.astype(np.uint32), rated.value, len(items))
        other = State(factor_rows(len(items), size + 1), 1 / self.items.noise[items])
        random = np.random.default_rng(self._seed)
        for sample, (population, moments) in enumerate(self._for_guests):
            other.rows[:, :size], prior = self.items.samples[items, sample], population.prior(features)
            for normals in random.standard_normal((GUEST_DRAWS, size), np.float32):
                luck = Luck(np.tile(normals, (len(rated), 1)), rated.counts + NOISE_RATINGS - 2.0)  # 1 / E[1 / χ²]
                found.add(sample, 1 / GUEST_DRAWS, *draw(rated, other, prior, luck), moments)
        return found
