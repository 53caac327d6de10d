"""How close predictions come to the real ratings."""

import numpy as np

from recsure._runtime.arrays import Array, ratio

ACCURACY = ("mae", "baseline_mae", "rmse", "coverage")
TERMS = ("asked", "made", "absolute error", "squared error", "the baseline's absolute error")


def error_terms(error: Array, baseline_error: Array) -> Array:
    """What each test rating adds to the TERMS, a row for each. A NaN error means that there was no prediction."""
    made = ~np.isnan(error)
    return np.stack([np.ones(len(error)), *(np.where(made, term, 0) for term in (1, error, error**2, baseline_error))])


def accuracy(terms: Array) -> dict[str, float]:
    """The figures of ACCURACY. The errors cover the predictions that were made, for the baseline too."""
    asked, made, absolute, squared, baseline = terms.sum(axis=1)
    values = ratio(absolute, made), ratio(baseline, made), np.sqrt(ratio(squared, made)), ratio(made, asked)
    return dict(zip(ACCURACY, map(float, values), strict=True))
