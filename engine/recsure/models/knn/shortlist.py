"""The few candidates that could be in a profile's top n.

A measure works on arrays, and takes logarithms. Cheap bounds on it rule out most of the thousands of candidates while
they are still in the processor's cache: an item is dropped only if n others are sure to beat it.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from recsure._runtime.arrays import Array, tally
from recsure._runtime.jit import kernel, step
from recsure._runtime.top import GRAIN, bar
from recsure._runtime.work import checkpoint
from recsure.data.profiles import Profiles
from recsure.data.scale import Scale
from recsure.data.sparse import Arrays
from recsure.models.knn.gather import gather_items
from recsure.models.knn.prediction import KnnPredictor, predicted
from recsure.models.knn.settings import ORDERS, KnnSettings
from recsure.uncertainty.evidence import Evidence
from recsure.uncertainty.measures import NO_CONSTANTS, Constants, Paper, paper_bounds

BALANCED, BY_PREDICTION, BY_RELIABILITY = range(len(ORDERS))
KEPT_AT_ONCE = 60_000  # their arrays stay in the cache
SEEN_AT_ONCE = 2_000_000  # some tens of milliseconds


def pivots(profiles: Profiles, scale: Scale) -> Array:
    return np.minimum(profiles.rated.means, scale.mid)


def merit(order: int, reliability: Any, prediction: Any, pivot: Any) -> Any:
    """What an order sorts by, for numbers or arrays."""
    if order == BALANCED:
        return reliability * reliability * (prediction - pivot)
    return prediction if order == BY_PREDICTION else reliability


_merit, _predicted = step(merit), step(predicted)


class Rules(NamedTuple):
    n: int
    order: int
    min_reliability: float
    damping: float
    low: float
    high: float
    is_paper: bool  # of any other measure, all that is known is that it lies between 0 and 1
    constants: Constants


def shortlists(predictor: KnnPredictor, profiles: Profiles, settings: KnnSettings, n: int) -> Iterator[Evidence]:
    """Evidence that includes each profile's top n, a few profiles at a time."""
    ratings, scale, measure = predictor.ratings, predictor.ratings.scale, predictor.measure
    nearest, width = predictor.neighbours(profiles).nearest, len(ratings.items)
    constants = measure.constants(scale) if isinstance(measure, Paper) else NO_CONSTANTS
    rules = Rules(
        n, ORDERS.index(settings.sort), float(settings.min_reliability), predictor.damping, scale.low, scale.high,
        isinstance(measure, Paper), constants,
    )  # fmt: skip
    rows_given = nearest.by_index().arrays, profiles.rated.arrays, predictor.deviations_by_user.arrays
    centres = predictor.centre.of_profiles(profiles.rated), predictor.centre.of_item
    given = *rows_given, *centres, ratings.candidates, pivots(profiles, scale)
    done = 0
    while done < len(profiles):
        checkpoint()
        room = tally("evidence", width, 4, np.float64).ravel(), np.empty(width + 1, np.uint32), np.empty((8, width + 1))
        size = KEPT_AT_ONCE + width + 1
        starts, items, sums = np.zeros(len(profiles) + 1, np.int64), np.empty(size, np.uint32), np.empty((size, 4))
        rows = np.arange(done, _shortlist(done, *given, rules, room, (starts, items, sums)))
        starts, done = starts[done : rows[-1] + 2], rows[-1] + 1
        few = (profiles, nearest) if len(rows) == len(profiles) else (profiles.take(rows), nearest.take(rows))
        yield predictor.evidence_of(*few, starts, items[: starts[-1]], sums[: starts[-1]])


@kernel
def _shortlist(
    first: int, neighbours: Arrays, rated: Arrays, by_user: Arrays, centres: Array, item_centres: Array,
    candidates: Array, pivots: Array, rules: Rules, room: tuple[Array, ...], kept: tuple[Array, ...],
) -> int:  # fmt: skip
    """Fill `kept` from the profile `first` on, until it is time for a pause; return the next profile."""
    (tally, met, columns), (starts, items, sums), seen = room, kept, 0
    raters, support, pull, squares, centre = columns[0], columns[1], columns[2], columns[3], columns[4]
    floors, ceilings, needs_rater = columns[5], columns[6], rules.damping == 0
    for row in range(first, len(centres)):
        a, b, own = (
            neighbours.starts[row],
            neighbours.starts[row + 1],
            rated.index[rated.starts[row] : rated.starts[row + 1]],
        )
        count = gather_items(
            neighbours.index[a:b], neighbours.value[a:b], own, by_user, not needs_rater, tally, met, columns
        )
        for j in range(count):
            centre[j] = centres[row]
        for j in range(0 if needs_rater else count):
            centre[j] += item_centres[met[j]]
            raters[j] = raters[j] if candidates[met[j]] and len(own) else -1
        _bound(count, columns, pivots[row], rules)
        least, end = bar(floors[:count], -np.inf, rules.n, columns[7])[0] - 2 / GRAIN, starts[row]
        for j in range(count):
            if ceilings[j] >= least:  # NaN never is
                items[end] = met[j]
                sums[end, 0], sums[end, 1], sums[end, 2], sums[end, 3] = raters[j], support[j], pull[j], squares[j]
                end += 1
        starts[row + 1], seen = end, seen + count
        if end >= KEPT_AT_ONCE or seen >= SEEN_AT_ONCE:
            return row + 1
    return len(centres)


@step
def _bound(count: int, columns: Array, pivot: float, rules: Rules) -> None:
    """The least and the greatest merit that each item can have; NaN where it may be, or surely is, no candidate."""
    raters, support, pull, squares, centre = columns[0], columns[1], columns[2], columns[3], columns[4]
    floors, ceilings, area = columns[5], columns[6], (rules.high - rules.low) ** 2
    for j in range(count):
        prediction = _predicted(centre[j], pull[j], support[j], rules.damping, rules.low, rules.high)
        low, high = paper_bounds(support[j], pull[j], squares[j], area, rules.constants)
        low, high = (low, high) if rules.is_paper else (0.0, 1.0)
        a, b = _merit(rules.order, low, prediction, pivot), _merit(rules.order, high, prediction, pivot)
        is_open = raters[j] >= (rules.damping == 0)
        floors[j] = (a if a < b else b) if is_open & (low >= rules.min_reliability) else np.nan
        ceilings[j] = (b if a < b else a) if is_open & (high >= rules.min_reliability) else np.nan
