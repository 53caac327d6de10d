"""The two ways in which a request ends without a result."""

from collections.abc import Mapping, Sequence
from typing import Any


class InputError(ValueError):
    """Bad input or a bad option. The message names the cause and the way out."""


class AmbiguousInputError(InputError):
    """A file that can be read in more than one way.

    `choices` maps each reading, in words, to the options that select it. `preview` holds the file's first rows.
    """

    def __init__(
        self, message: str, choices: Mapping[str, Mapping[str, Any]], preview: Sequence[Sequence[str]] = ()
    ) -> None:
        super().__init__(message)
        self.choices = choices
        self.preview = preview


class CancelledError(Exception):
    """The job was cancelled."""


def describe(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    return "Out of memory" if isinstance(error, MemoryError) else f"{type(error).__name__}: {error}"
