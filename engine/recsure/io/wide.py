"""A sheet with a row per person and a column per item, as rows."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.options import ReadOptions
from recsure.data.scale import Scale
from recsure.errors import InputError
from recsure.io.faults import Faults
from recsure.io.labels import composed, labels
from recsure.io.names import simplified
from recsure.io.rows import Rows, checked_values, refuse_rounded
from recsure.io.table import Table, as_strings
from recsure.io.wide_layout import SUMMARIES, layout, stacked


def wide_rows(table: Table, options: ReadOptions) -> Rows:
    table = _without_summary_rows(table)
    who, items = layout(table, options)
    height, names = len(table), [(table.header[c] if table.header else "") or str(c + 1) for c in items]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"{table.name}: two columns are called {twice!r}. Rename one, or choose with `item_columns=`")

    def place(cell: int) -> str:
        return f"{table.place(cell % height)}, {table.label(items[cell // height])}"

    faults = Faults(height * len(items), place, options.skip_bad_rows)
    values = checked_values(stacked(table, items), options, faults)
    too_long, cause = table.overflow()
    faults.add(np.tile(too_long, len(items)), cause)
    if options.clicks:
        values[values == 0] = np.nan
    grid = values.reshape(len(items), height)
    rated = np.isfinite(grid).sum(axis=0) > 0
    users = None if who is None else _ids(table, who, items, rated, options)
    if options.item_columns is None and options.scale is None and not options.counts and not options.clicks:
        _refuse_mixed_scales(table, items, grid)
    facts = {
        "columns": f"wide: {len(items):,} items from {table.label(items[0])} to {table.label(items[-1])}; users "
        + ("numbered by row" if users is None or who is None else f"from {table.label(who)}")
    } | faults.settle()
    item, row = np.divmod(np.flatnonzero(~np.isnan(values) & ~faults.bad), height)
    if users is None:
        users = pa.array(np.cumsum(rated)).cast(pa.string()).dictionary_encode()
    item_ids = pa.DictionaryArray.from_arrays(item.astype(np.int32), composed(pa.array(names)))
    return Rows(users.take(row), item_ids, grid[item, row], None, row, facts)


def _without_summary_rows(table: Table) -> Table:
    """Rows such as Total or Average at the foot of a sheet are nobody's ratings."""
    foot = [simplified(cell or "") for cell in as_strings(table.columns[0][-10:]).to_pylist()]
    first = next((place for place, name in enumerate(foot) if name in SUMMARIES), len(foot))
    if first == len(foot) or not set(foot[first:]) <= SUMMARIES | {""}:
        return table
    work.note(f"{table.place(len(table) - len(foot) + first)}: the summary rows from here on were left out")
    return replace(table, columns=[column[: first - len(foot)] for column in table.columns])


def _ids(table: Table, who: int, items: list[int], rated: Array, options: ReadOptions) -> pa.DictionaryArray | None:
    """The id column's labels. If they repeat it is no id column, and `item_columns` may say to go on without it."""
    users, blank, _ = found = labels(table.columns[who])
    refuse_rounded(table, who, found)
    faulty = (users.cast(pa.string()).to_pandas().where(rated).duplicated().to_numpy() | blank) & rated
    if not faulty.any() or options.item_columns:
        return None if faulty.any() else users
    row, span = int(faulty.argmax()), f"{items[0] + 1}-{items[-1] + 1}"
    raise table.ambiguous(
        f"{table.label(who)} {'is empty' if blank[row] else f'repeats {users[row].as_py()!r}'}, so it holds no ids. "
        f'Give `item_columns="{span}"` to number the people by row',
        {"Number the people by row": {"item_columns": span}},
        row,
    )


def _refuse_mixed_scales(table: Table, items: list[int], grid: Array) -> None:
    """Stop if a run of columns at either end stays within a range that the rest leave too often for chance."""
    for order in (np.arange(len(items)), np.arange(len(items))[::-1]):
        ordered = grid[order]
        lows = np.fmin.accumulate(np.fmin.reduce(ordered, axis=1, initial=np.inf))
        highs = np.fmax.accumulate(np.fmax.reduce(ordered, axis=1, initial=-np.inf))
        for cut in np.flatnonzero((lows[1:] < lows[:-1]) | (highs[1:] > highs[:-1]))[::-1] + 1:
            inside, rest = np.isfinite(ordered[:cut]).sum(), ordered[cut:][np.isfinite(ordered[cut:])]
            beyond = np.mean((rest < lows[cut - 1]) | (rest > highs[cut - 1]))
            if cut >= 3 and beyond > 0.05 and (1 - beyond) ** inside < 1e-4:
                groups = sorted(sorted(items[c] + 1 for c in part) for part in (order[:cut], order[cut:]))
                spans = [f"{group[0]}-{group[-1]}" for group in groups]
                whole = str(Scale(float(lows[-1]), float(highs[-1])))
                raise table.ambiguous(
                    f"columns {spans[0]} and {spans[1]} have different ranges, so some may not be ratings. "
                    f'Name the items, as with `item_columns="{spans[0]}"`, or give `scale="{whole}"` to keep all',
                    {f"The items are columns {span}": {"item_columns": span} for span in spans}
                    | {"All of them are items": {"scale": whole}},
                )
