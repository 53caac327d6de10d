"""Held-out predictions, each with its error and with everything that a study sets against that error."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recsure._runtime import work
from recsure._runtime.arrays import Array, joined
from recsure.evaluation.folds import Fold
from recsure.pipeline.answers import Pipeline
from recsure.uncertainty.evidence import Evidence
from recsure.uncertainty.factors import Factor, Measure

LEVELS = (0.5, 0.7, 0.8)  # a factor that another one weights is also studied where that one is this high


@dataclass(frozen=True)
class Probe:
    pipeline: Pipeline
    measures: Sequence[Measure]
    fold: Fold

    def tables(self, doing: str) -> list[pd.DataFrame]:
        """For each measure, a row per test rating. What is studied has the prefix `of `."""
        blocks = work.map_blocks(Probe._block, self, self.fold.train.blocks(self.fold.users), doing)
        return [pd.DataFrame(joined(parts)) for parts in zip(*blocks, strict=True)]

    def _block(self, users: Array) -> list[Mapping[str, Array]]:
        test, profiles = self.fold.test.take(users), self.fold.train.profiles(users)
        wanted = test.without_values()
        evidence = self.pipeline.knn.predictor.evidence(profiles, wanted)
        errors = {
            "rating": test.value,
            "error": np.abs(self.pipeline.estimate(profiles, wanted) - test.value),
            "baseline_error": self.fold.baseline_errors(users),
        }
        return [errors | {f"of {name}": each for name, each in _studied(m, evidence).items()} for m in self.measures]


def directions(measure: Measure) -> dict[str, bool]:
    """Everything that is studied, and whether more of it should mean a smaller error."""
    found = {"reliability": True, "raters": True}
    for factor in measure.factors:
        found |= dict.fromkeys([factor.name, *(name for name, _ in _subsets(factor))], factor.positive)
    return found


def _subsets(factor: Factor) -> Iterator[tuple[str, float]]:
    for level in LEVELS if isinstance(factor.importance, str) else ():
        yield f"{factor.name} ({factor.importance} ≥ {level})", level


def _studied(measure: Measure, evidence: Evidence) -> dict[str, Array]:
    values = measure.values(evidence)
    partials = measure.partials(evidence, values)
    found = {"raters": evidence.raters, **values, "reliability": measure.combined(partials, evidence)}
    for factor in measure.factors:
        for name, level in _subsets(factor):
            found[name] = np.where(partials[str(factor.importance)] >= level, values[factor.name], np.nan)
    return found
