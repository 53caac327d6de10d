"""User kNN fitted to ratings: profiles → neighbours → evidence → predictions and their reliability."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from recsure.arrays import Array, offsets, stable_order, tally
from recsure.data.centre import Centre
from recsure.data.profiles import Profiles, cut_blocks
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.neighbours.evidence import Evidence
from recsure.neighbours.gather import gather_candidates, gather_pairs
from recsure.neighbours.search import Likeness, Neighbours, search_for
from recsure.neighbours.settings import KnnSettings
from recsure.reliability.framework import Measure
from recsure.reliability.measures import paper
from recsure.work import checkpoint, map_blocks

SAMPLE, CLUSTER = 2000, 5  # known ratings that set the medians, and how many of them share a neighbour search
BASELINE_SUPPORT = 0.2  # around the baseline, this much support earns half of the neighbours' shift
CHUNK = 60_000  # candidates at a time: their arrays stay in the processor's cache


class Predictor:
    def __init__(self, ratings: Ratings, settings: KnnSettings, measure: Measure | None = None) -> None:
        ratings.require_range()
        self.ratings, self.settings = ratings, settings
        self.around_baseline = settings.centre == "baseline"
        self._search = search_for(ratings, Likeness.of(settings))
        self.centre = self._search.baseline or Centre.mean(ratings)
        self._deviations = self.centre.residuals_by_item(ratings)
        self.measure = self.fitted(measure or paper(settings.s_median, settings.v_median))

    @cached_property
    def _deviations_by_user(self) -> Sparse:
        return self.centre.residuals(self.ratings.by_user)

    def fitted(self, measure: Measure) -> Measure:
        """The measure with its medians taken from a sample in which every training rating is equally likely."""
        if measure.is_fitted:
            return measure
        rows = self.ratings.by_user
        entries = np.arange(min(len(rows.value), SAMPLE))
        if len(rows.value) > SAMPLE:
            random = np.random.default_rng(self.settings.seed)
            drawn = random.integers(len(rows.value), size=SAMPLE // CLUSTER)
            users = np.repeat(np.searchsorted(rows.starts, drawn, "right") - 1, CLUSTER)
            entries = np.sort(rows.starts[users] + random.integers(rows.counts[users]))
        users = np.searchsorted(rows.starts, entries, "right") - 1
        return measure.fitted(
            list(map_blocks(Predictor.evidence_for, self, self.pair_blocks(users, rows.index[entries])))
        )

    def neighbours(self, profiles: Profiles) -> Neighbours:
        return self._search.neighbours(profiles, self.settings.k)

    def pair_blocks(self, users: Array, items: Array) -> list[tuple[Array, Sparse]]:
        """Pairs that are sorted by user, as blocks of (users, a row of items for each)."""
        distinct, row = np.unique(users, return_inverse=True)
        wanted = Sparse.of(row, items, np.zeros(len(items)), (len(distinct), len(self.ratings.items)))
        blocks = cut_blocks(np.arange(len(distinct)), self.ratings.co_ratings[distinct])
        return [(distinct[block], wanted.take(block)) for block in blocks]

    def evidence_for(self, block: tuple[Array, Sparse]) -> Evidence:
        return self.evidence(self.ratings.profiles(block[0]), block[1])

    def evidence(self, profiles: Profiles, wanted: Sparse) -> Evidence:
        """For the items in each profile's row of `wanted`."""
        nearest, sums = self.neighbours(profiles).nearest, np.zeros((len(wanted.index), 4))
        room = tally("weights", 1, nearest.width, np.float64)[0], np.empty(nearest.counts.max(initial=0) + 1, np.uint64)
        gather_pairs(nearest.arrays, wanted.starts, wanted.index, self._deviations.arrays, *room, sums)
        return self._evidence(profiles, nearest, wanted.starts, wanted.index, sums.T.copy())

    def candidates(self, profiles: Profiles) -> Iterator[Evidence]:
        """For every item that a profile has not rated and that has a prediction, a few profiles at a time."""
        ratings, nearest = self.ratings, self.neighbours(profiles).nearest
        order = stable_order(nearest.index)
        order = order[stable_order(nearest.rows()[order])]
        by_number = Sparse(nearest.starts, nearest.index[order], nearest.value[order], nearest.width)
        always = ratings.offered if self.around_baseline else np.zeros(0, bool)
        most = np.clip(nearest.sums(ratings.by_user.counts[nearest.index]), len(always), len(ratings.items))
        for rows in cut_blocks(np.arange(len(profiles)), most, CHUNK):
            checkpoint()
            few, room = profiles.take(rows), int(most[rows].sum()) + 1
            starts, items, sums = offsets(rows * 0), np.empty(room, np.uint32), np.empty((4, room))
            gather_candidates(
                by_number.take(rows).arrays, few.rated.arrays, self._deviations_by_user.arrays, always,
                tally("evidence", len(ratings.items), 4, np.float64), starts, items, sums,
            )  # fmt: skip
            yield self._evidence(few, nearest.take(rows), starts, items[: starts[-1]], sums[:, : starts[-1]])

    def _evidence(self, profiles: Profiles, nearest: Sparse, starts: Array, items: Array, sums: Array) -> Evidence:
        return Evidence(self.ratings, self._deviations, profiles, nearest, self.settings.k, starts, items, sums)

    def expected(self, evidence: Evidence) -> Array:
        """The centre of each pair: what is predicted before the neighbours are heard."""
        own = evidence.spread(self.centre.of_profiles(evidence.profiles.rated))
        return own + self.centre.of_item.take(evidence.item) if self.around_baseline else own

    def shifts(self, evidence: Evidence) -> Array:
        """What the neighbours add to the centre; NaN where there is no prediction."""
        if not self.around_baseline:
            return evidence.shift
        known = evidence.spread(evidence.profiles.rated.counts > 0) & self.ratings.offered[evidence.item]
        return np.where(known, evidence.sums[2] / (evidence.support + BASELINE_SUPPORT), np.nan)

    def predictions(self, evidence: Evidence) -> Array:
        scale = self.ratings.scale
        return np.clip(self.expected(evidence) + self.shifts(evidence), scale.low, scale.high)
