"""The two measures of Hernando et al. (2013)."""

import math
from operator import attrgetter
from typing import NamedTuple

from recsure._runtime.arrays import Array
from recsure._runtime.jit import step
from recsure.data.scale import Scale
from recsure.uncertainty.evidence import NO_VARIANCE, Evidence
from recsure.uncertainty.factors import Factor, Measure


def greatest_variance(scale: Scale) -> float:
    """V_max. The paper divides by the range, which is the same on 1–5 and breaks on any other scale."""
    return scale.range**2 / 4


def gamma(v_median: float, scale: Scale) -> float:
    """The exponent that gives the median variance a partial reliability of one half."""
    share = v_median / greatest_variance(scale)
    return math.log(0.5) / math.log1p(-max(share, 1e-100)) if 0 < share < 1 else 1.0


def _agreement(variance: Array, median: float, evidence: Evidence) -> Array:
    scale = evidence.ratings.scale
    room = 1 - variance * (1 / greatest_variance(scale))
    room[room < 1e-12] = 0  # a small γ would turn rounding noise at V_max into a visible reliability
    return room ** gamma(median, scale)


class Constants(NamedTuple):
    s_median: float
    v_median: float
    gamma: float


NO_CONSTANTS = Constants(math.nan, math.nan, math.nan)  # of any other measure


class Paper(Measure):
    """The measure that `paper` makes."""

    def constants(self, scale: Scale) -> Constants:
        support, variance = (float(self[name].median or 0) for name in ("support", "variance"))
        return Constants(support if support > 0 else 1.0, variance, gamma(variance, scale))


def paper(s_median: float | None = None, v_median: float | None = None) -> Paper:
    """Section 5: much support is good, and disagreement counts in so far as there is support."""
    support = Factor("support", attrgetter("support"), median=s_median)
    variance = Factor(
        "variance", attrgetter("variance"), False, _agreement, importance="support", median=v_median, min_raters=2
    )
    return Paper([support, variance], "paper")


def support_alone(s_median: float | None = None) -> Measure:
    """For clicks, on which nobody disagrees."""
    return Measure([Factor("support", attrgetter("support"), median=s_median)], "paper")


@step
def paper_bounds(support: float, pull: float, squares: float, area: float, constants: Constants) -> tuple[float, float]:
    """Numbers just below and above the paper's reliability, from Σ sim, Σ sim·d, Σ sim·d² and the squared range.

    A geometric mean lies between the harmonic and the arithmetic one. With x = V / V_max and z = γx / (1 − x), f_V
    lies between (1 − z/8)⁸ and 1 / (1 + γx + (γx)²/2).
    """
    x, noise = (squares * support - pull * pull) / (support * support * area / 4), 8 * NO_VARIANCE
    t = constants.gamma * (x - noise if x > noise else 0.0)
    root = 1 - constants.gamma / 8 * (x + noise) / (1 - x - noise)
    root = root * root if (root > 0) & (x + noise < 1) else 0.0
    f, least, inverse_most = support / (support + constants.s_median), (root * root) ** 2, 1 + t + t * t / 2
    low = (1 + f) * f * least / (least + f * f)
    high = f * (inverse_most + 1) / (inverse_most * (1 + f))
    return (low * (1 - 1e-9), high * (1 + 1e-9)) if support > 0 else (0.0, 0.0)


def _share_of_k(raters: Array, median: float, evidence: Evidence) -> Array:
    return (raters / evidence.k) ** 2


def naive() -> Measure:
    """Section 4.1: raters / (k · √(1 + V))."""
    raters = Factor("raters", attrgetter("raters"), partial=_share_of_k)
    return Measure([raters, Factor("variance", attrgetter("variance"), positive=False, median=1.0)], "naive")
