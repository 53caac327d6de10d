"""The study of a reliability measure: does it really order held-out predictions by their error?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from recsure import work
from recsure.arrays import Array
from recsure.calibration.calibration import Calibration
from recsure.data.ratings import Ratings
from recsure.data.reading.load import Data, load
from recsure.errors import InputError
from recsure.evaluation.compare import sort_options
from recsure.evaluation.study_views import VIEWS, Findings
from recsure.evaluation.trial import Fold, Trial
from recsure.neighbours.settings import KnnSettings
from recsure.recommenders.spec import imported, split_spec
from recsure.reliability.framework import Measure
from recsure.reliability.measures import gamma, naive
from recsure.reliability.predictor import Predictor
from recsure.settings import listed

MEASURES = ("paper", "naive", "calibrated")
SUPPORT_LEVELS = (0.5, 0.7, 0.8)  # a factor that another one weights is also studied where that one is this high


def study(
    ratings: Ratings | Data, measures: Any = ("paper", "calibrated"), *, view: str = "summary", **options: Any
) -> pd.DataFrame:
    """One of the VIEWS, for each similarity and measure. A measure is a name, a dotted name or a Measure.

    The options are those of `TrialSettings` and `KnnSettings`; `similarity` may name several.
    """
    if view not in VIEWS:
        raise InputError(f"view must be one of {', '.join(VIEWS)}, not {view!r}")
    similarities = listed(options.pop("similarity", None) or "pearson")
    settings, test, knn = sort_options(options)
    plan = Study([KnnSettings.of(**knn, similarity=each) for each in similarities], measures)
    if view == "calibration" and "calibrated" not in plan.measures:
        raise InputError("the calibration view needs the measure calibrated")
    trial = Trial(ratings if isinstance(ratings, Ratings) else load(ratings), settings, test)
    table = VIEWS[view]([found for findings in plan.run(trial) for found in findings])
    table.attrs["protocol"] = trial.split_in_words
    return table


def _measure(given: Any) -> Measure | str:
    if isinstance(given, Measure) or given in MEASURES:
        return given
    if not isinstance(given, str) or "." not in given:
        raise InputError(f"unknown measure {given!r}; use {', '.join(MEASURES)}, or your own as my_module.my_measure")
    if not isinstance(found := imported(*split_spec(given)), Measure):
        raise InputError(f"{given} is not a recsure.Measure, nor a function that returns one")
    return replace(found, name=given)


class Study:
    def __init__(self, variants: Sequence[KnnSettings], measures: Any) -> None:
        self.variants, self.measures = variants, list(map(_measure, listed(measures)))
        if not self.measures:
            raise InputError(f"name at least one measure: {', '.join(MEASURES)}")
        self._fitted: dict[tuple[int, int], Measure] = {}

    def run(self, trial: Trial) -> Iterator[list[Findings]]:
        """For each similarity in turn, the findings for each measure. All use the first similarity's medians."""
        for settings in self.variants:
            folds = [self._on_fold(trial, number, fold, settings) for number, fold in enumerate(trial.folds())]
            yield [Findings.pooled(parts) for parts in zip(*folds, strict=True)]

    def _on_fold(self, trial: Trial, number: int, fold: Fold, settings: KnnSettings) -> list[Findings]:
        predictor = Predictor(fold.train, settings)
        calibration = Calibration(predictor, trial.thresholds) if "calibrated" in self.measures else None
        measures = []
        for place, given in enumerate(self.measures):
            if calibration and given == "calibrated":
                measures.append(calibration.measure())
                continue
            if (number, place) not in self._fitted:
                measure = given if isinstance(given, Measure) else naive() if given == "naive" else predictor.measure
                self._fitted[number, place] = predictor.fitted(measure)
            measures.append(self._fitted[number, place])
        probe = _Probe(predictor, measures, calibration, fold)
        blocks = list(
            work.map_blocks(_Probe.block, probe, fold.train.blocks(fold.users), f"Studying {settings.similarity}")
        )
        findings = []
        for place, measure in enumerate(measures):
            pairs = pd.DataFrame({name: np.concatenate([b[place][name] for b in blocks]) for name in blocks[0][place]})
            pairs = pairs.assign(
                liked=trial.thresholds.liked(pairs.rating), disliked=trial.thresholds.disliked(pairs.rating)
            )
            constants = {"coverage": pairs.error.notna().mean(), **_medians(measure, fold)}
            findings.append(
                Findings(
                    settings.similarity, measure.name, _directions(measure), [pairs.dropna(subset="error")], [constants]
                )
            )
        return findings


def _medians(measure: Measure, fold: Fold) -> dict[str, float]:
    if measure.name != "paper":
        return dict.fromkeys(("s_median", "v_median", "gamma"), np.nan)
    support, variance = (float(measure[name].median or 0) for name in ("support", "variance"))
    return {
        "s_median": support if support > 0 else 1.0,
        "v_median": variance,
        "gamma": gamma(variance, fold.train.scale),
    }


def _directions(measure: Measure) -> dict[str, bool]:
    """Everything that is studied, and whether more of it should mean a smaller error."""
    found = {"reliability": True, "raters": True}
    for factor in measure.factors:
        found[factor.name] = factor.positive
        if isinstance(factor.importance, str):
            found |= {f"{factor.name} ({factor.importance} ≥ {level})": factor.positive for level in SUPPORT_LEVELS}
    return found


@dataclass(frozen=True)
class _Probe:
    predictor: Predictor
    measures: Sequence[Measure]
    calibration: Calibration | None
    fold: Fold

    def block(self, users: Array) -> list[Mapping[str, Array]]:
        """For each measure, columns with a value per test rating. What is studied has the prefix `of `."""
        test = self.fold.test.take(users)
        evidence = self.predictor.evidence(self.fold.train.profiles(users), test)
        common = {
            "rating": test.value,
            "error": np.abs(self.predictor.predictions(evidence) - test.value),
            "baseline_error": np.abs(self.fold.baseline_estimates(users, test) - test.value),
            "of raters": evidence.raters,
        }
        tables: list[Mapping[str, Array]] = []
        for measure in self.measures:
            columns = common | {f"of {factor.name}": factor.values(evidence) for factor in measure.factors}
            if self.calibration and measure.name == "calibrated":
                columns |= self.calibration.figures(evidence)
                columns["of reliability"] = measure.factors[0].partial(columns["expected_error"], 0, evidence)  # type: ignore[misc]
            else:
                columns["of reliability"] = measure.reliability(evidence)
            for factor in measure.factors:
                for level in SUPPORT_LEVELS if isinstance(factor.importance, str) else ():
                    is_high = measure[str(factor.importance)].reliability(evidence) >= level
                    columns[f"of {factor.name} ({factor.importance} ≥ {level})"] = np.where(
                        is_high, columns[f"of {factor.name}"], np.nan
                    )
            tables.append(columns)
        return tables
