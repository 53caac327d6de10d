"""The way from a file to Ratings: source → table → roles → rows → Ratings, and then their titles."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.options import ReadOptions
from recsure.data.origin import Origin
from recsure.data.ratings import Ratings
from recsure.errors import InputError
from recsure.io.ambiguities import refuse_doubtful
from recsure.io.build import build, with_enough_ratings
from recsure.io.descriptions import ITEM_FILES, describe, find_beside
from recsure.io.events import refuse_absent
from recsure.io.exports import refuse_export
from recsure.io.formats import read_table
from recsure.io.header import with_header
from recsure.io.labels import note_lookalikes
from recsure.io.roles import Roles, find_roles
from recsure.io.rows import Rows, long_rows
from recsure.io.source import Source, locate
from recsure.io.table import Table
from recsure.io.titles import described_titles, title_column
from recsure.io.typed import frame_table
from recsure.io.wide import wide_rows

type Data = str | os.PathLike[str] | bytes | pd.DataFrame
COUNTED = {
    "bad_rows": "bad rows were skipped",
    "comment_lines": "comment lines among the rows were skipped",
    "stray_quotes": "quotes that would have swallowed the rows below them were read as plain text",
    "unrated": "rows have no rating, and were skipped",
}
REPEATS = {
    "ratings": "repeated ratings were dropped; the latest of each pair was kept",
    "clicks": "rows repeat a pair, which counts once",
    "events": "events repeat a pair; of a pair's events a dislike wins, and then a like",
}


def load(data: Data, **options: Any) -> Ratings:
    """Read ratings from a file, a data set's folder or archive, `-`, `sample:NAME` or a DataFrame.

    Bytes are read as if they had been piped in.
    The options are the commands' reading options: `scale="1:5"`, `columns="2,1,3"`, `counts=True`, and so on.
    """
    reading = ReadOptions(**options)
    work.progress("Reading the ratings")
    table, source = open_table(data, reading)
    refuse_export(table)
    rows, roles = checked_rows(table, reading, np.empty(0))
    refuse_absent(table.name, rows.events, reading)
    facts = {"file": table.name, **table.facts, "header": "yes" if table.header else "no", **rows.facts}
    is_swapped = bool(roles and reading.columns and roles.is_swapped(table))
    titled = "user" if is_swapped else "item"
    own_titles = title_column(table, roles.columns[titled], list(roles.columns.values())) if roles else None
    del table  # the cells can be large
    pa.default_memory_pool().release_unused()
    ratings, _ = build(rows, reading)
    facts["duplicates"], events = len(rows.value) - len(ratings), rows.events
    if ratings.feedback == "clicks" and not (reading.ignores_values or events or rows.value[0] == 1):
        work.note(f"{facts['file']}: every rating is {rows.value[0]:g}, so the rows were read as clicks")
    del rows
    pa.default_memory_pool().release_unused()
    if reading.min_user_ratings > 1 or reading.min_item_ratings > 1:
        before, ratings = len(ratings), with_enough_ratings(ratings, reading)
        facts["filtered_out"] = before - len(ratings)

    beside = find_beside(source, ITEM_FILES)
    if roles and roles.assumed and not beside:  # a data set that keeps titles beside it has the usual order
        work.note(f"{facts['file']}: {facts['columns']}. If that is wrong, give `columns=`")
    note_counts(facts["file"], facts, ratings.feedback)
    titles = {}
    for ids in (ratings.users, ratings.items):
        note_lookalikes(facts["file"], ids)
        descriptions = describe(ids, reading, beside if ids.kind == titled else None)
        candidates = [
            *(described_titles(each, ids.kind) for each in descriptions),
            own_titles if ids.kind == titled else None,
        ]
        if found := next(filter(None, candidates), None):
            titles[ids.kind], facts["titles"] = found.of(ids), found.name
    given = [Path(file).expanduser() for file in (reading.items, reading.users) if file]
    origin = replace(
        _located(data, source) or Origin(facts["file"]),
        files=(*(path for each in (source, beside) if each for path in each.paths), *given),
        options=reading,
        facts=facts,
        feedback=ratings.origin.feedback,
        events=events,
        swap=_swap(roles, reading) if roles else {},
        is_swapped=is_swapped,
    )
    return replace(ratings, titles=titles.get("item"), user_titles=titles.get("user"), origin=origin)


def _located(data: Data, source: Source | None) -> Origin | None:
    """The name and place of data that lies on disk."""
    if not (source and source.paths and isinstance(data, str | os.PathLike)):
        return None
    name, path = os.fspath(data), Path(data).expanduser()
    location = name if name.startswith("sample:") else str(path.absolute())
    return Origin(name, location=location, is_member=source.name != str(path))


def _swap(roles: Roles, options: ReadOptions) -> dict[str, Any]:
    """The options that swap users and items, and with them the files that describe the two."""
    files = {"users": options.items, "items": options.users} if options.users or options.items else {}
    return roles.option(user=roles.columns["item"], item=roles.columns["user"]) | files


def loaded(ratings: Ratings | Data) -> Ratings:
    return ratings if isinstance(ratings, Ratings) else load(ratings)


def open_table(data: Data, options: ReadOptions, is_companion: bool = False) -> tuple[Table, Source | None]:
    if isinstance(data, pd.DataFrame):
        keeps_ids = options.is_wide and not isinstance(data.index, pd.RangeIndex)
        return frame_table(data.rename_axis("user") if keeps_ids else data), None
    if not isinstance(data, str | os.PathLike | bytes):
        raise InputError(f"expected a path, bytes or a DataFrame, not {type(data).__name__}")
    source = locate(os.fspath(data), options.member)
    return with_header(read_table(source, options, is_companion), options), source


def checked_rows(table: Table, options: ReadOptions, known: Array) -> tuple[Rows, Roles | None]:
    nothing = InputError(f"{table.name} holds no ratings. It needs a row for each rating: user, item, rating")
    if not any(map(any, table.head)) and len(table) == len(table.head):
        raise nothing
    roles = None if options.is_wide else find_roles(table, options)
    rows = long_rows(table, roles, options) if roles else wide_rows(table, options)
    if not len(rows.value):
        raise nothing
    if options.words and not rows.events and not (len(known) and np.isin(rows.value, (1, 3, 5)).all()):
        raise InputError(f"{table.name} has no column with the events {', '.join(options.words)}, but only numbers")
    if not (options.scale or options.counts or options.ignores_values or options.words or rows.events):
        refuse_doubtful(table, rows, known)
    return rows, roles


def note_counts(name: str, facts: Mapping[str, Any], feedback: str = "ratings") -> None:
    for fact, meaning in (COUNTED | {"duplicates": REPEATS.get(feedback, REPEATS["ratings"])}).items():
        if facts.get(fact):
            work.note(f"{name}: {facts[fact]:,} {meaning}")
