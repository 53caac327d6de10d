"""The two measures of Hernando et al. (2013)."""

import math
from operator import attrgetter

from recsure.arrays import Array
from recsure.data.scale import Scale
from recsure.neighbours.evidence import Evidence
from recsure.reliability.framework import Factor, Measure


def greatest_variance(scale: Scale) -> float:
    """V_max. The paper divides by the range, which is the same on 1–5 and breaks on any other scale."""
    return scale.range**2 / 4


def gamma(v_median: float, scale: Scale) -> float:
    """The exponent that gives the median variance a partial reliability of one half."""
    share = v_median / greatest_variance(scale)
    return math.log(0.5) / math.log1p(-share) if 0 < share < 1 else 1.0


def _agreement(variance: Array, median: float, evidence: Evidence) -> Array:
    scale = evidence.ratings.scale
    room = 1 - variance * (1 / greatest_variance(scale))
    room[room < 1e-12] = 0  # a small γ would turn rounding noise at V_max into a visible reliability
    return room ** gamma(median, scale)


def paper(s_median: float | None = None, v_median: float | None = None) -> Measure:
    """Section 5: much support is good, and disagreement counts in so far as there is support."""
    support = Factor("support", attrgetter("support"), median=s_median)
    variance = Factor(
        "variance", attrgetter("variance"), False, _agreement, importance="support", median=v_median, min_raters=2
    )
    return Measure([support, variance], "paper")


def _share_of_k(raters: Array, median: float, evidence: Evidence) -> Array:
    return (raters / evidence.k) ** 2


def naive() -> Measure:
    """Section 4.1: raters / (k · √(1 + V))."""
    raters = Factor("raters", attrgetter("raters"), partial=_share_of_k)
    return Measure([raters, Factor("variance", attrgetter("variance"), positive=False, median=1.0)], "naive")
