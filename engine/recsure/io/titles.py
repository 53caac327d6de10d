"""Titles: from a file that describes the items, or from a column of the ratings."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsure.data.ids import Ids
from recsure.io.cells import UNRATED, is_number
from recsure.io.descriptions import Description
from recsure.io.labels import labels
from recsure.io.names import named, role_of, simplified
from recsure.io.table import Table


@dataclass(frozen=True)
class Titles:
    name: str
    ids: pa.DictionaryArray
    titles: pa.DictionaryArray

    @classmethod
    def in_columns(cls, name: str, items: pa.ChunkedArray, titles: pa.ChunkedArray) -> Titles:
        ids, found = labels(items).ids, labels(titles)
        return cls(name, ids.filter(~found.is_blank), found.ids.filter(~found.is_blank))

    def of(self, items: Ids) -> pa.Array:
        """A title or null for each item."""
        return self.titles.take(pc.index_in(items.labels, value_set=self.ids.cast(pa.large_string()))).cast(pa.string())


def described_titles(description: Description, kind: str) -> Titles | None:
    if (column := _find_title(description, kind)) is None:
        return None
    table = description.table
    return Titles.in_columns(table.name, table.columns[description.key], description.cells(column))


def _find_title(description: Description, kind: str) -> int | None:
    """The column that is called so, or else the first with words that mostly differ."""
    table, others = description.table, description.columns
    if called_so := [column for column in named(table.header or (), "title") if column in others]:
        return called_so[0]
    unnamed = [c for c in others if not table.header or role_of(table.header[c]) in (None, "item")]
    if kind == "user" and table.header and not named(table.header, "item"):
        return None
    share = 0.9 if table.header else 0.5
    varied = [column for column in unnamed if len(set(table.sample(column))) > share * len(table.sample(column))]
    is_bare = not table.header and len(others) == 1
    return next((column for column in varied if is_bare or _holds_words(table, column)), None)


def _holds_words(table: Table, column: int) -> bool:
    cells = table.sample(column)
    return 2 * sum(not is_number(cell) and cell.lower() not in UNRATED for cell in cells) > len(cells)


def title_column(table: Table, key: int, taken: list[int]) -> Titles | None:
    """The ratings' own column of titles, unless an item's rows mostly disagree: then the titles are the reviews'."""
    for column in named(table.header or (), "title"):
        if column not in taken and simplified(table.label(column)) != "name":
            return _commonest(Titles.in_columns(table.label(column), table.columns[key], table.columns[column]))
    return None


def _commonest(found: Titles) -> Titles | None:
    """Each item's commonest title, if most of the rows beyond an item's first have it."""
    pairs = pa.table({"item": found.ids.indices, "title": found.titles.indices})
    tally = pairs.group_by(["item", "title"], use_threads=False).aggregate([([], "count_all")])
    item, title, count = (tally[name].to_numpy() for name in ("item", "title", "count_all"))
    order = np.argsort(-count, kind="stable")
    best = order[np.unique(item[order], return_index=True)[1]]
    if 2 * (count[best] - 1).sum() < count.sum() - len(best):
        return None
    ids, titles = (
        pa.DictionaryArray.from_arrays(codes[best], each.dictionary)
        for codes, each in ((item, found.ids), (title, found.titles))
    )
    return Titles(found.name, ids, titles)
