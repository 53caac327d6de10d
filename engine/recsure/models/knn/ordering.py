"""The order of recommendations: one of kNN's three, or another recommender's."""

from collections.abc import Iterator

import numpy as np

from recsure._runtime.top import top_rows
from recsure.data.profiles import Profiles, cut_blocks
from recsure.data.sparse import Sparse
from recsure.models.base import SCORES_AT_ONCE, Recommender
from recsure.models.knn.prediction import KnnPredictor
from recsure.models.knn.settings import ORDERS, KnnSettings
from recsure.models.knn.shortlist import merit, pivots, shortlists
from recsure.models.lists import ranked_lists
from recsure.uncertainty.evidence import Evidence


def best(predictor: KnnPredictor, profiles: Profiles, settings: KnnSettings, n: int) -> Iterator[Evidence]:
    """Each profile's top n, a few profiles at a time.

    Ties go to the higher reliability, then the higher prediction, then id order.
    """
    for evidence in shortlists(predictor, profiles, settings, n):
        prediction, reliability = predictor.predictions(evidence), predictor.measure.reliability(evidence)
        pivot = evidence.spread(pivots(evidence.profiles, evidence.ratings.scale))
        key = merit(ORDERS.index(settings.sort), reliability, prediction, pivot)
        key = np.where((reliability < settings.min_reliability) | np.isnan(prediction), -np.inf, key)
        longest = min(n, evidence.pairs.counts.max(initial=1))
        yield evidence.chosen(top_rows(evidence.starts, evidence.item, longest, key, reliability, prediction))


def ranked_by(
    ranker: Recommender, predictor: KnnPredictor, profiles: Profiles, least: float, n: int
) -> Iterator[Evidence]:
    """Another recommender's top n among the items that are reliable enough, a few profiles at a time."""
    reach = profiles.rated.width if least else n
    for rows in cut_blocks(np.arange(len(profiles)), np.full(len(profiles), reach), SCORES_AT_ONCE):
        few = profiles if len(rows) == len(profiles) else profiles.take(rows)
        lists = Sparse.of_lists(ranked_lists(ranker, few, reach), few.rated.width)
        if least:
            lists = lists.where(predictor.measure.reliability(predictor.evidence(few, lists)) >= least)
        yield predictor.evidence(few, lists.where(lists.positions() < n))
