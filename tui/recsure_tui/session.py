"""What the screens share: the data that is open, and the settings in force."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recsure._runtime.work import Job
from recsure.data.options import SEPARATOR_NAMES, ReadOptions
from recsure.evaluation.protocol import Protocol
from recsure.models.knn.settings import KnnSettings
from recsure.reporting.text import clean
from recsure.settings import Settings, shown, spelled
lazy from recsure import Ratings
lazy from recsure_tui.tasks import Tasks


def as_options(settings: Settings) -> list[str]:
    """The command-line options that give these settings."""
    words = {mark: word for word, mark in SEPARATOR_NAMES.items()}
    return [
        f"--{spelled(name)}" + ("" if value is True else f"={words.get(value, shown(value))}")
        for name, value in settings.changes().items()
    ]


@dataclass
class Session:
    """Changed only on the screen's thread. Workers get its values, never the session."""

    data: str = "sample:films"
    reading: ReadOptions = field(default_factory=ReadOptions)
    knn: KnnSettings = field(default_factory=KnnSettings)
    trial: Protocol = field(default_factory=Protocol)
    job: Job = field(default_factory=Job)
    ranker: str = ""  # the SPEC that orders Explore's list, if it is not kNN
    ratings: Ratings | None = None
    guest: dict[str, float] = field(default_factory=dict)  # replaced, never altered
    doing: str = ""  # while a file is being read
    told: set[str] = field(default_factory=set)  # notes that need not be shown again
    other_inputs: set[str] = field(default_factory=set)
    front: Tasks | None = None  # of the page in view
    on_change: Callable[[], None] = lambda: None
    open: Callable[[str, ReadOptions], None] = lambda data, reading: None

    def change(self, **values: Any) -> None:
        for name, value in values.items():
            setattr(self, name, value)
        self.on_change()

    @property
    def name(self) -> str:
        return (
            {"-": "standard input", "sample:films": "synthetic films"}.get(self.data)
            or Path(self.data).name
            or self.data
        )

    @property
    def unordered_knn(self) -> KnnSettings:
        """The settings that predictions depend on."""
        return self.knn.changed(sort="balanced", min_reliability=0)

    def input_files(self) -> list[str | Path]:
        read = (self.ratings and self.ratings.origin.files) or [self.data]
        return [*read, *self.other_inputs, *filter(None, (self.trial.test, self.reading.items))]

    def command_line(self, arguments: list[str]) -> str:
        data = f"./{self.data}" if self.data.startswith("-") and self.data != "-" else self.data
        return shlex.join(map(clean, ["recsure", arguments[0], data, *as_options(self.reading), *arguments[1:]]))
