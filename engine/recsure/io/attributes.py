"""The attributes of users and items, from the files that describe them."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from recsure.data.attributes import UNKNOWN, Attribute
from recsure.data.ids import id_order
from recsure.data.ratings import Ratings
from recsure.data.sparse import Sparse
from recsure.io.cells import UNRATED, as_number, is_number, trimmed
from recsure.io.descriptions import GENRES, ITEM_FILES, USER_FILES, Description, describe, find_beside, source_of
from recsure.io.labels import composed
from recsure.io.names import is_id_name, role_of, simplified
from recsure.settings import shown

MOST_LABELS = 40  # the rarer ones become one
MOST_NUMBERS = 10  # more are cut into ranges
RANGES = 5
OTHER = "other"
RESERVED = ("activity", "popularity")  # the names of segments that need no file
LISTS = r"genre|(^|[\W_])tags?$|categories"  # columns whose commas separate labels
CODES = r"(zip|post|postal|code|phone|isbn\d*|asin|occupation|category|class|type|group|cluster|region|[mv]dbid)$"
# MovieLens 1M writes numbers for these, which its README explains.
MEANINGS = {
    "age": {"1": "0–17", "18": "18–24", "25": "25–34", "35": "35–44", "45": "45–49", "50": "50–55", "56": "56+"},
    "occupation": {
        str(code): name
        for code, name in enumerate((
            "other", "academic/educator", "artist", "clerical/admin", "college/grad student", "customer service",
            "doctor/health care", "executive/managerial", "farmer", "homemaker", "K-12 student", "lawyer",
            "programmer", "retired", "sales/marketing", "scientist", "self-employed", "technician/engineer",
            "tradesman/craftsman", "unemployed", "writer",
        ))
    },
}  # fmt: skip


def load_attributes(ratings: Ratings) -> dict[str, Attribute]:
    """By name, from the `users` and `items` files and from those beside the ratings. Ids and free text are left out."""
    origin, source = ratings.origin, source_of(ratings.origin)
    files = (ITEM_FILES, USER_FILES) if origin.is_swapped else (USER_FILES, ITEM_FILES)
    kinds: tuple[Literal["user", "item"], ...] = ("user", "item")
    found: dict[str, Attribute] = {}
    for kind, ids, names in zip(kinds, (ratings.users, ratings.items), files, strict=True):
        for description in describe(ids, origin.options, find_beside(source, names)):
            for name, cells in _columns(description):
                if attribute := _attribute(kind, len(ids), name, cells):
                    is_taken = name.lower() in RESERVED or (name in found and found[name].of != kind)
                    found.setdefault(f"{kind}_{name}" if is_taken else name, attribute)
    return found


def _columns(description: Description) -> Iterator[tuple[str, pd.Series]]:
    """Each column's name, and its labels by the number of their user or item."""
    table, is_known = description.table, description.numbers >= 0
    if description.layout == "u.item":
        flags = [trimmed(column).to_numpy() == "1" for column in table.columns[-len(GENRES) :]]
        genre, row = np.nonzero(np.array(flags) & is_known)
        yield "genres", pd.Series(np.take(GENRES, genre), description.numbers[row])
        return
    for column in description.columns:
        name = re.sub(r":(token|float)(_seq)?$", "", table.label(column))  # less RecBole's type
        if role_of(name) == "title":
            continue
        cells = composed(trimmed(table.columns[column]).filter(is_known)).to_pandas()
        cells.index = description.numbers[is_known]
        if description.layout == "users.dat" and name in MEANINGS and cells.isin(MEANINGS[name]).all():
            cells = cells.map(MEANINGS[name])
        marks = " " if table.label(column).endswith("_seq") else "[|,;]" if re.search(LISTS, name.lower()) else "[|]"
        if marks != "[|]" or cells.str.contains(marks).any():
            cells = cells.str.split(marks, regex=True).explode().str.strip(" \"'[]")
        yield name, cells[~cells.str.lower().isin(UNRATED[:1] if _are_words(cells) else UNRATED)]


def _are_words(cells: pd.Series) -> bool:
    """Among words, NA may be North America and `none` an answer."""
    return not _are_numbers(cells[~cells.str.lower().isin(UNRATED)])


def _are_numbers(cells: pd.Series) -> bool:
    counts = cells.value_counts()
    return bool(counts[[is_number(cell) for cell in counts.index]].sum() >= 0.9 * len(cells))


def _attribute(kind: Literal["user", "item"], size: int, name: str, cells: pd.Series) -> Attribute | None:
    distinct, described = cells.nunique(), cells.index.nunique()
    is_code = is_id_name(name) or re.search(CODES, simplified(name)) or simplified(name) in ("", "id", "index")
    if distinct > MOST_NUMBERS and not is_code and _are_numbers(cells):
        labelled = _in_ranges(cells)
    elif distinct == len(cells) > 2 or distinct > max(described / 2, MOST_NUMBERS):
        return None
    else:
        labelled = _by_label(cells)
    if labelled is None:
        return None
    values = list(labelled.cat.categories)
    row, label = labelled.index.to_numpy(), labelled.cat.codes.to_numpy(np.int64)
    if len(without := np.flatnonzero(np.bincount(row, minlength=size) == 0)):
        values += [UNKNOWN] * (UNKNOWN not in values)
        row, label = np.append(row, without), np.append(label, np.full(len(without), values.index(UNKNOWN)))
    if len(values) < 2:
        return None
    row, label = np.divmod(np.unique(row * len(values) + label), len(values))
    return Attribute(kind, tuple(values), Sparse.of(row, label, np.ones(len(row)), (size, len(values))))


def _by_label(cells: pd.Series) -> pd.Series | None:
    """The cells as categories in id order, or None if the commonest labels cover too little to segment by."""
    counts = cells.value_counts()
    if len(counts) > MOST_LABELS:
        if 2 * counts.iloc[:MOST_LABELS].sum() < len(cells):
            return None
        cells = cells.where(cells.isin(counts.index[: MOST_LABELS - 1]), OTHER)
    distinct = pd.Series(cells.unique())
    return (
        cells.astype(pd.CategoricalDtype(distinct.to_numpy()[np.argsort(id_order(distinct))])) if len(cells) else None
    )


def _in_ranges(cells: pd.Series) -> pd.Series | None:
    """Ranges that hold about equally many, each named by its least and greatest value. None if the numbers are ids."""
    numbers = cells[cells.map(is_number)].map(as_number)
    values = np.sort(numbers.to_numpy())
    if numbers.is_unique and not (values % 1).any() and len(values) > 100 and values[-1] - values[0] < 2 * len(values):
        return None
    tops = np.unique(np.quantile(values, np.arange(1, RANGES + 1) / RANGES, method="inverted_cdf"))
    ends = [(values[start], values[end - 1]) for start, end in pairwise([0, *np.searchsorted(values, tops, "right")])]
    names = ["–".join(dict.fromkeys(shown(float(end)) for end in pair)) for pair in ends]
    return pd.Series(pd.Categorical.from_codes(np.searchsorted(tops, numbers), names), numbers.index)
