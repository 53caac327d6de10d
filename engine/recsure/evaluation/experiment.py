"""An experiment: recommenders scored on one split. The Compare screen, `compare` and `tune` all drive it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from recsure._runtime import work
from recsure._runtime.machine import require_memory
from recsure.errors import CancelledError, InputError, describe
from recsure.evaluation.candidates import Candidate
from recsure.evaluation.folds import Split
from recsure.evaluation.judge import Judge, is_flattered
from recsure.evaluation.oracles import Oracle
from recsure.evaluation.results import Result
from recsure.evaluation.row_cache import RowCache
from recsure.evaluation.scores import Scores, mean_accuracy
from recsure.evaluation.scoring import Output, run_on_fold
from recsure.models.knn.settings import KnnSettings

type Groups = Sequence[Sequence[Candidate]]

LISTED_BYTES = 20  # for each item of a list that is kept


class Experiment:
    """It owns the split and the finished results, so that no candidate is scored twice.

    `options` are the settings that SPECs start from. With no `cutoffs`, nothing is ranked. With `cache`, the rows of
    built-in models are kept on disk too.
    """

    def __init__(
        self, split: Split, options: KnnSettings, cutoffs: Sequence[int] | None = None, *, cache: bool = False
    ) -> None:
        self.split, self.options = split, options
        self.cutoffs = split.protocol.at if cutoffs is None else cutoffs
        self.results: dict[Candidate, Result] = {}
        self._depth, self._cache = max(self.cutoffs, default=0), RowCache(split) if cache else None
        self._judges: dict[int, Judge] = {}
        self._can_judge = split.ratings.has_dislikes

    def waiting(self, line_up: Sequence[Candidate]) -> list[Candidate]:
        return [each for each in line_up if each not in self.results]

    def standing(self, line_up: Sequence[Candidate]) -> list[Result]:
        """Each candidate's result, which is empty while it waits."""
        return [self.results.get(each) or Result(each, self.cutoffs) for each in line_up]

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
        split, folds = self.split, list(self.split.truths)
        lists = len(split.users) * split.count * sum(map(len, groups))
        require_memory(LISTED_BYTES * lists * self._depth, "keeping every list of this comparison")
        for candidate in (each for group in groups for each in group):
            if self._cache and (words := self._words(candidate)) and (outputs := self._cache.find(words)):
                self._record(candidate, outputs)
        new = [self.waiting(group) for group in groups]
        parts = [(place, number) for place, group in enumerate(new) if group for number in folds]
        finished = work.map_large(_run_group, (new, split, self.options, self._depth), parts)
        for group, computed in zip(groups, new, strict=True):
            by_fold = list(islice(finished, len(folds) if computed else 0))
            failure = next((fold for fold in by_fold if isinstance(fold, str)), "")
            for place, candidate in enumerate(computed):
                if failure:
                    self.results[candidate] = Result(candidate, self.cutoffs, failure=failure)
                else:
                    self._keep(candidate, [fold[place] for fold in by_fold if not isinstance(fold, str)])
            yield self.standing(group)

    def unjudged(self, line_up: Sequence[Candidate]) -> list[Result]:
        """The finished results that still lack their `expected_dislikes`."""
        return [each for each in self.standing(line_up) if self._can_judge and each.folds and not each.has_expectations]

    def judge(self, line_up: Sequence[Candidate]) -> None:
        """Add `expected_dislikes` to the finished results. Each fold has one judge, however many rows there are."""
        if not (results := self.unjudged(line_up)):
            return
        with work.locally():
            by_fold = [self._judged(results, place, number) for place, number in enumerate(self.split.truths)]
        self._can_judge = all(fold[0].dislikes is not None for fold in by_fold)
        for result, judged in zip(results, zip(*by_fold, strict=True), strict=True) if self._can_judge else ():
            self._keep(result.candidate, judged)

    def _judged(self, results: Sequence[Result], place: int, number: int) -> list[Output]:
        judge = self._judges.get(number) or Judge(self.split.fold(number))
        if self.split.keeps_folds:
            self._judges[number] = judge
        outputs = [result.folds[place].output for result in results]
        return [replace(output, dislikes=judge.chances(output.items)) for output in outputs]

    def accuracy(self, candidate: Candidate) -> dict[str, float]:
        """One candidate's MAE, the baseline's MAE, RMSE and coverage."""
        list(self.score([candidate]))
        if failure := self.results[candidate].failure:
            raise InputError(failure)
        return mean_accuracy(self.results[candidate].folds)

    def _record(self, candidate: Candidate, outputs: Sequence[Output]) -> None:
        truths = self.split.truths.values()
        folds = [Scores(truth, output, self.cutoffs) for truth, output in zip(truths, outputs, strict=True)]
        if len(outputs[0].errors):
            folds = [replace(each, baseline_errors=self.split.baseline_errors[n]) for n, each in enumerate(folds)]
        flattered = outputs[0].dislikes is not None and is_flattered(candidate.build(self.options))
        self.results[candidate] = Result(candidate, self.cutoffs, folds, is_flattered=flattered)

    def _keep(self, candidate: Candidate, outputs: Sequence[Output]) -> None:
        self._record(candidate, outputs)
        if self._cache and (words := self._words(candidate)):
            self._cache.keep(words, outputs)

    def _words(self, candidate: Candidate) -> str:
        """All that decides a row besides the split, or nothing if that cannot be known: for a run or a user's model."""
        spec = candidate.spec
        if not (spec and spec.model and spec.model.__module__.startswith("recsure.")):
            return ""
        parameters = sorted((spec.inherited(self.options) | dict(spec.parameters)).items())
        limits = spec.max_dislike, self.options.max_dislike
        return repr((spec.name, parameters, limits, self.options.seed, self._depth))


def _run_group(shared: tuple[Groups, Split, KnnSettings, int], part: tuple[int, int]) -> list[Output] | str:
    """The outputs of one group on one fold, or why there are none."""
    (groups, split, options, depth), (place, number) = shared, part
    doing = groups[place][0].name + (f", fold {number + 1} of {split.count}" if split.count > 1 else "")
    work.progress(doing)
    fold = split.fold(number)
    try:
        if groups[place][0].run and split.protocol.test is None:
            raise InputError("a run needs `test=`: ratings that its model did not train on")
        models = [each.build(options, **fold.classes) for each in groups[place]]
        for model in models:
            model.fit(fold.train)
            if isinstance(model, Oracle):
                model.look_at(fold)
        return run_on_fold(models, fold, depth, doing)
    except CancelledError:
        raise
    except Exception as error:
        return describe(error)
