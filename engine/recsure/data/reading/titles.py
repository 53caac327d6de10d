"""Item titles: from a given file, from the file that a data set keeps beside its ratings, or from a column."""

import re
from pathlib import PurePath

import pyarrow as pa
import pyarrow.compute as pc

from recsure.data.ids import Ids
from recsure.data.options import ReadOptions
from recsure.data.reading import cells
from recsure.data.reading.formats import read_table
from recsure.data.reading.names import is_header, named, simplified
from recsure.data.reading.source import Source
from recsure.data.reading.table import Table
from recsure.errors import InputError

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


def read_titles(source: Source, items: Ids, options: ReadOptions) -> pa.Array:
    """A header is not dropped: as a row, it names no item."""
    table = read_table(source, ReadOptions(encoding=options.encoding), is_companion=True)
    if len(table.columns) < 2:
        raise InputError(f"{source.name} needs two columns: the item's id, and its title")
    if table.too_long and len(table.columns) == 2:
        raise InputError(f"{table.place(table.too_long[0])}: the title holds a separator. Put it in quotes")
    header = table.header or next(filter(is_header, table.head[:20]), ())
    ids = [column for column, name in enumerate(header) if simplified(name) == "id"]
    item = (named(header, "item") or ids or [0])[0]
    return titles_in(table, item, (named(header, "title") or [int(item == 0)])[0], items)


def titles_in(table: Table, item: int, title: int, items: Ids) -> pa.Array:
    """A title or null for each of `items`."""
    (ids, _), (titles, blank) = cells.labels(table.columns[item]), cells.labels(table.columns[title])
    rows = pc.index_in(items.labels, value_set=ids.filter(~blank).cast(pa.large_string()))
    return titles.filter(~blank).take(rows).cast(pa.string())
