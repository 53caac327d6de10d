"""One person's ratings as Letterboxd, IMDb and Goodreads export them."""

import re
from dataclasses import dataclass

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.options import ReadOptions
from recsure.data.ratings import Ratings
from recsure.data.scale import Scale
from recsure.errors import InputError
from recsure.io.cells import trimmed
from recsure.io.faults import Faults
from recsure.io.matching import Catalogue, Entry
from recsure.io.names import named, simplified
from recsure.io.rows import checked_values
from recsure.io.table import Table

MOST_NAMED = 30
NO_FILM = r"(?i)serie|episod|folge|game|spiel|podcast"  # among IMDb's title types


@dataclass(frozen=True)
class Service:
    """An export's columns, by their simplified names."""

    name: str
    marks: tuple[str, ...]  # the columns that tell it from other files
    rating: str
    scale: Scale
    titles: tuple[str, ...]
    years: tuple[str, ...]


SERVICES = (
    Service("Letterboxd", ("letterboxduri", "name"), "rating", Scale(0.5, 5), ("name",), ("year",)),
    Service("IMDb", ("const", "yourrating"), "yourrating", Scale(1, 10), ("title", "originaltitle"), ("year",)),
    Service(
        "Goodreads",
        ("myrating", "title", "isbn"),
        "myrating",
        Scale(1, 5),
        ("title",),
        ("originalpublicationyear", "yearpublished"),
    ),
)


def service_of(table: Table) -> Service | None:
    names = set(map(simplified, (table.header or ())[:100]))
    return next((service for service in SERVICES if names >= set(service.marks)), None)


def refuse_export(table: Table) -> None:
    """With a column of users added, it is data like any other."""
    if (service := service_of(table)) and not named(table.header or (), "user"):
        raise InputError(
            f"{table.name} is one person's export from {service.name}, and recommending takes many people's ratings. "
            "Open such a data set, and give this file as `profile=`"
        )


def export_profile(table: Table, service: Service, ratings: Ratings) -> dict[str, float]:
    """The ratings of the items that the data has, on its scale. A note names the others."""
    columns = dict(zip(map(simplified, table.header or ()), table.columns, strict=True))
    if service.rating in columns:
        faults = Faults(len(table), table.place, skip=None)
        values = checked_values(columns[service.rating], ReadOptions(scale=service.scale, missing=0), faults, "value")
        faults.settle()
    else:
        values = np.full(len(table), service.scale.high if ratings.feedback == "clicks" else np.nan)
    cells = {name: trimmed(column).to_pylist() for name, column in columns.items()}
    rated = np.flatnonzero(~np.isnan(values))
    entries = [_entry({name: column[row] for name, column in cells.items()}, service) for row in rated]
    if not entries:
        raise InputError(f"{table.name} holds no ratings. Give the {service.name} export that has them")
    catalogue, ids = Catalogue(ratings, entries), ratings.items.labels
    matches = list(map(catalogue.find, entries))
    lost = [entry.name for entry, match in zip(entries, matches, strict=True) if not match]
    if len(lost) == len(entries):
        raise InputError(f"{table.name}: no item of this {service.name} export is in the ratings: {_listed(lost)}")
    if lost:
        work.note(f"{table.name}: {len(lost):,} of {len(entries):,} were not matched, and left out: {_listed(lost)}")
    unsure = [
        f"{entry.name} as {(ratings.titles or ids)[match.item]}"
        for entry, match in zip(entries, matches, strict=True)
        if match and not match.is_sure
    ]
    if unsure:
        work.note(f"{table.name}: check these, which matched a second title or one with no year: {'; '.join(unsure)}")
    converted = _converted(values[rated], service.scale, ratings.scale)
    return {ids[match.item].as_py(): value for match, value in zip(matches, converted, strict=True) if match}


def _entry(row: dict[str, str], service: Service) -> Entry:
    titles = [row[name] for name in service.titles if row.get(name)]
    years = [int(year[0]) for name in service.years if (year := re.match(r"[0-9]{4}", row.get(name, "")))]
    ids = [("imdb", row.get("const", "")), ("goodreads", row.get("bookid", ""))]
    ids += [("isbn", row.get(name, "").strip('="')) for name in ("isbn", "isbn13")]
    name = (titles or [row.get("const", "?")])[0] + "".join(f" ({year})" for year in years[:1])
    return Entry(name, ids, [] if re.search(NO_FILM, row.get("titletype", "")) else titles, years)


def _converted(values: Array, theirs: Scale, ours: Scale) -> list[float]:
    """End to end, unless their scale is ours without its lowest steps, as 1–10 is to 0–10."""
    if theirs.high == ours.high and 0 <= ours.low <= theirs.low:
        return values.tolist()
    return np.interp(values, (theirs.low, theirs.high), (ours.low, ours.high)).tolist()


def _listed(names: list[str]) -> str:
    more = f"; and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return "; ".join(names[:MOST_NAMED]) + more
