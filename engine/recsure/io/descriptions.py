"""Files that describe users or items: those that are given, and those that a data set keeps beside its ratings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath

import pyarrow as pa

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.ids import Ids
from recsure.data.options import ReadOptions
from recsure.data.origin import Origin
from recsure.errors import InputError
from recsure.io.formats import read_table
from recsure.io.labels import labels
from recsure.io.names import is_header, named, role_of, simplified
from recsure.io.source import Source, locate, plain_file
from recsure.io.table import Table

COMPRESSED = r"\.(gz|bz2|xz|zst)$"
# From the name of a ratings file to the names of the files that may describe its items, or its users.
ITEM_FILES = {
    r"ratings?\.(dat|csv)": (r"movies.\1",),
    r"u\.data|u\w\.(base|test)": ("u.item",),
    r"user_artists\.dat": ("artists.dat",),
    r"(.*)\.inter": (r"\1.item",),
    r"(mv|combined_data)_.*\.txt": ("movie_titles.csv", "movie_titles.txt"),
}
USER_FILES = {
    r"ratings\.dat": ("users.dat", "users.csv"),
    r"u\.data|u\w\.(base|test)": ("u.user", "users.csv"),
    r"(.*)\.inter": (r"\1.user", "users.csv"),
    r"(?!users\.csv).*": ("users.csv",),
}
GENRES = (
    "unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama", "Fantasy",
    "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western",
)  # fmt: skip
# The columns of public files that have no header.
HEADERS = {
    "u.user": ("user", "age", "gender", "occupation", "zip"),
    "u.item": ("item", "title", "release date", "video release date", "url", *GENRES),
    "users.dat": ("user", "gender", "age", "occupation", "zip"),
    "movies.dat": ("item", "title", "genres"),
    "movie_titles.csv": ("item", "year", "title"),
    "movie_titles.txt": ("item", "year", "title"),
}


@dataclass(frozen=True)
class Description:
    """A table with a row for each user or item."""

    table: Table
    key: int  # the column of ids
    numbers: Array  # of each row's user or item, or −1
    layout: str = ""  # a key of HEADERS, if the table is such a file

    @property
    def columns(self) -> list[int]:
        return [column for column in range(len(self.table.columns)) if column != self.key]

    def cells(self, column: int) -> pa.ChunkedArray:
        """The last column takes the rest of each line, since titles such as `Matrix, The` often lack their quotes."""
        if column < len(self.table.columns) - 1 or not self.table.too_long:
            return self.table.columns[column]
        cells = self.table.columns[column].to_pylist()
        for row, rest in self.table.too_long.items():
            cells[row] += rest
        return pa.chunked_array([cells], pa.string())


def _plain_name(name: str) -> str:
    return re.sub(COMPRESSED, "", PurePath(name).name)


def find_beside(source: Source | None, names: Mapping[str, tuple[str, ...]]) -> Source | None:
    """The file that lies beside this one under a name that goes with its own, compressed or not."""
    for pattern, templates in names.items():
        if source and (match := re.fullmatch(pattern, _plain_name(source.name))):
            files = {_plain_name(name): file for name, file in reversed(list(source.beside().items()))}
            return next((files[name] for name in map(match.expand, templates) if name in files), None)
    return None


def source_of(origin: Origin) -> Source | None:
    """The file that the ratings came from, if it can be found again."""
    if origin.location is None:
        return None
    return locate(origin.location, origin.options.member) if origin.is_member else plain_file(origin.location)


def describe(ids: Ids, options: ReadOptions, beside: Source | None) -> list[Description]:
    """The file that was given for these ids, and the one found beside the ratings, which must not raise an error."""
    given = options.users if ids.kind == "user" else options.items
    found = [read_description(locate(given), ids, options)] if given else []
    if found and not (found[0].numbers >= 0).any():
        example = ", ".join(ids.labels[:3].to_pylist())
        work.note(f"{given} describes none of the {ids.kind}s in the ratings, whose ids look like {example}")
    try:
        return [*found, read_description(beside, ids, options)] if beside else found
    except InputError as error:
        work.note(f"Left out: {error}")
        return found


def read_description(source: Source, ids: Ids, options: ReadOptions) -> Description:
    table = _with_names(read_table(source, ReadOptions(encoding=options.encoding), is_companion=True), ids)
    if len(table.columns) < 2:
        raise InputError(f"{source.name} needs two columns: the {ids.kind}'s id, and its title or an attribute")
    layout = _plain_name(source.name)
    if table.header or len(HEADERS.get(layout, ())) != len(table.columns):
        layout = ""
    table = replace(table, header=HEADERS[layout]) if layout else table
    header = table.header or ()
    plain = [column for column, name in enumerate(header) if simplified(name) == "id"]
    for key in dict.fromkeys([*named(header, ids.kind), *plain, 0, *named(header, "user"), *named(header, "item")]):
        if ((numbers := ids.find(labels(table.columns[key]).ids)) >= 0).any():
            break
    return Description(table, key, numbers, layout)


def _with_names(table: Table, ids: Ids) -> Table:
    """The table below its header, which names two roles or begins with a name for the ids."""
    if table.header is not None or not len(table):
        return table
    is_known = ids.find(labels(table.columns[0][:20]).ids) >= 0
    for number, row in enumerate(table.head[:20]):
        names_ids = number == 0 and (role_of(row[0]) in ("user", "item", "row") or _heads_numbers(table))
        if not is_known[: number + 1].any() and (names_ids or (is_header(row) and not row[0].isdecimal())):
            return replace(table.after(number + 1), header=row)
    return table


def _heads_numbers(table: Table) -> bool:
    first, *below = table.sample(0) or [""]
    return first.isidentifier() and bool(below) and all(map(str.isdecimal, below))
