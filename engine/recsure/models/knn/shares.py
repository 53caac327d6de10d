"""A similarity as a sum over the items that two users have in common."""

import numpy as np
lazy from pandas import Series

from recsure._runtime.arrays import Array, ratio
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.models.knn.formulas import AGREEMENT_FLOOR
from recsure.models.knn.search import Similarity


def ratings_by(neighbours: Sparse, ratings: Ratings, item: int) -> Array:
    """What each of one profile's neighbours gave the item, or NaN."""
    return ratings.by_item.take(np.array([item])).lookup(np.zeros(len(neighbours.index), np.int64), neighbours.index)


def shares(ratings: Ratings, similarity: Similarity, profile: Profiles, neighbours: Sparse, weights: Array) -> Array:
    """Σ similarity · weight over one profile's neighbours, split among the profile's items. A weight may be NaN."""
    own, counted = profile.rated, ~np.isnan(weights)
    theirs, whole, weights = (
        ratings.by_user.take(neighbours.index[counted]),
        neighbours.value[counted],
        weights[counted],
    )
    place = np.full(own.width, -1, np.int32)
    place[own.index] = np.arange(len(own.index))
    common = theirs.where(place.take(theirs.index) >= 0)
    place = place.take(common.index)
    x, y = own.value[place], common.value
    if similarity.on_residuals:  # the users' own biases cancel in a correlation
        x, y = (each - ratings.baseline.of_item.take(common.index) for each in (x, y))
    terms = _terms(similarity.name, ratings, common, x, y)
    # Blend has a part for the overlap alone, in which all items count alike.
    even = AGREEMENT_FLOOR / np.sqrt(len(own.index) * theirs.counts) * (similarity.name == "blend")
    rest, totals = whole - even * common.counts, common.sums(terms)
    is_told = np.abs(totals) > 1e-9 * common.counts
    per_term, even = np.where(is_told, ratio(rest, totals), 0), np.where(is_told, even, whole / common.counts)
    return np.bincount(place, common.spread(per_term * weights) * terms + common.spread(even * weights), len(own.index))


def _terms(name: str, ratings: Ratings, common: Sparse, x: Array, y: Array) -> Array:
    """What the formula adds up over the common items, but for a factor."""
    scale = ratings.scale
    if name == "jaccard" or not scale.range:
        return np.ones(len(x))
    if name in ("msd", "jmsd"):
        return 1 - ((x - y) / scale.range) ** 2
    if name == "spearman":
        x, y = (Series(each).groupby(common.rows()).rank().to_numpy() * scale.range for each in (x, y))
    origin = {"cosine": scale.weight_origin, "constrained": scale.mid}.get(name)
    x, y = (each - (common.spread(common.valued(each).means) if origin is None else origin) for each in (x, y))
    return x * y / scale.range**2
