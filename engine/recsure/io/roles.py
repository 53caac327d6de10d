"""Which column is the user, the item, the rating and the time."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from recsure.data.options import ReadOptions
from recsure.errors import InputError
from recsure.io.cells import is_number, is_time
from recsure.io.names import named, simplified
from recsure.io.table import Table

ROLES = ("user", "item", "rating", "time")
WAY_OUT = "Name them with --columns user,item,rating[,time]"

Choices = dict[str, dict[str, Any]]
WIDE: Choices = {"A row per person and a column per item": {"wide": True}}


@dataclass(frozen=True)
class Roles:
    """The column of each role that the table has. They are `assumed` where only their order tells them."""

    columns: dict[str, int]
    assumed: bool = False

    def option(self, **changes: int) -> dict[str, Any]:
        """The `columns` option that gives these roles, with changes."""
        columns = self.columns | changes
        return {"columns": ",".join(str(columns[role] + 1) if role in columns else "" for role in ROLES).rstrip(",")}

    def is_swapped(self, table: Table) -> bool:
        """Whether the items are what the file calls users or, with no header, what it lists first."""
        user, item = self.columns["user"], self.columns["item"]
        return item in named(table.header, "user") if table.header else item < user


def find_roles(table: Table, options: ReadOptions) -> Roles:
    if options.columns:
        given = {role: _column(table, name) for role, name in zip(ROLES, options.columns, strict=False) if name}
        if len(set(given.values())) < len(given):
            raise InputError(f"--columns {','.join(options.columns)} names one column twice")
        return Roles(given)
    header = table.header or ()
    matches = {role: named(header, role) for role in ROLES}
    titles = named(header, "title")
    matches["item"] = matches["item"] or [column for column in titles if simplified(header[column]) != "name"]
    roles = Roles({role: columns[0] for role, columns in matches.items() if columns})
    if roles.columns.keys() >= {"user", "item"}:
        _refuse_rivals(table, roles, matches)
    spare = [column for column in _filled(table) if column not in roles.columns.values()]
    lacking = [role for role in ROLES[:3] if role not in roles.columns]
    if lacking == ["rating"]:
        return _with_rating(table, roles, [column for column in spare if _mostly(is_number, table, column)])
    if not lacking or len(lacking) == len(spare) == 1:
        return Roles(roles.columns | dict(zip(lacking, spare, strict=False)))
    return _by_position(table, roles, lacking, spare)


def _column(table: Table, name: str) -> int:
    names = [each.lower() for each in table.header or ()]
    if name.isdecimal() and 1 <= int(name) <= len(table.columns):
        return int(name) - 1
    if name.lower() in names:
        return names.index(name.lower())
    there = ", ".join((table.header or ())[:20]) or f"1 to {len(table.columns)}, with no header"
    raise InputError(f"{table.name} has no column {name!r} for --columns; its columns are {there}")


def _filled(table: Table) -> list[int]:
    """The columns that hold anything, less the unnamed index that pandas writes first."""
    filled = [column for column in range(len(table.columns)) if table.sample(column)]
    has_index = table.header and simplified(table.header[0]) in ("", "unnamed0", "index") and len(filled) > 3
    return [column for column in filled if column or not has_index]


def _mostly(test: Callable[[str], bool], table: Table, column: int) -> bool:
    cells = table.sample(column)
    return 2 * sum(map(test, cells)) >= max(len(cells), 1)


def counts_up(table: Table, column: int) -> bool:
    """Whether the column numbers the rows."""
    cells = table.sample(column)
    return len(cells) > 2 and all(map(str.isdecimal, cells)) and all(int(b) == int(a) + 1 for a, b in pairwise(cells))


def _refuse_rivals(table: Table, roles: Roles, matches: dict[str, list[int]]) -> None:
    for role in ROLES[:3]:
        if len(rivals := matches[role]) > 1:
            raise table.ambiguous(
                f"the {role} could be {' or '.join(map(table.label, rivals))}. {WAY_OUT}",
                {f"The {role} is {table.label(each)}": roles.option(**{role: each}) for each in rivals},
            )


def _with_rating(table: Table, roles: Roles, numeric: list[int]) -> Roles:
    """The header names a user and an item, but no rating."""
    numeric = [column for column in numeric if not _mostly(is_time, table, column)]
    if len(numeric) > 1:
        choices = {f"The rating is {table.label(each)}": roles.option(rating=each) for each in numeric[:8]}
        raise table.ambiguous(f"no column is called rating, and several hold numbers. {WAY_OUT}", choices)
    return Roles(roles.columns | {"rating": numeric[0]}, assumed=True) if numeric else roles


def _by_position(table: Table, found: Roles, lacking: list[str], spare: list[int]) -> Roles:
    """The usual order is user, item, rating, time. Anything that speaks against it stops the reading."""
    if len(found.columns) + len(spare) < 2:
        raise InputError(
            f"{table.place(0)}: expected a user, an item and a rating, but found one column. "
            "If there are more, name their separator with --sep"
        )
    wanted = lacking + ["time"] * ("time" not in found.columns)
    columns = found.columns | dict(zip(wanted, spare, strict=False))
    if not columns.keys() >= {"user", "item"}:
        raise table.ambiguous(f"the user and item columns are not clear. {WAY_OUT}", WIDE)
    if "time" in columns and not any(_mostly(test, table, columns["time"]) for test in (is_time, is_number)):
        del columns["time"]
    if "rating" not in columns:
        return Roles(columns, assumed=True)
    pair = Roles({"user": columns["user"], "item": columns["item"]})
    if _mostly(is_time, table, columns["rating"]) and len(spare) == len(lacking):
        return Roles(pair.columns | {"time": columns["rating"]}, assumed=True)
    if (rivals := _other_readings(table, columns, spare, len(lacking))) is None:
        return Roles(columns, assumed=True)
    raise table.ambiguous(
        f"it is not clear which columns are the user, the item and the rating. {WAY_OUT}, "
        "or give --wide if there is a row per person and a column per item",
        rivals | {"User, item and rating, in that order": pair.option(rating=columns["rating"])},
    )


def _other_readings(table: Table, columns: dict[str, int], spare: list[int], taken: int) -> Choices | None:
    """What else the table could be, if anything speaks against the usual order, which took the first spare columns."""
    user, item, rating = (columns[role] for role in ROLES[:3])
    users, is_timed = table.sample(user), "time" in columns and _mostly(is_time, table, columns["time"])
    numeric = [column for column in spare[taken:] if _mostly(is_number, table, column)]
    if _mostly(is_time, table, rating) or (numeric and not _mostly(is_number, table, rating)):
        pair = Roles({"user": user, "item": item})
        return {f"The rating is {table.label(each)}": pair.option(rating=each) for each in numeric[:4]}
    is_unexplained = len(numeric) > is_timed
    if is_unexplained and len(users) > 4 and counts_up(table, user):
        shifted = ",".join(str(column + 1) for column in spare[1:5])
        return WIDE | {"The first column only numbers the rows": {"columns": shifted}}
    is_sheet = table.header is not None and len(set(users)) == len(users) > 2 and _mostly(is_number, table, item)
    is_doubtful = is_sheet or len(numeric) > 1 or (is_unexplained and _likelier_rating(table, numeric[0], rating))
    return WIDE if is_doubtful else None


def _likelier_rating(table: Table, column: int, than: int) -> bool:
    """Whether the column's numbers are as small as ratings are, while the other's are not."""
    small = (
        all(is_number(cell) and re.match(r"-?(\d|10)\b", cell) for cell in table.sample(c)) for c in (column, than)
    )
    return next(small) and not next(small) and len(set(table.sample(column))) > 1
