"""How likely people are to like an item, and what to suggest to someone of whom nothing is known."""

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.ratings import Ratings

LENIENCY = 1 / 8  # of the range: a prediction this far below the relevant threshold is liked half of the time
LEAST_SPREAD = 0.01  # of the range, for ratings that the baseline fits exactly


def has_opinions(ratings: Ratings) -> bool:
    """Whether a low value means a dislike. Counts and clicks only say what people chose."""
    return ratings.feedback not in ("counts", "clicks")


def normal_cdf(x: Array) -> Array:
    """Page's approximation, good to 0.0002. SciPy's own would add a fifth to the time that the app takes to start."""
    x = np.clip(x, -6, 6)
    return 1 / (1 + np.exp(x * (-1.5957691 - 0.0713548 * x * x)))


def liking_curve(ratings: Ratings) -> tuple[float, float]:
    """The prediction that is liked half of the time, and the standard deviation of ratings around a prediction."""
    scale = ratings.scale
    return scale.thresholds().relevant - LENIENCY * scale.range, max(
        ratings.residual_spread, LEAST_SPREAD * scale.range
    )


def chance_of_liking(ratings: Ratings, predictions: Array) -> Array:
    """A rough chance for each predicted rating, for ordering a list. It is 1 where there are no opinions."""
    if not has_opinions(ratings):
        return np.ones(np.shape(predictions))
    middle, spread = liking_curve(ratings)
    return normal_cdf((predictions - middle) / spread)


def popularity(ratings: Ratings) -> Array:
    """For each item, the share of users who rated it."""
    return ratings.item_counts / np.count_nonzero(ratings.by_user.counts)


def popular_and_liked(ratings: Ratings) -> Array:
    """A score from 0 to 1 for each item: its popularity, times the squared chance that an average user likes it."""
    return popularity(ratings) * chance_of_liking(ratings, ratings.baseline.of_item) ** 2
