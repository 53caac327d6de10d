"""What the screens share: the data that is open, and the settings in force."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from recsure import Job, ReadOptions
from recsure.data import SEPARATOR_NAMES
from recsure.errors import InputError
from recsure.evaluation import Protocol
from recsure.models import KnnSettings
from recsure.reporting.text import clean
from recsure.settings import Settings, shown, spelled
lazy from recsure import Ratings
lazy from recsure.models import Spec
lazy from recsure_tui.tasks import Tasks

# A dataclass reads its annotations, which would load the engine before the first paint. It does not read an alias.
type Ranker = Spec | None
type OpenRatings = Ratings | None
type Lanes = Tasks | None


def as_options(*groups: Settings) -> list[str]:
    """The command-line options that give these settings."""
    changes = {name: value for group in groups for name, value in group.changes().items()}
    words = {mark: word for word, mark in SEPARATOR_NAMES.items()}
    return [
        f"--{spelled(name)}" + ("" if value is True else f"={words.get(value, shown(value))}")
        for name, value in changes.items()
    ]


@dataclass
class Session:
    """Changed only on the screen's thread. Workers get its values, never the session."""

    data: str = "sample:films"
    reading: ReadOptions = field(default_factory=ReadOptions)
    knn: KnnSettings = field(default_factory=KnnSettings)
    protocol: Protocol = field(default_factory=Protocol)
    job: Job = field(default_factory=Job)
    ranker: Ranker = None  # what orders Explore's list, if it is not kNN
    versus: Ranker = None  # whose list is shown beside it
    line_up: tuple[str, ...] | None = None  # the SPECs on Compare, once they have been edited
    use_cache: bool = True  # whether Compare's rows are kept on disk
    ratings: OpenRatings = None
    fitted: tuple[Any, ...] = ()  # the models of those two lists, as last fitted
    other_way: dict[str, Any] = field(default_factory=dict)  # the values from before a swap of users and items
    user: str | None = None  # who is selected on Explore
    is_guest: bool = False  # whether Explore shows the guest instead
    guest: dict[str, float] = field(default_factory=dict)  # replaced, never altered
    profile: str | None = None  # the file that the guest started from
    guest_file: tuple[str, dict[str, float]] = ("", {})  # the latest file of a guest's ratings, and what it holds
    is_guest_kept: bool = False  # in the app's memory
    doing: str = ""  # while a file is being read
    told: set[str] = field(default_factory=set)  # notes that need not be shown again
    other_inputs: set[str] = field(default_factory=set)
    front: Lanes = None  # of the page in view
    on_change: Callable[[], None] = lambda: None
    open: Callable[[str, ReadOptions], None] = lambda data, reading: None
    open_profile: Callable[[str | None], None] = lambda path: None
    open_item: Callable[[str], None] = lambda item: None

    def change(self, **values: Any) -> None:
        for name, value in values.items():
            setattr(self, name, value)
        self.on_change()

    def rank_with(self, spec: Spec) -> None:
        """kNN's settings and the limit on dislikes have one home, so a SPEC that names them changes them."""
        is_knn = spec.name == "knn"
        knn = KnnSettings(**spec.inherited(self.knn), **spec.parameters) if is_knn else self.knn
        limit = self.knn.max_dislike if spec.max_dislike is None else spec.max_dislike
        self.change(knn=knn.changed(max_dislike=limit), ranker=None if is_knn else replace(spec, max_dislike=None))

    @property
    def name(self) -> str:
        return (
            {"-": "standard input", "sample:films": "synthetic films"}.get(self.data)
            or Path(self.data).name
            or self.data
        )

    @property
    def saved_guest(self) -> str:
        """The file that holds the guest's ratings as they are now, if there is one."""
        path, ratings = self.guest_file
        return path if ratings == self.guest else ""

    @property
    def knn_in_force(self) -> KnnSettings:
        """With the defaults for the data that is open."""
        try:
            return self.knn.suited_to(self.ratings.feedback) if self.ratings else self.knn
        except InputError:
            return self.knn

    @property
    def predicting(self) -> KnnSettings:
        """The settings that held-out predictions depend on."""
        return self.knn.without_order().changed(seed=self.protocol.seed)

    def input_files(self) -> list[str | Path]:
        read = (self.ratings and self.ratings.origin.files) or [self.data]
        return [*read, *self.other_inputs, *filter(None, (self.protocol.test, self.reading.items, self.profile))]

    def command_line(self, arguments: list[str]) -> str:
        data = f"./{self.data}" if self.data.startswith("-") and self.data != "-" else self.data
        return shlex.join(map(clean, ["recsure", arguments[0], data, *as_options(self.reading), *arguments[1:]]))
