"""`p_hit`: on clicks, the chance that a listed item is among a user's next clicks, a quarter as many again."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.uncertainty.examples import CALIBRATING, CO_RATINGS
from recsure.uncertainty.trees import Trees

PARTS = 10  # one is hidden at a time, so that the inner lists are nearly as good as the real ones
DEPTH = 100  # of the lists that are learned from; every other item counts as just below them
PLACES = np.array([*range(12), 14, 17, 20, 25, 32, 40, 50, 65, 80, 99])  # those that give examples
UNLISTED = 4  # further examples per user: half of them are drawn by their popularity, and half evenly
USERS = 16_000  # with fewer, several parts take their turn
LEAST_HITS = 50


class Source(Protocol):
    """What makes the lists. `hit_signals` gives its evidence for each listed item, as tables that are shaped alike."""

    def fit(self, ratings: Ratings) -> object: ...

    def rank(self, profiles: Profiles, n: int) -> Array: ...

    def hit_signals(self, profiles: Profiles, listed: Array) -> list[Array]: ...


class HitChance:
    """As a Calibration. `source` is fitted on the clicks, and `unfitted` makes another like it."""

    columns: tuple[str, ...] = ("p_hit",)

    def __init__(self, clicks: Ratings, source: Source, unfitted: Callable[[], Source], seed: int) -> None:
        self._clicks, self._source, self.missing_reason = clicks, source, ""
        features, is_hit = _examples(clicks, unfitted, seed)
        if is_hit.sum() < LEAST_HITS:
            self.missing_reason = f"Too little data to calibrate: the lists must find {LEAST_HITS} hidden clicks"
        else:
            self._trees = Trees(features, is_hit, trends=(-1, 1))

    def figures(self, profiles: Profiles, wanted: Sparse) -> dict[str, Array]:
        if self.missing_reason or not len(wanted.index):
            return {"p_hit": np.full(len(wanted.index), np.nan)}
        lists = self._source.rank(profiles, DEPTH)
        is_new = np.isnan(profiles.rated.lookup(wanted.rows(), wanted.index))
        chances = self._trees(_features(self._clicks, self._source, profiles, lists, wanted))
        return {"p_hit": _for_a_quarter(chances) * is_new}


def _for_a_quarter(chances: Array) -> Array:
    """A quarter as many clicks again are PARTS / 4 tries like the hidden part."""
    return 1 - (1 - chances) ** (PARTS / 4)


def _features(clicks: Ratings, source: Source, profiles: Profiles, lists: Array, wanted: Sparse) -> Array:
    """A row per pair. Sizes enter as shares where they can, so that a fifth more data does not move them."""
    listed = Sparse.of_lists(lists, wanted.width)
    place = listed.valued(listed.positions()).by_index().lookup(wanted.rows(), wanted.index)
    table = np.column_stack([lists[:, 0], wanted.padded(wanted.counts.max(), wanted.index, -1)])
    signals = source.hit_signals(profiles, table)
    own, first = ([each[:, 1:][table[:, 1:] >= 0] for each in signals], [wanted.spread(each[:, 0]) for each in signals])
    known, fame = wanted.spread(profiles.rated.counts), clicks.item_counts / len(clicks)
    usual_fame = wanted.spread(profiles.rated.sums_of(fame)) / np.maximum(known, 1)
    with np.errstate(all="ignore"):
        relative = [np.nan_to_num(a / b, nan=0, posinf=0, neginf=0) for a, b in zip(own, first, strict=True)]
    return np.column_stack([np.fmin(place, DEPTH), own[0], *relative, known, fame[wanted.index], usual_fame])


def _examples(clicks: Ratings, unfitted: Callable[[], Source], seed: int) -> tuple[Array, Array]:
    random = np.random.default_rng([seed, PARTS])
    part = random.integers(PARTS, size=len(clicks), dtype=np.uint8)
    count = int(min(USERS, max(CO_RATINGS / clicks.co_ratings.mean(), 1000)))
    users = np.sort(random.permutation(len(clicks.users))[:count])
    found: list[tuple[Array, Array]] = [(np.empty((0, 0)), np.empty(0, bool))] * (len(clicks) < 5 * LEAST_HITS)
    for hidden in range(0 if found else min(PARTS, max(count // len(users), 1))):
        work.progress(CALIBRATING)
        inner, train = unfitted(), replace(clicks, stamps=None).where(part != hidden)
        inner.fit(train)
        shared = train, inner, clicks.by_user.where(part == hidden), seed
        found += work.map_blocks(_block, shared, train.blocks(users), CALIBRATING)
    features, is_hit = map(np.concatenate, zip(*found, strict=True))
    return features, is_hit


def _block(shared: tuple[Ratings, Source, Sparse, int], users: Array) -> tuple[Array, Array]:
    train, source, hidden, seed = shared
    profiles, rows = train.profiles(users), np.arange(len(users))[:, None]
    lists = source.rank(profiles, DEPTH)
    draws = np.array([np.random.default_rng([seed, user]).random(UNLISTED) for user in users])
    popular = train.by_user.index[(draws[:, ::2] * len(train)).astype(np.int64)]
    drawn = np.column_stack([popular, (draws[:, 1::2] * len(train.items)).astype(np.int64)])
    drawn[~np.isnan(profiles.rated.lookup(rows, drawn))] = -1
    wanted = Sparse.of_lists(np.column_stack([lists[:, PLACES], drawn]), len(train.items))
    is_hit = ~np.isnan(hidden.take(users).lookup(wanted.rows(), wanted.index))
    return _features(train, source, profiles, lists, wanted), is_hit
