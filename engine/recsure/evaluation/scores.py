"""One model's output on one fold, set against the test ratings: for all scored users, or for a segment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from recsure._runtime.arrays import Array, mean, ratio
from recsure.data.profiles import cut_blocks
from recsure.evaluation.accuracy import ACCURACY, accuracy, error_terms
from recsure.evaluation.folds import Part, Truth
from recsure.evaluation.metrics import PER_USER, ndcg, per_user
from recsure.evaluation.scoring import Output

PLACES_AT_ONCE = 200_000
OF_LISTS = ("catalogue", "novelty", "gini")


@dataclass(frozen=True, eq=False)
class Scores:
    truth: Truth
    output: Output
    cutoffs: Sequence[int]
    baseline_errors: Array = field(default_factory=lambda: np.empty(0))  # shaped as the output's errors

    @property
    def users(self) -> Array:
        return self.truth.users

    @cached_property
    def found(self) -> Array:
        """Shaped as the lists: each item's test rating, or NaN."""
        return self.truth.test.lookup(np.arange(len(self.users))[:, None], self.output.items)

    @cached_property
    def _metrics(self) -> Array:
        truth, listed, rows = self.truth, self.output.items >= 0, np.arange(len(self.users))
        parts = [
            per_user(
                listed[block], self.found[block], truth.test.take(block), self.cutoffs, truth.scale, truth.thresholds
            )
            for block in cut_blocks(rows, np.full(len(rows), listed.shape[1]), PLACES_AT_ONCE)
        ]
        return np.concatenate(parts, axis=-1)

    def of_users(self, name: str, at: int) -> Array:
        """One figure for each user; NaN where an average leaves the user out."""
        if name == "ndcg" and "_metrics" not in vars(self):  # a verdict asks many segments for this alone
            test, limits = self.truth.test, self.truth.thresholds
            hits = np.where(limits.liked(self.found), self.found, np.nan)[:, :at]
            return ndcg(hits, test.where(limits.liked(test.value)), [at], self.truth.scale, limits.relevant)[0]
        if name != "expected_dislikes":
            return self._metrics[self.cutoffs.index(at), PER_USER.index(name)]
        if self.output.dislikes is None:
            return np.full(len(self.users), np.nan)
        lengths = self.lengths(at)
        return np.where(lengths > 0, ratio(np.nansum(self.output.dislikes[:, :at], axis=1), lengths), 1)

    def lengths(self, at: int) -> Array:
        return np.count_nonzero(self.output.items[:, :at] >= 0, axis=1)

    def of_lists(self, at: int) -> dict[str, float]:
        """The figures of OF_LISTS. An item that has no training rating is no candidate, and plays no part."""
        items, fame = self.output.items[:, :at], self.truth.fame
        times = np.bincount(items[items >= 0], minlength=len(fame))[: len(fame)][fame > 0]
        rising, count = np.sort(times), len(times)
        gini = ratio((2 * np.arange(1, count + 1) - count - 1) @ rising, count * rising.sum())
        novelty = ratio(times @ -np.log2(fame[fame > 0]), times.sum())
        return {"catalogue": np.count_nonzero(times) / count, "novelty": float(novelty), "gini": float(gini)}

    @cached_property
    def error_terms(self) -> Array:
        """By name in TERMS and test rating."""
        return error_terms(self.output.errors, self.baseline_errors)

    def within(self, part: Part) -> Self:
        """For a part of the truth. The lists stay whole."""
        output, rows = self.output, part.rows
        errors, of_baseline = (
            each[part.counted] if len(each) else each for each in (output.errors, self.baseline_errors)
        )
        dislikes = None if output.dislikes is None else output.dislikes[rows]
        narrowed = type(self)(part.truth, Output(output.items[rows], errors, dislikes), self.cutoffs, of_baseline)
        if part.items is None:  # each user's figures stay what they are
            vars(narrowed).update(found=self.found[rows], _metrics=self._metrics[..., rows])
        else:
            vars(narrowed).update(
                found=np.where(part.items.take(narrowed.output.items, mode="clip"), self.found[rows], np.nan)
            )
        return narrowed


def mean_accuracy(folds: Sequence[Scores]) -> dict[str, float]:
    each = [accuracy(scores.error_terms) for scores in folds]
    return {name: mean(np.array([fold[name] for fold in each])) for name in ACCURACY}
