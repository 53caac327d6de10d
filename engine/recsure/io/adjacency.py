"""Adjacency lists, which have a line per user: the user, then their items."""

import re
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recsure.io import limits
from recsure.io.names import is_header, role_of
from recsure.io.table import HEAD_ROWS, Choices, Table

MARKS = "\t,;|"
WRAPPING = " \"'[]"  # as round a list that Python printed


def read_adjacency(name: str, data: bytes, separator: str | None, facts: Mapping[str, Any]) -> Table | None:
    """A row for each user and item. None if the text is plainly a table instead, as a test file may be."""
    limits.check_lines(name, data)
    lines = pa.array(data.splitlines(), pa.large_binary()).cast(pa.large_string())
    lines = pc.utf8_trim_whitespace(lines.filter(pc.invert(pc.match_substring_regex(lines, r"^\s*([#%]+(\s|$)|$)"))))
    head = lines[:HEAD_ROWS].to_pylist()
    first = re.split(rf"[{MARKS} ]+", head[0]) if head else [""]
    if not head or (len(first) > 2 and is_header(first)) or _are_qrels(head):
        return None
    if role_of(first[0]) == "user" and not any(map(str.isdecimal, first)):
        lines, head = lines[1:], head[1:]
    has_spaced_ids = any(len(re.findall(f"[{MARKS}]", line)) > 1 for line in head)
    mark, *others = [separator] if separator else list(MARKS + " " * (not has_spaced_ids))
    for other in others:
        lines = pc.replace_substring(lines, other, mark) if other.encode() in data else lines
    cells = pc.split_pattern(lines, mark)
    users, items = pc.utf8_trim(pc.list_element(cells, 0), WRAPPING + ":"), pc.list_slice(cells, 1)
    user, item = users.take(pc.list_parent_indices(items)), pc.utf8_trim(pc.list_flatten(items), WRAPPING)
    pairs = pa.table({"user": user, "item": item}).filter(pc.not_equal(item, ""))
    limits.check_shape(name, 2, len(pairs))
    columns = [column.cast(pa.string()) for column in pairs.columns]
    return Table(name, columns, {**facts, "format": "adjacency list"}, ["user", "item"], "pair")


def _are_qrels(lines: list[str]) -> bool:
    return all(re.fullmatch(r"\S+\s+Q?0\s+\S+\s+-?\d", line) for line in lines)


def refuse_ragged_ids(table: Table) -> None:
    """Stop at lines of different lengths that each begin with another id."""
    rows = {number: row for number, row in enumerate(table.head) if any(row)}
    if table.header or table.unit != "line" or len({row[0] for row in rows.values()}) < len(rows):
        return
    lengths = [sum(map(bool, row)) + len(table.too_long.get(number, "")) for number, row in rows.items()]
    has_gaps = any(not all(row[: sum(map(bool, row))]) for row in rows.values())
    if len(set(lengths)) > 2 - bool(table.too_long) and not has_gaps:
        choices: Choices = {"A line per user: the user, then their items": {"adjacency": True}}
        raise table.ambiguous(
            "the lines differ in length. Give `adjacency=True` if each holds a user and then their items, or name "
            'the columns with `columns="user,item,rating[,time]"`',
            choices | {"A row per person and a column per item": {"wide": True}},
        )
