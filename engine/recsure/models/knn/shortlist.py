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
from recsure.models.knn import plain
from recsure.models.knn.gather import gather_items
from recsure.models.knn.likely import STEPS, Likely, exposure
from recsure.models.knn.prediction import KnnPredictor, predicted
from recsure.models.knn.settings import ORDERS, KnnSettings
from recsure.uncertainty.evidence import Evidence
from recsure.uncertainty.measures import NO_CONSTANTS, Constants, Paper, paper_bounds

BALANCED, BY_PREDICTION, BY_RELIABILITY, LIKELY = range(len(ORDERS))
KEPT_AT_ONCE = 60_000  # their arrays stay in the cache
SEEN_AT_ONCE = 2_000_000  # some tens of milliseconds
MOST_UNBOUNDED = 100_000  # items: NumPy can order all of them while a key repeats


def pivots(profiles: Profiles, scale: Scale) -> Array:
    return np.minimum(profiles.rated.means, scale.mid)


def star_of(scale: Scale) -> float:
    return scale.range / 4 or 1.0


@step
def merit(order: int, reliability: Any, prediction: Any, pivot: Any, star: float) -> Any:
    """What the paper's orders sort by, for numbers or arrays. A star is a quarter of the scale."""
    if order == BALANCED:
        return reliability * reliability * (prediction - pivot) / star
    return prediction / star if order == BY_PREDICTION else reliability


class Rules(NamedTuple):
    n: int
    order: int
    min_reliability: float
    damping: float
    low: float
    high: float
    star: float
    is_paper: bool  # of any other measure, all that is known is that it lies between 0 and 1
    constants: Constants


class Given(NamedTuple):
    neighbours: Arrays
    rated: Arrays
    deviations: Arrays  # by user
    centres: Array  # each profile's part
    item_centres: Array
    best_item_centre: float
    candidates: Array
    likely: Likely


def shortlists(predictor: KnnPredictor, profiles: Profiles, settings: KnnSettings, n: int) -> Iterator[Evidence]:
    """Evidence that includes each profile's top n, a few profiles at a time."""
    ratings, scale, measure = predictor.ratings, predictor.ratings.scale, predictor.measure
    nearest, width = predictor.neighbours(profiles).nearest, len(ratings.items)
    if len(profiles) == 1 and width <= MOST_UNBOUNDED and profiles.can_do_without(_shortlist):
        yield _every_candidate(predictor, profiles, ORDERS.index(settings.sort))
        return
    constants = measure.constants(scale) if isinstance(measure, Paper) else NO_CONSTANTS
    rules = Rules(
        n, ORDERS.index(settings.sort), float(settings.min_reliability), predictor.damping, scale.low, scale.high,
        star_of(scale), isinstance(measure, Paper), constants,
    )  # fmt: skip
    centres = predictor.centre.of_profiles(profiles.rated), predictor.centre.of_item
    given = Given(
        nearest.by_index().arrays, profiles.rated.arrays, predictor.deviations_by_user.arrays, *centres,
        predictor.centre.of_item.max(), ratings.candidates, predictor.likely,
    )  # fmt: skip
    needs_reliability = rules.order != LIKELY or rules.min_reliability > 0
    pivot = pivots(profiles, scale) if needs_reliability else None
    done = 0
    while done < len(profiles):
        checkpoint()
        room = tally("evidence", width, 4, np.float64).ravel(), np.empty(width + 1, np.uint32), np.empty((8, width + 1))
        size = KEPT_AT_ONCE + width + 1
        starts, items, sums = np.zeros(len(profiles) + 1, np.int64), np.empty(size, np.uint32), np.empty((size, 4))
        rows = np.arange(done, _shortlist(done, given, pivot, rules, room, (starts, items, sums)))
        starts, done = starts[done : rows[-1] + 2], rows[-1] + 1
        few = (profiles, nearest) if len(rows) == len(profiles) else (profiles.take(rows), nearest.take(rows))
        yield predictor.evidence_of(*few, starts, items[: starts[-1]], sums[: starts[-1]])


def _every_candidate(predictor: KnnPredictor, profile: Profiles, order: int) -> Evidence:
    """For one profile, with no kernel."""
    ratings, nearest = predictor.ratings, predictor.neighbours(profile).nearest
    rising = nearest.by_index()
    theirs = predictor.centre.residuals(ratings.by_user.take(rising.index))
    sums = plain.moments(theirs.index, theirs.width, theirs.spread(rising.value), theirs.value)
    sums[profile.rated.index, 0] = -1
    is_open = (
        ratings.candidates & _has_order(order, len(profile.rated.index)) & _is_heard(sums[:, 0], predictor.damping)
    )
    items = np.flatnonzero(is_open).astype(np.uint32)
    return predictor.evidence_of(profile, nearest, np.array([0, len(items)]), items, sums[items])


@step
def _has_order(order: int, own_ratings: int) -> bool:
    """The paper's orders need a profile with a rating."""
    return order == LIKELY or own_ratings > 0


@step
def _is_heard(raters: Any, damping: float) -> Any:
    """Whether an item with so many raters has a prediction. The profile's own items have −1."""
    return raters >= (damping == 0)


@kernel
def _shortlist(
    first: int, given: Given, pivots: Array | None, rules: Rules, room: tuple[Array, ...], kept: tuple[Array, ...]
) -> int:
    """Fill `kept` from the profile `first` on, until it is time for a pause; return the next profile.

    With no `pivots`, reliability plays no part, and Numba does not compile its bounds.
    """
    (tally, met, columns), (starts, items, sums), seen = room, kept, 0
    raters, support, pull, squares, floors, ceilings = (
        columns[0],
        columns[1],
        columns[2],
        columns[3],
        columns[5],
        columns[6],
    )
    neighbours, rated, by_fame = given.neighbours, given.rated, given.likely.by_fame
    for row in range(first, len(given.centres)):
        a, b = neighbours.starts[row], neighbours.starts[row + 1]
        own = rated.index[rated.starts[row] : rated.starts[row + 1]]
        # Around the baseline, items with no rater are candidates too. Under `likely`, only famous ones can win.
        famous = 4 * rules.n + len(own) if rules.order == LIKELY else len(by_fame)
        famous = 0 if rules.damping == 0 or rules.min_reliability > 0 else famous
        while True:
            count = gather_items(
                neighbours.index[a:b],
                neighbours.value[a:b],
                own,
                given.deviations,
                by_fame[:famous],
                tally,
                met,
                columns,
            )
            _predict(count, met, columns, row, given, rules)
            if rules.order == LIKELY:
                _bound_likely(count, met, columns, given.likely, rules)
            if pivots is not None:
                _bound_by_reliability(count, columns, pivots[row], rules)
            least = bar(floors[:count], -np.inf, rules.n, columns[7])[0] - 2 / GRAIN
            seen += count
            if not 0 < famous < len(by_fame) or count == len(given.candidates):
                break
            if _most_without_raters(by_fame[famous], row, given, rules) < least:
                break
            famous *= 8
        end = starts[row]
        for j in range(count):
            if ceilings[j] >= least:  # NaN never is
                items[end] = met[j]
                sums[end, 0], sums[end, 1], sums[end, 2], sums[end, 3] = raters[j], support[j], pull[j], squares[j]
                end += 1
        starts[row + 1] = end
        if end >= KEPT_AT_ONCE or seen >= SEEN_AT_ONCE:
            return row + 1
    return len(given.centres)


@step
def _predict(count: int, met: Array, columns: Array, row: int, given: Given, rules: Rules) -> None:
    """Fill in each item's prediction, or NaN if it is no candidate."""
    raters, support, pull, predictions = columns[0], columns[1], columns[2], columns[4]
    own_centre = given.centres[row]
    has_order = _has_order(rules.order, given.rated.starts[row + 1] - given.rated.starts[row])
    for j in range(count):
        predictions[j] = own_centre + given.item_centres[met[j]] if given.candidates[met[j]] & has_order else np.nan
    for j in range(count):
        prediction = predicted(predictions[j], pull[j], support[j], rules.damping, rules.low, rules.high)
        predictions[j] = prediction if _is_heard(raters[j], rules.damping) else np.nan


@step
def _appeal_step(prediction: float, rules: Rules) -> Any:
    """The place in `Likely.appeals` just below this prediction."""
    place = (prediction - rules.low) * (STEPS / 4 / rules.star)
    return np.uint32((place if place < STEPS else STEPS) if place > 0 else 0)


@step
def _bound_likely(count: int, met: Array, columns: Array, likely: Likely, rules: Rules) -> None:
    """The least and the greatest merit that each item can have; NaN where it is no candidate."""
    support, predictions, floors, ceilings = columns[1], columns[4], columns[5], columns[6]
    for j in range(count):
        exposed = exposure(support[j], likely.prior[met[j]], likely.lift[met[j]])
        exposed, place = exposed if predictions[j] == predictions[j] else np.nan, _appeal_step(predictions[j], rules)
        floors[j], ceilings[j] = exposed * likely.appeals[place], exposed * likely.appeals[place + np.uint32(1)]


@step
def _most_without_raters(item: int, row: int, given: Given, rules: Rules) -> float:
    """No item that is at most this famous, and that no neighbour rated, has a greater merit under `likely`."""
    likely, place = given.likely, _appeal_step(given.centres[row] + given.best_item_centre, rules)
    return exposure(0.0, likely.prior[item], likely.lift[item]) * likely.appeals[place + 1]


@step
def _bound_by_reliability(count: int, columns: Array, pivot: float, rules: Rules) -> None:
    """As `_bound_likely` for the paper's orders. Under any order, a bound is NaN where the item may be, or surely is,
    too unreliable."""
    support, pull, squares, predictions = columns[1], columns[2], columns[3], columns[4]
    floors, ceilings, area = columns[5], columns[6], (rules.high - rules.low) ** 2
    for j in range(count):
        low, high = paper_bounds(support[j], pull[j], squares[j], area, rules.constants)
        low, high = (low, high) if rules.is_paper else (0.0, 1.0)
        a = floors[j] if rules.order == LIKELY else merit(rules.order, low, predictions[j], pivot, rules.star)
        b = ceilings[j] if rules.order == LIKELY else merit(rules.order, high, predictions[j], pivot, rules.star)
        is_open = predictions[j] == predictions[j]
        floors[j] = (a if a < b else b) if is_open & (low >= rules.min_reliability) else np.nan
        ceilings[j] = (b if a < b else a) if is_open & (high >= rules.min_reliability) else np.nan
