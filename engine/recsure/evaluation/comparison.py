"""`compare`: a request is checked as a whole, and then run as an experiment."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from recsure._runtime import work
from recsure.data.ratings import NO_RATINGS, Ratings
from recsure.errors import InputError
from recsure.evaluation.candidates import Candidate, default_line_up, named_candidates, note_unused
from recsure.evaluation.experiment import Experiment
from recsure.evaluation.folds import Split
from recsure.evaluation.gate import FAIL, PASS, check_measurable, requirements
from recsure.evaluation.protocol import sorted_options
from recsure.evaluation.provenance import provenance
from recsure.evaluation.results import Result
from recsure.evaluation.segments import BUILT_IN, segment_name
from recsure.evaluation.standings import Standings, on_show
from recsure.io.attributes import load_attributes
from recsure.io.load import Data, loaded
from recsure.models.knn.settings import KnnSettings

VIEWS = ("summary", "users")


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
    """`runs` are lists that were made elsewhere, by name. Differences are tested `against` one row, or the first.

    `segment` gives a row per segment too, and the `view` users one per user. `require` adds the column `verdict`. With
    `cache`, finished rows are kept on disk. The table's `attrs["verdict"]` has the outcome in words.
    """

    def __init__(
        self,
        recommenders: Any,
        *,
        runs: Mapping[str, Data] | None = None,
        against: str | None = None,
        segment: str | None = None,
        view: str = "summary",
        require: Any = (),
        cache: bool = False,
        **options: Any,
    ) -> None:
        self._protocol, self._test, self._options = sorted_options(options)
        self._against, self._segment, self._view, self._cache = against, segment, view, cache
        self._required, self.passes = requirements(require), True
        if view not in VIEWS or (view == "users" and segment):
            raise InputError(f"`view=` must be one of {', '.join(VIEWS)}, and users takes no `segment=`")
        has_test = self._protocol.test is not None
        self.line_up = [] if recommenders is None else named_candidates(recommenders)
        self.line_up += [Candidate.of_run(name, data, has_test) for name, data in (runs or {}).items()]
        if self.line_up or recommenders is not None:
            self._check_line_up()

    def _check_line_up(self) -> None:
        if len(self.line_up) < 1 + bool(self._required):
            raise InputError("there is nothing to compare: name a recommender or a run, and two for `require=`")
        for candidate in self.line_up:
            candidate.build(self._options)
        names = [each.name for each in self.line_up]
        if self._against is not None and self._against not in names:
            raise InputError(f"`against=` must name one of the line-up, not {self._against!r}: {', '.join(names)}")
        note_unused(self._options, self.line_up)

    def run(self, ratings: Ratings | Data) -> pd.DataFrame:
        ratings = loaded(ratings)
        with work.meanwhile(lambda: ratings.checksum):  # a shuffle keeps only one core busy
            split = Split(ratings, self._protocol, self._test)
        if not self.line_up:
            self.line_up = default_line_up(split.ratings.feedback, self._options)
            self._check_line_up()
        self._attributes = load_attributes(split.ratings)
        self._segment = self._segment and segment_name(self._segment, self._attributes)
        check_measurable(self._required, split.ratings)
        self.experiment = Experiment(split, self._options, cache=self._cache)
        for remark in filter(None, (split.cold_start(), NO_RATINGS * (split.ratings.feedback == "clicks"))):
            work.note(remark)
        try:
            for result in self.experiment.score(self.line_up):
                if result.problem:
                    work.note(f"{result.candidate.name} {result.problem}")
            self.experiment.judge(self.line_up)
        except KeyboardInterrupt:
            raise Interrupted(self._table()) from None
        return self._table()

    def _table(self) -> pd.DataFrame:
        experiment = self.experiment
        if not (finished := [experiment.results[each] for each in self.line_up if each in experiment.results]):
            return pd.DataFrame()
        standings = Standings(
            finished, experiment.split, experiment.cutoffs, self._against, self._required, self._attributes
        )
        table = standings.table(self._segment)
        _note_short_lists(finished, experiment.cutoffs[0])
        self.passes = "verdict" not in table or bool((table.verdict.dropna() == PASS).all())
        return as_report(table, standings, self._options, self._segment, self._view)

    @property
    def has_failures(self) -> bool:
        return any(result.failure for result in self.experiment.results.values())


def as_report(
    table: pd.DataFrame, standings: Standings, options: KnnSettings, segment: str | None = None, view: str = "summary"
) -> pd.DataFrame:
    """The standings' table for that segment, or else the users' table, with the `attrs` that a report is made from."""
    split, words = standings.split, [*standings.verdict(), *decisions(table)]
    origins = provenance(split.ratings, split.protocol, options, protocol=split.in_words)
    if view == "users":
        figures, table = on_show(table.drop(columns="verdict", errors="ignore")), standings.of_users()
        show = [name for name in table if name in (*figures, "user", "fold", "ratings")]
        table.attrs = {"verdict": words, "show": show, "provenance": origins}
        return table
    of_segments = standings.segment_records([segment] if segment else BUILT_IN)
    extras = {"verdict": words, "segments": of_segments, "worst": standings.worst_records(), "provenance": origins}
    table.attrs = {"kind": "comparison", **standings.for_report(table), **extras}
    return table


def _note_short_lists(results: Sequence[Result], at: int) -> None:
    counts = []
    for result in (each for each in results if each.folds and not each.candidate.is_skyline):
        lengths = np.concatenate([fold.lengths(at) for fold in result.folds])
        if short := np.count_nonzero(lengths < at):
            counts.append(f"{result.candidate.name} {short:,} of {len(lengths):,} ({np.sum(lengths == 0):,} empty)")
    if counts:
        work.note(
            f"Lists with fewer than {at} items, because the recommender had no more to offer for those users: "
            f"{'; '.join(counts)}. An empty list counts as all dislikes in expected_dislikes"
        )


def decisions(table: pd.DataFrame) -> Iterator[str]:
    """The gate's outcome in words: for each row that does not pass, and once for each recommender that does."""
    if "verdict" not in table:
        return
    for name, rows in table.dropna(subset="verdict").groupby("recommender", sort=False):
        if (rows.verdict == PASS).all():
            yield f"{name} passes against {rows.against.iloc[0]}."
        for row in rows[rows.verdict != PASS].to_dict("records"):
            cutoff = f" at {row['at']}" if rows["at"].nunique() > 1 else ""
            segment = f" for {row['segment']}" if "segment" in row else ""
            outcome = "fails" if row["verdict"] == FAIL else "is undecided"
            yield f"{name} {outcome} against {row['against']}{cutoff}{segment}: {row['note']}."
