"""User kNN fitted to ratings: profiles → neighbours → evidence → predictions and their reliability."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from recsure._runtime.array_cache import ArrayCache
from recsure._runtime.arrays import Array
from recsure._runtime.jit import step
from recsure._runtime.work import current, map_blocks
from recsure.data.baseline import Baseline
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.models.knn import plain
from recsure.models.knn.gather import evidence_for_pairs, gather_pairs
from recsure.models.knn.likely import likely_for
from recsure.models.knn.links import Links
from recsure.models.knn.search import Neighbours, Similarity, search_for
from recsure.models.knn.settings import KnnSettings
from recsure.uncertainty.evidence import Evidence
from recsure.uncertainty.factors import Measure
from recsure.uncertainty.measures import paper, support_alone

SAMPLE = 2000  # known ratings that set the medians
SAMPLE_BLOCK = 6_000_000  # co-ratings: few, so that the threads finish together
CLUSTERS, USUAL_CLUSTER = {"blend": 10}, 5  # how many of them share a search: a first launch waits for the default's
KEPT_FOR, KEPT_BYTES = range(SAMPLE + 1, 5_000_000), 1_000_000  # of more ratings, the checksum would delay the answer
# Around the baseline, this much support earns half of the neighbours' shift. Similarities differ in size.
HALF_SUPPORT = {"blend": 0.15, "pearson": 0.2, "constrained": 1.0, "msd": 3.0}
USUAL_HALF_SUPPORT = 0.3


@step
def predicted(centre: Any, pull: Any, support: Any, damping: float, low: float, high: float) -> Any:
    """For numbers or arrays. The pull is Σ sim·d."""
    return np.minimum(np.maximum(centre + pull / (support + damping), low), high)


class KnnPredictor:
    def __init__(self, ratings: Ratings, settings: KnnSettings, measure: Measure | None = None) -> None:
        self.ratings, self.settings, self.predicts = ratings, settings, ratings.feedback != "clicks"
        self.around_baseline = settings.centre == "baseline"
        self.half_support = HALF_SUPPORT.get(settings.similarity, USUAL_HALF_SUPPORT)
        self.damping = self.half_support * self.around_baseline
        self._search = search_for(ratings, Similarity.of(settings))
        if self.around_baseline:
            self.centre, self._deviations = ratings.baseline, ratings.residuals_by_item
        else:
            self.centre = Baseline.user_means(len(ratings.items))
            self._deviations = self.centre.residuals_by_item(ratings.by_user, ratings.by_item)
        usual = paper(settings.s_median, settings.v_median) if self.predicts else support_alone(settings.s_median)
        is_kept = current().keeps_medians and not (measure or usual.is_fitted) and len(ratings) in KEPT_FOR
        self.measure = self._fitted_once(usual) if is_kept else self.fitted(measure or usual)
        self.likely = likely_for(ratings, self.half_support)

    @cached_property
    def deviations_by_user(self) -> Sparse:
        return self.centre.residuals(self.ratings.by_user)

    def fitted(self, measure: Measure) -> Measure:
        """The measure with its medians taken from a sample in which every training rating is equally likely."""
        if measure.is_fitted:
            return measure
        rows = self.ratings.by_user
        entries = np.arange(min(len(rows.value), SAMPLE))
        if len(rows.value) > SAMPLE:
            random = np.random.default_rng(self.settings.seed)
            cluster = CLUSTERS.get(self.settings.similarity, USUAL_CLUSTER)
            drawn = random.integers(len(rows.value), size=SAMPLE // cluster)
            users = np.repeat(np.searchsorted(rows.starts, drawn, "right") - 1, cluster)
            entries = np.sort(rows.starts[users] + random.integers(rows.counts[users]))
        users = np.searchsorted(rows.starts, entries, "right") - 1
        blocks = self.ratings.pair_blocks(users, rows.index[entries], SAMPLE_BLOCK)
        is_small = self._search.is_small_job(self.ratings.co_ratings[np.unique(users)])
        return measure.fitted(list(map_blocks(KnnPredictor._evidence_for, self, [(*b, is_small) for b in blocks])))

    def _fitted_once(self, measure: Measure) -> Measure:
        """With medians from the cache, the first answer waits for no kernel."""
        cache, ratings = ArrayCache("medians", KEPT_BYTES), self.ratings
        words = repr((ratings.checksum, ratings.feedback, self.settings.without_order(), np.__version__))
        if kept := cache.find(words):
            return replace(measure, factors=[replace(each, median=kept[each.name].item()) for each in measure.factors])
        measure = self.fitted(measure)
        cache.keep(words, {factor.name: np.array(factor.median) for factor in measure.factors})
        return measure

    def neighbours(self, profiles: Profiles) -> Neighbours:
        return self._search.neighbours(profiles, self.settings.k)

    def _evidence_for(self, block: tuple[Array, Sparse, bool]) -> Evidence:
        users, wanted, is_small = block
        return self.evidence(replace(self.ratings.profiles(users), is_small_job=is_small), wanted)

    def evidence(self, profiles: Profiles, wanted: Sparse) -> Evidence:
        """The evidence for the items in each profile's row of `wanted`."""
        nearest = self.neighbours(profiles).nearest
        if (self, wanted) not in profiles.memo:
            gather = plain.evidence_for_pairs if profiles.can_do_without(gather_pairs) else evidence_for_pairs
            profiles.memo[self, wanted] = gather(nearest, wanted, self._deviations)
        return self.evidence_of(profiles, nearest, wanted.starts, wanted.index, profiles.memo[self, wanted])

    def evidence_without_neighbours(self, profiles: Profiles, wanted: Sparse) -> Evidence:
        """As `evidence`, but a profile's neighbours may be left out if none of them rated what is wanted."""
        if self._search in profiles.memo or not (links := self._links):
            return self.evidence(profiles, wanted)
        rated = profiles.rated
        linked = replace(profiles, rated=rated.where(rated.spread(links.reach(rated, wanted))), memo={})
        return replace(self.evidence(linked, wanted), profiles=profiles)

    @cached_property
    def _links(self) -> Links | None:
        return Links.of(self.ratings)

    def evidence_of_items(self, profile: Profiles, items: Array) -> Evidence:
        """The evidence for one profile and these item numbers."""
        return self.evidence(profile, Sparse.of_lists(items[None], len(self.ratings.items)))

    def evidence_of(self, profiles: Profiles, nearest: Sparse, starts: Array, items: Array, sums: Array) -> Evidence:
        """From a kernel's output, which has a row of sums per pair."""
        k = self.settings.k
        return Evidence(self.ratings, self._deviations, profiles, nearest, k, starts, items, sums.T.copy())

    def expected(self, evidence: Evidence) -> Array:
        """The centre of each pair: what is predicted before the neighbours are heard."""
        return self.centre.estimates(evidence.profiles.rated, evidence.pairs)

    def shifts(self, evidence: Evidence) -> Array:
        """What the neighbours add to the centre, before clipping; NaN where there is no prediction."""
        return self._where_known(self._added_to(0.0, evidence, -np.inf, np.inf), evidence)

    def guesses(self, evidence: Evidence) -> Array:
        """The predictions, and the baseline where an id has no training rating."""
        return self._added_to(self.expected(evidence), evidence, self.ratings.scale.low, self.ratings.scale.high)

    def predictions(self, evidence: Evidence) -> Array:
        return self._where_known(self.guesses(evidence), evidence)

    def _added_to(self, centre: Any, evidence: Evidence, low: float, high: float) -> Array:
        with np.errstate(invalid="ignore"):
            return predicted(centre, evidence.sums[2], evidence.support, self.damping, low, high)

    def _where_known(self, values: Array, evidence: Evidence) -> Array:
        is_known = evidence.spread(evidence.profiles.rated.counts > 0) & self.ratings.candidates[evidence.item]
        return np.where(is_known & self.predicts, values, np.nan)
