"""How each candidate fared, and the table that sets the results side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from recsure._runtime.arrays import mean, ratio
from recsure.data.ids import Ids
from recsure.evaluation.accuracy import ACCURACY
from recsure.evaluation.candidates import Candidate
from recsure.evaluation.folds import Part
from recsure.evaluation.metrics import ANTI_METRICS, METRICS, PER_USER, SHARES, balances
from recsure.evaluation.scores import OF_LISTS, Scores, mean_accuracy
from recsure.evaluation.significance import Average, average, holm
from recsure.reporting.columns import COLUMNS

BALANCES = tuple(balances(dict.fromkeys(PER_USER, 0.0)))
AVERAGED = (*PER_USER, "expected_dislikes")
FIGURES = (
    *(*METRICS, *ANTI_METRICS, *SHARES, "disliked_of_judged", *BALANCES, *ACCURACY),
    *("expected_dislikes", *OF_LISTS, "served"),
)
TESTED = (*METRICS, *ANTI_METRICS, "expected_dislikes")
SAFETY = (
    *ANTI_METRICS,
    "anti_relevant",
    "disliked_of_judged",
    *BALANCES,
)  # they count only the dislikes that were rated
UNJUDGED = 0.005  # a run that meets a test rating with a smaller share of its items cannot be judged
FEW_JUDGED = 0.25  # of the best-judged list: below this, a list is safe only because it is obscure
NEARLY = 0.99  # of the best-served list's share of full lists

CANNOT_BE_JUDGED = (
    "cannot be judged: its lists meet (almost) no test rating, so it only looks safe. If its model was trained on the "
    "test ratings too, retrain it on the files from `recsure split`, or test on later ratings"
)
FLATTERED = "ranks or filters by estimates like the judge's, which flatters its expected_dislikes"


@dataclass(frozen=True, eq=False)
class Result:
    candidate: Candidate
    cutoffs: Sequence[int]
    folds: Sequence[Scores] = ()
    failure: str = ""
    is_flattered: bool = False

    def average(self, name: str, at: int, minus: Result | None = None) -> Average:
        values = [fold.of_users(name, at) for fold in self.folds]
        if minus:
            values = [own - fold.of_users(name, at) for own, fold in zip(values, minus.folds, strict=True)]
        return average([fold.users for fold in self.folds], values)

    def within(self, parts: Sequence[Part]) -> Result:
        """For a segment, given its part of each fold."""
        folds = (fold.within(part) for fold, part in zip(self.folds, parts, strict=False))
        narrowed = replace(self, folds=[fold for fold in folds if len(fold.users)])
        vars(narrowed)["problem"] = self.problem
        return narrowed

    @cached_property
    def problem(self) -> str:
        """Why its figures are missing or cannot be believed, if that is so."""
        if self.failure or not self.candidate.run:
            return self.failure and f"failed: {self.failure}"
        listed = sum(int((fold.output.items >= 0).sum()) for fold in self.folds)
        judged = sum(int(np.isfinite(fold.found).sum()) for fold in self.folds)
        return CANNOT_BE_JUDGED if self.folds and judged <= UNJUDGED * listed else ""

    @property
    def is_rival(self) -> bool:
        """Whether it can win."""
        return bool(self.folds) and not self.problem and not self.candidate.is_skyline

    @property
    def has_expectations(self) -> bool:
        return any(fold.output.dislikes is not None for fold in self.folds)

    @property
    def note(self) -> str:
        return self.problem or FLATTERED * (self.is_flattered and self.has_expectations)

    @cached_property
    def rows(self) -> dict[int, dict[str, Any]]:
        """By cutoff."""
        return {at: self._row(at) for at in self.cutoffs}

    def _row(self, at: int) -> dict[str, Any]:
        averages = {name: self.average(name, at) for name in AVERAGED}
        figures = {name: each.value for name, each in averages.items()}
        figures["disliked_of_judged"] = float(ratio(figures["anti_relevant"], figures["judged"]))
        of_lists = [fold.of_lists(at) for fold in self.folds]
        figures |= {name: mean(np.array([each[name] for each in of_lists])) for name in OF_LISTS}
        figures |= balances(figures) | mean_accuracy(self.folds)
        row: dict[str, Any] = {"recommender": self.candidate.name, "at": at} | {name: figures[name] for name in FIGURES}
        for name in TESTED:
            row[f"{name}_low"], row[f"{name}_high"] = averages[name].interval()
        counted = {"users": "judged", "users_relevant": "ndcg", "users_anti_relevant": "anti_ndcg"}
        return row | {column: averages[name].users for column, name in counted.items()}


def yardstick_among(results: Sequence[Result], name: str | None) -> Result | None:
    """The named result, or else the first that has figures and is no skyline."""
    if name:
        return next((each for each in results if each.candidate.name == name), None)
    return next((each for each in results if each.folds and not each.candidate.is_skyline), None)


def table(groups: Sequence[Sequence[Result]], against: int | None, cutoffs: Sequence[int]) -> pd.DataFrame:
    """A row per result, cutoff and group. Each group holds the same candidates, for all users or for one segment.

    Each `…_p` is a paired test against the result at that place of the group, corrected for all tests at its cutoff.
    """
    p_values = {
        at: holm(np.array([list(_p_values(group, against, at)) for group in groups]).ravel()).reshape(
            len(groups), -1, len(TESTED)
        )
        for at in cutoffs
    }
    return pd.DataFrame(
        group[place].rows[at]
        | {f"{name}_p": p for name, p in zip(TESTED, p_values[at][number, place], strict=True)}
        | {"against": None if against is None else group[against].candidate.name}
        for place in range(len(groups[0]))
        for at in cutoffs
        for number, group in enumerate(groups)
    )


def _p_values(results: Sequence[Result], against: int | None, at: int) -> Iterator[float]:
    other = None if against is None else results[against]
    for result in results:
        is_tested = other and other.folds and result.folds and result is not other and not result.candidate.is_skyline
        for name in TESTED:
            yield result.average(name, at, other).p_value() if is_tested else np.nan


def users_table(results: Sequence[Result], labels: Ids, cutoffs: Sequence[int]) -> pd.DataFrame:
    """A row per result, cutoff and user (and fold, if there are several), with what the averages are made of."""
    parts = []
    for result, at in product(results, cutoffs):
        for number, fold in enumerate(result.folds, 1):
            keys = {"recommender": result.candidate.name, "at": at, "user": labels[fold.users]}
            keys |= {"fold": number} if len(result.folds) > 1 else {}
            figures = {name: fold.of_users(name, at) for name in AVERAGED}
            parts.append(pd.DataFrame(keys | {"ratings": fold.truth.activity[fold.users]} | figures))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["recommender", "at", "user"])


def winners(results: Sequence[Result], at: int) -> dict[str, list[int]]:
    """For each figure, which results have the best value.

    Skylines never win. Lists that are obscure or short win no figure that obscurity alone would win.
    """
    rivals = {number: each.rows[at] for number, each in enumerate(results) if each.is_rival}
    most_judged, most_served = (max((row[key] for row in rivals.values()), default=0) for key in ("judged", "served"))
    least_judged = max(FEW_JUDGED * most_judged, UNJUDGED)
    fair = {
        n: row for n, row in rivals.items() if row["judged"] >= least_judged and row["served"] >= NEARLY * most_served
    }
    best = {}
    for name in FIGURES:
        if (direction := COLUMNS[name].direction) and name != "served":
            rows = fair if name in (*SAFETY, *OF_LISTS) else rivals
            merits = {number: direction * row[name] for number, row in rows.items() if not np.isnan(row[name])}
            best[name] = [number for number, merit in merits.items() if merit >= max(merits.values()) - 1e-12]
    return best
