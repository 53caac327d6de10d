"""The study of a reliability measure: does it really order held-out predictions by their error?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from recsure._runtime import work
from recsure.data.ratings import NO_RATINGS, Ratings
from recsure.errors import InputError
from recsure.evaluation.accuracy import accuracy, error_terms
from recsure.evaluation.folds import Fold, Split
from recsure.evaluation.list_studies import ListStudy, grouped, hit_summary
from recsure.evaluation.probe import Probe, directions
from recsure.evaluation.protocol import sorted_options
from recsure.evaluation.provenance import provenance
from recsure.evaluation.study_views import VIEWS, Findings, study_table
from recsure.io.load import Data, loaded
from recsure.models.knn.settings import KnnSettings
from recsure.models.own import fresh, imported, is_model, literal
from recsure.models.specs import split_spec
from recsure.pipeline.answers import Pipeline
from recsure.reporting import records
from recsure.reporting.text import losing_to_averages
from recsure.settings import listed
from recsure.uncertainty.calibrated_measure import Calibrated
from recsure.uncertainty.factors import Measure
from recsure.uncertainty.measures import NO_CONSTANTS, Paper, naive

MEASURES = ("paper", "naive", "calibrated")
LIST_VIEWS = ("risk", "listed")


def study(
    ratings: Ratings | Data, measures: Any = None, *, recommender: Any = "knn", view: str = "summary", **options: Any
) -> pd.DataFrame:
    """One of the VIEWS, for each similarity and measure, or one of the LIST_VIEWS. A measure is a name, a dotted name
    or a Measure. Of a recommender other than kNN, only the calibration can be studied; on clicks, that is `p_hit`.

    The options are those of `Protocol` and `KnnSettings`; `similarity` may name several.
    """
    if view not in (*VIEWS, *LIST_VIEWS):
        raise InputError(f"`view=` must be one of {', '.join((*VIEWS, *LIST_VIEWS))}, not {view!r}")
    similarities = listed(options.pop("similarity", None) or [None])
    protocol, test, knn = sorted_options(options)
    plan = Study([knn.changed(similarity=each) for each in similarities], measures, recommender)
    if view == "calibration" and "calibrated" not in plan.measures:
        raise InputError("the calibration view needs the measure calibrated")
    ratings = loaded(ratings)
    with work.meanwhile(lambda: ratings.checksum):
        split = Split(ratings, protocol, test)
    charts = {}
    if view in LIST_VIEWS or split.ratings.feedback == "clicks":
        table = plan.of_lists(split, view)
        if view != "summary":
            charts["risk" if view == "risk" else "calibration"] = records(table.assign(recommender=plan.name))
    else:
        findings = [found for stage in plan.run(split) for found in stage]
        table, of_reliability = (
            study_table(findings, view),
            [replace(f, directions={"reliability": True}) for f in findings],
        )
        charts = {name: records(study_table(of_reliability, name)) for name in ("curve", "calibration")}
        for sentence in poor_predictors(findings):
            work.note(sentence)
    origins = provenance(split.ratings, protocol, knn, protocol=split.split_in_words)
    table.attrs = {"kind": "study", "protocol": split.split_in_words, "provenance": origins, "charts": charts}
    return table


def poor_predictors(findings: Sequence[Findings]) -> list[str]:
    means = {each.name: pd.DataFrame(list(each.constants)).mean() for each in findings}
    return losing_to_averages((name, figures.mae, figures.baseline_mae) for name, figures in means.items())


def _checked(given: Any) -> Measure | str:
    if isinstance(given, Measure) or given in MEASURES:
        return given
    if not isinstance(given, str) or "." not in given:
        raise InputError(f"unknown measure {given!r}; use {', '.join(MEASURES)}, or your own as my_module.my_measure")
    name, parameters = split_spec(given)
    if not isinstance(found := imported(name, {key: literal(text) for key, text in parameters.items()}), Measure):
        raise InputError(f"{given} is not a recsure.Measure, nor a function that returns one")
    return replace(found, name=given)


class Study:
    def __init__(self, variants: Sequence[KnnSettings], measures: Any = None, recommender: Any = "knn") -> None:
        self.variants, self._recommender = variants, recommender
        self._sample = Pipeline.of(self._fresh(), **variants[0].given)
        self.name = repr(self._sample)
        self.is_of_knn = self._sample.predictor is self._sample.knn and not self._sample.borrows_predictor
        usual = ("paper", "calibrated") if self.is_of_knn else ("calibrated",)
        self.measures = list(map(_checked, listed(usual if measures is None else measures)))
        if not self.measures:
            raise InputError(f"name at least one measure: {', '.join(MEASURES)}")
        if not self.is_of_knn and (self.measures != ["calibrated"] or len(variants) > 1):
            raise InputError(f"{self._sample} has no neighbours: its only measure is calibrated, under one similarity")
        self._fitted: dict[tuple[int, int], Measure] = {}

    def _fresh(self) -> Any:
        return fresh(self._recommender) if is_model(self._recommender) else self._recommender

    def _pipeline(self, fold: Fold, settings: KnnSettings) -> Pipeline:
        return Pipeline.of(self._fresh(), **fold.classes, **settings.given).fit(fold.train)

    def lists(self, split: Split) -> ListStudy:
        if len(self.variants) > 1:
            raise InputError("lists are studied under one `similarity=` at a time")
        return ListStudy(split, lambda fold: self._pipeline(fold, self.variants[0]))

    def of_lists(self, split: Split, view: str) -> pd.DataFrame:
        is_of_clicks = split.ratings.feedback == "clicks"
        if is_of_clicks and view not in ("summary", "calibration", "listed"):
            raise InputError(f"{NO_RATINGS}. The views summary and calibration study the chance of a hit")
        if view == "risk":
            return self.lists(split).risk()
        outcomes = self.lists(split).outcomes()
        table = hit_summary(outcomes) if view == "summary" else grouped(outcomes)
        table.insert(0, "figure", "p_hit" if is_of_clicks else "p_dislike")
        table.insert(0, "recommender", self.name)
        return table

    def run(self, split: Split) -> Iterator[list[Findings]]:
        """For each similarity in turn, the findings for each measure. All use the first similarity's medians."""
        if self._sample.borrows_predictor:
            raise InputError(f'{self._sample} predicts no ratings. `view="risk"` and `view="listed"` study its lists')
        for settings in self.variants:
            if self.is_of_knn and self.measures == ["calibrated"]:
                settings = settings.without_medians()
            folds = [self._on_fold(number, fold, settings) for number, fold in enumerate(split.folds())]
            yield [Findings.pooled(parts) for parts in zip(*folds, strict=True)]

    def _on_fold(self, number: int, fold: Fold, settings: KnnSettings) -> list[Findings]:
        limits, pipeline, findings = fold.thresholds, self._pipeline(fold, settings), []
        measures = [self._measure(place, number, pipeline) for place in range(len(self.measures))]
        subject = {"similarity": pipeline.settings.similarity} if self.is_of_knn else {"recommender": repr(pipeline)}
        tables = Probe(pipeline, measures, fold).tables(f"Studying {next(iter(subject.values()))}")
        for measure, pairs in zip(measures, tables, strict=True):
            figures = accuracy(error_terms(pairs.error.to_numpy(), pairs.baseline_error.to_numpy()))
            figures = {"coverage": figures["coverage"], **figures}
            if self.is_of_knn:
                figures |= (
                    measure.constants(fold.train.scale) if isinstance(measure, Paper) else NO_CONSTANTS
                )._asdict()
            pairs = pairs.dropna(subset="error")
            pairs = pairs.assign(liked=limits.liked(pairs.rating), disliked=limits.disliked(pairs.rating))
            studied = {name: up for name, up in directions(measure).items() if self.is_of_knn or name != "raters"}
            findings.append(Findings(subject, measure.name, studied, [pairs], [figures]))
        return findings

    def _measure(self, place: int, fold: int, pipeline: Pipeline) -> Measure:
        """A fold's medians are taken once. A calibration has none, and belongs to its predictor."""
        given, predictor = self.measures[place], pipeline.knn.predictor
        if given == "calibrated":
            return Calibrated(pipeline.calibration())
        if (fold, place) not in self._fitted:
            measure = given if isinstance(given, Measure) else naive() if given == "naive" else predictor.measure
            self._fitted[fold, place] = predictor.fitted(measure)
        return self._fitted[fold, place]
