"""The three orders of kNN's recommendations."""

import numpy as np

from recsure.neighbours.evidence import Evidence
from recsure.neighbours.settings import KnnSettings
from recsure.reliability.predictor import Predictor
from recsure.top import top_rows


def best(predictor: Predictor, evidence: Evidence, settings: KnnSettings, n: int) -> Evidence:
    """Each profile's top n. Ties go to the higher reliability, then the higher prediction, then id order."""
    prediction, reliability = predictor.predictions(evidence), predictor.measure.reliability(evidence)
    if settings.sort == "balanced":
        pivot = np.minimum(evidence.profiles.rated.means, evidence.ratings.scale.mid)
        key = reliability**2 * (prediction - evidence.spread(pivot))
    else:
        key = (prediction if settings.sort == "prediction" else reliability).copy()
    key[(reliability < settings.min_reliability) | np.isnan(prediction)] = -np.inf
    return evidence.chosen(top_rows(evidence.starts, evidence.item, n, key, reliability, prediction))
