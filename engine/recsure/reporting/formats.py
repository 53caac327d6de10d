"""The formats in which a table can be written, and which of them a file's name asks for."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TextIO

lazy from pandas import DataFrame, concat

from recsure.errors import InputError
from recsure.reporting import binary, lines
from recsure.reporting.lines import Frames
from recsure.reporting.lines import aligned as aligned
lazy from recsure.reporting import document, latex, page

ROWS_AT_ONCE = 100_000
ROWS_IN_A_DOCUMENT = 100_000
FEW_COLUMNS = 16

type Names = str | Iterable[str]  # of columns: ["a", "b"] or "a,b"


class Format(NamedTuple):
    """`write` takes the parts of one table and a stream, which is of bytes if `is_binary`, and else of text.

    A format `is_for_people` if it holds only the columns on show. One that `is_document` takes a whole Document.
    """

    endings: tuple[str, ...]
    write: Callable[[Any, Any], None]
    is_binary: bool = False
    is_for_people: bool = False
    is_document: bool = False


def _text(to_lines: Callable[[Any], Iterable[str]]) -> Callable[[Any, TextIO], None]:
    return lambda table, out: out.writelines(to_lines(table))


def _csv(frames: Frames, out: TextIO) -> None:
    out.writelines(lines.csv_lines(frames, is_exact=_is_file(out)))


FORMATS = {
    "table": Format((".txt",), _text(aligned), is_for_people=True),
    "csv": Format((".csv",), _csv),
    "json": Format((".json",), _text(lines.json_lines)),
    "markdown": Format((".md", ".markdown"), _text(lines.markdown_lines), is_for_people=True),
    "html": Format((".html", ".htm"), _text(lambda it: page.html_lines(it)), is_for_people=True, is_document=True),
    "latex": Format((".tex", ".latex"), _text(lambda it: latex.latex_lines(it)), is_for_people=True, is_document=True),
    "parquet": Format((".parquet", ".pq"), binary.parquet, is_binary=True),
    "xlsx": Format((".xlsx",), binary.xlsx, is_binary=True),
}
TEXT_FORMATS = [name for name, format in FORMATS.items() if not format.is_binary]
USUAL_ENDINGS = ", ".join(format.endings[0] for format in FORMATS.values())
ENDINGS = {ending: name for name, format in FORMATS.items() for ending in format.endings}

# Endings from which another program would expect a format that is not among these.
_PROMISING = {
    "markup": "xhtml xml typ rst adoc org rtf ipynb",
    "office": "xls xlsm xlsb xltx ods fods odt numbers doc docx ppt pptx pdf ps eps epub",
    "data as text": "tsv tab psv jsonl ndjson geojson yaml yml toml sql arff mtx",
    "data": "feather arrow ipc orc avro parq h5 hdf hdf5 nc npy npz pkl pickle joblib msgpack bson",
    "statistics": "mat rds rda rdata sav dta sas7bdat xpt",
    "databases": "db sqlite sqlite3 duckdb dbf mdb accdb",
    "archives": "gz gzip bz2 xz lzma lz4 zst zstd br z zip 7z rar tar tgz",
    "pictures": "svg png jpg jpeg gif webp bmp tif tiff",
}


def choose(path: Path | None, format: str | None = None) -> str:
    """The format that is given, or else the one that the name ends in. A name must not promise what is not in it."""
    if format is not None and format not in FORMATS:
        raise InputError(f"unknown format {format!r}; use one of {', '.join(FORMATS)}")
    ending = path.suffix.lower() if path else ""
    promised = ENDINGS.get(ending)
    if promised is None and any(ending[1:] in kind.split() for kind in _PROMISING.values()):
        raise InputError(
            f"cannot write {path}: recsure writes no {ending} files. End the name in one of {USUAL_ENDINGS}"
        )
    if format and promised and format != promised and (FORMATS[format].is_binary or FORMATS[promised].is_binary):
        raise InputError(f'cannot write {path}: its name promises {promised}, against `format="{format}"`')
    return format or promised or "table"


def check_stream(format: str, out: TextIO) -> None:
    if FORMATS[format].is_binary and out.isatty():
        raise InputError(f"{format} is not text, and would garble the terminal. Write it to a file")


def write(frames: Frames, format: str, out: TextIO, show: Names | None = None) -> None:
    """Write the parts of one table as they come. A binary format goes to the bytes beneath `out`."""
    check_stream(format, out)
    chosen, frames = FORMATS[format], iter(frames)
    first = next(frames, None)
    attrs = {} if first is None else first.attrs
    parts = _parts([DataFrame()] if first is None else chain([first], frames))
    head = next(parts)
    names = _on_show(head, attrs) if show is None and chosen.is_for_people else columns_named(show, head)
    parts = chain([head], parts)
    if chosen.is_document:
        chosen.write(document.Document(_whole(parts), names, attrs), out)
    else:
        is_all = names == list(head)
        chosen.write(parts if is_all else (part[names] for part in parts), out.buffer if chosen.is_binary else out)


def _on_show(table: DataFrame, attrs: Mapping[str, Any]) -> list[str]:
    """The result's own choice, unless it has since been cut down to a few columns of somebody else's choice."""
    wanted = attrs.get("show", ())
    names = [name for name in wanted if name in table]
    is_cut_down = len(names) < len(wanted) and len(table.columns) <= FEW_COLUMNS
    return names if names and not is_cut_down else list(table)


def _whole(parts: Frames) -> DataFrame:
    held, rows = [], 0
    for part in parts:
        held.append(part)
        if (rows := rows + len(part)) > ROWS_IN_A_DOCUMENT:
            limit = f"HTML and LaTeX hold at most {ROWS_IN_A_DOCUMENT:,} rows"
            raise InputError(f"{limit}, and this table has more. Write .parquet or .csv instead")
    table = concat(held, ignore_index=True)
    if table.columns.has_duplicates:
        raise InputError(f"two columns are named {table.columns[table.columns.duplicated()][0]!r}. Rename one")
    return table


def columns_named(show: Names | None, table: DataFrame) -> list[str]:
    """The columns that `show` names, each once. None names them all."""
    if show is None:
        return list(table)
    names = [name.strip() for name in show.split(",") if name.strip()] if isinstance(show, str) else list(show)
    if (unknown := [name for name in names if name not in table]) or not names:
        fault = f"the unknown column {unknown[0]!r}" if unknown else "no column"
        raise InputError(f"`show=` names {fault}. The columns are {', '.join(table)}")
    return list(dict.fromkeys(names))


def _parts(frames: Frames) -> Iterator[DataFrame]:
    """None too long, with text for each column's name, and with an index as columns unless it only counts rows."""
    for frame in frames:
        has_labels = any(frame.index.names) or frame.index.inferred_type not in ("integer", "empty")
        flat = DataFrame(frame)  # without the attrs, which pandas would copy at every step
        flat = flat.reset_index(allow_duplicates=True) if has_labels else flat
        flat = flat.set_axis([_name(column) for column in flat.columns], axis="columns")
        yield from (flat.iloc[first : first + ROWS_AT_ONCE] for first in range(0, len(flat) or 1, ROWS_AT_ONCE))


def _name(column: Any) -> str:
    return " ".join(map(str, column)).strip() if isinstance(column, tuple) else str(column)


def _is_file(out: TextIO) -> bool:
    """Anything else, a pipe included, may end in a terminal, and gets no control characters."""
    with suppress(OSError):
        return stat.S_ISREG(os.fstat(out.fileno()).st_mode)
    return False
