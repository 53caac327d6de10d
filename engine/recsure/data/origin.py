"""Where ratings came from, and how they were read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from recsure.data.options import ReadOptions

type Feedback = Literal["ratings", "counts", "events", "clicks"]


@dataclass(frozen=True)
class Origin:
    name: str = "ratings"
    files: tuple[Path, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    options: ReadOptions = field(default_factory=ReadOptions)
    feedback: Feedback = "ratings"
    events: Mapping[str, int] = field(default_factory=dict)  # how many rows had each word, commonest first
    swap: Mapping[str, Any] = field(default_factory=dict)  # options that swap users and items
    is_swapped: bool = False  # whether the items are what the file calls users
    location: str | None = None  # where the data can be found again, to read the files beside it
    is_member: bool = False  # whether that is a folder or an archive
