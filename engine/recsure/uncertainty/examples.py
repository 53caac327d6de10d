"""Examples to learn from: training ratings, each predicted by a model that was fitted without it."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.ratings import Ratings
from recsure.data.scale import Thresholds
from recsure.data.sparse import Sparse
from recsure.uncertainty.features import Features, Predictor

PARTS = 10  # one is held out at a time, so that the inner model is nearly the real one
ENOUGH = 80_000  # examples: on less data than ten times this, several parts take their turn
MOST = 200_000
CO_RATINGS = 5e9  # per part: on large data, a sample of users keeps the search to seconds
CALIBRATING = "Calibrating"


def examples(
    ratings: Ratings, unfitted: Callable[[], Predictor], thresholds: Thresholds, seed: int
) -> tuple[Array, Array]:
    """Rows of features, and the real rating for each, in a seeded random order."""
    random = np.random.default_rng([seed, PARTS])
    part = random.integers(PARTS, size=len(ratings), dtype=np.uint8)
    share = min(1, CO_RATINGS / ratings.co_ratings.sum(), PARTS * MOST / len(ratings))
    users = np.flatnonzero(random.random(len(ratings.users)) < share)
    found: list[tuple[Array, Array]] = []
    for held_out in range(1 if share < 1 else min(PARTS, math.ceil(PARTS * ENOUGH / len(ratings)))):
        work.progress(CALIBRATING)
        inner, train = unfitted(), replace(ratings, time=None).where(part != held_out)
        inner.fit(train)
        shared = train, Features(train, inner, thresholds), ratings.by_user.where(part == held_out)
        found += work.map_blocks(_block, shared, train.blocks(users))
    features, real = map(np.concatenate, zip(*found, strict=True))
    order = random.permutation(len(real))
    return features[order], real[order]


def _block(shared: tuple[Ratings, Features, Sparse], users: Array) -> tuple[Array, Array]:
    train, features, held_out = shared
    test = held_out.take(users)
    return features.of(train.profiles(users), test.without_values()), test.value
