"""Each profile's k nearest neighbours."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import call
from typing import Any, NamedTuple

import numpy as np

from recsure._runtime.arrays import Array, offsets, tally
from recsure._runtime.jit import is_stored, kernel
from recsure._runtime.top import GRAIN, Room, room_for, select
from recsure._runtime.work import map_blocks, map_here
from recsure.data.profiles import Profiles, cut_blocks
from recsure.data.ratings import Ratings
from recsure.data.scale import Scale
from recsure.data.sparse import Arrays, Sparse
from recsure.models.knn import contenders, plain, table
from recsure.models.knn.crossed import crossed_sums, tables_for
from recsure.models.knn.dots import DotRoom, Dots, dot_sums, dots_for
from recsure.models.knn.formulas import BLEND, COSINE, SPEARMAN, Formula, origin_of, similarities
from recsure.models.knn.general import general_sums
from recsure.models.knn.offset import NOISE, Offsets, offset_sums, pays_to_offset
from recsure.models.knn.packed import MOST_STEPS, Packed, pack, packed_sums, pays_to_pack
from recsure.models.knn.ranked import places, ranked_sums
from recsure.models.knn.settings import SIMILARITIES, KnnSettings

EXACT = 1e-24  # the rounding noise of a squared spread, where equal values cancel exactly
# The co-ratings on levels that SciPy adds up in the time of loading a kernel, and in that of compiling it.
TINY_JOB, SMALL_JOB = 50_000_000, 650_000_000
LEAST_SPARED, SPARED_PER_RATING = 1_000_000, 1  # co-ratings that pay for loading a kernel, and for the sort
SLOWER = 20  # any other co-rating, or a user's similarity, costs NumPy this many of those


@dataclass(frozen=True, eq=False)
class Neighbours:
    """A row of up to k (user, similarity) per profile, nearest first, and the items in common for each entry."""

    nearest: Sparse
    overlap: Array
    k: int

    def first(self, k: int) -> Neighbours:
        if k == self.k:
            return self
        keep = self.nearest.positions() < k
        return Neighbours(self.nearest.where(keep), self.overlap[keep], k)

    @classmethod
    def stacked(cls, parts: list[Neighbours]) -> Neighbours:
        overlap = np.concatenate([part.overlap for part in parts])
        return cls(Sparse.stacked([part.nearest for part in parts]), overlap, parts[0].k)

    def take(self, rows: Array) -> Neighbours:
        return Neighbours(self.nearest.take(rows), self.nearest.valued(self.overlap).take(rows).value, self.k)


class Plan(NamedTuple):
    """A block of profiles, and how to gather the sums of each. All ways but level by level give the same bits."""

    users: Array
    given: Sparse  # their ratings
    rated: Sparse  # what is compared: the ratings, or what the baseline leaves
    co_ratings: Array
    by_level: Array
    by_contenders: Array

    def take(self, rows: Array) -> Plan:
        return Plan(*(each.take(rows) for each in self))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Similarity:
    """What decides who is near: everything but k."""

    name: str
    shrink: float = 0
    min_overlap: int = 1
    of_items: bool = False
    on_residuals: bool = False  # compare what the baseline leaves, instead of the ratings

    @classmethod
    def of(cls, knn: KnnSettings) -> Similarity:
        on_residuals = knn.centre == "baseline" and knn.similarity in ("pearson", "blend")
        return cls(knn.similarity, knn.shrink, knn.min_overlap, on_residuals=on_residuals)


def search_for(ratings: Ratings, similarity: Similarity) -> Search:
    """Models that differ only in k get the same search, and so share its results."""
    return ratings.shared.get(similarity, lambda: Search(ratings, similarity))


class Search:
    def __init__(self, ratings: Ratings, similarity: Similarity) -> None:
        kind = SIMILARITIES.index(similarity.name)
        scale = ratings.scale if ratings.scale.range else Scale(0, 1)  # a click is the top of two levels
        self._rows = ratings.by_item if similarity.of_items else ratings.by_user
        tasks: list[Callable[[], Any]] = [
            partial(pack, self._rows, scale, kind),
            lambda: ratings.by_user if similarity.of_items else ratings.by_item,
        ]
        self._packed: Packed | None
        self._packed, self._raters = map_here(call, tasks)
        self._baseline = ratings.baseline if similarity.on_residuals else None
        self._raters = ratings.residuals_by_item if self._baseline else self._raters
        self._item_levels = None
        if self._baseline and self._packed:
            self._item_levels = (self._baseline.of_item - scale.low) / self._packed.unit
        if kind == SPEARMAN:
            self._raters = self._packed.levels(self._raters) if self._packed else places(self._rows).transposed()
        unit = self._packed.unit if self._packed else scale.range
        flat = NOISE if self._baseline and self._packed else EXACT
        numbers = origin_of(kind, scale), unit, scale.range / unit, similarity.shrink, similarity.min_overlap
        self._formula = Formula(kind, *map(float, (*numbers, flat)))
        self._sizes = self._sizes_of(self._rows)
        self._dots = dots_for(self._packed, self._sizes, self._formula) if self._packed else None
        self._rater_counts = self._raters.counts.astype(np.float64)
        self._table = None if self._packed or kind == SPEARMAN else table.Table.of(self._raters, self._formula)
        self._everyone = np.arange(len(self._rows), dtype=np.uint32)
        self._spared = 0.0  # by contenders, in all blocks so far, had they been picked out. It changes no result

    def _sizes_of(self, rows: Sparse) -> Array:
        if self._formula.kind != COSINE:
            return np.sqrt(rows.counts) if self._formula.kind == BLEND else rows.counts.astype(np.float64)
        return np.sqrt(rows.sums((rows.value - self._formula.origin) ** 2)) / self._formula.unit

    def is_small_job(self, co_ratings: Array) -> bool:
        """Whether NumPy would be done with profiles of these co-ratings before the kernel had started."""
        of_users = SLOWER * np.minimum(co_ratings, len(self._everyone))
        cost = np.sum(co_ratings + of_users if self._packed else SLOWER * co_ratings)
        return bool(cost <= TINY_JOB or (cost <= SMALL_JOB and not is_stored(_search.__name__)))

    def neighbours(self, profiles: Profiles, k: int) -> Neighbours:
        if self not in profiles.memo or profiles.memo[self].k < k:
            is_plain = profiles.can_do_without(_search) and self._formula.kind != SPEARMAN
            plan = self._plan(profiles.users, profiles.rated, is_plain)
            profiles.memo[self] = self._find_plainly(plan, k) if is_plain else self._find(plan, k)
        return profiles.memo[self].first(k)

    def neighbours_of_all(self, k: int) -> Neighbours:
        return self._of_rows(np.arange(len(self._rows)), self._rows, k, "Finding neighbours")

    def neighbours_of(self, rows: Array, k: int) -> Neighbours:
        return self._of_rows(rows, self._rows.take(rows), k)

    def _of_rows(self, rows: Array, rated: Sparse, k: int, doing: str = "") -> Neighbours:
        blocks = [(block, k) for block in cut_blocks(rows, rated.sums_of(self._rater_counts))]
        return Neighbours.stacked(list(map_blocks(Search._find_rows, self, blocks, doing)))

    def _find_rows(self, block: tuple[Array, int]) -> Neighbours:
        return self._find(self._plan(block[0], self._rows.take(block[0])), block[1])

    def _plan(self, own_users: Array, given: Sparse, is_plain: bool = False) -> Plan:
        rated = self._baseline.residuals(given) if self._baseline else given
        co_ratings, users = rated.sums_of(self._rater_counts), len(self._everyone)
        by_level = by_contenders = np.zeros(len(rated), bool)
        if self._formula.kind != SPEARMAN:
            by_contenders = contenders.suits(rated, co_ratings, self._raters, self._formula)
        if self._dots and not is_plain:  # they are quicker than contenders, unless those spare most of the walk
            by_contenders &= contenders.has_hub(rated, co_ratings, self._raters)
            by_level = self._dots.packed.has_levels_of(given) & ~by_contenders
        elif self._formula.kind != SPEARMAN and self._packed:
            pays = pays_to_offset if self._baseline else partial(pays_to_pack, batch=self._packed.batch)
            by_level = pays(rated, co_ratings, users) & self._packed.has_levels_of(given) & ~by_contenders
        return Plan(own_users, given, rated, co_ratings, by_level, by_contenders)

    def _find_plainly(self, plan: Plan, k: int) -> Neighbours:
        (own_users, given, rated, co_ratings, by_level, _), formula, found = plan, self._formula, []
        ones, of_everyone = np.ones(int(co_ratings.max())), np.empty((6, len(self._everyone)))
        for row, own_size in enumerate(self._sizes_of(rated)):
            own = rated.span(row)
            if self._packed and by_level[row]:
                users, sums = self._everyone, of_everyone
                plain.level_sums(
                    given.index[own], given.value[own], self._packed, self._item_levels, formula, ones, sums
                )
            else:
                users, sums = plain.any_sums(rated.index[own], rated.value[own], self._raters, formula)
            found.append(plain.nearest(users, sums, own_users[row], own_size, self._sizes.take(users), formula, k))
        index, similarity, overlap = map(np.concatenate, zip(*found, strict=True))
        starts = offsets(np.array([len(each[0]) for each in found]))
        return Neighbours(Sparse(starts, index, similarity, len(self._everyone)), overlap, k)

    @cached_property
    def _ranking(self) -> contenders.Ranking:
        return contenders.ranking_of(self._raters, self._sizes, self._formula)

    def _find(self, plan: Plan, k: int) -> Neighbours:
        """Contenders take a sort of all ratings, so they are picked out only once they would have saved as much."""
        if self._table is not None:
            cuts = range(table.PROFILES, len(plan.users), table.PROFILES)
            parts = map(plan.take, np.split(np.arange(len(plan.users)), cuts))
            return Neighbours.stacked([self._find_in(self._table, part, k) for part in parts])
        spared = np.maximum(plan.co_ratings - 2 * k * plan.rated.counts, 0) @ plan.by_contenders
        self._spared += spared
        has_paid = self._spared >= max(LEAST_SPARED, SPARED_PER_RATING * len(self._raters.index))
        if not has_paid or spared < plan.co_ratings.sum() / 4:
            return self._find_among(self._raters, plan, k)
        few, rest = np.flatnonzero(plan.by_contenders), np.flatnonzero(~plan.by_contenders)
        some = plan.take(few)
        raters = contenders.contenders(some.rated, self._ranking, k)
        rated = replace(some.rated, index=np.arange(len(raters), dtype=np.uint32), width=len(raters))
        found = self._find_among(raters, some._replace(rated=rated, co_ratings=rated.sums(raters.counts)), k)
        if not len(rest):
            return found
        return Neighbours.stacked([found, self._find_among(self._raters, plan.take(rest), k)]).take(
            np.argsort([*few, *rest])
        )

    def _find_in(self, full: table.Table, plan: Plan, k: int) -> Neighbours:
        sizes = self._sizes_of(plan.rated), self._sizes
        return Neighbours(*table.nearest_in(full, plan.rated, plan.users, *sizes, self._formula, k), k)

    def _find_among(self, raters: Sparse, plan: Plan, k: int) -> Neighbours:
        (own_users, given, rated, co_ratings, by_level, _), users = plan, len(self._everyone)
        size = int(np.minimum(co_ratings, min(k, users)).sum())
        found = np.zeros(len(rated) + 1, np.int64), np.empty(size, np.uint32), np.empty(size), np.empty(size, np.int64)
        dots = packed = offset = crossed = general = ranked = None
        if self._formula.kind == SPEARMAN:
            rated, pairs = places(rated), np.empty((2, int(co_ratings.max(initial=0))), np.int32)
            ranked = np.zeros(users, np.uint32), pairs, np.zeros(rated.width + MOST_STEPS, np.int32)
            if self._packed and (tables := tables_for(self._packed, users)) is not None:
                crossed = self._packed, tables
        else:
            general = tally("rows of users", 1, users, np.uint32)[0], tally("sums", users, 8, np.float64)
            if self._packed and self._item_levels is not None:
                fours = tally("fours", users, 4, np.float64).ravel()
                offset = Offsets(self._packed, self._item_levels, fours), given.value
            elif self._dots:
                dots = self._dots, DotRoom.of(users)
            elif self._packed:
                packed = self._packed, tally("words", 1, users, np.uint64)[0]
        _search(
            rated.arrays, own_users, self._sizes_of(rated), co_ratings, by_level,
            raters.arrays, self._sizes, self._everyone, self._formula, k,
            dots, packed, offset, crossed, general, ranked,
            tally("columns", 8, users + 1, np.float64), np.empty(users + 1, np.uint32), room_for(users), found,
        )  # fmt: skip
        starts, index, similarity, overlap = found
        size = starts[-1]
        return Neighbours(Sparse(starts, index[:size], similarity[:size], users), overlap[:size], k)


@kernel
def _search(
    rated: Arrays, own_users: Array, own_sizes: Array, co_ratings: Array, by_level: Array,
    raters: Arrays, all_sizes: Array, everyone: Array, formula: Formula, k: int,
    dots: tuple[Dots, DotRoom] | None, packed: tuple[Packed, Array] | None,
    offset: tuple[Offsets, Array] | None, crossed: tuple[Packed, Array] | None, general: tuple[Array, Array] | None,
    ranked: tuple[Array, ...] | None, sums: Array, met: Array, room: Room, found: tuple[Array, ...],
) -> None:  # fmt: skip
    """Each profile gets the first of the six kinds of sums that suits it.

    Numba drops the branches of arguments that are None, and so compiles only the kinds that the data needs.
    """
    starts, index, similarity, overlap = found
    for row in range(len(own_users)):
        a, b = rated.starts[row], rated.starts[row + 1]
        items, values = rated.index[a:b], rated.value[a:b]
        users, sizes, count = everyone, all_sizes, 0
        if by_level[row] and dots is None:
            count = len(everyone)
            if packed is not None:
                packed_sums(items, values, packed[0], formula, packed[1], sums)
            if offset is not None:
                offset_sums(items, offset[1][a:b], offset[0], sums)
        if crossed is not None:
            count = crossed_sums(items, values, co_ratings[row], crossed[0], crossed[1], sums)
        if count == 0:
            users, sizes = met, sums[6]
            if dots is not None and by_level[row]:
                own = own_users[row], own_sizes[row], co_ratings[row]
                count = dot_sums(items, values, own[0], own[1], own[2], k, dots[0], dots[1], met, sums)
            elif general is not None:
                count = general_sums(items, values, co_ratings[row], raters, formula, general, met, sums)
            if ranked is not None:
                count = ranked_sums(items, values, raters, ranked, met, sums)
            for column in range(count):
                sizes[column] = all_sizes[met[column]]
                sums[0, column] *= met[column] != own_users[row]
        elif own_users[row] >= 0:
            sums[0, own_users[row]] = 0  # nobody is their own neighbour
        scores, common = sums[7][:count], sums[0][:count]
        similarities(formula, sums, own_sizes[row], sizes, scores)
        size = select((scores, common, common), users, 0.5 / GRAIN, k, room)
        starts[row + 1] = starts[row] + size
        for rank in range(size):
            at, column = starts[row] + rank, room.best[rank]
            index[at], similarity[at], overlap[at] = users[column], scores[column], common[column]
