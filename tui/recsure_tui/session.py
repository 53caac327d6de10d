"""What the screens share: the data that is open, and the settings in force."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from recsure.data.options import ReadOptions
from recsure.evaluation.settings import TrialSettings
from recsure.neighbours.settings import KnnSettings
from recsure.work import CORES

if TYPE_CHECKING:
    from recsure import Ratings


@dataclass
class Session:
    """Changed only on the screen's thread, through `change`. Workers get the values, never the session."""

    data: str = "sample:films"
    reading: ReadOptions = field(default_factory=ReadOptions)
    knn: KnnSettings = field(default_factory=KnnSettings)
    trial: TrialSettings = field(default_factory=TrialSettings)
    threads: int = CORES
    ranker: str = ""  # the SPEC that orders Explore's list, if it is not kNN
    ratings: "Ratings | None" = None
    on_change: Callable[[], None] = lambda: None

    def change(self, **values: Any) -> None:
        for name, value in values.items():
            setattr(self, name, value)
        self.on_change()
