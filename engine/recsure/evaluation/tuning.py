"""Grid search on ratings held out of training. The test ratings score the winner once, and nothing else."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd

from recsure._runtime import work
from recsure.data.ratings import Ratings
from recsure.errors import InputError
from recsure.evaluation.candidates import Candidate, entry
from recsure.evaluation.experiment import evaluate, sort_options
from recsure.evaluation.folds import Split
from recsure.evaluation.results import FIGURES, LOWER_IS_BETTER, Result, table
from recsure.io.load import Data, loaded
from recsure.models.spec import split_spec
from recsure.settings import listed, shown, spelled

Grid = Mapping[str, Any]

_NEIGHBOURS: Grid = {"similarity": ("cosine", "jaccard"), "k": (5, *range(10, 101, 10))}
GRIDS: Mapping[str, Grid] = {  # the poster's, and ours for the two that it lacks
    "ub": _NEIGHBOURS,
    "ib": _NEIGHBOURS,
    "hkv": {"factors": (10, 50, 100), "reg": (0.1, 1, 10), "alpha": (0.1, 1, 10, 100)},
    "bpr": {"factors": (10, 50, 100), "bias_reg": (0, 0.5, 1), "reg": (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.1)},
    "knn": {"shrink": (0, 25, 100, 400), "k": (25, 50, 100, 200, 400)},
    "wary": {"reg": (100, 300, 1000, 3000)},
}
MOST_POINTS = 1000


def tune(
    ratings: Ratings | Data, recommender: str, grid: Grid | None = None, *, by: str = "ndcg", **options: Any
) -> pd.DataFrame:
    """The grid on validation ratings, best first, and then the winner on the test ratings: see the column `stage`.

    Parameters in the SPEC stay fixed. The choice is `by` a column of `compare`, at the first cutoff (5 unless given).
    """
    settings, test, knn = sort_options({**options, "at": options.get("at") or 5})
    if by not in FIGURES:
        raise InputError(f"--by must be one of {', '.join(FIGURES)}, not {by!r}")
    if settings.folds:
        raise InputError(
            "with --folds every rating is a test rating, so none is left to tune on. Use --holdout or --test"
        )
    groups = _groups(recommender, grid, knn)
    outer = Split(loaded(ratings), settings, test)
    inner = Split(outer.fold(0).train, settings.changed(test=None, seed=settings.seed + 1))
    outcomes: list[Result] = []
    for done, group in enumerate(evaluate(groups, inner, settings.at), 1):
        work.progress("Tuning", done / len(groups))
        outcomes += reversed(group)
    sign = 1 if by in LOWER_IS_BETTER else -1
    scores = pd.Series([sign * outcome.rows[settings.at[0]][by] for outcome in outcomes])
    if scores.isna().all():
        raise InputError(
            outcomes[0].failure or f"{recommender} has no {by} on the validation ratings. Choose another --by"
        )
    outcomes = [outcomes[place] for place in scores.sort_values(kind="stable").index]
    winner = next(evaluate([[outcomes[0].entry]], outer, settings.at))
    stages = {"validation": table(outcomes, inner, None, settings.at), "test": table(winner, outer, None, settings.at)}
    return pd.concat([rows.assign(stage=stage) for stage, rows in stages.items()], ignore_index=True)


def _groups(spec: str, grid: Grid | None, knn: Mapping[str, Any]) -> list[Sequence[Candidate]]:
    """Points that differ only in k go together, the largest first, so that one neighbour search serves them all."""
    name, fixed = split_spec(spec)
    entry(spec, knn)
    axes = {key.replace("-", "_"): listed(values) for key, values in (grid or GRIDS.get(name.lower(), {})).items()}
    axes = {key: list(dict.fromkeys(map(shown, values))) for key, values in axes.items() if key not in fixed}
    if not axes or not all(axes.values()):
        raise InputError(f"{spec} has no grid to search. Give one, such as --grid k=10,20,50")
    groups: dict[tuple[str, ...], list[tuple[int, Candidate]]] = {}
    for number, values in enumerate(product(*axes.values())):
        if number == MOST_POINTS:
            raise InputError(f"the grid has more than the limit of {MOST_POINTS:,} points")
        point = fixed | dict(zip(axes, values, strict=True))
        made = entry(f"{name}:" + ",".join(f"{spelled(key)}={value}" for key, value in point.items()), knn)
        k = int(point.pop("k")) if name.lower() in ("ub", "ib", "knn") and "k" in point else 0
        groups.setdefault(tuple(point.values()), []).append((k, made))
    return [[made for _, made in sorted(group, key=lambda each: -each[0])] for group in groups.values()]
