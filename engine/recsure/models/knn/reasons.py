"""Why kNN gives one item its prediction and its reliability."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.scale import Scale
from recsure.models.knn.prediction import KnnPredictor
from recsure.models.knn.search import Similarity
from recsure.models.knn.shares import ratings_by, shares

MOST_BARS = 11


@dataclass(frozen=True)
class Reasons:
    """Why one item got its figures."""

    centre: float  # the user's mean, or the baseline
    shift: float  # what the neighbours add, before clipping
    prediction: float
    reliability: float
    partials: dict[str, float]
    votes: dict[float, int]  # how many raters gave each rating
    gave: Array  # each neighbour's rating or NaN, nearest first
    everyone: int  # how many users rated the item


def reasons(predictor: KnnPredictor, profile: Profiles, item: int) -> Reasons:
    ratings, evidence = predictor.ratings, predictor.evidence_of_items(profile, np.array([item]))
    gave = ratings_by(evidence.neighbours, ratings, item)
    return Reasons(
        centre=predictor.expected(evidence)[0],
        shift=predictor.shifts(evidence)[0],
        prediction=predictor.predictions(evidence)[0],
        reliability=predictor.measure.reliability(evidence)[0],
        partials={name: partial[0] for name, partial in predictor.measure.partials(evidence).items()},
        votes=votes(gave[~np.isnan(gave)], ratings.scale),
        gave=gave,
        everyone=int(ratings.item_counts[item]),
    )


def support_by_item(predictor: KnnPredictor, profile: Profiles, item: int) -> Array:
    """The item's support, split among the profile's items by what they add to the similarity of its raters."""
    ratings, nearest = predictor.ratings, predictor.neighbours(profile).nearest
    weights = np.where(np.isnan(ratings_by(nearest, ratings, item)), np.nan, 1.0)
    return shares(ratings, Similarity.of(predictor.settings), profile, nearest, weights)


def votes(given: Array, scale: Scale) -> dict[float, int]:
    """How many ratings are nearest to each whole or half point of the scale, or else to each of its quarters."""
    if not scale.range:
        return {scale.high: len(given)}
    steps = next((int(s) for s in (scale.range, 2 * scale.range) if s % 1 == 0 and 2 <= s < MOST_BARS), 4)
    nearest = np.rint((given - scale.low) / scale.range * steps).astype(np.int64)
    levels = np.linspace(scale.low, scale.high, steps + 1)
    return dict(zip(levels.tolist(), np.bincount(nearest, minlength=steps + 1).tolist(), strict=True))


def raters_of(predictor: KnnPredictor, profile: Profiles, item: int) -> pd.DataFrame:
    """The neighbours who rated the item, nearest first, and what each adds to the shift or, on clicks, the support."""
    raters = predictor.evidence_of_items(profile, np.array([item])).each_rater()
    if not predictor.predicts:
        names = predictor.ratings.users[raters.neighbour.to_numpy()]
        figures = {"similarity": raters.similarity, "rating": np.nan, "mean": np.nan, "contribution": raters.similarity}
        return pd.DataFrame({"neighbour": names} | figures)
    return pd.DataFrame(
        {
            "neighbour": predictor.ratings.users[raters.neighbour.to_numpy()],
            "similarity": raters.similarity,
            "rating": raters.rating,
            "mean": raters.rating - raters.deviation,
            "contribution": raters.similarity * raters.deviation / (raters.similarity.sum() + predictor.damping),
        }
    )
