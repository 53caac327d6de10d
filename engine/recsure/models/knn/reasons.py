"""Looking around one user's predictions: any item by name, and the reasons for one item's figures."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from recsure._runtime.arrays import Array
from recsure.data.profiles import Profiles
from recsure.pipeline import UserKNN

MOST_MATCHES = 500
MOST_BARS = 11


def search_items(model: UserKNN, profile: Profiles, text: str, calibrated: bool) -> pd.DataFrame:
    """The most rated items whose title or id has every word of the text, rated or not, predicted or not."""
    ratings = model.ratings
    matches = np.ones(len(ratings.items), bool)
    for word in text.split():
        names = (names for names in (ratings.items.labels, ratings.titles) if names is not None)
        matches &= np.any([pc.match_substring(each, word, ignore_case=True).fill_null(False) for each in names], axis=0)
    items = np.flatnonzero(matches)
    is_exact = np.asarray(pc.equal(ratings.items.labels.take(items), text.strip()))
    items = items[np.lexsort((-ratings.item_counts[items], ~is_exact))[:MOST_MATCHES]]
    table = model.table(model.evidence(profile, items), calibrated)
    return table.assign(rank=np.nan, rated=profile.rated.lookup(np.zeros(len(items), np.int64), items))


@dataclass(frozen=True)
class Reasons:
    """Why one item got its figures."""

    centre: float  # the user's mean, or the baseline
    shift: float  # what the neighbours add, before clipping
    prediction: float
    reliability: float
    partials: dict[str, float]
    votes: dict[float, int]  # how many raters gave each rating, to the nearest whole star or tenth of the scale
    gave: Array  # each neighbour's rating or NaN, nearest first
    everyone: int  # how many users rated the item


def reasons(model: UserKNN, profile: Profiles, item: Any) -> Reasons:
    number, predictor, scale = model.ratings.items.number(item), model.predictor, model.ratings.scale
    evidence = model.evidence(profile, np.array([number]))
    nearest = evidence.neighbours.index
    gave = model.ratings.by_item.take(np.array([number])).lookup(np.zeros(len(nearest), np.int64), nearest)
    steps = next((int(s) for s in (scale.range, 2 * scale.range) if s % 1 == 0 and 2 <= s < MOST_BARS), 4)
    bars = np.rint((gave[~np.isnan(gave)] - scale.low) / scale.range * steps).astype(np.int64)
    levels = np.linspace(scale.low, scale.high, steps + 1).tolist()
    return Reasons(
        centre=predictor.expected(evidence)[0],
        shift=predictor.shifts(evidence)[0],
        prediction=predictor.predictions(evidence)[0],
        reliability=predictor.measure.reliability(evidence)[0],
        partials={name: partial[0] for name, partial in predictor.measure.partials(evidence).items()},
        votes=dict(zip(levels, np.bincount(bars, minlength=steps + 1).tolist(), strict=True)),
        gave=gave,
        everyone=int(model.ratings.item_counts[number]),
    )
