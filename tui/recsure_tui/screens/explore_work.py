"""What Explore's workers do besides filling tables. The engine is imported in them, after the frame has painted."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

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


def held_out_accuracy(ratings: "Ratings", knn: KnnSettings, settings: TrialSettings) -> dict[str, Any]:
    from recsure.evaluation.compare import accuracy
    from recsure.evaluation.entries import entry
    from recsure.evaluation.trial import Trial, affordable

    trial = Trial(ratings, affordable(ratings, replace(settings, folds=None)))
    return accuracy(entry("knn", knn.values(), "Testing on held-out ratings"), trial) | {"sampled": trial.is_sampled}


def accuracy_status(figures: dict[str, Any], knn: KnnSettings) -> list[Span]:
    mae, baseline, coverage = figures["mae"], figures["baseline_mae"], figures["coverage"]
    if not coverage:
        return [("kNN could predict none of the held-out ratings.", BAD)]
    if mae > baseline:
        way_out = " b may help" if knn.centre == "mean" else ""
        return [
            ("kNN is worse than the baseline:", f"bold {BAD}"),
            (f" MAE {mae:.3f} vs {baseline:.3f}, coverage {coverage:.0%}.{way_out}", ""),
        ]
    basis = "Held out" + " (a sample of users)" * figures["sampled"] + ", centre baseline" * (knn.centre == "baseline")
    return [(f"{basis}: MAE {mae:.3f} (baseline {baseline:.3f}), coverage {coverage:.1%}", "")]
