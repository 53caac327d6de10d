"""Values that would silently set a wrong scale: play counts, a stray value, a stand-in for 'not rated'."""

import numpy as np

from recsure._runtime.arrays import Array
from recsure.io.rows import Rows
from recsure.io.table import Table


def refuse_doubtful(table: Table, rows: Rows, known: Array) -> None:
    """`known` are ratings that were accepted before, when `rows` are test ratings to go with them."""
    values, counts = np.unique(np.append(rows.value, known) if len(known) else rows.value, return_counts=True)
    if len(values) < 3:
        return
    whole = f"{values[0]:.15g}:{values[-1]:.15g}"
    as_is = {f"They are real ratings, on {whole}": {"scale": whole}}
    odd = _stand_ins(values, counts)
    if _look_like_counts(values[~odd], counts[~odd]):
        raise table.ambiguous(
            f"the values run from {values[0]:g} to {values[-1]:g} with a long tail, like play counts. Give --counts to "
            f"turn them into ratings, --scale {whole} if they are ratings, or --columns to choose another",
            {"They are play counts": {"counts": True}} | as_is,
        )
    if (found := np.isin(rows.value, values[odd])).any():
        listed, rest = ",".join(f"{value:.15g}" for value in values[odd]), values[~odd]
        raise table.ambiguous(
            f"the value {listed} ({counts[odd].sum():,} of {counts.sum():,}) stands apart from the other ratings, "
            f"{rest[0]:g} to {rest[-1]:g}. Give --missing {listed} if it is a slip or means 'not rated', "
            f"or --scale {whole} if it is a real rating",
            {f"Leave out {listed}": {"missing": listed}} | as_is,
            rows.table_row(int(found.argmax())),
        )


def _look_like_counts(values: Array, counts: Array) -> bool:
    """Many whole numbers, most of them far below the greatest."""
    median = values[np.searchsorted(np.cumsum(counts), counts.sum() / 2)]
    many = len(values) > 12 or (len(values) > 3 and values[-1] > 100)
    return bool(many and values[0] >= 0 and not (values % 1).any() and median - values[0] < values[-1] / 5)


def _stand_ins(values: Array, counts: Array) -> Array:
    """Which distinct values are unlike the rest."""
    odd = _strays(values, counts) & (values > 5)
    rest = np.flatnonzero(~odd)
    odd[rest] = _strays(values[rest][::-1], counts[rest][::-1])[::-1] & (values[rest] <= 0)
    odd &= (np.abs(values) > 10) | (counts.sum() >= 30)  # a handful of ratings may well lie far apart
    lone_minus_one = values[0] == -1 and values[1] >= 0 and values[-1] >= 3
    heap = counts[0] > max(counts.sum() / 3, 4 * counts[1], 1.5 * counts[1:].max(), 12)
    odd[0] |= lone_minus_one or (values[0] == 0 and len(values) > 3 and heap)
    return odd


def _strays(values: Array, counts: Array) -> Array:
    """Which of the last few values lie beyond a gap wider than all the others span, as 55 does after 1–5, or are
    far rarer than any other, as one 6 is."""
    strays = np.zeros(len(values), bool)
    for kept in range(max(len(values) - 3, -(-len(values) // 2), 2), len(values)):
        span, gap = abs(values[kept - 1] - values[0]), abs(values[kept] - values[kept - 1])
        strays[kept:] |= gap > span * (1 if kept >= 4 else 5)
    is_rare = 2 < len(values) <= 21 and counts[-1] <= 3 and 200 * counts[-1] < counts[:-1].min()
    strays[-1] |= is_rare and values[-1] != 10
    return strays
