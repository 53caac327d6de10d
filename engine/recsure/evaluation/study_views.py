"""What a study found, as tables."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recsure._runtime.arrays import Array, mean, ratio
from recsure.reporting.columns import RANGE_LEVEL
from recsure.uncertainty.calibration import COLUMNS

Row = dict[str, Any]
BINS = 20


@dataclass(frozen=True, eq=False)
class Findings:
    """One measure, of kNN under one similarity or of another recommender.

    Each fold has a table of its predictions, and its overall figures."""

    subject: Mapping[str, str]  # the column that names it, and its value
    measure: str
    directions: Mapping[str, bool]
    folds: Sequence[pd.DataFrame]
    constants: Sequence[Mapping[str, float]]

    @classmethod
    def pooled(cls, parts: Sequence[Findings]) -> Findings:
        return replace(
            parts[0], folds=[part.folds[0] for part in parts], constants=[part.constants[0] for part in parts]
        )

    @property
    def name(self) -> str:
        return self.subject.get("recommender") or f"knn:similarity={self.subject['similarity']}"

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return pd.concat(self.folds, ignore_index=True)

    def against_error(self, factor: str) -> tuple[Array, Array]:
        """A factor's values, where it has any, and the errors there."""
        values, errors = self.pairs[f"of {factor}"].to_numpy(), self.pairs.error.to_numpy()
        return values[np.isfinite(values)], errors[np.isfinite(values)]

    def summary(self) -> Iterator[Row]:
        folds = pd.DataFrame(_summary(*each) for each in zip(self.folds, self.constants, strict=True))
        yield folds.mean().to_dict()

    def factors(self) -> Iterator[Row]:
        for factor, positive in self.directions.items():
            values, errors = self.against_error(factor)
            trust = values if positive else -values
            best, worst = _deciles(trust, errors)
            yield {
                "factor": factor,
                "direction": "positive" if positive else "negative",
                "predictions": len(values),
                "median": np.median(values) if len(values) else np.nan,
                "spearman": spearman(trust, -errors),
                "mae_top_decile": best,
                "mae_bottom_decile": worst,
            }

    def curve(self) -> Iterator[Row]:
        """What is left at each threshold: from it up for a positive factor, and up to it for a negative one."""
        for factor, positive in self.directions.items():
            values, errors = self.against_error(factor)
            if not len(values):
                continue
            steps = np.arange(101) / 100
            thresholds = (
                steps if factor == "reliability" else np.unique(np.quantile(values, steps[::2], method="nearest"))
            )
            sign = 1 if positive else -1
            order = np.argsort(-sign * values)
            kept = np.searchsorted(-sign * values[order], -sign * thresholds, "right")
            maes = ratio(np.cumsum(np.append(0, errors[order]))[kept], kept)
            for threshold, count, mae in zip(thresholds, kept, maes, strict=True):
                yield {"factor": factor, "threshold": threshold, **_portion(count, len(values), mae)}

    def distribution(self) -> Iterator[Row]:
        for factor in self.directions:
            values, errors = self.against_error(factor)
            if not len(values):
                continue
            counts, edges = np.histogram(values, BINS, (0, 1) if factor == "reliability" else None)
            maes = ratio(np.histogram(values, edges, weights=errors)[0], counts)
            for low, high, count, mae in zip(edges, edges[1:], counts, maes, strict=False):
                yield {"factor": factor, "low": low, "high": high, **_portion(count, len(values), mae)}

    def calibration(self) -> Iterator[Row]:
        """What was promised and what happened, in equal groups by the promise; the range's by expected error."""
        pairs = self.pairs.rename(columns={f"of {name}": name for name in COLUMNS})
        if not set(COLUMNS) <= set(pairs) or (pairs := pairs.dropna(subset="p_like")).empty:
            return
        inside = (pairs.rating >= pairs.low) & (pairs.rating <= pairs.high)
        for figure, by, promised, observed, groups in (
            ("expected_error", pairs.expected_error, pairs.expected_error, pairs.error, 10),
            ("range", pairs.expected_error, pd.Series(RANGE_LEVEL, pairs.index), inside, 5),
            ("p_like", pairs.p_like, pairs.p_like, pairs.liked, 10),
            ("p_dislike", pairs.p_dislike, pairs.p_dislike, pairs.disliked, 10),
        ):
            for group, rows in enumerate(np.array_split(np.argsort(by.to_numpy(), kind="stable"), groups), 1):
                means = {"promised": promised.iloc[rows].mean(), "observed": observed.iloc[rows].mean()}
                yield {"figure": figure, "group": group, "predictions": len(rows), **means}


def _portion(count: Any, of: int, mae: float) -> Row:
    return {"predictions": count, "share": count / of, "mae": mae}


def spearman(a: Array, b: Array) -> float:
    """The rank correlation, or NaN. Values that differ only by rounding are ties."""
    return float(pd.DataFrame({"a": a, "b": b}).round(12).corr("spearman").a["b"])


def rpi(reliability: Array, errors: Array) -> float:
    """Bobadilla et al.'s reliability prediction improvement."""
    excess, shortfall = errors - mean(errors), mean(reliability) - reliability
    return float(ratio(mean(errors * excess * shortfall), mean(abs(excess)) * mean(abs(shortfall)) * mean(errors)))


def _deciles(trust: Array, errors: Array) -> tuple[float, float]:
    """The MAE of the most and of the least trusted tenth."""
    if np.isnan(trust).any():
        return np.nan, np.nan
    ordered, tenth = errors[np.argsort(-trust, kind="stable")], max(len(errors) // 10, 1)
    return mean(ordered[:tenth]), mean(ordered[-tenth:])


def _summary(pairs: pd.DataFrame, constants: Mapping[str, float]) -> Row:
    errors, reliability = pairs.error.to_numpy(), pairs["of reliability"].to_numpy()
    best, worst = _deciles(reliability, errors)
    return {
        **constants,
        "mean_reliability": mean(reliability),
        "spearman": spearman(reliability, -errors),
        "rpi": rpi(reliability, errors),
        "mae_top_decile": best,
        "mae_bottom_decile": worst,
        **_calibrated_summary(pairs),
    }


def _calibrated_summary(pairs: pd.DataFrame) -> Row:
    if "of p_dislike" not in pairs or pairs["of p_dislike"].isna().any():
        return {"dislike_auc": np.nan, "in_range": np.nan}
    auc = area_under_roc(pairs["of p_dislike"].to_numpy(), pairs.disliked.to_numpy())
    return {"dislike_auc": auc, "in_range": pairs.rating.between(pairs["of low"], pairs["of high"]).mean()}


def area_under_roc(chances: Array, happened: Array) -> float:
    """How often what happened had a higher chance than what did not. A tie counts as half."""
    did, did_not = np.sort(chances[happened]), np.sort(chances[~happened])
    halves = sum(int(np.searchsorted(did_not, did, side).sum()) for side in ("left", "right"))
    return halves / (2 * len(did) * len(did_not)) if len(did) and len(did_not) else np.nan


VIEWS: dict[str, tuple[Callable[[Findings], Iterator[Row]], str]] = {  # the rows, and the columns if there are none
    "summary": (Findings.summary, ""),
    "curve": (Findings.curve, "factor threshold predictions share mae"),
    "distribution": (Findings.distribution, "factor low high predictions share mae"),
    "factors": (Findings.factors, ""),
    "calibration": (Findings.calibration, "figure group predictions promised observed"),
}


def study_table(findings: Sequence[Findings], view: str) -> pd.DataFrame:
    rows_of, columns = VIEWS[view]
    rows = [{**each.subject, "measure": each.measure, **row} for each in findings for row in rows_of(each)]
    return pd.DataFrame(rows, columns=None if rows else [*findings[0].subject, "measure", *columns.split()])
