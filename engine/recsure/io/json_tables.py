"""JSON as a table: records, the layouts of pandas' `to_json`, and objects nested as user → item → rating."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import pyarrow as pa

from recsure.errors import InputError
from recsure.io import limits
from recsure.io.names import is_header, named
from recsure.io.table import Table

type Columns = Mapping[Any, Sequence[Any]]  # by name or, where there are no names, by position

OUTER_KEY, INNER_KEY = "outer key", "inner key"
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)  # numbers stay as they are written


def read_json(name: str, data: bytes, facts: Mapping[str, Any]) -> Table:
    """A record per line, or one document."""
    is_lines = re.match(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*[^\s,}]", data) is not None
    try:
        if is_lines:
            limits.check_lines(name, data)
            columns = _of_records([_parsed(name, line, number) for number, line in enumerate(data.splitlines())])
        else:
            columns = _of_document(_parsed(name, data, 0))
        limits.check_shape(name, len(columns))
        cells = pa.table({str(key): _strings(column) for key, column in columns.items()}).columns
    except AttributeError, TypeError, RecursionError, pa.ArrowInvalid:
        raise InputError(
            f'{name}: JSON must hold records such as {{"user": 1, "item": 2, "rating": 5}}, columns of one length, '
            "or objects nested as user → item → rating"
        ) from None
    header = list(columns) if all(isinstance(key, str) for key in columns) else None
    return Table(name, cells, facts, header, "JSON line" if is_lines else "record")


def _parsed(name: str, data: bytes, lines_before: int) -> Any:
    try:
        return DECODER.decode(data.decode()) if data.strip() else {}
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {lines_before + error.lineno}: bad JSON: {error.msg}") from None


def _of_document(document: Any) -> Columns:
    match document:
        case [[*_], *_]:
            return dict(enumerate(zip_longest(*document)))
        case [*records]:
            return _of_records(records)
        case {"columns": [*names], "data": [*rows]}:
            return dict(zip(names, zip_longest(*rows), strict=False))
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list)]
    if len(lists) == 1 and lists[0] and isinstance(lists[0][0], dict) and not is_header(list(document)):
        return _of_records(lists[0])  # wrapped, as in {"count": 2, "ratings": [...]}
    if len(lists) == len(values):
        if is_header(list(document)):
            return document
        return _of_records([{OUTER_KEY: key, **_as_record(each)} for key in document for each in document[key]])
    if not all(isinstance(value, dict | None) for value in values):
        return _of_records([document])
    if len(values) == 1 and values[0] and all(isinstance(inner, dict) for inner in values[0].values()):
        return _of_document(values[0])  # wrapped, as in {"ratings": {...}}
    return _of_objects({key: inner for key, inner in document.items() if inner})


def _of_objects(document: dict[str, dict[str, Any]]) -> Columns:
    """Objects within an object: rows by their index, columns by their name, or ratings by user and item."""
    first = next(iter(document.values()), {})
    if is_header(list(first)) and named(list(first), "user"):
        return _of_records(list(document.values()))
    row_numbers = list(map(str, range(len(first))))
    is_tall = len(document) <= 4 and len(first) > 10 and all(list(each) == row_numbers for each in document.values())
    if is_tall or is_header(list(document)):
        rows = dict.fromkeys(row for cells in document.values() for row in cells)
        return {name: [cells.get(row) for row in rows] for name, cells in document.items()}
    return _of_records([
        {OUTER_KEY: user, INNER_KEY: item, **(rating if isinstance(rating, dict) else {"rating": rating})}
        for user, ratings in document.items()
        for item, rating in ratings.items()
    ])  # fmt: skip


def _as_record(value: Any) -> Any:
    return value if isinstance(value, dict) else {INNER_KEY: value}


def _of_records(records: Sequence[Any]) -> Columns:
    """Nested fields are spread out, unless the top level already has the user, the item and the rating."""
    first: Any = next(filter(None, records), {})
    plain = [key for key, value in first.items() if not isinstance(value, dict | list)]
    if len(plain) < len(first) and not all(named(plain, role) for role in ("user", "item", "rating")):
        records = [flat for record in records for flat in _flattened(record)]
    names = dict.fromkeys(key for record in records for key in record.keys())  # noqa: SIM118 - it refuses a list
    return {name: [record.get(name) for record in records] for name in list(names)[: limits.COLUMNS + 1]}


def _flattened(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """{"user": {"id": 1}} gives user.id, and a list of records that name items gives a row for each."""
    flat: dict[str, Any] = {}
    entries: list[Any] = [{}]
    for key, value in record.items():
        match value:
            case dict():
                flat |= {f"{key}.{inner}": cell for inner, cell in value.items()}
            case [dict() as entry, *_] if named(list(entry), "item") or named(list(entry), "rating"):
                entries = value
            case []:
                pass
            case _:
                flat[key] = value
    return (flat | entry for entry in entries)


def _strings(cells: Sequence[Any]) -> pa.Array:
    texts = (cell if isinstance(cell, str) else "" if cell is None else str(cell) for cell in cells)
    return pa.array([text.encode(errors="replace") for text in texts], pa.binary()).cast(pa.string())
