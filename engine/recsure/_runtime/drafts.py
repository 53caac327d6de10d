"""Changes to the disk that are undone unless they are finished, even when a signal ends the process."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

_unfinished: list[Callable[[], object]] = []  # how to undo what any thread is in the middle of


@contextmanager
def undone_on_failure(undo: Callable[[], object]) -> Iterator[None]:
    """Call `undo` if the block fails, or if the process is ended within it."""
    _unfinished.append(undo)
    try:
        yield
    except BaseException:
        with suppress(OSError):
            undo()
        raise
    finally:
        _unfinished.remove(undo)


def undo_unfinished() -> None:
    """For a process that is about to end without leaving its `with` blocks."""
    for undo in _unfinished[::-1]:
        with suppress(OSError):
            undo()


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """An unused name for a file or folder. Whatever still has that name after the block is removed."""
    draft = folder / f".recsure-{os.urandom(8).hex()}.part"
    with undone_on_failure(partial(_remove, draft)):
        yield draft
        _remove(draft)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
