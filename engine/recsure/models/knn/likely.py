"""The `likely` order: how likely the user is to pick an item up, times how much they are expected to like it."""

from typing import Any, NamedTuple

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.jit import step
from recsure.data.ratings import Ratings
from recsure.models.liking import chance_of_liking, has_opinions, popularity

PRIOR = 5  # half supports: the weight with which everybody's choices count beside the neighbours'
NICHE = 0.1  # the share of users from which an item's fame counts against it, since everyone's neighbours have it
CAUTION = 1.25  # the power of the chance of liking
STEPS = 1024


class Likely(NamedTuple):
    prior: Array  # for each item, the support that it has from everybody
    lift: Array  # for each item, the discount for its fame
    by_fame: Array  # the candidates, the most rated first
    appeals: Array  # the appeal of STEPS + 1 evenly spaced predictions, the greatest twice; kernels bound with these


def likely_for(ratings: Ratings, half_support: float) -> Likely:
    fame, scale = popularity(ratings), ratings.scale
    by_fame = np.argsort(-ratings.item_counts, kind="stable")[: np.count_nonzero(fame)].astype(np.uint32)
    by_fame.flags.writeable = False  # to Numba, it is then of one type with a row's indices
    appeals = appeal(ratings, np.append(np.linspace(scale.low, scale.high, STEPS + 1), scale.high))
    return Likely(PRIOR * half_support * fame, (fame + NICHE) ** -0.5, by_fame, appeals)


@step
def exposure(support: Any, prior: Any, lift: Any) -> Any:
    """For numbers or arrays."""
    return (support + prior) * lift


def appeal(ratings: Ratings, predictions: Array) -> Array:
    """It rises with the prediction. Few plays are no dislike, so there it is the predicted weight itself."""
    if has_opinions(ratings):
        return chance_of_liking(ratings, predictions) ** CAUTION
    return predictions / ratings.scale.high
