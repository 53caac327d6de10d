"""Values that would silently set a wrong scale: play counts, a stray value, a stand-in for 'not rated'."""

import numpy as np

from recsure.arrays import Array
from recsure.data.reading.rows import Rows
from recsure.data.reading.table import Table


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
    odd, total = np.zeros(len(values), bool), counts.sum()
    for order in (np.arange(len(values)), np.arange(len(values))[::-1]):  # the top end, then the bottom
        order = order[~odd[order]]
        for outside in range(min(3, len(order) // 2, len(order) - 2), 0, -1):  # one 55 among 1–5, or 99 for 'unrated'
            first, last, next_ = values[order[[0, -outside - 1, -outside]]]
            is_dense = total >= 30 and len(order) - outside >= 4
            if abs(next_ - last) > abs(last - first) * (1 if is_dense else 5):
                odd[order[-outside:]] = True
                break
        if len(values) <= 21 and counts[order[-1]] <= 3 and 200 * counts[order[-1]] < counts[order[:-1]].min():
            odd[order[-1]] = True  # one 6 among thousands of 1–5
    lone_minus_one = values[0] == -1 and values[1] >= 0 and values[-1] >= 3
    heap_of_zeros = values[0] == 0 and len(values) > 3 and total >= 20 and counts[0] > max(total / 4, 4 * counts[1])
    odd[0] |= lone_minus_one or heap_of_zeros
    return odd if (~odd).any() else ~odd
