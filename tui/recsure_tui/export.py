"""Tables as text for people, spreadsheets and programs, and files that are written whole or not at all."""

import json
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from rich.cells import cell_len

from recsure.errors import InputError
from recsure_tui.text import clean, fit, is_missing

if TYPE_CHECKING:
    from pandas import DataFrame

FORMATS = ("table", "csv", "json", "markdown")
ENDINGS = {".csv": "csv", ".json": "json", ".md": "markdown"}
# A spreadsheet would run these as formulas. A plain number, such as the id -12, is harmless and stays as it is.
FORMULA, PLAIN_NUMBER = r"'*[=+\-@\t\r]", r"[+\-][0-9]+(\.[0-9]+)?(e[+\-][0-9]+)?"
MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")

Writer = Callable[[Iterable["DataFrame"]], Iterator[str]]


def write(frames: Iterable["DataFrame"], format: str, out: TextIO) -> None:
    """Write the parts of one table as they come."""
    writers: dict[str, Writer] = {"csv": partial(_csv, is_exact=_is_file(out)), "json": _json, "markdown": _markdown}
    out.writelines(writers.get(format, aligned)(frames))


def _is_file(out: TextIO) -> bool:
    """Anything else, a pipe included, may end in a terminal, and gets no control characters."""
    with suppress(OSError):
        return stat.S_ISREG(os.fstat(out.fileno()).st_mode)
    return False


def _csv(frames: Iterable["DataFrame"], is_exact: bool) -> Iterator[str]:
    def as_text(column: Any) -> Any:
        if column.dtype.kind != "O":
            return column
        text = column.astype("string")
        is_formula = text.str.match(FORMULA) & ~text.str.fullmatch(PLAIN_NUMBER)
        text = text.mask(is_formula.fillna(False), "'" + text)
        return text if is_exact else text.map(clean, na_action="ignore")

    for number, frame in enumerate(frames):
        safe = frame.assign(**{name: as_text(column) for name, column in frame.items()})
        yield safe.to_csv(index=False, header=number == 0, lineterminator="\n")


def _json(frames: Iterable["DataFrame"]) -> Iterator[str]:
    opening = "["
    for frame in frames:
        if len(frame):
            records = frame.astype(object).where(frame.notna(), None).to_dict("records")
            yield opening + ",".join(f"\n{json.dumps(record)}" for record in records)
            opening = ","
    yield "[]\n" if opening == "[" else "\n]\n"


def _markdown(frames: Iterable["DataFrame"]) -> Iterator[str]:
    def line(cells: Iterable[Any]) -> str:
        escaped = (MARKDOWN.sub(r"\\\g<0>", cell(each)) if isinstance(each, str) else cell(each) for each in cells)
        return f"| {' | '.join(escaped)} |\n"

    for number, frame in enumerate(frames):
        if number == 0:
            yield (
                line(frame.columns)
                + "|"
                + "".join("---|" if kind.kind == "O" else "--:|" for kind in frame.dtypes)
                + "\n"
            )
        yield from map(line, frame.itertuples(index=False))


def cell(value: Any) -> str:
    if is_missing(value):
        return ""
    return f"{value:.3f}" if isinstance(value, float) else clean(str(value))


def aligned(frames: Iterable["DataFrame"]) -> Iterator[str]:
    """Numbers to the right and text to the left. A column widens when a later part needs it."""
    widths: dict[str, int] = {}
    for frame in frames:
        columns, needs_header = [], not widths
        for name, column in frame.items():
            cells = [name] * needs_header + list(map(cell, column.tolist()))
            width = widths[name] = max([widths.get(name, 0), *map(cell_len, cells)])
            columns.append([fit(each, width, column.dtype.kind != "O") for each in cells])
        yield from ("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def check_target(path: Path, inputs: Iterable[str | Path]) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(
            f"cannot write {path}: " + ("it is a folder" if path.is_dir() else "its folder does not exist")
        )
    if path.is_file() and any(map(path.samefile, _files(inputs))):
        raise InputError(f"{path} is one of the input files, and is never overwritten. Choose another name")


def _files(inputs: Iterable[str | Path]) -> Iterator[Path]:
    """Standard input may be a file, and any file in a folder may have been read."""
    for each in inputs:
        path = Path("/dev/stdin" if each == "-" else each).expanduser()
        yield from filter(Path.is_file, path.iterdir() if path.is_dir() else [path])


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {path}: {error.strerror}") from None


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Write beside the file, and take its place only when all went well. A device or pipe is written directly."""
    is_special = path.exists() and not path.is_file()
    target = path if is_special else path.resolve()
    draft = target if is_special else target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        with draft.open("w", encoding="utf-8", newline="") as out:
            if not is_special and target.exists():
                shutil.copymode(target, draft)
            yield out
        if not is_special:
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if not is_special and draft.exists():
            draft.unlink()
