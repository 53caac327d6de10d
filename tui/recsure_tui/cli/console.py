"""What a command says on standard error: notes, and on a terminal one line of progress."""

import sys
import time
from contextlib import suppress

import click

from recsure.errors import respelled
from recsure.reporting.text import clean
from recsure.settings import spelled

WIPE_LINE = "\r\x1b[K"


def _tell(text: str) -> None:
    with suppress(OSError):  # a result is not lost for want of room for a note
        click.echo(WIPE_LINE * sys.stderr.isatty() + text, nl=False, err=True)


def wipe_progress() -> None:
    _tell("")


def as_option(name: str, value: str) -> str:
    """Spell a setting as the command line does: --counts, or --scale 1:5."""
    return f"--{spelled(name)}" + ("" if value in ("", "True") else f" {value}")


def say(message: str) -> None:
    _tell(clean(respelled(message, as_option)) + "\n")


class Console:
    """Says each note once, and shows no share of work that is over in a moment."""

    def __init__(self) -> None:
        self._next_share_at, self._said = time.monotonic() + 0.3, set[str]()

    def note(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            say(message)

    def progress(self, doing: str, share: float | None) -> None:
        if sys.stderr.isatty() and (share is None or time.monotonic() > self._next_share_at):
            self._next_share_at = max(self._next_share_at, time.monotonic() + 0.1)
            ending = "…" if share is None else f": {share:.0%}"
            _tell(clean(doing)[:70] + ending)
