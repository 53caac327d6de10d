"""Which item of the data a film or a book from elsewhere is: by a public id, or else by title and year."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow.compute as pc

from recsure.data.ratings import Ratings
from recsure.io.cells import trimmed
from recsure.io.descriptions import ITEM_FILES, Description, describe, find_beside, source_of
from recsure.io.names import simplified

LINK_FILES = {r"ratings?\.csv": ("links.csv",)}
ID_COLUMNS = {"imdb": "imdb(id)?|t?const", "isbn": "isbn(10|13)?", "goodreads": "goodreads(book)?id"}
YEAR_COLUMN = "(release|publication|originalpublication)?year(ofpublication|ofrelease|published)?"
YEAR = re.compile(r"\s*\(([0-9]{4})\)$")
ASIDE = re.compile(r"\s*\((?:a\.k\.a\. )?([^()]*)\)$")  # another title, or a series
ARTICLE = re.compile(r"(.*), (the|an?|l'|l[ae]s?|los|el|il|lo|i|der|die|das|de[nt]?|une?|una|os?|en)$")


class Entry(NamedTuple):
    name: str
    ids: Sequence[tuple[str, str]]  # each with its kind, a key of ID_COLUMNS
    titles: Sequence[str]
    years: Sequence[int]


class Match(NamedTuple):
    item: int
    is_sure: bool = True  # False if it goes by a title in brackets, or there was no year to compare


class Catalogue:
    """The data's items by public id and by title. Only the titles that these entries could match are kept."""

    def __init__(self, ratings: Ratings, entries: Sequence[Entry]) -> None:
        self._by_id: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._by_title: dict[tuple[str, int | None, bool], set[int]] = defaultdict(set)
        self._with_imdb_id: set[int] = set()
        labels = ratings.items.labels.to_pylist()
        years: dict[int, int] = {}
        own = {"isbn": (label if len(label) >= 10 else "" for label in labels), "imdb": _as_imdb_ids(ratings)}
        for kind, cells in own.items():
            self._add_ids(kind, enumerate(cells))
        for description in _descriptions(ratings):
            for kind, pattern in ID_COLUMNS.items():
                self._add_ids(kind, _cells(description, pattern))
            years |= {item: int(cell[:4]) for item, cell in _cells(description, YEAR_COLUMN) if _is_year(cell)}
        wanted = {year for entry in entries for year in entry.years}
        titles = ratings.titles.to_pylist() if ratings.titles else [None if x.isdecimal() else x for x in labels]
        years |= {item: int(dated[1]) for item, title in enumerate(titles) if (dated := YEAR.search(title or ""))}
        is_undated = 2 * len(years) < sum(map(bool, titles))  # or else a title with no year is likely a placeholder
        for item, title in enumerate(titles):
            if title and (years[item] in wanted if item in years else is_undated):
                for key, is_main in _title_keys(YEAR.sub("", title)):
                    self._by_title[key, years.get(item), is_main].add(item)

    def _add_ids(self, kind: str, cells: Iterator[tuple[int, str]]) -> None:
        for item, cell in cells:
            if key := _id_key(kind, cell):
                self._by_id[kind, key].add(item)
                self._with_imdb_id.update([item] * (kind == "imdb"))

    def find(self, entry: Entry) -> Match | None:
        """The one item that fits best. Where several fit equally well, there is none."""
        ids = {(kind, key): None for kind, cell in entry.ids if (key := _id_key(kind, cell))}
        for public_id in ids:
            if items := self._by_id.get(public_id):
                return Match(min(items))  # the data lists one work twice if there are several
        has_imdb_id = any(kind == "imdb" for kind, _ in ids)
        keys = [_title_key(re.sub(r"\s*\([^()]*#[^()]*\)$", "", title)) for title in entry.titles]
        for year in (*entry.years, None):
            for is_main in (True, False):
                items = {item for key in keys for item in self._by_title.get((key, year, is_main), ())}
                if has_imdb_id:  # an item with another IMDb id is another film
                    items = {item for item in items if item not in self._with_imdb_id}
                if items:
                    return Match(items.pop(), is_main and year is not None) if len(items) == 1 else None
        return None


def _descriptions(ratings: Ratings) -> list[Description]:
    origin = ratings.origin
    source = None if origin.is_swapped else source_of(origin)
    links = describe(ratings.items, origin.options.changed(items=None), find_beside(source, LINK_FILES))
    return [*links, *describe(ratings.items, origin.options, find_beside(source, ITEM_FILES))]


def _cells(description: Description, pattern: str) -> Iterator[tuple[int, str]]:
    """The items and their cells, in the columns with such a name."""
    is_known = description.numbers >= 0
    for column, name in enumerate(description.table.header or ()):
        if re.fullmatch(pattern, simplified(name)):
            cells = trimmed(description.table.columns[column]).filter(is_known).to_pylist()
            yield from zip(description.numbers[is_known].tolist(), cells, strict=True)


def _as_imdb_ids(ratings: Ratings) -> list[str]:
    """The item ids, if they are IMDb's: tt0111161, or 0111161 as MovieTweetings has them."""
    labels = ratings.items.labels
    has_form = pc.all(pc.match_substring_regex(labels, r"^(tt)?[0-9]{7,8}$")).as_py()
    return labels.to_pylist() if has_form and pc.any(pc.match_substring_regex(labels, "^[t0]")).as_py() else []


def _is_year(cell: str) -> bool:
    return re.fullmatch(r"[12][0-9]{3}(\.0)?", cell) is not None


def _id_key(kind: str, cell: str) -> str:
    """One spelling for each id. An ISBN has ten digits or thirteen, and is known here by those that both share."""
    cell = cell.removesuffix(".0").replace("-", "").upper()
    if kind != "isbn":
        return digits[1] if (digits := re.fullmatch(r"(?:TT)?0*([0-9]+)", cell)) else ""
    if re.fullmatch(r"97[89][0-9]{10}", cell):
        return cell[:12]
    if not re.fullmatch(r"[0-9]{6,9}[0-9X]", cell):  # a column of numbers loses its leading zeros
        return ""
    cell = cell.zfill(10)
    is_valid = sum((10 - place) * "0123456789X".index(digit) for place, digit in enumerate(cell)) % 11 == 0
    return f"978{cell[:9]}" if is_valid else cell


def _title_keys(title: str) -> Iterator[tuple[str, bool]]:
    """The whole title, the title without its closing brackets, and then the other titles that they hold."""
    yield _title_key(title), True
    while (aside := ASIDE.search(title)) and aside.start():
        title = title[: aside.start()]
        yield _title_key(aside[1]), False
        yield _title_key(title), True


def _title_key(title: str) -> str:
    """`Matrix, The` and `The Matrix` are the same, whatever their case, accents and punctuation."""
    title = ARTICLE.sub(r"\2 \1", title.casefold().strip()).replace("&", "and")
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", title))) or title
