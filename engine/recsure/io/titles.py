"""Item titles: from a given file, from the file that a data set keeps beside its ratings, or from a column."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath

import pyarrow as pa
import pyarrow.compute as pc

from recsure.data.ids import Ids
from recsure.data.options import ReadOptions
from recsure.errors import InputError
from recsure.io import cells
from recsure.io.formats import read_table
from recsure.io.names import is_header, named, simplified
from recsure.io.source import Source
from recsure.io.table import Table

BESIDE = {
    r"ratings?\.(dat|csv)(\.gz)?": r"movies.\1",
    r"u\.data|u\w\.(base|test)": "u.item",
    r"user_artists\.dat": "artists.dat",
    r"(.*)\.inter": r"\1.item",
}


def titles_beside(source: Source) -> Source | None:
    for pattern, template in BESIDE.items():
        if match := re.fullmatch(pattern, PurePath(source.name).name):
            files, name = source.beside(), match.expand(template)
            return files.get(name) or files.get(f"{name}.gz")
    return None


@dataclass(frozen=True)
class Titles:
    name: str
    ids: pa.DictionaryArray
    titles: pa.DictionaryArray

    @classmethod
    def in_columns(cls, name: str, table: Table, item: int, title: int) -> Titles:
        (ids, _), (titles, blank) = cells.labels(table.columns[item]), cells.labels(table.columns[title])
        return cls(name, ids.filter(~blank), titles.filter(~blank))

    def of(self, items: Ids) -> pa.Array:
        """A title or null for each item."""
        return self.titles.take(pc.index_in(items.labels, value_set=self.ids.cast(pa.large_string()))).cast(pa.string())


def read_titles(source: Source, options: ReadOptions) -> Titles:
    """A header is not dropped: as a row, it names no item."""
    table = read_table(source, ReadOptions(encoding=options.encoding), is_companion=True)
    if len(table.columns) < 2:
        raise InputError(f"{source.name} needs two columns: the item's id, and its title")
    if table.too_long and len(table.columns) == 2:
        raise InputError(f"{table.place(table.too_long[0])}: the title holds a separator. Put it in quotes")
    header = table.header or next(filter(is_header, table.head[:20]), ())
    ids = [column for column, name in enumerate(header) if simplified(name) == "id"]
    item = (named(header, "item") or ids or [0])[0]
    return Titles.in_columns(source.name, table, item, (named(header, "title") or [int(item == 0)])[0])


def title_column(table: Table, roles: Mapping[str, int]) -> Titles | None:
    """The ratings' own column of titles, unless there are more of them than items: then they are the reviews'."""
    for column in named(table.header or (), "title"):
        if column not in roles.values() and simplified(table.label(column)) != "name":
            found = Titles.in_columns(table.label(column), table, roles["item"], column)
            return found if len(found.titles.unique()) <= len(found.ids.unique()) else None
    return None
