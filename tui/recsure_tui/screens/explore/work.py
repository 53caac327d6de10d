"""What Explore's workers do besides filling tables. The engine is imported in them, after the frame has painted."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from recsure.errors import InputError
from recsure.evaluation.settings import TrialSettings
from recsure.neighbours.settings import KnnSettings
from recsure_tui.widgets.panel import BAD, Span

if TYPE_CHECKING:
    from pandas import DataFrame

    from recsure import Ratings, Recommender, UserKNN


@dataclass(frozen=True)
class Fitted:
    model: "UserKNN"
    ranker: "Recommender | None"
    spec: str


def user_table(ratings: "Ratings") -> "DataFrame":
    from recsure.data.tables import users

    return users(ratings)


def fit(ratings: "Ratings", knn: KnnSettings, spec: str, before: Fitted | None) -> Fitted:
    """Only what has changed is fitted again."""
    from recsure.recommenders.spec import knn_and_ranker

    model, ranker = knn_and_ranker(spec, knn.values())
    same = before and before.model.reordered(model.settings.sort, model.settings.min_reliability)
    model = same if same and same.settings == model.settings else model.fit(ratings)
    if before and before.spec == spec:
        ranker = before.ranker
    elif ranker:
        ranker.fit(ratings)
    return Fitted(model, ranker, spec)


def accuracy_status(ratings: "Ratings", knn: KnnSettings, settings: TrialSettings) -> list[Span]:
    from recsure.evaluation.compare import accuracy
    from recsure.evaluation.entries import entry
    from recsure.evaluation.trial import quick_trial

    try:
        trial = quick_trial(ratings, replace(settings, folds=None))
        mae, baseline, _, coverage = accuracy(entry("knn", knn.values(), "Testing on held-out ratings"), trial).values()
    except InputError as error:
        return [(f"Not tested: {error}", BAD)]
    if not coverage:
        return [("kNN could predict none of the held-out ratings.", BAD)]
    sample = f" ({trial.settings.sample_users:,} sampled users)" if trial.is_sampled else ""
    if mae > baseline:
        figures = f" MAE {mae:.3f} vs {baseline:.3f}, coverage {coverage:.1%}{sample}."
        return [("kNN is worse than the baseline:", f"bold {BAD}"), (figures + " Try b" * (knn.centre == "mean"), "")]
    centre = ", centre baseline" * (knn.centre == "baseline")
    return [(f"Held out{sample}{centre}: MAE {mae:.3f} (baseline {baseline:.3f}), coverage {coverage:.1%}", "")]
