"""The views of a recommender's lists. They are slow, so each is computed only when it is asked for, and then kept."""

from collections.abc import Callable
from dataclasses import dataclass, field

lazy from pandas import DataFrame

from recsure.evaluation import Protocol
from recsure.models import KnnSettings
from recsure_tui.screens.reliability.lists import Limits, promises
from recsure_tui.session import Ranker
from recsure_tui.tasks import Tasks, in_words
from recsure_tui.widgets.chart import Figure
lazy from recsure import Ratings
lazy from recsure.evaluation import Split, Study

LANE = "lists"
LARGE, RISK_USERS = 200_000, 2000  # with more ratings than this, limits are tried on so many users


@dataclass(frozen=True)
class Question:
    view: str  # risk or listed
    name: str
    ranker: Ranker = field(compare=False)
    knn: KnnSettings
    protocol: Protocol


def protocol_for(view: str, split: Split, given: Protocol) -> Protocol:
    """The split's, with its sample of users. Trying every limit gets a smaller one, unless a sample was given."""
    is_large = len(split.ratings) > LARGE and len(split.users) > RISK_USERS and not given.sample_users
    return split.protocol.changed(sample_users=RISK_USERS) if view == "risk" and is_large else split.protocol


class ListViews:
    def __init__(self, tasks: Tasks, on_answer: Callable[[], None]) -> None:
        self._tasks, self._on_answer = tasks, on_answer
        self.tables: dict[Question, DataFrame] = {}
        self._charts: dict[Question, Limits | Figure] = {}
        self._latest: Question | None = None

    def _is_coming(self, question: Question) -> bool:
        return question == self._latest and self._tasks.is_busy(LANE)

    def chart(self, question: Question) -> Limits | Figure:
        words = "Making the lists… Esc cancels." if self._is_coming(question) else "Enter on its name works it out."
        return self._charts.get(question) or Figure("Lists", words)

    def ask(self, question: Question, ratings: Ratings) -> None:
        if question in self._charts or self._is_coming(question):
            return

        def work() -> tuple[DataFrame, Limits | Figure]:
            split = Split.quick(ratings, question.protocol)
            table = Study([question.knn], recommender=question.ranker or "knn").of_lists(split, question.view)
            sample = f" (a sample of {len(split.users):,} users)" * split.is_sampled
            return table, Limits.of(table, sample) if question.view == "risk" else promises(table, "dislike", sample)

        def keep(answer: tuple[DataFrame, Limits | Figure]) -> None:
            self.tables[question], self._charts[question] = answer
            self._on_answer()

        def failed(error: Exception) -> None:
            self._charts[question] = Figure("Lists", f"{in_words(error)}.")
            self._on_answer()

        self._latest = question
        self._tasks.start(LANE, work, keep, failed)
