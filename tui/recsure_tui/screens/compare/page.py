"""Compare: recommenders by what they get right, and by the bad suggestions they make."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from recsure.evaluation import Protocol
from recsure_tui.screens.compare import standing
from recsure_tui.screens.compare.columns import VIEWS
from recsure_tui.screens.compare.line_up import add_candidate, as_option, edit_candidate, replaced
from recsure_tui.screens.compare.mistakes import MistakesPage
from recsure_tui.screens.form import Form
from recsure_tui.screens.page import Page
from recsure_tui.session import Session, as_options
from recsure_tui.tasks import in_words
from recsure_tui.widgets.chart import ChartPair, Figure
from recsure_tui.widgets.prose import Prose
from recsure_tui.widgets.sheet import Column, Sheet
from recsure_tui.widgets.table import Table
lazy from recsure import Ratings
lazy from recsure.evaluation import Candidate, Experiment, Split, default_line_up


@dataclass(frozen=True)
class Standing:
    sheet: Sheet
    figures: list[Figure]


class Compare(Page):
    TAB = "Compare"
    ABOUT = (
        "Some ratings are held out. Each recommender learns from the rest and makes a list for every user, which is "
        "checked against what that user really thought. A metric rewards liked items; its anti-metric rewards avoiding "
        "disliked ones. Higher is better for both.\n"
        "Most listed items have no test rating, and count as neither. So random wins the anti-metrics only by "
        "suggesting unknown items. A list with too few judged items gets no ★ for them, and a skyline none at all.\n"
        "Enter on a row shows who got its worst suggestions."
    )
    BINDINGS = [
        Binding("v", "view", "columns", tooltip="Show the next group of columns"),
        Binding("c", "chart", "chart", tooltip="Show the next chart"),
        Binding("a", "add", "add", tooltip="Add a recommender, or a run from a file"),
        Binding("o", "edit", "edit", tooltip="Edit the selected recommender"),
        Binding("d,delete", "remove", "drop", tooltip="Remove the selected recommender"),
        Binding("p", "protocol", "protocol", tooltip="Change the split, cutoffs or thresholds"),
        Binding("b", "against", "yardstick", show=False, tooltip="Test the differences against the selected row"),
        Binding("n", "cutoff", "cutoff", show=False, tooltip="Show the protocol's next cutoff"),
        Binding("r", "resume", "resume", show=False, tooltip="Go on after Esc, and try failed rows again"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.table = Table("Recommenders", VIEWS["Overview"], "recommender", "comparison", ["recommender"])
        self._details, self._charts = Prose("", "row"), ChartPair()
        self.line_up: list[Candidate] = []
        self._is_default = True
        self.experiment: Experiment | None = None
        self._scoring: Candidate | None = None
        self._against: str | None = None
        self._view = self._cutoff = 0

    def body(self) -> ComposeResult:
        yield self.table
        yield Container(self._details, *self._charts.charts, id="below")

    def inputs(self) -> tuple[Any, ...]:
        return self.session.predicting, self.session.protocol

    @property
    def _at(self) -> int:
        return self.session.protocol.at[self._cutoff % len(self.session.protocol.at)]

    def clear(self) -> None:
        super().clear()
        self.experiment = None

    def start(self, ratings: Ratings) -> None:
        knn, protocol = self.inputs()
        self.experiment = None
        self._show(None)

        def prepare() -> tuple[Experiment, list[Candidate]]:
            cutoffs = tuple(dict.fromkeys((*protocol.at, *standing.CURVE)))
            return Experiment(Split.quick(ratings, protocol), knn, cutoffs), default_line_up(ratings.feedback, knn)

        def ready(prepared: tuple[Experiment, list[Candidate]]) -> None:
            self.experiment = prepared[0]
            if self._is_default:
                self.line_up = prepared[1]
            self._advance()

        def failed(error: Exception) -> None:
            self.table.show(None, empty=f"{in_words(error)}. p changes the protocol.")

        self.tasks.start("split", prepare, ready, failed)

    def action_resume(self) -> None:
        if self.experiment:
            self.experiment.forget_failures()
            self._advance()

    def _advance(self) -> None:
        """Score the next candidate that is waiting, and show those that are finished."""
        if (experiment := self.experiment) is None:
            return
        waiting = experiment.waiting(self.line_up)
        if not (self.tasks.is_busy("score") and self._scoring in waiting):
            self.tasks.cancel("score")
            if waiting:
                self._scoring = waiting[0]
                self.tasks.start("score", lambda: list(experiment.score(waiting[:1])), lambda _: self._advance())
        progress = f"{len(self.line_up) - len(waiting)} of {len(self.line_up)} done; Esc cancels"
        self.set_status((progress if waiting else experiment.split.split_in_words.capitalize(), ""))
        self._tabulate()

    def _tabulate(self) -> None:
        if self.experiment is None or not self.line_up:
            self._show(None)
            return
        results, split, at, against = (
            self.experiment.standing(self.line_up),
            self.experiment.split,
            self._at,
            self._against,
        )

        def work() -> Standing:
            return Standing(
                self.table.prepared(standing.rows(results, split, against, at)), standing.figures(results, at)
            )

        self.tasks.start("table", work, self._show)

    def _show(self, now: Standing | None) -> None:
        empty = "a adds a recommender." if self.experiment else ""
        self._charts.show(now.figures if now else ())
        if now:
            self.table.styles.height = len(now.sheet.source) + 3
        self.table.show(now.sheet if now else None, empty=empty, select=self.table.selected)
        self._show_view()

    @on(Table.Moved)
    def _show_view(self) -> None:
        name, columns = list(VIEWS.items())[self._view % len(VIEWS)]
        self.table.title = f"{name} · top {self._at}"
        self.table.restyle(columns)
        row = self.table.row
        self._details.title = row["recommender"] if row else ""
        self._details.show(*(standing.details(row) if row else ()))

    def all_columns(self) -> list[Column]:
        return [column for columns in VIEWS.values() for column in columns]

    def go_back(self) -> None:
        if self.tasks.is_busy("score"):
            self.tasks.cancel("score")
            self.set_status(("Cancelled. The finished rows stay; r resumes.", ""))

    def _selected(self) -> Candidate | None:
        return next((each for each in self.line_up if each.name == self.table.selected), None)

    def _replace(self, old: Candidate | None, new: Candidate | None) -> None:
        self.line_up, self._is_default = replaced(self.line_up, old, new), False
        if self._against not in [each.name for each in self.line_up]:
            self._against = None
        if new and new.run:
            self.session.other_inputs.add(str(new.run.data))
        self._advance()

    def action_add(self) -> None:
        if self.experiment:
            add_candidate(self.app, self.session, partial(self._replace, None))

    def action_edit(self) -> None:
        if old := self._selected():
            edit_candidate(self.app, self.session, old, partial(self._replace, old))

    def action_remove(self) -> None:
        if old := self._selected():
            self._replace(old, None)

    def action_protocol(self) -> None:
        form = Form.of("Protocol", self._protocol)
        self.ask(form, lambda protocol: self.session.change(protocol=protocol))

    def action_view(self) -> None:
        self._view += 1
        self._show_view()

    def action_chart(self) -> None:
        self._charts.turn()

    def action_cutoff(self) -> None:
        self._cutoff += 1
        self._tabulate()

    def action_against(self) -> None:
        self._against = self.table.selected
        self._tabulate()

    @on(Table.Followed)
    def _drill_down(self) -> None:
        if self.experiment and (candidate := self._selected()):
            (result,) = self.experiment.standing([candidate])
            if result.folds:
                self.app.push_screen(
                    MistakesPage(self.session, result, self.experiment.split, self._at, self.command())
                )

    @property
    def _protocol(self) -> Protocol:
        """With the sample of users that large data gets."""
        return self.experiment.split.protocol if self.experiment else self.session.protocol

    def command(self) -> list[str]:
        against = ["--against", self._against] if self._against else []
        candidates = [word for each in self.line_up for word in as_option(each)]
        return ["compare", *candidates, *against, *as_options(self._protocol, self.session.predicting)]
