"""`require`: whether a recommender is, with 95% confidence, no more than a margin worse than the yardstick."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from recsure._runtime.arrays import Array, mean, ratio
from recsure.data.ratings import NO_RATINGS, Ratings
from recsure.errors import InputError
from recsure.evaluation.metrics import ANTI_METRICS
from recsure.evaluation.results import AVERAGED, SAFETY, Result
from recsure.evaluation.scores import Scores
from recsure.evaluation.significance import Average, average
from recsure.reporting.columns import COLUMNS
from recsure.settings import listed

PASS, FAIL, UNDECIDED = "pass", "fail", "undecided"
REQUIRABLE = (*(name for name in AVERAGED if COLUMNS[name].direction), "disliked_of_judged", "mae")


class Decision(NamedTuple):
    verdict: str | None
    reason: str = ""
    users_needed: float = math.nan


@dataclass(frozen=True)
class Requirement:
    metric: str
    margin: float = 0.0
    is_share: bool = False  # of the yardstick's value

    @classmethod
    def parse(cls, text: Any) -> Self:
        """From METRIC, METRIC:0.01 or METRIC:2%."""
        metric, colon, margin = (part.strip() for part in str(text).lower().partition(":"))
        if (metric := metric.replace("-", "_")) not in REQUIRABLE:
            raise InputError(f"`require=` takes one of {', '.join(REQUIRABLE)}, not {metric!r}")
        with suppress(ValueError):
            size = float(margin.removesuffix("%")) if colon else 0.0
            if 0 <= size < math.inf:
                return cls(metric, size / 100 if margin.endswith("%") else size, margin.endswith("%"))
        raise InputError(f"`require=` takes a margin of at least 0, as in ndcg:0.01 or ndcg:2%, not {text!r}")

    def decide(self, result: Result, yardstick: Result, at: int) -> Decision:
        gain = gain_over(result, yardstick, self.metric, at)
        margin = self.margin * (abs(yardstick.rows[at][self.metric]) if self.is_share else 1)
        low, high = gain.one_sided_bounds()
        if np.isnan(low + margin):
            return Decision(UNDECIDED, f"{self.metric} cannot be measured for both")
        if high < -margin:
            return Decision(FAIL, f"{self.metric} is worse by {-gain.value:.3g}, and the margin is {margin:.3g}")
        if self.metric in SAFETY and (result.problem or yardstick.problem):
            return Decision(UNDECIDED, f"too few listed items have a test rating to judge {self.metric}")
        if low >= -margin:
            return Decision(PASS)
        needed = gain.users * float(ratio(gain.value - low, gain.value + margin)) ** 2
        if np.isnan(needed):
            return Decision(UNDECIDED, f"{self.metric} lies on the margin, where no number of users would settle it")
        needed = float(f"{needed * result.rows[at]['users'] / gain.users * 1.05:.2g}")
        return Decision(UNDECIDED, f"about {needed:,.0f} users would settle {self.metric}", needed)


def requirements(given: Any) -> list[Requirement]:
    return [Requirement.parse(part) for each in listed(given or ()) for part in listed(each)]


def check_measurable(required: Sequence[Requirement], ratings: Ratings) -> None:
    for metric in (each.metric for each in required):
        if metric == "expected_dislikes" and not ratings.has_dislikes:
            raise InputError(f"`require=` cannot use {metric}: these {ratings.feedback} hold no dislikes")
        if metric in (*SAFETY, "mae") and ratings.feedback == "clicks":
            raise InputError(f"`require=` cannot use {metric}. {NO_RATINGS}")


def decide(required: Sequence[Requirement], result: Result, yardstick: Result | None, at: int) -> Decision:
    """A row passes if all its requirements pass, and fails if one fails. The yardstick and skylines get none."""
    if result is yardstick or result.candidate.is_skyline:
        return Decision(None)
    if result.failure:
        return Decision(FAIL, "it could not be run")
    if not (yardstick and yardstick.folds and result.folds):
        return Decision(UNDECIDED, "there is nothing to set it against")
    decisions = [each.decide(result, yardstick, at) for each in required]
    verdict = next(each for each in (FAIL, UNDECIDED, PASS) if any(found.verdict == each for found in decisions))
    deciding = [each for each in decisions if each.verdict == verdict]
    reasons = "; ".join(each.reason for each in deciding if each.reason)
    return Decision(verdict, reasons, float(np.max([each.users_needed for each in deciding])))


def gain_over(result: Result, other: Result, metric: str, at: int) -> Average:
    """The paired difference per user, signed so that more is better."""
    pairs = zip(result.folds, other.folds, strict=True)
    gains = [
        COLUMNS[metric].direction * (_strict(own, metric, at) - _strict(theirs, metric, at)) for own, theirs in pairs
    ]
    return average([fold.users for fold in result.folds], gains)


def _strict(scores: Scores, metric: str, at: int) -> Array:
    """A figure for each user, in which every empty place of a list counts as a dislike: silence is never safe."""
    empty = 1 - scores.lengths(at) / at
    if metric == "mae":
        return _of_ratio(*_errors_of_users(scores))
    if metric == "disliked_of_judged":
        return _of_ratio(scores.of_users("anti_relevant", at) + empty, scores.of_users("judged", at) + empty)
    values = scores.of_users(metric, at)
    if metric == "anti_relevant":
        return values + empty
    if metric == "expected_dislikes":
        return values * (1 - empty) + empty
    return values * (1 - empty) if metric in ANTI_METRICS else values


def _errors_of_users(scores: Scores) -> tuple[Array, Array]:
    """Each user's summed error and number of test ratings. A missing prediction has the baseline's error."""
    test, errors = scores.truth.test, scores.output.errors
    if not len(errors):
        return np.full(len(test), np.nan), test.counts
    return test.sums(np.where(np.isnan(errors), scores.baseline_errors, errors)), test.counts


def _of_ratio(tops: Array, bottoms: Array) -> Array:
    """Values per user whose mean is Σ tops / Σ bottoms, and whose spread gives its standard error."""
    whole = ratio(mean(tops), bottoms.mean())
    return whole + ratio(tops - whole * bottoms, bottoms.mean())
