"""Files that are written whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

lazy from pandas import DataFrame

from recsure._runtime.drafts import draft_in as draft_in
from recsure._runtime.drafts import undo_unfinished as undo_unfinished
from recsure._runtime.drafts import undone_on_failure
from recsure.errors import InputError
from recsure.reporting import formats

type Table = DataFrame | Iterable[DataFrame]


def report(
    table: Table, path: str | os.PathLike[str], format: str | None = None, show: formats.Names | None = None
) -> None:
    """Write a table, or its parts as they come, to a file. The file is replaced only once it is complete.

    The format follows the name's ending, unless it is given: one of `formats.FORMATS`. `show` names the columns to
    write, in their order.
    """
    path = Path(path).expanduser()
    format = formats.choose(path, format)
    check_target(path)
    with replacing(path) as out:
        formats.write([table] if isinstance(table, DataFrame) else table, format, out, show)


def report_all(tables: Mapping[Path, Callable[[], Table]]) -> None:
    """Write new files, and the folders for them: all or none. Each table is made when its turn comes."""
    if taken := [path for path in tables if os.path.lexists(path)]:
        raise InputError(f"{taken[0]} exists already. Remove it, or choose another folder")
    with ExitStack() as unfinished:
        drafts = {}
        for path, make_table in tables.items():
            with naming_faults(path):
                for folder in reversed(path.parents):
                    if not folder.is_dir():
                        folder.mkdir()
                        unfinished.enter_context(undone_on_failure(folder.rmdir))
                drafts[path] = unfinished.enter_context(draft_in(path.parent))
                with _open(drafts[path]) as out:
                    formats.write([make_table()], formats.choose(path), out)
        for path, draft in drafts.items():
            with naming_faults(path):
                unfinished.enter_context(undone_on_failure(path.unlink))
                draft.replace(path)


def check_target(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before any work, a file that cannot or must not be written."""
    with naming_faults(path):
        if path.is_dir() or not path.parent.is_dir():
            fault = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise InputError(f"cannot write {path}: {fault}")
        if not _is_special(path) and not os.access(path.resolve().parent, os.W_OK):
            raise InputError(f"cannot write {path}: its folder is read-only")
        if path.is_file() and any(map(path.samefile, _files(inputs))):
            raise InputError(f"{path} is one of the input files, and is never overwritten. Choose another name")


def _files(inputs: Iterable[str | Path]) -> Iterator[Path]:
    """Standard input may be a file, and any file in a folder may have been read."""
    for each in inputs:
        path = Path("/dev/stdin" if each == "-" else each).expanduser()
        yield from filter(Path.is_file, path.iterdir() if path.is_dir() else [path])


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Write beside the file, and take its place only when all went well. A device or pipe is written directly."""
    with naming_faults(path):
        if _is_special(path):
            with _open(path) as out:
                yield out
            return
        target = path.resolve()
        with draft_in(target.parent) as draft:
            with _open(draft) as out:
                if target.exists():
                    shutil.copymode(target, draft)
                yield out
            draft.replace(target)


@contextmanager
def naming_faults(target: Path | str) -> Iterator[None]:
    """Turn a failure to write into a message. A reader that has left is no fault of the input, and passes."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}") from None


def _is_special(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _open(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", newline="")
