"""Where ratings came from, and how they were read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recsure.data.options import ReadOptions


@dataclass(frozen=True)
class Origin:
    name: str = "ratings"
    files: tuple[Path, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    options: ReadOptions = field(default_factory=ReadOptions)
    rated: bool = True  # False if the file had no rating column
    swap: Mapping[str, Any] = field(default_factory=dict)  # options that swap users and items
