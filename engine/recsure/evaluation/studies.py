"""The study of a reliability measure: does it really order held-out predictions by their error?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from recsure.data.ratings import Ratings
from recsure.data.scale import Thresholds
from recsure.errors import InputError
from recsure.evaluation.experiment import sort_options
from recsure.evaluation.folds import Fold, Split
from recsure.evaluation.probe import Probe, directions
from recsure.evaluation.study_views import VIEWS, Findings
from recsure.io.load import Data, loaded
from recsure.models.knn.prediction import Predictor
from recsure.models.knn.settings import KnnSettings
from recsure.models.spec import imported, split_spec
from recsure.settings import listed
from recsure.uncertainty.calibrated_measure import Calibrated
from recsure.uncertainty.calibration import Calibration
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
        raise InputError(f"view must be one of {', '.join(VIEWS)}, not {view!r}")
    similarities = listed(options.pop("similarity", None) or "pearson")
    settings, test, knn = sort_options(options)
    plan = Study([KnnSettings(**knn, similarity=each) for each in similarities], measures)
    if view == "calibration" and "calibrated" not in plan.measures:
        raise InputError("the calibration view needs the measure calibrated")
    trial = Split(loaded(ratings), settings, test)
    table = VIEWS[view]([found for findings in plan.run(trial) for found in findings])
    table.attrs["protocol"] = trial.split_in_words
    return table


def _checked(given: Any) -> Measure | str:
    if isinstance(given, Measure) or given in MEASURES:
        return given
    if not isinstance(given, str) or "." not in given:
        raise InputError(f"unknown measure {given!r}; use {', '.join(MEASURES)}, or your own as my_module.my_measure")
    if not isinstance(found := imported(*split_spec(given)), Measure):
        raise InputError(f"{given} is not a recsure.Measure, nor a function that returns one")
    return replace(found, name=given)


class Study:
    def __init__(self, variants: Sequence[KnnSettings], measures: Any) -> None:
        self.variants, self.measures = variants, list(map(_checked, listed(measures)))
        if not self.measures:
            raise InputError(f"name at least one measure: {', '.join(MEASURES)}")
        self._fitted: dict[tuple[int, int], Measure] = {}

    def run(self, trial: Split) -> Iterator[list[Findings]]:
        """For each similarity in turn, the findings for each measure. All use the first similarity's medians."""
        for settings in self.variants:
            folds = [self._on_fold(trial, number, fold, settings) for number, fold in enumerate(trial.folds())]
            yield [Findings.pooled(parts) for parts in zip(*folds, strict=True)]

    def _on_fold(self, trial: Split, number: int, fold: Fold, settings: KnnSettings) -> list[Findings]:
        predictor, limits, findings = Predictor(fold.train, settings), trial.thresholds, []
        measures = [self._measure(place, number, predictor, limits) for place in range(len(self.measures))]
        tables = Probe(predictor, measures, fold).tables(f"Studying {settings.similarity}")
        for measure, pairs in zip(measures, tables, strict=True):
            constants = measure.constants(fold.train.scale) if isinstance(measure, Paper) else NO_CONSTANTS
            figures = {"coverage": pairs.error.notna().mean(), **constants._asdict()}
            pairs = pairs.dropna(subset="error")
            pairs = pairs.assign(liked=limits.liked(pairs.rating), disliked=limits.disliked(pairs.rating))
            findings.append(Findings(settings.similarity, measure.name, directions(measure), [pairs], [figures]))
        return findings

    def _measure(self, place: int, fold: int, predictor: Predictor, thresholds: Thresholds) -> Measure:
        """A fold's medians are taken once. A calibration has none, and belongs to its predictor."""
        given = self.measures[place]
        if given == "calibrated":
            return Calibrated(Calibration(predictor, thresholds))
        if (fold, place) not in self._fitted:
            measure = given if isinstance(given, Measure) else naive() if given == "naive" else predictor.measure
            self._fitted[fold, place] = predictor.fitted(measure)
        return self._fitted[fold, place]
