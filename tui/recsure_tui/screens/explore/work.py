"""What Explore's workers do besides filling tables. The engine is imported in them, after the frame has painted."""

from dataclasses import dataclass

lazy from pandas import DataFrame

from recsure.errors import InputError
from recsure.evaluation.protocol import Protocol
from recsure.models.knn.settings import KnnSettings
from recsure_tui.widgets.panel import BAD, Span
lazy from recsure import Ratings, Recommender, UserKNN
lazy from recsure.data.summaries import users
lazy from recsure.evaluation.candidates import entry
lazy from recsure.evaluation.experiment import accuracy
lazy from recsure.evaluation.folds import quick_trial
lazy from recsure.models.spec import knn_and_ranker


@dataclass(frozen=True)
class Fitted:
    model: UserKNN
    ranker: Recommender | None
    spec: str


def user_table(ratings: Ratings) -> DataFrame:
    return users(ratings)


def fit(ratings: Ratings, knn: KnnSettings, spec: str, before: Fitted | None) -> Fitted:
    """Only what has changed is fitted again."""
    model, ranker = knn_and_ranker(spec, knn.values())
    same = before and before.model.reordered(model.settings.sort, model.settings.min_reliability)
    model = same if same and same.settings == model.settings else model.fit(ratings)
    if before and before.spec == spec:
        ranker = before.ranker
    elif ranker:
        ranker.fit(ratings)
    return Fitted(model, ranker, spec)


def accuracy_status(ratings: Ratings, knn: KnnSettings, settings: Protocol) -> list[Span]:
    try:
        trial = quick_trial(ratings, settings.changed(folds=None))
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
