"""Examples to learn from: training ratings, each predicted by a model that was fitted without it."""

from dataclasses import replace

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.ratings import Ratings
from recsure.data.scale import Thresholds
from recsure.data.sparse import Sparse
from recsure.models.knn.prediction import Predictor
from recsure.models.knn.settings import KnnSettings
from recsure.uncertainty.features import Features
from recsure.uncertainty.measures import paper

PARTS = 10  # one is held out at a time, so that the inner model is nearly the real one
ENOUGH = 240_000
CO_RATINGS = 5e9  # per part: on large data, a sample of users keeps the search to seconds
CALIBRATING = "Calibrating"


def examples(ratings: Ratings, settings: KnnSettings, thresholds: Thresholds) -> tuple[Array, Array]:
    """Rows of features, and the real rating for each, in a seeded random order."""
    random = np.random.default_rng([settings.seed, PARTS])
    part = random.integers(PARTS, size=len(ratings), dtype=np.uint8)
    share = min(1, CO_RATINGS / ratings.co_ratings.sum(), PARTS * ENOUGH / len(ratings))
    users = np.flatnonzero(random.random(len(ratings.users)) < share)
    found: list[tuple[Array, Array]] = []
    for held_out in range(1 if share < 1 else min(PARTS, -(-PARTS * ENOUGH // len(ratings)))):
        work.progress(CALIBRATING)
        unfitted = paper(1, 1)  # no feature uses the medians
        inner = Predictor(replace(ratings, time=None).where(part != held_out), settings, unfitted)
        shared = inner, Features(inner, thresholds), ratings.by_user.where(part == held_out)
        found += work.map_blocks(_block, shared, inner.ratings.blocks(users))
    features, real = map(np.concatenate, zip(*found, strict=True))
    order = random.permutation(np.flatnonzero(~np.isnan(features[:, 0])))
    return features[order], real[order]


def _block(shared: tuple[Predictor, Features, Sparse], users: Array) -> tuple[Array, Array]:
    predictor, features, held_out = shared
    wanted = held_out.take(users)
    return features.of(predictor.evidence(predictor.ratings.profiles(users), wanted)), wanted.value
