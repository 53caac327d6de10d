"""Files that are written whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from recsure.errors import InputError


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
