"""The eight similarities, as formulas over six sums.

For a profile x and another user y, the rows of `sums` hold n, Σx, Σy, Σx², Σy² and Σxy over their common items.
Ratings enter as (rating − origin) / unit.
"""

from typing import Any, NamedTuple

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.jit import each, either, step
from recsure.data.scale import Scale
from recsure.models.knn.settings import SIMILARITIES

PEARSON, CONSTRAINED, SPEARMAN, MSD, JMSD, COSINE, JACCARD, BLEND = range(len(SIMILARITIES))
AGREEMENT_FLOOR = 0.05  # what choosing the same items is worth to `blend`, before the ratings are compared


class Formula(NamedTuple):
    kind: int
    origin: float
    unit: float
    span: float  # the scale's range, in units
    shrink: float
    min_overlap: float
    flat: float  # a squared spread below this share of the squared range is rounding noise


def origin_of(kind: int, scale: Scale) -> float:
    return {CONSTRAINED: scale.mid, COSINE: scale.weight_origin}.get(kind, scale.low)


@step
def is_centred(formula: Formula) -> bool:
    """Whether the formula is the same from any origin."""
    return formula.kind in (PEARSON, BLEND)


@step
def reads(kind: int, row: int) -> bool:
    """Whether this kind of formula needs this row of the sums."""
    return row == 0 or (kind != JACCARD and (kind != COSINE or row < 3 or row == 5))


@step
def to_units(count: int, formula: Formula, sums: Array) -> None:
    """For sums that were taken of the ratings as they are."""
    per_unit = 1 / formula.unit
    for s in range(1, 6):
        row = sums[s]
        for j in each(count):
            row[j] *= per_unit if s < 3 else per_unit * per_unit


@step
def cosine(product: Any, own_size: float, size: Any) -> Any:
    return product / (own_size * size)


@step
def similarities(formula: Formula, sums: Array, own_size: float, sizes: Array, out: Array) -> None:
    """The shrunk similarity for each column of `sums`, or 0 where it is undefined.

    A size is a user's number of ratings: for blend its root, and for cosine the norm of all their weights instead.
    """
    n, x, y, xx, yy, xy = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
    kind, area = formula.kind, formula.span * formula.span
    if kind <= SPEARMAN or kind == BLEND:
        centred = 0.0 if kind == CONSTRAINED else 1.0
        for j in each(len(out)):
            spread_x, spread_y = n[j] * xx[j] - centred * x[j] * x[j], n[j] * yy[j] - centred * y[j] * y[j]
            correlation = (n[j] * xy[j] - centred * x[j] * y[j]) / np.sqrt(spread_x * spread_y)
            noise = formula.flat * area * n[j] * n[j]
            out[j] = either((spread_x > noise) & (spread_y > noise), correlation, 0.0)
    elif kind == COSINE:
        for j in each(len(out)):
            out[j] = cosine(xy[j], own_size, sizes[j])
    else:
        for j in each(len(out)):
            msd = 1.0 if kind == JACCARD else 1 - (xx[j] - 2 * xy[j] + yy[j]) / (n[j] * area)
            out[j] = msd if kind == MSD else msd * n[j] / (own_size + sizes[j] - n[j])
    for j in each(len(out) if formula.shrink else 0):
        out[j] = out[j] * (n[j] / (n[j] + formula.shrink))
    for j in each(len(out) if kind == BLEND else 0):
        out[j] = n[j] / (own_size * sizes[j]) * (AGREEMENT_FLOOR + out[j])
    for j in each(len(out)):
        out[j] = either(n[j] >= formula.min_overlap, out[j], 0.0)
