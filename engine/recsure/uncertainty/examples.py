"""Examples to learn from: training ratings, each predicted by a model that was fitted without it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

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


class Turn(NamedTuple):
    """One part held out."""

    train: Ratings
    users: Array  # whose held-out ratings are examples
    held_out: Sparse  # by user


class Examples(NamedTuple):
    features: Array  # a row each, in the order of the turns and of their held-out ratings
    real: Array
    only_turn: tuple[Ratings, Features] | None = None  # if one turn was enough: its training ratings and its model


def turns(ratings: Ratings, seed: int, enough: int = ENOUGH) -> Iterator[Turn]:
    random = np.random.default_rng([seed, PARTS])
    part = random.integers(PARTS, size=len(ratings), dtype=np.uint8)
    share = min(1, CO_RATINGS / ratings.co_ratings.sum(), PARTS * MOST / len(ratings))
    users = np.flatnonzero(random.random(len(ratings.users)) < share)
    for held_out in range(1 if share < 1 else min(PARTS, math.ceil(PARTS * enough / len(ratings) - 0.05))):
        work.progress(CALIBRATING)
        yield Turn(
            replace(ratings, stamps=None).where(part != held_out), users, ratings.by_user.where(part == held_out)
        )


def examples(
    ratings: Ratings, unfitted: Callable[[], Predictor], thresholds: Thresholds, seed: int, enough: int = ENOUGH
) -> Examples:
    found: list[tuple[Array, Array]] = []
    inner: list[tuple[Ratings, Features]] = []
    for number, turn in enumerate(turns(ratings, seed, enough)):
        (model := unfitted()).fit(turn.train)
        features = Features(turn.train, model, thresholds)
        users = turn.users[turn.held_out.counts[turn.users] > 0]
        blocks = turn.train.blocks(users, getattr(model, "signals_at_once", None))
        found += work.map_blocks(_block, (turn, features), blocks)
        inner = [] if number else [(turn.train, features)]
    rows, real = map(np.concatenate, zip(*found, strict=True))
    return Examples(rows, real, *inner)


def _block(shared: tuple[Turn, Features], users: Array) -> tuple[Array, Array]:
    turn, features = shared
    test = turn.held_out.take(users)
    return features.of(turn.train.profiles(users), test.without_values()), test.value
