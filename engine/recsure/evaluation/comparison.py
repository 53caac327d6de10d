"""`compare`: a request is checked as a whole, and then run as an experiment."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from recsure._runtime import work
from recsure.data.ratings import Ratings
from recsure.errors import InputError
from recsure.evaluation.candidates import Candidate, default_line_up, named_candidates, note_unused
from recsure.evaluation.experiment import Experiment
from recsure.evaluation.folds import Split
from recsure.evaluation.protocol import sorted_options
from recsure.io.load import Data, loaded


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a comparison. `rows` holds what was finished."""

    def __init__(self, rows: pd.DataFrame) -> None:
        super().__init__("the finished rows are in this exception's `rows`")
        self.rows = rows


def compare(ratings: Ratings | Data, recommenders: Any = None, **options: Any) -> pd.DataFrame:
    """A row per recommender and cutoff. Each recommender is a SPEC, a model, or a function that builds one, and a
    fresh one is fitted on every fold. A dict names them.

    The options are those of `Comparison` and `Protocol`, and those of `KnnSettings` for SPECs that name knn.
    """
    return Comparison(recommenders, **options).run(ratings)


class Comparison:
    """`runs` are lists that were made elsewhere, by name. Differences are tested `against` one row, or the first."""

    def __init__(
        self, recommenders: Any, *, runs: Mapping[str, Data] | None = None, against: str | None = None, **options: Any
    ) -> None:
        self._protocol, self._test, self._options = sorted_options(options)
        if recommenders is not None:
            self.line_up = named_candidates(recommenders)
        else:
            self.line_up = [] if runs else default_line_up(self._options)
        has_test = self._protocol.test is not None
        self.line_up += [Candidate.of_run(name, data, has_test) for name, data in (runs or {}).items()]
        if not self.line_up:
            raise InputError("there is nothing to compare: name a recommender or a run")
        for candidate in self.line_up:
            candidate.build(self._options)
        names = [each.name for each in self.line_up]
        if against is not None and against not in names:
            raise InputError(f"`against=` must name one of the line-up, not {against!r}: {', '.join(names)}")
        self._against = against
        note_unused(self._options, self.line_up)

    def run(self, ratings: Ratings | Data) -> pd.DataFrame:
        self.experiment = Experiment(Split(loaded(ratings), self._protocol, self._test), self._options)
        try:
            for result in self.experiment.score(self.line_up):
                if result.note:
                    work.note(f"{result.candidate.name} {result.note}")
        except KeyboardInterrupt:
            raise Interrupted(self.experiment.table(self.line_up, self._against)) from None
        return self.experiment.table(self.line_up, self._against)

    @property
    def has_failures(self) -> bool:
        return any(result.failure for result in self.experiment.results.values())
