"""Values that would silently set a wrong scale: counts, typing slips, and stand-ins for 'not rated'.

Each test looks at values in steps of their usual spacing, and so gives the same answer at any magnitude.
"""

import numpy as np

from recsure._runtime.arrays import Array, value_counts
from recsure.data.scale import Scale
from recsure.io.rows import Rows
from recsure.io.table import Table
from recsure.settings import shown

USUAL_TOPS = (1, 5, 7, 10, 20, 50, 100)  # where scales end, in steps: half stars up to 5 are ten steps
RARE_SHARE = 0.03  # of all ratings: strays are no more than this together
CLIFF = 8  # a stray next to the scale is at least this many times rarer than the scale's end
FEW_RATINGS = 30  # a handful of ratings may well lie far apart
MOST_LISTED = 12


def refuse_doubtful(table: Table, rows: Rows, known: Array) -> None:
    """`known` are ratings that were accepted before, when `rows` are test ratings to go with them."""
    values, counts = value_counts(np.append(rows.value, known) if len(known) else rows.value)
    if len(values) < 3:
        return
    whole = Scale(float(values[0]), float(values[-1]))
    as_is = {f"They are real ratings, on {whole}": {"scale": str(whole)}}
    steps = _in_steps(values, counts)
    is_stray = _far_out(steps, counts)
    is_stray[~is_stray] = _stand_ins(steps[~is_stray], counts[~is_stray])
    if _has_long_tail(steps[~is_stray], counts[~is_stray]) or (_falls_off(counts) and _has_long_tail(steps, counts)):
        raise table.ambiguous(
            f"the values run from {values[0]:g} to {values[-1]:g} with a long tail, like play counts or hours. Give "
            f'`counts=True` to turn them into ratings, `scale="{whole}"` if they are ratings, or `columns=` to choose '
            "another",
            {"They are counts": {"counts": True}} | as_is,
        )
    is_stray[~is_stray] = _just_outside(steps[~is_stray], counts[~is_stray])
    if not is_stray.any() or not (found := np.isin(rows.value, values[is_stray])).any():
        return
    strays, rest = values[is_stray].tolist(), values[~is_stray].tolist()
    listed = shown(tuple(strays[:MOST_LISTED]))
    if len(strays) <= MOST_LISTED:
        way_out, leave_out = f'`missing="{listed}"`', {"missing": listed}
    else:
        listed, usual = f"{listed},…", Scale(rest[0], rest[-1])
        way_out, leave_out = (
            f'`scale="{usual}"` and `skip_bad_rows=True`',
            {"scale": str(usual), "skip_bad_rows": "true"},
        )
    raise table.ambiguous(
        f"the value {listed} ({counts[is_stray].sum():,} of {counts.sum():,}) stands apart from the other ratings, "
        f"{rest[0]:g} to {rest[-1]:g}. Give {way_out} if it is a slip or means 'not rated', "
        f'or `scale="{whole}"` if it is a real rating',
        {f"Leave out {listed}": leave_out} | as_is,
        rows.table_row(int(found.argmax())),
    )


def _core(counts: Array) -> tuple[int, int]:
    """The first and the last of the values that nearly all ratings keep to."""
    rare = RARE_SHARE * counts.sum()
    below, above = (int(np.searchsorted(np.cumsum(each), rare, "right")) for each in (counts, counts[::-1]))
    return below, len(counts) - 1 - above


def _in_steps(values: Array, counts: Array) -> Array:
    """The values divided by the usual gap between neighbours, and cleared of rounding errors."""
    first, last = _core(counts)
    gaps = np.sort(np.diff(values[first : last + 1] if last > first else values))
    steps = values / max(gaps[(len(gaps) - 1) // 2], 1e-16 * np.abs(values).max())
    return np.where(np.abs(steps - steps.round()) < 1e-4, steps.round(), steps)


def _has_long_tail(steps: Array, counts: Array) -> bool:
    """Whether there are many values, most of them far below the greatest."""
    median = steps[np.searchsorted(np.cumsum(counts), counts.sum() / 2)]
    span = steps[-1] - steps[0]
    many = len(steps) > 12 or (len(steps) > 3 and span >= 100)
    return bool(many and steps[0] >= 0 and median - steps[0] < span / 5)


def _falls_off(counts: Array) -> bool:
    """Whether the first values grow quickly rarer, as those of counts do."""
    return len(counts) > 6 and bool((counts[:3] > 1.5 * counts[1:4]).all())


def _far_out(steps: Array, counts: Array) -> Array:
    """Which values lie beyond a gap that is wider than all the others span, as 55 does after 1–5."""
    is_far = _beyond_gap(steps, counts) & (steps > 5)
    rest = np.flatnonzero(~is_far)[::-1]
    is_far[rest] = _beyond_gap(-steps[rest], counts[rest]) & (steps[rest] <= 0)
    return is_far & ((np.abs(steps) > 10) | (counts.sum() >= FEW_RATINGS))


def _beyond_gap(steps: Array, counts: Array) -> Array:
    """Which of the rising values follow such a gap. They must be rare, or else few, as a stand-in such as 99 is."""
    kept = np.arange(1, len(steps))  # how many values lie before each gap
    is_wide = np.diff(steps) > (steps[:-1] - steps[0]) * np.where(kept >= 4, 1, 4)
    are_few = kept >= max(len(steps) - 3, len(steps) / 2)
    are_rare = np.cumsum(counts)[:-1] >= 0.9 * counts.sum()
    return np.append(False, np.logical_or.accumulate(is_wide & (kept >= 2) & (are_few | are_rare)))


def _stand_ins(steps: Array, counts: Array) -> Array:
    """Marks the lowest value if it is a lone −1, or a heap of zeros."""
    marks = np.zeros(len(steps), bool)
    if len(steps) < 3:
        return marks
    is_deliberate = counts[0] > 1 or steps[0] % 1 == 0
    is_lone_negative = steps[0] < 0 <= steps[1] and -3 * steps[0] <= steps[-1] and is_deliberate
    is_heap = counts[0] > max(counts.sum() / 3, 4 * counts[1], 1.5 * counts[1:].max(), 12)
    marks[0] = is_lone_negative or (steps[0] == 0 and len(steps) > 3 and is_heap)
    return marks


def _just_outside(steps: Array, counts: Array) -> Array:
    """Which rare values lie past the end of the scale that the others keep to, as a 6 or a 7 does after 1–5.

    A rare 10 after 1–9 or a rare 0 before 1–10 is a real end, and so are values that thin out by degrees.
    """
    first, last = _core(counts)
    low, high, core = steps[first], steps[last], steps[first : last + 1]
    if first >= last:
        return np.zeros(len(steps), bool)
    if high > USUAL_TOPS[-1] or 2 * np.count_nonzero(core % 1) > len(core):  # no grid, so only a gap can tell
        is_gap = np.diff(steps) > (high - low) / 2
        above = np.logical_or.accumulate(np.append(False, is_gap) & (steps > high))
        below = np.logical_or.accumulate((np.append(is_gap, False) & (steps < min(low, 0)))[::-1])[::-1]
        return (above | below) & (counts.sum() >= 100)
    is_balanced = low < 0 and -low >= high
    top = -low if is_balanced else next(each for each in USUAL_TOPS if each >= high)
    bottom = min(low, -top) if low <= 0 else 0
    is_off_grid = (steps % 1 != 0) & (np.count_nonzero(steps % 1) == 1) & ((steps < low) | (steps > high))
    return is_off_grid | _past(top, steps, counts) | _past(-bottom, -steps[::-1], counts[::-1])[::-1]


def _past(end: float, steps: Array, counts: Array) -> Array:
    """Which of the rising values are past the end, if a skipped step or a cliff in the counts sets them apart."""
    is_past = steps > end
    if is_past.any():
        first = int(is_past.argmax())
        skips_a_step = steps[first] - steps[first - 1] > 1.5
        is_past &= skips_a_step or CLIFF * counts[is_past].max() <= counts[first - 1]
    return is_past
