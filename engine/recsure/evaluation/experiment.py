"""An experiment: recommenders scored on one split. The Compare screen, `compare` and `tune` all drive it."""

from collections.abc import Iterator, Sequence
from itertools import islice

import pandas as pd

from recsure._runtime import work
from recsure._runtime.machine import require_memory
from recsure.errors import CancelledError, InputError, describe
from recsure.evaluation.candidates import Candidate
from recsure.evaluation.folds import Split
from recsure.evaluation.oracles import Oracle
from recsure.evaluation.results import Result, table
from recsure.evaluation.scoring import Scores, mean_accuracy, score_fold
from recsure.models.knn.settings import KnnSettings

type Groups = Sequence[Sequence[Candidate]]

LISTED_BYTES = 12  # for each item of a list that is kept


class Experiment:
    """It owns the split and the finished results, so that no candidate is scored twice.

    `options` are the settings that SPECs start from. With no `cutoffs`, nothing is ranked.
    """

    def __init__(self, split: Split, options: KnnSettings, cutoffs: Sequence[int] | None = None) -> None:
        self.split, self.options = split, options
        self.cutoffs = split.protocol.at if cutoffs is None else cutoffs
        self.results: dict[Candidate, Result] = {}

    def waiting(self, line_up: Sequence[Candidate]) -> list[Candidate]:
        return [each for each in line_up if each not in self.results]

    def forget_failures(self) -> None:
        self.results = {candidate: result for candidate, result in self.results.items() if not result.failure}

    def score(self, line_up: Sequence[Candidate]) -> Iterator[Result]:
        """Score the candidates that are waiting, and yield each result when it is finished."""
        for results in self.score_groups([[each] for each in self.waiting(line_up)]):
            yield from results

    def score_groups(self, groups: Groups) -> Iterator[list[Result]]:
        """A group's candidates meet each block of users together, and so can share its neighbours.

        A failure becomes the result of its group, and costs no other.
        """
        split = self.split
        lists = len(split.users) * split.count * sum(map(len, groups))
        require_memory(LISTED_BYTES * lists * max(self.cutoffs, default=0), "keeping every list of this comparison")
        parts = [(place, number) for place in range(len(groups)) for number in range(split.count)]
        scored = work.map_large(_score_group, (groups, split, self.options, self.cutoffs), parts)
        for group in groups:
            folds = list(islice(scored, split.count))
            if failure := next((fold for fold in folds if isinstance(fold, str)), ""):
                results = [Result(each, self.cutoffs, failure=failure) for each in group]
            else:
                by_candidate = zip(group, zip(*filter(None, folds), strict=True), strict=True)
                results = [Result(each, self.cutoffs, scores) for each, scores in by_candidate]
            self.results |= dict(zip(group, results, strict=True))
            yield results

    def standing(self, line_up: Sequence[Candidate]) -> list[Result]:
        """Each candidate's result, which is empty while it waits."""
        return [self.results.get(each) or Result(each, self.cutoffs) for each in line_up]

    def table(self, line_up: Sequence[Candidate], against: str | None = None) -> pd.DataFrame:
        """A row per finished candidate and cutoff."""
        finished = [self.results[each] for each in line_up if each in self.results]
        return table(finished, self.split, against, self.cutoffs)

    def accuracy(self, candidate: Candidate) -> dict[str, float]:
        """One candidate's MAE, the baseline's MAE, RMSE and coverage."""
        list(self.score([candidate]))
        if failure := self.results[candidate].failure:
            raise InputError(failure)
        return mean_accuracy(self.results[candidate].folds)


def _score_group(shared: tuple[Groups, Split, KnnSettings, Sequence[int]], part: tuple[int, int]) -> list[Scores] | str:
    """The scores of one group on one fold, or why there are none."""
    (groups, split, options, cutoffs), (place, number) = shared, part
    doing = groups[place][0].name + (f", fold {number + 1} of {split.count}" if split.count > 1 else "")
    work.progress(doing)
    if not len((fold := split.fold(number)).users):
        return []
    try:
        if groups[place][0].run and split.protocol.test is None:
            raise InputError("a run needs `test=`: ratings that its model did not train on")
        models = [each.build(options) for each in groups[place]]
        for model in models:
            model.fit(fold.train)
            if isinstance(model, Oracle):
                model.look_at(fold)
        return score_fold(models, fold, cutoffs, doing)
    except CancelledError:
        raise
    except Exception as error:
        return describe(error)
