"""Item titles: from a given file, from the file that a data set keeps beside its ratings, or from a column."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsure.data.ids import Ids
from recsure.data.options import ReadOptions
from recsure.errors import InputError
from recsure.io.cells import UNRATED, is_number
from recsure.io.formats import read_table
from recsure.io.labels import labels
from recsure.io.names import is_header, named, role_of, simplified
from recsure.io.source import Source
from recsure.io.table import Table

# From the name of a ratings file to the names that its titles may have.
BESIDE = {
    r"ratings?\.(dat|csv)": (r"movies.\1",),
    r"u\.data|u\w\.(base|test)": ("u.item",),
    r"user_artists\.dat": ("artists.dat",),
    r"(.*)\.inter": (r"\1.item",),
    r"(mv|combined_data)_.*\.txt": ("movie_titles.csv", "movie_titles.txt"),
}
COMPRESSED = r"\.(gz|bz2|xz|zst)$"


def find_beside(source: Source, names: Mapping[str, tuple[str, ...]]) -> Source | None:
    """The file that lies beside this one under a name that goes with its own, compressed or not."""
    for pattern, templates in names.items():
        if match := re.fullmatch(pattern, re.sub(COMPRESSED, "", PurePath(source.name).name)):
            files = {re.sub(COMPRESSED, "", name): file for name, file in reversed(list(source.beside().items()))}
            return next((files[name] for name in map(match.expand, templates) if name in files), None)
    return None


def titles_beside(source: Source) -> Source | None:
    return find_beside(source, BESIDE)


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


def read_titles(source: Source, options: ReadOptions) -> Titles:
    """A header is not dropped: as a row, it names no item."""
    table = read_table(source, ReadOptions(encoding=options.encoding), is_companion=True)
    if len(table.columns) < 2:
        raise InputError(f"{source.name} needs two columns: the item's id, and its title")
    header = table.header or next(filter(is_header, table.head[:20]), ())
    ids = [column for column, name in enumerate(header) if simplified(name) == "id"]
    item = (named(header, "item") or ids or [0])[0]
    others = [column for column in range(len(table.columns)) if column != item]
    unnamed = [column for column in others if not header or role_of(header[column]) in (None, "item")]
    title = (named(header, "title") or [c for c in unnamed if _holds_words(table, c)] or others)[0]
    return Titles.in_columns(source.name, table.columns[item], _whole_cells(table, title))


def _holds_words(table: Table, column: int) -> bool:
    cells = table.sample(column)
    return 2 * sum(not is_number(cell) and cell.lower() not in UNRATED for cell in cells) > len(cells)


def _whole_cells(table: Table, column: int) -> pa.ChunkedArray:
    """The last column takes the rest of each line, since titles such as `Matrix, The` often lack their quotes."""
    if column < len(table.columns) - 1 or not table.too_long:
        return table.columns[column]
    cells = table.columns[column].to_pylist()
    for row, rest in table.too_long.items():
        cells[row] += rest
    return pa.chunked_array([cells], pa.string())


def title_column(table: Table, roles: Mapping[str, int]) -> Titles | None:
    """The ratings' own column of titles, unless an item's rows mostly disagree: then the titles are the reviews'."""
    for column in named(table.header or (), "title"):
        if column not in roles.values() and simplified(table.label(column)) != "name":
            return _commonest(
                Titles.in_columns(table.label(column), table.columns[roles["item"]], table.columns[column])
            )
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
