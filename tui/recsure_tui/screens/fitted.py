"""The models behind Explore and the item page. They are fitted in workers, which import the engine."""

from typing import Any

from recsure.errors import InputError
from recsure.evaluation import Protocol
from recsure.models import KnnSettings
from recsure_tui.tasks import in_words
from recsure_tui.widgets.panel import BAD, Span
lazy from recsure import Pipeline, Ratings
lazy from recsure.evaluation import Candidate, Experiment, Split
lazy from recsure.models import Spec


class Fitted:
    """A pipeline with what it was made from. What the one `before` has learned is used again where it still holds."""

    def __init__(
        self, ratings: Ratings, knn: KnnSettings, ranker: Spec | None, protocol: Protocol, before: Fitted | None
    ) -> None:
        before = before if before and before.pipeline.ratings is ratings else None
        self.ranker, self._knn, self._protocol = ranker, knn, protocol
        recommender, options = ranker or "knn", dict(knn.given)
        if before and ranker and ranker.name != "knn" and before.ranker == ranker:
            recommender = before.pipeline.ranker
            options |= {} if ranker.max_dislike is None else {"max_dislike": ranker.max_dislike}
        pipeline = Pipeline.of(recommender, relevant=protocol.relevant, anti_relevant=protocol.anti_relevant, **options)
        self.pipeline: Pipeline = pipeline.fit(ratings)
        self.items = pipeline.items
        self._verdicts: dict[Any, list[Span]] = before._verdicts if before else {}
        self.chances: tuple[str, ...] | None = None  # the calibrated columns, once it is known whether there are any
        if pipeline.is_calibrated:
            self.calibrate()

    def calibrate(self) -> None:
        calibration = self.pipeline.calibration()
        self.chances = () if calibration.missing_reason else calibration.columns

    def prepare(self) -> None:
        """Do now what makes later answers quicker."""
        self.items.prepare()
        self.pipeline.warm_up()

    @property
    def _tested(self) -> tuple[str, KnnSettings, Protocol]:
        """On clicks the ranker is tested, and else the predictor."""
        if self.pipeline.is_of_clicks:
            return str(self.ranker or "knn"), self._knn.changed(seed=self._protocol.seed), self._protocol
        name = "knn" if self.pipeline.borrows_predictor else str(self.ranker or "knn")
        return name, self._knn.without_order().changed(seed=self._protocol.seed), self._protocol

    @property
    def _key(self) -> Any:
        name, knn, protocol = self._tested
        return name, knn.suited_to(self.pipeline.ratings.feedback), protocol

    @property
    def verdict(self) -> list[Span] | None:
        """How it does on held-out data, once it is tested."""
        return self._verdicts.get(self._key)

    def test(self) -> None:
        name, knn, protocol = self._tested
        try:
            split = Split.quick(self.pipeline.ratings, protocol.changed(folds=None))
            verdict = (_hits if self.pipeline.is_of_clicks else _errors)(name, split, knn)
        except InputError as error:
            verdict = [(f"Not tested: {in_words(error)}", BAD)]
        self._verdicts[self._key] = verdict


def _sample(split: Split) -> str:
    return f" ({len(split.users):,} sampled users)" if split.is_sampled else ""


def _errors(name: str, split: Split, knn: KnnSettings) -> list[Span]:
    candidate = Candidate.of(name, "Testing on held-out ratings")
    mae, baseline, _, coverage = Experiment(split, knn, cutoffs=()).accuracy(candidate).values()
    if not coverage:
        return [(f"{name} could predict none of the held-out ratings.", BAD)]
    covered = f", coverage {coverage:.1%}" * (coverage < 0.9995)
    if mae > baseline * 1.001:
        advice = " Try b" * (name == "knn" and knn.centre == "mean")
        figures = f" MAE {mae:.3f} vs {baseline:.3f}{covered}{_sample(split)}.{advice}"
        return [(f"{name} is worse than plain averages:", f"bold {BAD}"), (figures, "")]
    return [(f"Held out{_sample(split)}: {name} has MAE {mae:.3f} (plain averages {baseline:.3f}){covered}", "")]


def _hits(name: str, split: Split, knn: KnnSettings) -> list[Span]:
    line_up = [Candidate.of(each, "Testing on held-out clicks") for each in (name, "pop")]
    results = list(Experiment(split, knn, cutoffs=(10,)).score(line_up))
    if failure := results[0].failure or results[1].failure:
        raise InputError(failure)
    own, popular = (each.rows[10]["ndcg"] for each in results)
    if own < popular:
        figures = f" nDCG@10 {own:.3f} vs {popular:.3f}{_sample(split)}."
        return [(f"{name} is worse than popularity:", f"bold {BAD}"), (figures, "")]
    return [(f"Held out{_sample(split)}: {name} has nDCG@10 {own:.3f} (popularity {popular:.3f})", "")]
