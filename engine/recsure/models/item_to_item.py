"""What `ease`, `rp3beta` and `wary` share: each of a user's items adds its weights to the scores of the others."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure._runtime.top import top_rows
from recsure.data.profiles import Profiles, cut_blocks
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.models.base import Model
from recsure.models.liking import has_opinions, popular_and_liked
from recsure.models.lists import first_unrated
from recsure.models.strongest import products_at, strongest_products
from recsure.settings import Settings

OF_OPINIONS, OF_COUNTS = (0, 0, 0.5, 0.8, 1), (0.5, 1)
PRIOR_ITEMS, FEW_CO_RATINGS = 0.5, 35  # with this few, the best floor is about as high as a strong weight
BLOCK_COST, LISTING_COST = 1e8, 100  # in weights added: between checkpoints, and per place on a shortlist
LONG_SHORTLIST = 400
TINY = 1e-30  # no score is 0, so every candidate can be listed


class ItemToItem[S: Settings](Model[S]):
    """An item's score is the sum of what the user's items add to it, or else a floor for being popular and liked.

    The floor sinks as a profile gains items, and as those gain other raters. A subclass learns the weights, and may
    discount a score.
    """

    shortlist = 1  # times the length of a list: how many items are looked at first

    @abstractmethod
    def _weights_from(self, inputs: Sparse, ratings: Ratings) -> Sparse:
        """A row of float32 weights per item, given each user's inputs."""

    def _input_curve(self, ratings: Ratings) -> Sequence[float]:
        """What a rating counts, at even steps from one end of the scale to the other."""
        return OF_OPINIONS if has_opinions(ratings) else OF_COUNTS

    def _discounts(self, rated: Sparse, wanted: Sparse) -> Array:
        """A factor in (0, 1] for each score."""
        return np.ones(len(wanted.index))

    def _learn(self, ratings: Ratings) -> None:
        self._scale, self._curve = ratings.scale, self._input_curve(ratings)
        self.weights = self._weights_from(self.inputs(ratings.by_user), ratings)
        liked = popular_and_liked(ratings)
        strong = np.average(self.weights.reduce(np.maximum, self.weights.value), weights=ratings.item_counts)
        self._floors = np.maximum((strong if strong > 0 else 1) * liked / max(liked.max(), TINY), TINY)
        self._other_raters = np.maximum(ratings.item_counts - 1, 0)
        self._few_co_ratings = min(FEW_CO_RATINGS, self._other_raters.max())  # on tiny data, popularity is a guess too
        self._popular = np.flatnonzero(ratings.candidates)
        self._popular = self._popular[np.argsort(-self._floors[self._popular], kind="stable")]

    def inputs(self, rated: Sparse) -> Sparse:
        """What each rating counts, whatever the scale's unit. Those that count nothing are left out."""
        values = self._values(rated)
        return rated.valued(values).where(values != 0)

    def _values(self, rated: Sparse) -> Array:
        if not self._scale.range:
            return np.ones(len(rated.value))
        position = np.round((rated.value - self._scale.low) / self._scale.range, 9)
        return np.interp(position, np.linspace(0, 1, len(self._curve)), self._curve)

    def _floors_at(self, rated: Sparse, wanted: Sparse) -> Array:
        co_ratings = rated.sums_of(self._other_raters)
        height = PRIOR_ITEMS / (1 + rated.counts) + (self._few_co_ratings / (1 + co_ratings)) ** 2
        return wanted.spread(height) * self._floors[wanted.index]

    def rank(self, profiles: Profiles, n: int) -> Array:
        """The best of a shortlist. A discount only lowers a score, so for most profiles a shorter one will do."""
        lists, rows = np.full((len(profiles), n), -1), np.arange(len(profiles))
        walks, first = profiles.rated.sums_of(self.weights.counts), self.shortlist * n
        for length in np.unique(np.minimum([first, max(first, LONG_SHORTLIST)], len(self._popular))).tolist():
            is_sure = np.ones(len(profiles), bool)
            for block in cut_blocks(rows, walks[rows] + LISTING_COST * length, BLOCK_COST) if len(rows) else ():
                work.checkpoint()
                lists[block], is_sure[block] = self._best_of_shortlist(profiles.take(block), n, length)
            rows = np.flatnonzero(~is_sure)
        return lists

    def _best_of_shortlist(self, profiles: Profiles, n: int, length: int) -> tuple[Array, Array]:
        """The best n among the greatest sums and floors, and whether no other item can beat them."""
        rated = profiles.rated
        sums = strongest_products(self.inputs(rated), self.weights, length, rated)
        popular = Sparse.of_lists(first_unrated(self._popular, profiles, length), rated.width)
        found = _greater_of(sums, popular.valued(self._floors_at(rated, popular)))
        scores = np.maximum(found.value, self._floors_at(rated, found))
        least = np.sort(found.padded(2 * length, scores, 0.0))[:, -length]
        found, scores = found.where(keep := scores >= found.spread(least)), scores[keep]
        scores *= self._discounts(rated, found)
        best = top_rows(found.starts, found.index, n, np.log(scores))
        return np.append(found.index, -1)[best], np.append(scores, 0)[best[:, -1]] >= least

    def scores_of(self, profiles: Profiles, listed: Array) -> Array:
        """The score of each listed item, and NaN past the end of a list."""
        wanted, sums, floors = self._sums_and_floors(profiles.rated, listed)
        return _in_place_of(listed, np.maximum(sums, floors) * self._discounts(profiles.rated, wanted), np.nan)

    def is_fallback(self, profiles: Profiles, listed: Array) -> Array:
        """Which items are listed only because they are popular and liked."""
        _, sums, floors = self._sums_and_floors(profiles.rated, listed)
        return _in_place_of(listed, sums < floors, False)

    def contributions(self, profile: Profiles, item: int) -> Array:
        """What each of one profile's items adds to this item's score. To a fallback's they add nothing."""
        rated, listed = profile.rated, np.array([[item]])
        if self.is_fallback(profile, listed).item():
            return np.zeros(len(rated.index))
        each = Sparse(np.arange(len(rated.index) + 1), rated.index, self._values(rated), rated.width)
        terms = products_at(each, self.weights, Sparse.of_lists(listed.repeat(len(each), axis=0), rated.width))
        return terms * self._discounts(rated, Sparse.of_lists(listed, rated.width))

    def _sums_and_floors(self, rated: Sparse, listed: Array) -> tuple[Sparse, Array, Array]:
        wanted = Sparse.of_lists(listed, rated.width)
        return wanted, products_at(self.inputs(rated), self.weights, wanted), self._floors_at(rated, wanted)


def _greater_of(a: Sparse, b: Sparse) -> Sparse:
    """The entries of both, with the greater value where they meet."""
    cells = np.concatenate([each.rows() * np.int64(a.width) + each.index for each in (a, b)])
    order = np.argsort(cells)
    firsts = np.flatnonzero(np.diff(cells[order], prepend=-1))
    values = np.maximum.reduceat(np.concatenate([a.value, b.value])[order], firsts)
    return Sparse.of(*np.divmod(cells[order[firsts]], a.width), values, (len(a), a.width))


def _in_place_of(listed: Array, values: Array, blank: float) -> Array:
    table = np.full(listed.shape, blank)
    table[listed >= 0] = values
    return table
