"""The formats in which a table can be written, and which of them a file's name asks for."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TextIO

lazy from pandas import DataFrame

from recsure.errors import InputError
from recsure.reporting import binary, lines
from recsure.reporting.lines import Frames
from recsure.reporting.lines import aligned as aligned

ROWS_AT_ONCE = 100_000

type Names = str | Iterable[str]  # of columns: ["a", "b"] or "a,b"


class Format(NamedTuple):
    """`write` takes the parts of one table and a stream, which is of bytes if `is_binary`, and else of text."""

    endings: tuple[str, ...]
    write: Callable[[Frames, Any], None]
    is_binary: bool = False


def _text(to_lines: Callable[[Frames], Iterable[str]]) -> Callable[[Frames, TextIO], None]:
    return lambda frames, out: out.writelines(to_lines(frames))


def _csv(frames: Frames, out: TextIO) -> None:
    out.writelines(lines.csv_lines(frames, is_exact=_is_file(out)))


FORMATS = {
    "table": Format((".txt",), _text(aligned)),
    "csv": Format((".csv",), _csv),
    "json": Format((".json",), _text(lines.json_lines)),
    "markdown": Format((".md", ".markdown"), _text(lines.markdown_lines)),
    "parquet": Format((".parquet", ".pq"), binary.parquet, is_binary=True),
    "xlsx": Format((".xlsx",), binary.xlsx, is_binary=True),
}
TEXT_FORMATS = [name for name, format in FORMATS.items() if not format.is_binary]
USUAL_ENDINGS = ", ".join(format.endings[0] for format in FORMATS.values())
ENDINGS = {ending: name for name, format in FORMATS.items() for ending in format.endings}

# Endings from which another program would expect a format. Those that are in ENDINGS as well can be written.
_PROMISING = {
    "markup": "html htm xhtml xml tex latex typ rst adoc org rtf ipynb",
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
    show = show if show is None or isinstance(show, str) else list(show)
    parts = (part if show is None else part[columns_named(show, part)] for part in _parts(frames))
    FORMATS[format].write(parts, out.buffer if FORMATS[format].is_binary else out)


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
        flat = frame.reset_index(allow_duplicates=True) if has_labels else frame
        flat = flat.set_axis([_name(column) for column in flat.columns], axis="columns")
        yield from (flat.iloc[first : first + ROWS_AT_ONCE] for first in range(0, len(flat) or 1, ROWS_AT_ONCE))


def _name(column: Any) -> str:
    return " ".join(map(str, column)).strip() if isinstance(column, tuple) else str(column)


def _is_file(out: TextIO) -> bool:
    """Anything else, a pipe included, may end in a terminal, and gets no control characters."""
    with suppress(OSError):
        return stat.S_ISREG(os.fstat(out.fileno()).st_mode)
    return False
