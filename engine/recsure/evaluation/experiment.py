"""Compare recommenders on held-out ratings."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from recsure._runtime import work
from recsure._runtime.machine import require_memory
from recsure.data.ratings import Ratings
from recsure.errors import CancelledError, InputError, describe
from recsure.evaluation.candidates import Candidate, line_up
from recsure.evaluation.folds import Split
from recsure.evaluation.protocol import Protocol
from recsure.evaluation.results import Result, table
from recsure.evaluation.scoring import Scores, mean_accuracy, score_fold
from recsure.io.load import Data, loaded
from recsure.models.knn.settings import KnnSettings


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a comparison. `rows` holds what was finished."""

    def __init__(self, rows: pd.DataFrame) -> None:
        super().__init__("the finished rows are in this exception's `rows`")
        self.rows = rows


def compare(
    ratings: Ratings | Data,
    recommenders: Any = None,
    *,
    runs: Mapping[str, Data] | None = None,
    against: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """A row per recommender and cutoff. Each recommender is a SPEC, a model, or a function that builds one, and a
    fresh one is fitted on every fold. A dict names them.

    Differences are tested `against` the named entry, or the first. The options are those of `Protocol`, and
    those of `KnnSettings` for SPECs that name knn.
    """
    return Comparison(recommenders, runs or {}, against, options).run(ratings)


class Comparison:
    """Making one checks the whole request; `run` does the work."""

    def __init__(self, models: Any, runs: Mapping[str, Data], against: str | None, options: Mapping[str, Any]) -> None:
        self._settings, self._test, knn = sort_options(options)
        self._entries = line_up(models, runs, knn, self._settings.test is not None)
        names = [each.name for each in self._entries]
        if against is not None and against not in names:
            raise InputError(f"--against {against} is not in the line-up: {', '.join(names)}")
        self._against = against
        self.outcomes: list[Result] = []

    def run(self, ratings: Ratings | Data) -> pd.DataFrame:
        trial = Split(loaded(ratings), self._settings, self._test)
        try:
            for (outcome,) in evaluate([[each] for each in self._entries], trial, self._settings.at):
                self.outcomes.append(outcome)
                if outcome.note:
                    work.note(f"{outcome.entry.name} {outcome.note}")
        except KeyboardInterrupt:
            raise Interrupted(table(self.outcomes, trial, self._against, self._settings.at)) from None
        return table(self.outcomes, trial, self._against, self._settings.at)


def sort_options(options: Mapping[str, Any]) -> tuple[Protocol, Any, dict[str, Any]]:
    """The trial's settings, the test ratings if they are no file, and what is left for kNN."""
    given = {name: value for name, value in options.items() if value is not None}
    knn = {name: value for name, value in given.items() if name in KnnSettings.declared}
    KnnSettings(**knn)
    trial = {name: value for name, value in given.items() if name not in knn or name == "seed"}
    test = None if isinstance(trial.get("test", ""), str | os.PathLike) else trial["test"]
    return Protocol(**trial | ({} if test is None else {"test": "the given ratings"})), test, knn


def evaluate(groups: Sequence[Sequence[Candidate]], trial: Split, cutoffs: Sequence[int]) -> Iterator[list[Result]]:
    """The outcomes of each group in turn. A group's entries meet each block together, and so can share its neighbours.

    A failure becomes the outcome of its group, and costs no other.
    """
    listed = len(trial.ratings.users) * trial.count * max(cutoffs, default=0) * sum(map(len, groups))
    require_memory(12 * listed * trial.share_of_users, "keeping every list of this comparison")
    parts = [(place, number) for place in range(len(groups)) for number in range(trial.count)]
    results = work.map_large(_on_fold, (groups, trial, cutoffs), parts)
    for entries in groups:
        folds = list(islice(results, trial.count))
        if failure := next((fold for fold in folds if isinstance(fold, str)), ""):
            yield [Result(each, cutoffs, failure=failure) for each in entries]
        else:
            by_entry = zip(*filter(None, folds), strict=True)
            yield [Result(each, cutoffs, scores) for each, scores in zip(entries, by_entry, strict=True)]


def _on_fold(
    shared: tuple[Sequence[Sequence[Candidate]], Split, Sequence[int]], part: tuple[int, int]
) -> list[Scores] | str:
    (groups, trial, cutoffs), (place, number) = shared, part
    doing = groups[place][0].name + (f", fold {number + 1} of {trial.count}" if trial.count > 1 else "")
    work.progress(doing)
    if not len((fold := trial.fold(number)).users):
        return []
    try:
        models = [each.fitted(fold, trial.thresholds) for each in groups[place]]
        return score_fold(models, fold, cutoffs, trial.thresholds, doing)
    except CancelledError:
        raise
    except Exception as error:
        return describe(error)


def accuracy(model: Candidate, trial: Split) -> dict[str, float]:
    """MAE, the baseline's MAE, RMSE and coverage, without ranking anything."""
    (outcome,) = next(evaluate([[model]], trial, cutoffs=()))
    if outcome.failure:
        raise InputError(outcome.failure)
    return mean_accuracy(outcome.folds)
