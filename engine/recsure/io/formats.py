"""A file's bytes as a table. The content tells the format."""

import re
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import charset_normalizer

from recsure._runtime.machine import require_memory
from recsure.data.options import ReadOptions
from recsure.errors import InputError
from recsure.io.adjacency import read_adjacency
from recsure.io.archives import ZIP_MARK
from recsure.io.delimited import HEAD_BYTES, read_delimited
from recsure.io.header import with_header
from recsure.io.json_tables import read_json
from recsure.io.pieces import read_in_pieces
from recsure.io.sheets import read_sqlite, read_workbook
from recsure.io.source import Source
from recsure.io.table import Table
from recsure.io.typed import read_matrix_market, read_parquet

MEMORY_PER_BYTE = 3
LONG_FILE = 2**22  # bytes
ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # given a free choice, the detector takes Latin-1 for cp1250
JSON_START = r'\s*((//|```).*\s+)?((\[\s*)?\{\s*"|\[\s*\[\s*["\d])'  # a comment above it makes it bad JSON


def read_table(source: Source, options: ReadOptions, is_companion: bool = False) -> Table:
    """A companion goes with the ratings, as titles or pairs do. It may have two columns, and may always be UTF-8."""
    parts = [] if source.text_file else source.read()
    size = source.text_file.stat().st_size if source.text_file else sum(map(len, parts))
    require_memory(MEMORY_PER_BYTE * size, f"reading {source.name}")
    if size > LONG_FILE and len(parts) < 2 and not (is_companion or options.is_wide or options.encoding):
        with source.text_file.open("rb") if source.text_file else BytesIO(parts[0]) as stream:
            table = read_in_pieces(stream, lambda top: with_header(_read_whole(source, [top], options), options))
        if table is not None:
            return table
    return _read_whole(source, parts or source.read(), options, is_companion)


def _read_whole(source: Source, parts: list[bytes], options: ReadOptions, is_companion: bool = False) -> Table:
    """It empties `parts`, so that the bytes can go as soon as they have been converted."""
    name = source.name
    if parts[0].startswith(b"PAR1"):
        return read_parquet(name, parts)
    data = parts[0] if len(parts) == 1 else b"".join(part.rstrip(b"\r\n") + b"\n" for part in parts)
    parts.clear()
    if data.startswith((ZIP_MARK, b"\xd0\xcf\x11\xe0")):
        return read_workbook(source, data)
    if data.startswith(b"SQLite format 3\0"):
        return read_sqlite(source, data)
    if not options.encoding and data.isascii() and b"\0" not in data and data[:HEAD_BYTES].strip():
        text, encoding = data[: 2 * HEAD_BYTES].decode(), "utf-8"  # nothing to convert, and its start tells the format
    else:
        text, encoding = _decode(name, data, options.encoding, is_companion)
        del data
        data = text.encode()
    if not re.search(r"\S", text):
        raise InputError(f"{name} is empty. It needs a line for each rating: user, item, rating")
    if text.startswith("%%MatrixMarket"):
        return read_matrix_market(name, data)
    if re.match(JSON_START, text):
        return read_json(name, data, {"format": "JSON", "encoding": encoding})
    facts: dict[str, Any] = {"format": "delimited text", "encoding": encoding}
    if options.adjacency and (table := read_adjacency(name, data, options.sep, facts)) is not None:
        return table
    needed = 2 if is_companion else 3
    if re.match(r"\s*\d+:\s*[\r\n]", text):
        return _netflix(read_delimited(name, data, ",", needed, facts | {"format": "Netflix Prize blocks"}))
    del text
    return read_delimited(name, data, options.sep, needed, facts)


def _decode(name: str, data: bytes, encoding: str | None, is_companion: bool) -> tuple[str, str]:
    allowed = ([encoding, "utf_8"] if is_companion else [encoding]) if encoding else ENCODINGS
    matches = charset_normalizer.from_bytes(data, cp_isolation=allowed, threshold=np.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda each: not each.encoding.startswith("utf"), default=None)  # it ranks 0€ below 0â‚¬
    if match is None and data:
        raise InputError(f"{name} is not {encoding} text. Name its real encoding with `encoding=`")
    if "\0" in (text := str(match or "")):
        raise InputError(f"{name} is a binary file, not ratings. If it is text after all, name its `encoding=`")
    return text, match.encoding.replace("_", "-") if match else ""


def _netflix(table: Table) -> Table:
    """A line `movie:` names the item of the `user,rating,date` lines below it."""
    user, *rest = (column.combine_chunks() for column in table.columns)
    user = pc.utf8_trim_whitespace(user)
    names_item = pc.ends_with(user, ":")
    item = pc.fill_null_forward(pc.if_else(names_item, pc.utf8_rtrim(user, ":"), None))
    user = pc.if_else(names_item, "", user)
    columns = [pa.chunked_array([cells]) for cells in (user, pc.if_else(pc.equal(user, ""), "", item), *rest[:2])]
    return replace(table, columns=columns, header=["user", "item", "rating", "date"][: len(columns)])
