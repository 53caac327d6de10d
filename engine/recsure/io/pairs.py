"""Files that list (user, item) pairs: to predict, or recommended elsewhere."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recsure._runtime import work
from recsure.data.options import ReadOptions
from recsure.errors import InputError
from recsure.io.faults import Faults
from recsure.io.load import Data, open_table
from recsure.io.names import named
from recsure.io.rows import Rows, checked_pairs, checked_values
from recsure.io.table import Table


def _user_and_item(table: Table) -> dict[str, int]:
    """By name or, where the names say nothing, the first two columns."""
    user, item = (named(table.header or (), role) for role in ("user", "item"))
    if len(user) == len(item) == 1:
        return {"user": user[0], "item": item[0]}
    if len(table.columns) < 2 or user not in ([], [0]) or item not in ([], [1]):
        raise InputError(f"{table.name} needs one column called user and one called item")
    return {"user": 0, "item": 1}


def load_pairs(data: Data, options: ReadOptions) -> Rows:
    table, _ = open_table(data, ReadOptions(encoding=options.encoding, adjacency=options.adjacency), is_companion=True)
    faults = Faults(len(table), table.place, skip=None)
    rows, blank = checked_pairs(table, _user_and_item(table), faults)
    faults.settle()
    return rows.where(~blank)


def load_run(data: Data) -> Rows:
    """Each row's value sorts it within its user's list, least first: the rank, or else minus the score."""
    table, _ = open_table(data, ReadOptions())
    header, width = table.header or (), len(table.columns)
    scores = named(header, "rating") or [c for c, name in enumerate(header) if name.lower() == "prediction"]
    if ranks := named(header, "rank"):
        columns = _user_and_item(table) | {"rank": ranks[0]}
    elif scores:
        columns = _user_and_item(table) | {"score": scores[0]}
    elif not header and width == 6:  # TREC: user, Q0, item, rank, score, tag
        columns = {"user": 0, "item": 2, "score": 4}
    elif not header and 2 <= width <= 4:
        columns = dict(zip(("user", "item", "rank or score"), range(width), strict=False))
    else:
        raise InputError(f"{table.name} needs a header with user, item, and rank or score; or TREC's six columns")
    faults = Faults(len(table), table.place, skip=None)
    rows, blank = checked_pairs(table, columns, faults)
    *_, order = columns
    if order == "item":
        faults.settle()
        work.note(f"{table.name} has no header, and was read as user and item, with each user's best item first")
        return replace(rows, value=np.arange(len(table), dtype=float)).where(~blank)
    values = checked_values(table.columns[columns[order]], ReadOptions(), faults, order)
    faults.add(np.isnan(values) & ~blank, f"the {order} is empty")
    faults.settle()
    rows = replace(rows, value=values).where(~blank)
    if order == "rank or score":
        order = _rank_or_score(table, rows)
        work.note(f"{table.name} has no header, and was read as user, item and {order}")
    return rows if order == "rank" else replace(rows, value=-rows.value)


def _rank_or_score(table: Table, rows: Rows) -> str:
    """What the third column of a run with no header holds. Ranks count up from 0 or 1 for each user."""
    lists = pd.DataFrame({"user": rows.user.indices, "value": rows.value}).groupby("user").value
    is_whole, falls = not (rows.value % 1).any(), lists.diff().max() <= 0
    if is_whole and not falls and lists.min().isin([0, 1]).mean() > 0.5 and (lists.max() <= 2 * lists.size()).all():
        return "rank"
    if len(table.columns) == 3 and (falls or not is_whole):
        return "score"
    raise InputError(
        f"{table.name} has no header, and it is not clear whether its third column is a rank or a score. "
        "Add a header with user, item, and rank or score"
    )
