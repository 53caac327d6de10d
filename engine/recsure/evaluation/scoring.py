"""Fit models on each fold, and score their lists and predictions block by block."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array, mean
from recsure.evaluation.accuracy import ACCURACY, TERMS, accuracy, error_terms
from recsure.evaluation.folds import Fold
from recsure.evaluation.metrics import PER_USER, per_user
from recsure.models.base import Recommender
from recsure.models.lists import ranked_lists


@dataclass(frozen=True, eq=False)
class Scores:
    """One model on one fold, or on a block of it. The last axis runs over `users`."""

    users: Array
    metrics: Array  # by cutoff and name in PER_USER
    items: Array  # by rank; −1 past the end of a list
    found: Array  # likewise, the item's test rating or NaN
    errors: Array  # by name in TERMS

    @classmethod
    def joined(cls, parts: Sequence[Scores]) -> Scores:
        by_field = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in by_field))


def mean_accuracy(folds: Sequence[Scores]) -> dict[str, float]:
    each = [accuracy(scores.errors) for scores in folds]
    return {name: mean(np.array([fold[name] for fold in each])) for name in ACCURACY}


def score_fold(models: Sequence[Recommender], fold: Fold, cutoffs: Sequence[int], doing: str) -> list[Scores]:
    """Fitted models meet each block together, so they can share its neighbours. With no cutoffs, nothing is ranked."""
    if any(hasattr(model, "estimate") for model in models):
        fold.train.baseline  # noqa: B018 - once, before the threads ask for it
    shared = models, fold, cutoffs
    blocks = work.map_blocks(_score_block, shared, fold.train.blocks(fold.users), doing)
    return [Scores.joined(parts) for parts in zip(*blocks, strict=True)]


def _score_block(shared: tuple[Sequence[Recommender], Fold, Sequence[int]], users: Array) -> list[Scores]:
    models, fold, cutoffs = shared
    profiles, test, scored = fold.train.profiles(users), fold.test.take(users), []
    for model in models:
        work.checkpoint()
        lists, found = np.empty((len(users), 0), np.int64), np.empty((len(users), 0))
        metrics, errors = np.empty((0, len(PER_USER), len(users))), np.zeros((len(TERMS), len(users)))
        if cutoffs:
            lists = ranked_lists(model, profiles, max(cutoffs))
            found = test.lookup(np.arange(len(users))[:, None], lists)
            metrics = per_user(lists >= 0, found, test, cutoffs, fold.train.scale, fold.thresholds)
        if estimate := getattr(model, "estimate", None):
            error = np.abs(estimate(profiles, test.without_values()) - test.value)
            errors = np.stack([test.sums(term) for term in error_terms(error, fold.baseline_errors(users))])
        scored.append(Scores(users, metrics, lists.T.astype(np.int32), found.T, errors))
    return scored
