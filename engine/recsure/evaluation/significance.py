"""Intervals and paired tests over users.

A user appears in several folds, so users, not (user, fold) pairs, are the independent units. With one fold these
are exactly Student's interval and the paired t-test.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from recsure._runtime.arrays import Array


class Average(NamedTuple):
    value: float  # the plain mean of the folds' means
    error: float  # its standard error
    users: int

    def interval(self) -> tuple[float, float]:
        """95%, for a value between 0 and 1."""
        half = stdtrit(self.users - 1, 0.975) * self.error
        return float(np.maximum(self.value - half, 0)), float(np.minimum(self.value + half, 1))

    def one_sided_bounds(self) -> tuple[float, float]:
        """Each holds at 95%."""
        reach = stdtrit(self.users - 1, 0.95) * self.error
        return float(self.value - reach), float(self.value + reach)

    def p_value(self) -> float:
        """Two-sided, against a true value of 0."""
        if self.error == 0:
            return float(self.value == 0)
        return float(2 * stdtr(self.users - 1, -abs(self.value) / self.error))


def average(users: Sequence[Array], values: Sequence[Array]) -> Average:
    """From each fold's users and their values. NaN leaves a user out, and a fold with none is skipped."""
    folds = [(who[kept], each[kept]) for who, each in zip(users, values, strict=True) if (kept := each == each).any()]
    if not folds:
        return Average(np.nan, np.nan, 0)
    everyone = np.concatenate([who for who, _ in folds])
    pulls = np.bincount(everyone, np.concatenate([(each - each.mean()) / len(each) for _, each in folds])) / len(folds)
    count = int(np.count_nonzero(np.bincount(everyone)))
    error = np.sqrt((pulls**2).sum() * count / (count - 1)) if count > 1 else np.nan
    return Average(float(np.mean([each.mean() for _, each in folds])), float(error), count)


def holm(p_values: Array) -> Array:
    """Holm's correction for making all of these tests at once. NaN is no test."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return corrected
