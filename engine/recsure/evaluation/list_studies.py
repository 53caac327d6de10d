"""Studies of the items that are really listed: do their chances hold, and what does a limit on dislikes buy?"""

from collections.abc import Callable, Iterator
from copy import copy

import numpy as np
import pandas as pd
lazy from scipy.special import betaincinv

from recsure._runtime import work
from recsure._runtime.arrays import Array, joined, mean, ratio
from recsure.data.profiles import Profiles
from recsure.data.sparse import Sparse
from recsure.errors import InputError
from recsure.evaluation.folds import Fold, Split, Truth
from recsure.evaluation.scores import Scores
from recsure.evaluation.scoring import Output
from recsure.evaluation.study_views import area_under_roc
from recsure.models.lists import admitted_lists
from recsure.pipeline.answers import Pipeline

LIMITS = (1.0, 0.5, 0.3, 0.2, 0.15, 0.1, 0.075, 0.05, 0.04, 0.03, 0.02, 0.015, 0.01)
GROUPS = 5
LEAST_SERVED = 0.99  # of the lists that are full without a limit: a limit that fills fewer is not suggested


class ListStudy:
    """`fitted` gives the pipeline for a fold. Lists are as long as the protocol's first cutoff."""

    def __init__(self, split: Split, fitted: Callable[[Fold], Pipeline]) -> None:
        self._split, self._fitted, self._n = split, fitted, split.protocol.at[0]

    def _pipelines(self) -> Iterator[tuple[Fold, Truth, Pipeline]]:
        for number, truth in self._split.truths.items():
            pipeline = self._fitted(fold := self._split.fold(number))
            if reason := pipeline.calibration().missing_reason if pipeline.is_of_clicks else pipeline.why_no_dislikes():
                raise InputError(reason)
            yield fold, truth, pipeline

    def outcomes(self) -> pd.DataFrame:
        """What was promised and what happened: a hit for each listed item of clicks, or else a dislike for each one
        that has a test rating."""
        parts: list[dict[str, Array]] = []
        for fold, _, pipeline in self._pipelines():
            parts += work.map_blocks(
                _outcomes, (pipeline, fold, self._n), fold.train.blocks(fold.users), "Studying lists"
            )
        return pd.DataFrame(joined(parts))

    def risk(self) -> pd.DataFrame:
        """A row per limit, from none to the strictest."""
        by_limit: list[list[Scores]] = [[] for _ in LIMITS]
        for fold, truth, pipeline in self._pipelines():
            if reason := pipeline.why_no_dislikes():
                raise InputError(reason)
            shared = pipeline, fold, self._n
            lists = np.hstack(list(work.map_blocks(_limited, shared, fold.train.blocks(fold.users), "Trying limits")))
            for scores, items in zip(by_limit, lists, strict=True):
                scores.append(Scores(truth, Output(items, np.empty(0)), [self._n]))
        return pd.DataFrame(
            self._risk_row(limit, each, by_limit[0]) for limit, each in zip(LIMITS, by_limit, strict=True)
        )

    def _risk_row(self, limit: float, folds: list[Scores], unlimited: list[Scores]) -> dict[str, float]:
        lists, before = (np.vstack([fold.output.items for fold in each]) for each in (folds, unlimited))
        offsets = np.arange(len(lists))[:, None] * len(self._split.ratings.items)
        kept = np.isin((before + offsets)[before >= 0], (lists + offsets)[lists >= 0])
        users, found = np.concatenate([fold.users for fold in folds]), np.vstack([fold.found for fold in folds])
        judged = np.bincount(users, np.isfinite(found).sum(axis=1))
        disliked = np.bincount(users, self._split.thresholds.disliked(found).sum(axis=1))
        return {
            "max_dislike": limit,
            "kept": mean(kept.astype(float)),
            "ndcg": mean(np.array([mean(fold.of_users("ndcg", self._n)) for fold in folds])),
            "judged_items": int(judged.sum()),
            "disliked_of_judged": float(ratio(disliked.sum(), judged.sum())),
            "disliked_high": upper_bound(disliked, judged),
            "served": float(np.mean(lists[:, -1] >= 0)),
        }


def upper_bound(disliked: Array, judged: Array) -> float:
    """A one-sided 95% bound on Σ disliked / Σ judged, with users as the units.

    It is Clopper and Pearson's, on the number of items that would vary as much if they were independent. With no
    dislike at all, each user counts as one.
    """
    users, total = np.count_nonzero(judged), judged.sum()
    if not users or disliked.sum() == total:
        return 1.0 if users else np.nan
    share = disliked.sum() / total
    variance = ((disliked - share * judged) ** 2).sum() / total**2 * users / max(users - 1, 1)
    size = min(share * (1 - share) / variance, total) if variance > 0 else users
    return float(betaincinv(share * size + 1, (1 - share) * size, 0.95))


def safe_limits(risk: pd.DataFrame) -> pd.DataFrame:
    """The rows of the risk view whose limit leaves the lists full."""
    return risk[(risk.served >= LEAST_SERVED * risk.served.iloc[0]) & (risk.kept > 0)]


def grouped(outcomes: pd.DataFrame) -> pd.DataFrame:
    """The outcomes in equal groups, by what was promised."""
    parts = np.array_split(np.argsort(outcomes.promised.to_numpy(), kind="stable"), GROUPS)
    return pd.DataFrame(
        {"group": n, "predictions": len(rows), **outcomes.iloc[rows].mean()} for n, rows in enumerate(parts, 1)
    )


def hit_summary(outcomes: pd.DataFrame) -> pd.DataFrame:
    auc = area_under_roc(outcomes.promised.to_numpy(), outcomes.observed.to_numpy() > 0)
    return pd.DataFrame([{"predictions": len(outcomes), **outcomes.mean(), "hit_auc": auc}])


def _outcomes(shared: tuple[Pipeline, Fold, int], users: Array) -> dict[str, Array]:
    pipeline, fold, n = shared
    profiles = fold.train.profiles(users)
    listed = Sparse.of_lists(pipeline.rank(profiles, n), len(fold.train.items))
    found = fold.test.take(users).lookup(listed.rows(), listed.index)
    if pipeline.is_of_clicks:
        return {
            "promised": pipeline.calibration().figures(profiles, listed)["p_hit"],
            "observed": np.isfinite(found) * 1.0,
        }
    rated = np.isfinite(found)
    promised = pipeline.calibration().chance_of_dislike(profiles, listed.where(rated))
    return {"promised": promised, "observed": fold.thresholds.disliked(found[rated]) * 1.0}


def _limited(shared: tuple[Pipeline, Fold, int], users: Array) -> Array:
    """The lists under each of the LIMITS. The strictest looks furthest down, so its look serves all the others."""
    (pipeline, fold, n), seen = shared, []
    profiles, unlimited = fold.train.profiles(users), copy(pipeline)
    unlimited.max_dislike = None

    def admits(few: Profiles, wanted: Sparse) -> Array:
        chances = pipeline.calibration().chance_of_dislike(few, wanted)
        seen.append({"row": wanted.spread(np.searchsorted(users, few.users)), "item": wanted.index, "chance": chances})
        return chances <= LIMITS[-1]

    admitted_lists(unlimited, profiles, n, admits)
    pairs = joined(seen)
    order = np.argsort(pairs["row"], kind="stable")
    deep = Sparse.of(
        pairs["row"][order], pairs["item"][order], pairs["chance"][order], (len(users), profiles.rated.width)
    )
    by_limit = (deep.where(deep.value <= limit) for limit in LIMITS)
    return np.stack([kept.padded(n, kept.index, -1) for kept in by_limit])
