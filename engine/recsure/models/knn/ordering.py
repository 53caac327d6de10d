"""The order of recommendations: which of the shortlisted items come first."""

from collections.abc import Iterator

import numpy as np

from recsure._runtime.top import top_rows
from recsure.data.profiles import Profiles
from recsure.models.knn.likely import appeal, exposure
from recsure.models.knn.prediction import KnnPredictor
from recsure.models.knn.settings import ORDERS, KnnSettings
from recsure.models.knn.shortlist import merit, pivots, shortlists, star_of
from recsure.uncertainty.evidence import Evidence


def best(predictor: KnnPredictor, profiles: Profiles, settings: KnnSettings, n: int) -> Iterator[Evidence]:
    """Each profile's top n, a few profiles at a time.

    Ties go to the higher reliability, then the higher prediction, then id order.
    """
    for evidence in shortlists(predictor, profiles, settings, n):
        scale, likely = evidence.ratings.scale, predictor.likely
        prediction, reliability = predictor.guesses(evidence), predictor.measure.reliability(evidence)
        if settings.sort == "likely":
            exposed = exposure(evidence.support, likely.prior[evidence.item], likely.lift[evidence.item])
            key = exposed * appeal(evidence.ratings, prediction)
        else:
            pivot = evidence.spread(pivots(evidence.profiles, scale))
            key = merit(ORDERS.index(settings.sort), reliability, prediction, pivot, star_of(scale))
        key = np.where(reliability < settings.min_reliability, -np.inf, key)
        longest = min(n, evidence.pairs.counts.max(initial=1))
        ties = reliability, prediction / star_of(scale)
        yield evidence.chosen(top_rows(evidence.starts, evidence.item, longest, key, *ties))
