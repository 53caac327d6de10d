"""The order of recommendations: one of kNN's three, or another recommender's."""

from collections.abc import Iterator

import numpy as np

from recsure.data.profiles import Profiles, cut_blocks
from recsure.data.sparse import Sparse
from recsure.neighbours.evidence import Evidence
from recsure.neighbours.settings import KnnSettings
from recsure.recommenders.base import SCORES_AT_ONCE, Recommender
from recsure.recommenders.lists import ranked_lists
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
    n = min(n, np.diff(evidence.starts).max(initial=1))
    return evidence.chosen(top_rows(evidence.starts, evidence.item, n, key, reliability, prediction))


def ranked_by(
    ranker: Recommender, predictor: Predictor, profiles: Profiles, least: float, n: int
) -> Iterator[Evidence]:
    """Another recommender's top n among the items that are reliable enough, a few profiles at a time."""
    reach = profiles.rated.width if least else n
    for rows in cut_blocks(np.arange(len(profiles)), np.full(len(profiles), reach), SCORES_AT_ONCE):
        few = profiles if len(rows) == len(profiles) else profiles.take(rows)
        lists = Sparse.of_lists(ranked_lists(ranker, few, reach), few.rated.width)
        if least:
            lists = lists.where(predictor.measure.reliability(predictor.evidence(few, lists)) >= least)
        yield predictor.evidence(few, lists.where(lists.positions() < n))
