"""Reliability as the weighted geometric mean of factors (Hernando et al. 2013, section 4)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from recsure._runtime.arrays import Array
from recsure.errors import InputError
from recsure.uncertainty.evidence import Evidence


@dataclass(frozen=True)
class Factor:
    """Something about a prediction that bears on its error.

    value: one number per pair of the evidence.
    positive: whether a greater value means a more reliable prediction.
    partial: maps (values, median, evidence) into [0, 1], with 0.5 near the median. The default, for values that are
        not negative, is value / (value + median), or 1 minus that for a negative factor.
    importance: a constant, a function of the evidence, or the name of the factor whose partial reliability it is.
    median: taken from known ratings that have at least `min_raters` raters, unless given. NaN if there are none.
    """

    name: str
    value: Callable[[Evidence], Array]
    positive: bool = True
    partial: Callable[[Array, float, Evidence], Array] | None = None
    importance: float | str | Callable[[Evidence], Array] = 1.0
    median: float | None = None
    min_raters: int = 1

    def values(self, evidence: Evidence) -> Array:
        values = np.asarray(self.value(evidence), np.float64)
        if values.shape != (len(evidence),):
            raise InputError(f"factor {self.name!r} gave values of shape {values.shape} for {len(evidence)} pairs")
        return values

    def fitted(self, known: Sequence[Evidence]) -> Self:
        if self.median is not None:
            return self
        values = np.concatenate([self.values(each)[each.raters >= self.min_raters] for each in known])
        values = values[~np.isnan(values)]
        return replace(self, median=float(np.median(values)) if len(values) else np.nan)

    def reliability(self, values: Array, evidence: Evidence) -> Array:
        """The partial reliability f."""
        median = np.nan if self.median is None else self.median
        if self.partial:
            partial = np.asarray(self.partial(values, median, evidence))
        else:
            median = median if median > 0 else 1.0
            partial = (values if self.positive else median) / (values + median)
        if np.fmin.reduce(partial, initial=0) < 0 or np.fmax.reduce(partial, initial=1) > 1:
            raise InputError(f"the partial reliability of factor {self.name!r} must lie between 0 and 1")
        return partial


@dataclass(frozen=True)
class Measure:
    """A list of factors."""

    factors: Sequence[Factor]
    name: str = "custom"

    def __post_init__(self) -> None:
        names = [factor.name for factor in self.factors]
        if not names or len(set(names)) < len(names):
            raise InputError(f"a measure needs factors with distinct names, not {names}")
        for factor in self.factors:
            if isinstance(factor.importance, str) and factor.importance not in names:
                raise InputError(f"the importance of {factor.name!r} must name one of the factors {names}")

    def __getitem__(self, name: str) -> Factor:
        return {factor.name: factor for factor in self.factors}[name]

    @property
    def is_fitted(self) -> bool:
        return all(factor.median is not None for factor in self.factors)

    def fitted(self, known: Sequence[Evidence]) -> Self:
        """With each factor's median taken from the evidence for known ratings."""
        return replace(self, factors=[factor.fitted(known) for factor in self.factors])

    def values(self, evidence: Evidence) -> dict[str, Array]:
        return {factor.name: factor.values(evidence) for factor in self.factors}

    def partials(self, evidence: Evidence, values: Mapping[str, Array] | None = None) -> dict[str, Array]:
        values = values or self.values(evidence)
        return {factor.name: factor.reliability(values[factor.name], evidence) for factor in self.factors}

    def reliability(self, evidence: Evidence) -> Array:
        return self.combined(self.partials(evidence), evidence)

    def combined(self, partials: Mapping[str, Array], evidence: Evidence) -> Array:
        """(Π f^α)^(1/Σα); 0 where any f is 0 or missing, and where there is no rater."""
        logs: Any = 0.0
        total: Any = 0.0
        with np.errstate(divide="ignore", invalid="ignore"):
            for factor in self.factors:
                given = factor.importance
                weight = partials[given] if isinstance(given, str) else given(evidence) if callable(given) else given
                logs, total = logs + weight * np.log(partials[factor.name]), total + weight
            return np.fmax(np.exp(logs / total), 0) * (evidence.raters > 0)
