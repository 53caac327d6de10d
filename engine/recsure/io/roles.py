"""Which column is the user, the item, the rating and the time: by name where there is one, or else by position."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import pyarrow.compute as pc

from recsure._runtime import work
from recsure.data.options import ReadOptions
from recsure.errors import InputError
from recsure.io.adjacency import refuse_ragged_ids
from recsure.io.cells import UNRATED, as_number, is_number, is_time
from recsure.io.events import event_column, holds_words
from recsure.io.names import is_id_name, named, role_of, simplified
from recsure.io.table import Choices, Table

ROLES = ("user", "item", "rating", "time")
WAY_OUT = 'Name them with `columns="user,item,rating[,time]"`'
WIDE: Choices = {"A row per person and a column per item": {"wide": True}}


@dataclass(frozen=True)
class Roles:
    """The column of each role that the table has. They are `assumed` where only their order tells them."""

    columns: dict[str, int]
    assumed: bool = False
    has_events: bool = False  # in place of ratings

    def option(self, **changes: int) -> dict[str, Any]:
        """The `columns` option that gives these roles, with changes."""
        columns = self.columns | changes
        return {"columns": ",".join(str(columns[role] + 1) if role in columns else "" for role in ROLES).rstrip(",")}

    def is_swapped(self, table: Table) -> bool:
        """Whether the items are what the file calls users or, where it names neither, what it lists first."""
        user, item = self.columns["user"], self.columns["item"]
        users, items = (named(table.header or (), role) for role in ROLES[:2])
        return item in users or user in items if users or items else item < user


QRELS = Roles({"user": 0, "item": 2, "rating": 3})


def find_roles(table: Table, options: ReadOptions) -> Roles:
    roles = _given(table, options.columns) if options.columns else _found(table, options)
    if "rating" in roles.columns and not (options.counts or options.scale):
        return replace(roles, has_events=roles.has_events or _is_worded(table, roles.columns["rating"], options))
    if options.words and (with_events := _with_events(table, roles, options)):
        return with_events
    if "rating" not in roles.columns and (options.counts or options.scale or options.words):
        needing = next(name for name in ("counts", "scale", "likes", "dislikes") if getattr(options, name))
        raise InputError(f"{table.name} has no column of values for `{needing}=`. Drop that, or give `columns=`")
    return roles


def _given(table: Table, names: tuple[str, ...]) -> Roles:
    given = {role: _column(table, name) for role, name in zip(ROLES, names, strict=False) if name}
    if len(set(given.values())) < len(given):
        raise InputError(f'`columns="{",".join(names)}"` names one column twice')
    return Roles(given)


def _found(table: Table, options: ReadOptions) -> Roles:
    if is_qrels(table):
        return QRELS
    refuse_ragged_ids(table)
    roles = _by_name(table, options)
    spare = [column for column in _unclaimed(table) if column not in roles.columns.values()]
    if lacking := [role for role in ROLES[:2] if role not in roles.columns]:
        if options.adjacency:
            raise InputError(f"{table.name} is no text with a line per user. Drop `adjacency=`")
        roles = _with_ids(table, roles, lacking, spare) or _by_position(table, roles, spare, options)
    if options.words or (options.clicks and "rating" not in roles.columns):
        return _with_events(table, roles, options) or roles
    return roles if "rating" in roles.columns or not table.header else _with_rating(table, roles, options)


def _is_worded(table: Table, column: int, options: ReadOptions) -> bool:
    """Whether the column holds events. Numbers that stand for events must be named in the options."""
    return (
        holds_words(table, column)
        or any(map(is_number, options.words))
        or (bool(options.words) and not _mostly(is_number, table, column))
    )


def _with_events(table: Table, roles: Roles, options: ReadOptions) -> Roles | None:
    taken = [column for role, column in roles.columns.items() if role != "rating"]
    column = event_column(table, [c for c in range(len(table.columns)) if c not in taken], options)
    if column is None:
        return None
    has_events = not options.words or _is_worded(table, column, options)
    return Roles(roles.columns | {"rating": column}, roles.assumed, has_events)


def is_qrels(table: Table) -> bool:
    """Whether the table has TREC's four columns of judgements: user, 0, item and relevance."""
    if table.header or len(table.columns) != 4 or _mostly(is_time, table, 3) or not _mostly(is_number, table, 3):
        return False
    return (
        set(table.sample(1)) in ({"0"}, {"Q0"}) and len(set(pc.unique(table.columns[1]).to_pylist()) - {"", None}) < 2
    )


def counts_up(table: Table, column: int) -> bool:
    """Whether the column numbers the rows."""
    cells = table.sample(column)
    return len(cells) > 2 and all(map(str.isdecimal, cells)) and all(int(b) == int(a) + 1 for a, b in pairwise(cells))


def _column(table: Table, name: str) -> int:
    names = [each.lower() for each in table.header or ()]
    if name.isdecimal() and 1 <= int(name) <= len(table.columns):
        return int(name) - 1
    if name.lower() in names:
        return names.index(name.lower())
    there = ", ".join((table.header or ())[:20]) or f"1 to {len(table.columns)}, with no header"
    raise InputError(f"{table.name} has no column {name!r} for `columns=`; its columns are {there}")


def _mostly(test: Callable[[str], bool], table: Table, column: int) -> bool:
    cells = [cell for cell in table.sample(column) if cell.lower() not in UNRATED]
    return 2 * sum(map(test, cells)) >= max(len(cells), 1)


def _by_name(table: Table, options: ReadOptions) -> Roles:
    header = table.header or ()
    matches = {role: named(header, role) for role in ROLES}
    titles = [column for column in named(header, "title") if simplified(header[column]) != "name"]
    matches["item"] = matches["item"] or titles
    called_time = matches["time"]
    matches["time"] = [column for column in called_time if _may_hold_times(table, column)]
    if called_time and not matches["time"]:
        work.note(f"{table.name}: the column {table.label(called_time[0])} holds no dates, and was left out")
    roles = Roles({role: columns[0] for role, columns in matches.items() if columns})
    if roles.columns.keys() >= {"user", "item"}:
        for role in ROLES[: 2 if options.clicks or options.words else 3]:
            _refuse_rivals(table, roles, role, matches[role])
    return roles


def _may_hold_times(table: Table, column: int) -> bool:
    """Not if there are only words, such as Weekend, or times of day."""
    cells = [cell for cell in table.sample(column) if cell.lower() not in UNRATED]
    return not cells or any(is_number(cell) or is_time(cell) or re.search(r"\d{4}", cell) for cell in cells)


def _refuse_rivals(table: Table, roles: Roles, role: str, rivals: list[int]) -> None:
    if len(rivals) > 1:
        raise table.ambiguous(
            f"the {role} could be {' or '.join(map(table.label, rivals))}. {WAY_OUT}",
            {f"The {role} is {table.label(each)}": roles.option(**{role: each}) for each in rivals},
        )


def _unclaimed(table: Table) -> list[int]:
    """The columns that hold anything, less those whose names say what they are.

    A column called `id`, or an index with no name, is a row number unless its cells repeat and it is needed.
    """
    filled = [column for column in range(len(table.columns)) if table.sample(column)]
    if not (header := table.header):
        return filled
    roles = {column: None if simplified(header[column]) == "name" else role_of(header[column]) for column in filled}
    if {"user", "item", "rating"} & set(roles.values()):
        roles |= {c: "row" for c in filled if roles[c] is None and _numbers_rows(table, c)}
    free = [column for column in filled if roles[column] is None]
    enough = sum(role in (None, "user", "item", "rating", "event", "count") for role in roles.values()) >= 3
    numbering = [column for column in filled if roles[column] == "row"]
    return sorted(free + [c for c in numbering if not enough and _names_something(table, c)])


def _numbers_rows(table: Table, column: int) -> bool:
    return len(table) > 20 and counts_up(table, column) and not _repeats(table, column)


def _names_something(table: Table, column: int) -> bool:
    """Whether a column that is named like a row number holds names, or ids that repeat."""
    is_nameless_text = not table.label(column).isidentifier() and not _mostly(is_number, table, column)
    return is_nameless_text or _repeats(table, column)


def _repeats(table: Table, column: int) -> bool:
    return bool(pc.count_distinct(table.columns[column]).as_py() < len(table) - 1)


def _with_ids(table: Table, found: Roles, lacking: list[str], spare: list[int]) -> Roles | None:
    """The roles, if the header leaves little doubt about the user or the item that it does not name."""
    ids = [column for column in spare if table.header and is_id_name(table.header[column])]
    if len(lacking) == 1:
        _refuse_rivals(table, found, lacking[0], ids)
    candidates = ids if len(ids) == len(lacking) else spare if "rating" in found.columns else []
    if len(candidates) != len(lacking):
        return None
    return Roles(found.columns | dict(zip(lacking, candidates, strict=True)), assumed=len(lacking) > 1)


def _with_rating(table: Table, roles: Roles, options: ReadOptions) -> Roles:
    """The roles with the one column of numbers as the rating, unless its name or its values say that it is none."""
    assert table.header
    kinds = {
        column: role_of(name)
        for column, name in enumerate(table.header)
        if column not in roles.columns.values() and not is_id_name(name)
        if _mostly(is_number, table, column) and not _mostly(is_time, table, column)
    }
    numeric = [column for column, kind in kinds.items() if kind in (None, "event", "count", "rank", "other")]
    counted = [column for column in numeric if kinds[column] == "count"]
    unknown = numeric if len(numeric) == 1 and kinds[numeric[0]] in (None, "event") else []
    if options.counts or options.scale:
        if len(counted or unknown) == 1:
            return Roles(roles.columns | {"rating": (counted or unknown)[0]}, assumed=not counted)
    elif unknown and not named(table.header, "event") and _looks_like_ratings(table, unknown[0]):
        return Roles(roles.columns | {"rating": unknown[0]}, assumed=True)
    elif with_events := _with_events(table, roles, options):
        return with_events
    if not numeric or (len(numeric) == 1 and _is_constant(table, numeric[0])):
        return roles
    choices: Choices = {}
    for column in sorted(numeric, key=lambda each: each not in counted)[:4]:
        as_rating = {f"The rating is {table.label(column)}": roles.option(rating=column)}
        as_count = {f"{table.label(column)} holds counts": roles.option(rating=column) | {"counts": True}}
        choices |= as_count | as_rating if column in counted else as_rating | as_count
    first = (counted or numeric)[0]
    raise table.ambiguous(
        f"no column is called rating, and {' or '.join(map(table.label, numeric[:8]))} may be something else. "
        f'Give `counts=True` for counts, `columns="{roles.option(rating=first)["columns"]}"` if {table.label(first)} '
        "is the rating, or `clicks=True` to count each row as one interaction",
        choices | {"There is no rating: each row is a click": {"clicks": True}},
    )


def _is_constant(table: Table, column: int) -> bool:
    return len(set(table.sample(column))) == 1 and pc.count_distinct(table.columns[column]).as_py() == 1


def _looks_like_ratings(table: Table, column: int) -> bool:
    """Whether the numbers are small and, unlike counts, not mostly at their lowest."""
    values = [as_number(cell) for cell in table.sample(column) if is_number(cell)]
    is_binary = set(values) <= {-1, 0, 1} and not _is_constant(table, column)
    return is_binary or (max(map(abs, values)) <= 10 and 2 * values.count(min(values)) <= len(values))


def _by_position(table: Table, found: Roles, spare: list[int], options: ReadOptions) -> Roles:
    """The usual order is user, item, rating, time. Anything that speaks against it stops the reading."""
    if sum(bool(table.sample(column)) for column in range(len(table.columns))) < 2:
        raise InputError(
            f"{table.place(0)}: expected a user, an item and a rating, but found one column. "
            "If there are more, name their separator with `sep=`"
        )
    lacking = [role for role in ROLES if role not in found.columns]
    columns = found.columns | dict(zip(lacking, spare, strict=False))
    if not columns.keys() >= {"user", "item"}:
        raise table.ambiguous(f"the user and item columns are not clear. {WAY_OUT}, or give `wide=True`", WIDE)
    if log := _as_log(table, found, columns, spare, options):
        return log
    if "time" in lacking and "time" in columns:
        is_serial = not table.header and _mostly(is_number, table, columns["time"])
        is_serial &= len(table) <= 20 or not _is_small(table, columns["time"])  # or else it is a second rating
        if not (is_serial or _mostly(is_time, table, columns["time"])) or is_id_name(table.label(columns["time"])):
            del columns["time"]
    if "rating" not in columns:
        return Roles(columns, assumed=True)
    pair = Roles({"user": columns["user"], "item": columns["item"]})
    taken = len(set(lacking) - {"time"})
    if "rating" in lacking and _mostly(is_time, table, columns["rating"]) and len(spare) == taken:
        return Roles(pair.columns | {"time": columns["rating"]}, assumed=True)
    if (rivals := _other_readings(table, columns, spare, taken)) is None:
        is_no_rating = is_id_name(table.label(columns["rating"])) or not _mostly(is_number, table, columns["rating"])
        if table.header and "rating" in lacking and is_no_rating:
            del columns["rating"]
        return Roles(columns, assumed=True)
    raise table.ambiguous(
        f"it is not clear which columns are the user, the item and the rating. {WAY_OUT}, "
        "or give `wide=True` if there is a row per person and a column per item",
        rivals | {"User, item and rating, in that order": pair.option(rating=columns["rating"])},
    )


def _as_log(table: Table, found: Roles, order: dict[str, int], spare: list[int], options: ReadOptions) -> Roles | None:
    """The roles in a log, where the ids are followed by events and times in any order, and by no rating."""
    pair = {role: order[role] for role in ROLES[:2]}
    rest = [column for column in spare if column not in pair.values()]
    time = [column for column in rest if _mostly(is_time, table, column)]
    roles = Roles(({"time": time[0]} if time else {}) | found.columns | pair, assumed=True)
    if options.words:
        return roles
    third = [as_number(cell) for cell in table.sample(rest[0]) if is_number(cell)] if rest else []
    if options.counts or options.scale or "rating" in found.columns or (third and max(third) <= 100):
        return None
    return _with_events(table, roles, options) or (roles if options.clicks else None)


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
    is_sheet |= user > 0 and counts_up(table, 0) and all(_is_small(table, each) for each in (user, item, rating))
    is_doubtful = is_sheet or len(numeric) > 1 or (is_unexplained and _likelier_rating(table, numeric[0], rating))
    return WIDE if is_doubtful else None


def _likelier_rating(table: Table, column: int, than: int) -> bool:
    """Whether the column's numbers are as small as ratings are, while the other's are not."""
    return _is_small(table, column) and not _is_small(table, than) and len(set(table.sample(column))) > 1


def _is_small(table: Table, column: int) -> bool:
    return all(is_number(cell) and abs(as_number(cell)) < 11 for cell in table.sample(column))
