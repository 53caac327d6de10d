"""What Explore's workers do besides filling tables. The engine is imported in them, after the frame has painted."""

from recsure.errors import InputError
from recsure.evaluation import Protocol
from recsure.models import KnnSettings
from recsure_tui.tasks import in_words
from recsure_tui.widgets.panel import BAD, Span
lazy from recsure import Pipeline, Ratings
lazy from recsure.evaluation import Candidate, Experiment, Split
lazy from recsure.models import Spec


class Fitted:
    def __init__(self, pipeline: Pipeline, ranker: Spec | None) -> None:
        self.pipeline, self.ranker = pipeline, ranker


def fit(ratings: Ratings, knn: KnnSettings, ranker: Spec | None, protocol: Protocol, before: Fitted | None) -> Fitted:
    """What `before` has learned is used again where it still holds."""
    is_same = before and ranker and ranker.model and before.ranker == ranker
    recommender = before.pipeline.ranker if before and is_same else ranker or "knn"
    pipeline = Pipeline.of(recommender, relevant=protocol.relevant, anti_relevant=protocol.anti_relevant, **knn.given)
    return Fitted(pipeline.fit(ratings), ranker)


def accuracy_status(ratings: Ratings, knn: KnnSettings, protocol: Protocol) -> list[Span]:
    try:
        split = Split.quick(ratings, protocol.changed(folds=None))
        experiment = Experiment(split, knn, cutoffs=())
        mae, baseline, _, coverage = experiment.accuracy(Candidate.of("knn", "Testing on held-out ratings")).values()
    except InputError as error:
        return [(f"Not tested: {in_words(error)}", BAD)]
    if not coverage:
        return [("kNN could predict none of the held-out ratings.", BAD)]
    sample = f" ({len(split.users):,} sampled users)" if split.is_sampled else ""
    if mae > baseline:
        figures = f" MAE {mae:.3f} vs {baseline:.3f}, coverage {coverage:.1%}{sample}."
        return [("kNN is worse than the baseline:", f"bold {BAD}"), (figures + " Try b" * (knn.centre == "mean"), "")]
    centre = ", centre baseline" * (knn.centre == "baseline")
    return [(f"Held out{sample}{centre}: MAE {mae:.3f} (baseline {baseline:.3f}), coverage {coverage:.1%}", "")]
