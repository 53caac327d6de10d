"""How each candidate fared, and the table that sets the results side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recsure._runtime.arrays import ratio
from recsure.evaluation.accuracy import ACCURACY
from recsure.evaluation.candidates import Candidate
from recsure.evaluation.folds import Split
from recsure.evaluation.metrics import ANTI_METRICS, METRICS, PER_USER, SHARES, balances
from recsure.evaluation.scoring import Scores, mean_accuracy
from recsure.evaluation.significance import Average, average, holm
from recsure.reporting.columns import COLUMNS

BALANCES = tuple(balances(dict.fromkeys(PER_USER, 0.0)))
FIGURES = (*METRICS, *ANTI_METRICS, *SHARES, "disliked_of_judged", *BALANCES, *ACCURACY)
TESTED = (*METRICS, *ANTI_METRICS)
UNJUDGED = 0.005  # a run that meets a test rating with a smaller share of its items cannot be judged
FEW_JUDGED = 0.25  # of the best-judged list: below this, a list is safe only because it is obscure

CANNOT_BE_JUDGED = (
    "cannot be judged: its lists meet (almost) no test rating, so it only looks safe. If its model was trained on the "
    "test ratings too, retrain it on the files from `recsure split`, or test on later ratings"
)


@dataclass(frozen=True, eq=False)
class Result:
    candidate: Candidate
    cutoffs: Sequence[int]
    folds: Sequence[Scores] = ()
    failure: str = ""

    def average(self, name: str, at: int, minus: Result | None = None) -> Average:
        values = [fold.metrics[self.cutoffs.index(at), PER_USER.index(name)] for fold in self.folds]
        if minus:
            others = [fold.metrics[minus.cutoffs.index(at), PER_USER.index(name)] for fold in minus.folds]
            values = [own - other for own, other in zip(values, others, strict=True)]
        return average([fold.users for fold in self.folds], values)

    @cached_property
    def note(self) -> str:
        if self.failure:
            return f"failed: {self.failure}"
        listed = sum(int((fold.items >= 0).sum()) for fold in self.folds)
        judged = sum(int(np.isfinite(fold.found).sum()) for fold in self.folds)
        return CANNOT_BE_JUDGED if self.candidate.run and judged <= UNJUDGED * listed else ""

    @cached_property
    def rows(self) -> dict[int, dict[str, Any]]:
        """By cutoff."""
        return {at: self._row(at) for at in self.cutoffs}

    def _row(self, at: int) -> dict[str, Any]:
        averages = {name: self.average(name, at) for name in PER_USER}
        figures = {name: each.value for name, each in averages.items()}
        figures["disliked_of_judged"] = float(ratio(figures["anti_relevant"], figures["judged"]))
        figures |= balances(figures) | mean_accuracy(self.folds)
        row: dict[str, Any] = {"recommender": self.candidate.name, "at": at} | {name: figures[name] for name in FIGURES}
        for name in TESTED:
            row[f"{name}_low"], row[f"{name}_high"] = averages[name].interval()
        counted = {"users": "judged", "users_relevant": "ndcg", "users_anti_relevant": "anti_ndcg"}
        return row | {column: averages[name].users for column, name in counted.items()}


def table(results: Sequence[Result], split: Split, yardstick: str | None, cutoffs: Sequence[int]) -> pd.DataFrame:
    """A row per result and cutoff. Each `…_p` is a paired test against the named result, or the first that has
    figures and is no skyline, corrected for all the tests at its cutoff."""
    fitting = (
        o for o in results if (o.candidate.name == yardstick if yardstick else o.folds and not o.candidate.is_skyline)
    )
    against = next(fitting, None)
    p_values = {at: holm(np.array(list(_p_values(results, against, at)))).reshape(-1, len(TESTED)) for at in cutoffs}
    return pd.DataFrame(
        result.rows[at]
        | {f"{name}_p": p for name, p in zip(TESTED, p_values[at][number], strict=True)}
        | {
            "against": against.candidate.name if against else None,
            "protocol": split.in_words,
            "note": result.note or None,
        }
        for number, result in enumerate(results)
        for at in cutoffs
    )


def _p_values(results: Sequence[Result], against: Result | None, at: int) -> Iterator[float]:
    for result in results:
        is_tested = (
            against and against.folds and result.folds and result is not against and not result.candidate.is_skyline
        )
        for name in TESTED:
            yield result.average(name, at, against).p_value() if is_tested else np.nan


def winners(results: Sequence[Result], at: int) -> dict[str, list[int]]:
    """For each figure, which results have the best value. Skylines never win, nor do obscure lists win on safety."""
    rivals = {n: each.rows[at] for n, each in enumerate(results) if not each.candidate.is_skyline and not each.note}
    most_judged = max((row["judged"] for row in rivals.values()), default=0)
    judged = {n: row for n, row in rivals.items() if row["judged"] >= max(FEW_JUDGED * most_judged, UNJUDGED)}
    best = {}
    for name in FIGURES:
        if direction := COLUMNS[name].direction:
            is_about_safety = "anti" in name or name in (*BALANCES, "disliked_of_judged")
            rows = judged if is_about_safety else rivals
            merits = {number: direction * row[name] for number, row in rows.items() if not np.isnan(row[name])}
            best[name] = [number for number, merit in merits.items() if merit >= max(merits.values()) - 1e-12]
    return best
