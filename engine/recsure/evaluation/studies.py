"""The study of a reliability measure: does it really order held-out predictions by their error?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from recsure.data.ratings import Ratings
from recsure.errors import InputError
from recsure.evaluation.accuracy import accuracy, error_terms
from recsure.evaluation.folds import Fold, Split
from recsure.evaluation.probe import Probe, directions
from recsure.evaluation.protocol import sorted_options
from recsure.evaluation.provenance import provenance
from recsure.evaluation.study_views import VIEWS, Findings, study_table
from recsure.io.load import Data, loaded
from recsure.models.knn.settings import KnnSettings
from recsure.models.own import imported, literal
from recsure.models.specs import split_spec
from recsure.pipeline import UserKNN
from recsure.reporting import records
from recsure.settings import listed
from recsure.uncertainty.calibrated_measure import Calibrated
from recsure.uncertainty.factors import Measure
from recsure.uncertainty.measures import NO_CONSTANTS, Paper, naive

MEASURES = ("paper", "naive", "calibrated")


def study(
    ratings: Ratings | Data, measures: Any = ("paper", "calibrated"), *, view: str = "summary", **options: Any
) -> pd.DataFrame:
    """One of the VIEWS, for each similarity and measure. A measure is a name, a dotted name or a Measure.

    The options are those of `Protocol` and `KnnSettings`; `similarity` may name several.
    """
    if view not in VIEWS:
        raise InputError(f"`view=` must be one of {', '.join(VIEWS)}, not {view!r}")
    similarities = listed(options.pop("similarity", None) or "pearson")
    protocol, test, knn = sorted_options(options)
    plan = Study([knn.changed(similarity=each) for each in similarities], measures)
    if view == "calibration" and "calibrated" not in plan.measures:
        raise InputError("the calibration view needs the measure calibrated")
    split = Split(loaded(ratings), protocol, test)
    findings = [found for of_similarity in plan.run(split) for found in of_similarity]
    table, of_reliability = (
        study_table(findings, view),
        [replace(each, directions={"reliability": True}) for each in findings],
    )
    table.attrs = {
        "kind": "study",
        "protocol": split.split_in_words,
        "provenance": provenance(split.ratings, protocol, knn, protocol=split.split_in_words),
        "charts": {name: records(study_table(of_reliability, name)) for name in ("curve", "calibration")},
    }
    return table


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
    def __init__(self, variants: Sequence[KnnSettings], measures: Any) -> None:
        self.variants, self.measures = variants, list(map(_checked, listed(measures)))
        if not self.measures:
            raise InputError(f"name at least one measure: {', '.join(MEASURES)}")
        self._fitted: dict[tuple[int, int], Measure] = {}

    def run(self, split: Split) -> Iterator[list[Findings]]:
        """For each similarity in turn, the findings for each measure. All use the first similarity's medians."""
        for settings in self.variants:
            folds = [self._on_fold(number, fold, settings) for number, fold in enumerate(split.folds())]
            yield [Findings.pooled(parts) for parts in zip(*folds, strict=True)]

    def _on_fold(self, number: int, fold: Fold, settings: KnnSettings) -> list[Findings]:
        limits, findings = fold.thresholds, []
        pipeline = UserKNN(relevant=limits.relevant, anti_relevant=limits.anti_relevant, **settings.given)
        predictor = pipeline.fit(fold.train).knn.predictor
        measures = [self._measure(place, number, pipeline) for place in range(len(self.measures))]
        tables = Probe(predictor, measures, fold).tables(f"Studying {settings.similarity}")
        for measure, pairs in zip(measures, tables, strict=True):
            constants = measure.constants(fold.train.scale) if isinstance(measure, Paper) else NO_CONSTANTS
            figures = accuracy(error_terms(pairs.error.to_numpy(), pairs.baseline_error.to_numpy()))
            figures = {"coverage": figures["coverage"], **figures, **constants._asdict()}
            pairs = pairs.dropna(subset="error")
            pairs = pairs.assign(liked=limits.liked(pairs.rating), disliked=limits.disliked(pairs.rating))
            findings.append(Findings(settings.similarity, measure.name, directions(measure), [pairs], [figures]))
        return findings

    def _measure(self, place: int, fold: int, pipeline: UserKNN) -> Measure:
        """A fold's medians are taken once. A calibration has none, and belongs to its predictor."""
        given, predictor = self.measures[place], pipeline.knn.predictor
        if given == "calibrated":
            return Calibrated(pipeline.calibration())
        if (fold, place) not in self._fitted:
            measure = given if isinstance(given, Measure) else naive() if given == "naive" else predictor.measure
            self._fitted[fold, place] = predictor.fitted(measure)
        return self._fitted[fold, place]
