"""The ways in which a request ends without a result, and how their messages name settings.

A message or note names a setting as Python does, in backticks: `min_overlap=`, `counts=True` or `scale="1:5"`.
Other front ends pass it through `respelled`, which gives --min-overlap on the command line, for example.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

type Spelling = Callable[[str, str], str]  # from a setting's name and its value, which may be empty

_SETTING = re.compile(r'`([a-z_]+)=("?)([^`]*)\2`')


class InputError(ValueError):
    """Bad input or a bad setting. The message names the cause and the way out."""


class AmbiguousInputError(InputError):
    """A file that can be read in more than one way.

    `choices` maps each reading, in words, to the settings that select it. `preview` holds the file's first rows.
    """

    def __init__(
        self, message: str, choices: Mapping[str, Mapping[str, Any]], preview: Sequence[Sequence[str]] = ()
    ) -> None:
        super().__init__(message)
        self.choices = choices
        self.preview = preview


class EventWordsError(AmbiguousInputError):
    """A column of events whose words need a meaning: `likes` and `dislikes` choose among `words`.

    `words` maps each word to its number of rows, commonest first.
    """

    def __init__(self, message: str, words: Mapping[str, int], preview: Sequence[Sequence[str]] = ()) -> None:
        super().__init__(message, {"Count every event as a click": {"clicks": True}}, preview)
        self.words = words


class CancelledError(Exception):
    """The job was cancelled."""


def describe(error: BaseException) -> str:
    """Any error as one line for the user."""
    if isinstance(error, InputError):
        return str(error)
    return "Out of memory" if isinstance(error, MemoryError) else f"{type(error).__name__}: {error}"


def respelled(message: str, spelling: Spelling) -> str:
    """The message with each setting that it names spelled in a front end's own way."""
    return _SETTING.sub(lambda match: spelling(match[1], match[3]), message)


def as_parameter(name: str, value: str) -> str:
    """Spell a setting as in a SPEC or a form: min-overlap, or min-overlap=3."""
    return name.replace("_", "-") + (f"={'true' if value == 'True' else value}" if value else "")
