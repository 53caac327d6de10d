"""How each entry fared, and the table that sets the outcomes side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recsure._runtime.arrays import ratio
from recsure.evaluation.candidates import Candidate
from recsure.evaluation.folds import Split
from recsure.evaluation.metrics import ANTI_METRICS, METRICS, PER_USER, SHARES, balances
from recsure.evaluation.scoring import ACCURACY, Scores, mean_accuracy
from recsure.evaluation.significance import Average, average, holm

BALANCES = tuple(balances(dict.fromkeys(PER_USER, 0.0)))
FIGURES = (*METRICS, *ANTI_METRICS, *SHARES, "disliked_of_judged", *BALANCES, *ACCURACY)
TESTED = (*METRICS, *ANTI_METRICS)
LOWER_IS_BETTER = ("anti_relevant", "disliked_of_judged", "mae", "rmse")
UNJUDGED = 0.005  # a run that meets a test rating with a smaller share of its items cannot be judged
FEW_JUDGED = 0.25  # of the best-judged list: below this, a list is safe only because it is obscure

CANNOT_BE_JUDGED = (
    "cannot be judged: its lists meet (almost) no test rating, so it only looks safe. If its model was trained on the "
    "test ratings too, retrain it on the files from `recsure split`, or test on later ratings"
)


@dataclass(frozen=True, eq=False)
class Result:
    entry: Candidate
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
        return CANNOT_BE_JUDGED if self.entry.is_run and judged <= UNJUDGED * listed else ""

    @cached_property
    def rows(self) -> dict[int, dict[str, Any]]:
        """By cutoff."""
        return {at: self._row(at) for at in self.cutoffs}

    def _row(self, at: int) -> dict[str, Any]:
        averages = {name: self.average(name, at) for name in PER_USER}
        figures = {name: each.value for name, each in averages.items()}
        figures["disliked_of_judged"] = float(ratio(figures["anti_relevant"], figures["judged"]))
        figures |= balances(figures) | mean_accuracy(self.folds)
        row: dict[str, Any] = {"recommender": self.entry.name, "at": at} | {name: figures[name] for name in FIGURES}
        for name in TESTED:
            row[f"{name}_low"], row[f"{name}_high"] = averages[name].interval()
        counted = {"users": "judged", "users_relevant": "ndcg", "users_anti_relevant": "anti_ndcg"}
        return row | {column: averages[name].users for column, name in counted.items()}


def table(outcomes: Sequence[Result], trial: Split, yardstick: str | None, cutoffs: Sequence[int]) -> pd.DataFrame:
    """A row per outcome and cutoff. Each `…_p` is a paired test against the named outcome, or the first that has
    figures and is no skyline, corrected for all the tests at its cutoff."""
    fitting = (o for o in outcomes if (o.entry.name == yardstick if yardstick else o.folds and not o.entry.is_skyline))
    against = next(fitting, None)
    p_values = {at: holm(np.array(list(_p_values(outcomes, against, at)))).reshape(-1, len(TESTED)) for at in cutoffs}
    return pd.DataFrame(
        outcome.rows[at]
        | {f"{name}_p": p for name, p in zip(TESTED, p_values[at][number], strict=True)}
        | {"against": against.entry.name if against else None, "protocol": trial.in_words, "note": outcome.note or None}
        for number, outcome in enumerate(outcomes)
        for at in cutoffs
    )


def _p_values(outcomes: Sequence[Result], against: Result | None, at: int) -> Iterator[float]:
    for outcome in outcomes:
        is_tested = (
            against and against.folds and outcome.folds and outcome is not against and not outcome.entry.is_skyline
        )
        for name in TESTED:
            yield outcome.average(name, at, against).p_value() if is_tested else np.nan


def winners(outcomes: Sequence[Result], at: int) -> dict[str, list[int]]:
    """For each figure, which outcomes have the best value. Skylines never win, nor do obscure lists win on safety."""
    rivals = {n: each.rows[at] for n, each in enumerate(outcomes) if not each.entry.is_skyline and not each.note}
    most_judged = max((row["judged"] for row in rivals.values()), default=0)
    judged = {n: row for n, row in rivals.items() if row["judged"] >= max(FEW_JUDGED * most_judged, UNJUDGED)}
    best = {}
    for name in (*TESTED, *BALANCES, *LOWER_IS_BETTER, "relevant", "coverage"):
        is_about_safety = "anti" in name or name in (*BALANCES, "disliked_of_judged")
        sign = -1 if name in LOWER_IS_BETTER else 1
        values = {
            n: sign * row[name] for n, row in (judged if is_about_safety else rivals).items() if row[name] == row[name]
        }
        best[name] = [n for n, value in values.items() if value >= max(values.values()) - 1e-12]
    return best
