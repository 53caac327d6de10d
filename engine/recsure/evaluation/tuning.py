"""Grid search on ratings held out of training. The test ratings score the winner once, and nothing else."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Any

import pandas as pd

from recsure._runtime import work
from recsure.data.ratings import Ratings
from recsure.errors import InputError
from recsure.evaluation.candidates import Candidate, named_candidates, note_unused
from recsure.evaluation.experiment import Experiment
from recsure.evaluation.folds import Split
from recsure.evaluation.protocol import sorted_options
from recsure.evaluation.provenance import provenance
from recsure.evaluation.results import FIGURES, Result
from recsure.evaluation.standings import Standings
from recsure.io.load import Data, loaded
from recsure.models.base import Model
from recsure.models.knn.settings import KnnSettings
from recsure.models.specs import Spec
from recsure.reporting.columns import COLUMNS
from recsure.settings import listed

MOST_POINTS = 1000


def tune(
    ratings: Ratings | Data,
    recommender: Any,
    grid: Mapping[str, Any] | None = None,
    *,
    by: str = "ndcg",
    cache: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """For one recommender or each of several: the grid on validation ratings, best first, and then the winner on the
    test ratings. See the column `stage`.

    Parameters in a SPEC stay fixed. The choice is `by` a column of `compare`, at the first cutoff (5 unless given).
    """
    protocol, test, knn = sorted_options({**options, "at": options.get("at") or 5})
    if by not in FIGURES:
        raise InputError(f"`by=` must be one of {', '.join(FIGURES)}, not {by!r}")
    if protocol.folds:
        raise InputError(
            "with `folds=` every rating is a test rating, so none is left to tune on. Use `holdout=` or `test=`"
        )
    searches = [_groups(_spec_of(each, knn), grid, knn) for each in named_candidates(recommender)]
    note_unused(knn, [point for groups in searches for group in groups for point in group])
    final = Experiment(Split(loaded(ratings), protocol, test), knn, cache=cache)
    validation = Split(final.split.fold(0).train, protocol.changed(test=None, seed=protocol.seed + 1))
    tables = []
    for groups in searches:
        search = Experiment(validation, knn, cache=cache)
        ranking = _best_first(search, groups, by)
        list(final.score(ranking[:1]))
        if by == "expected_dislikes":
            final.judge(ranking[:1])
        for stage, experiment, points in (("validation", search, ranking), ("test", final, ranking[:1])):
            standings = Standings(experiment.standing(points), experiment.split, experiment.cutoffs)
            tables.append(standings.table().assign(stage=stage))
    table = pd.concat(tables, ignore_index=True)
    figures = [
        name for name in dict.fromkeys((by, "ndcg", "recall", "anti_ndcg", "judged")) if table[name].notna().any()
    ]
    show = ["recommender", *["at"] * (len(protocol.at) > 1), "stage", *figures]
    table.attrs = {
        "kind": "tuning",
        "show": show,
        "provenance": provenance(final.split.ratings, protocol, knn, protocol=final.split.in_words),
    }
    return table


def _best_first(experiment: Experiment, groups: list[list[Candidate]], by: str) -> list[Candidate]:
    results: list[Result] = []
    for done, group in enumerate(experiment.score_groups(groups), 1):
        work.progress("Tuning", done / len(groups))
        results += reversed(group)
    if by == "expected_dislikes":
        experiment.judge(points := [result.candidate for result in results])
        results = experiment.standing(points)
    scores = pd.Series([result.rows[experiment.cutoffs[0]][by] for result in results])
    if scores.isna().all():
        name = results[0].candidate.name
        raise InputError(results[0].failure or f"{name} has no {by} on the validation ratings. Choose another `by=`")
    order = scores.sort_values(ascending=COLUMNS[by].direction < 0, kind="stable").index
    return [results[place].candidate for place in order]


def _spec_of(candidate: Candidate, options: KnnSettings) -> Spec:
    """A built-in model stands for the SPEC of its settings."""
    model = candidate.build(options)
    if candidate.spec:
        return candidate.spec
    if not isinstance(model, Model):
        raise InputError(f"to tune {candidate.name}, give its dotted name, as in my_module.MyModel")
    return Spec(model.name, type(model), model.settings.given)


def _groups(spec: Spec, grid: Mapping[str, Any] | None, options: KnnSettings) -> list[list[Candidate]]:
    """The grid's points. Those that differ only in the model's nested setting go together, the greatest first."""
    given = grid or (spec.model.grid if spec.model else {})
    axes = {name.replace("-", "_"): listed(values) for name, values in given.items()}
    axes = {name: values for name, values in axes.items() if name not in spec.parameters}
    if not axes or not all(axes.values()):
        raise InputError(f'{spec} has no grid to search. Give one, such as `grid="k=10,20,50"`')
    if math.prod(map(len, axes.values())) > MOST_POINTS:
        raise InputError(f"the grid has more than the limit of {MOST_POINTS:,} points")
    points = [spec.changed(**dict(zip(axes, values, strict=True))) for values in product(*axes.values())]
    nested = (spec.model and spec.model.nested_setting) or ""
    groups: dict[str, dict[Any, Spec]] = {}
    for point in points:
        point.build(options)
        others = repr([value for name, value in point.parameters.items() if name != nested])
        groups.setdefault(others, {})[point.parameters.get(nested, 0)] = point
    return [[Candidate.of(group[size]) for size in sorted(group, reverse=True)] for group in groups.values()]
