"""Compare: recommenders by what they get right, and by the bad suggestions they make."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from recsure.errors import describe
from recsure_tui.screens.compare import standing
from recsure_tui.screens.compare.columns import VIEWS
from recsure_tui.screens.compare.line_up import Contender, add_contender, edit_contender, replaced
from recsure_tui.screens.compare.mistakes import MistakesPage
from recsure_tui.screens.form import Form
from recsure_tui.screens.page import Page
from recsure_tui.session import Session, as_options
from recsure_tui.widgets.chart import ChartPair, Figure
from recsure_tui.widgets.prose import Prose
from recsure_tui.widgets.sheet import Column, Sheet
from recsure_tui.widgets.table import Table
lazy from recsure import Ratings
lazy from recsure.evaluation.candidates import default_specs
lazy from recsure.evaluation.folds import Split, quick_trial
lazy from recsure.evaluation.results import Result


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
        self.line_up: list[Contender] | None = None
        self._is_default = True
        self.outcomes: dict[Contender, Result] = {}
        self._trial: Split | None = None
        self._scoring: Contender | None = None
        self._against: str | None = None
        self._view = self._cutoff = 0

    def body(self) -> ComposeResult:
        yield self.table
        yield Container(self._details, *self._charts.charts, id="below")

    def inputs(self) -> tuple[Any, ...]:
        return self.session.unordered_knn, self.session.trial

    @property
    def _at(self) -> int:
        return self.session.trial.at[self._cutoff % len(self.session.trial.at)]

    def clear(self) -> None:
        super().clear()
        self._trial, self.outcomes = None, {}

    def start(self, ratings: Ratings) -> None:
        knn, settings = self.session.unordered_knn, self.session.trial
        self._trial, self.outcomes = None, {}
        self._show(None)

        def prepare() -> tuple[Split, list[str]]:
            return quick_trial(ratings, settings), default_specs(knn.values())

        def ready(prepared: tuple[Split, list[str]]) -> None:
            self._trial = prepared[0]
            if self._is_default:
                self.line_up = [Contender(spec) for spec in prepared[1]]
            self.action_resume()

        def failed(error: Exception) -> None:
            self.table.show(None, empty=f"{describe(error)}. p changes the protocol.")

        self.tasks.start("trial", prepare, ready, failed)

    def action_resume(self) -> None:
        self.outcomes = {contender: each for contender, each in self.outcomes.items() if not each.failure}
        self._advance()

    def _advance(self) -> None:
        """Score the next contender that has no outcome, and show those that have."""
        trial, line_up, knn = self._trial, self.line_up, self.session.unordered_knn
        if trial is None or line_up is None:
            return
        cutoffs = tuple(dict.fromkeys((*trial.settings.at, *standing.CURVE)))
        waiting = [each for each in line_up if each not in self.outcomes]

        def finished(contender: Contender, outcome: Result) -> None:
            self.outcomes[contender] = outcome
            self._advance()

        if not (self.tasks.is_busy("score") and self._scoring in waiting):
            self.tasks.cancel("score")
            if waiting:
                self._scoring = waiting[0]
                self.tasks.start(
                    "score", partial(waiting[0].scored, trial, knn, cutoffs), partial(finished, waiting[0])
                )
        done = len(line_up) - len(waiting)
        self.set_status(
            (f"{done} of {len(line_up)} done; Esc cancels" if waiting else trial.split_in_words.capitalize(), "")
        )
        self._tabulate()

    def _tabulate(self) -> None:
        trial, at, against, known = self._trial, self._at, self._against, dict(self.outcomes)
        if trial is None or not (line_up := list(self.line_up or ())):
            self._show(None)
            return

        def work() -> Standing:
            outcomes = [known.get(each) or each.unscored([at]) for each in line_up]
            frame = standing.rows(outcomes, trial, against, at)
            return Standing(self.table.prepared(frame), standing.figures(outcomes, at))

        self.tasks.start("table", work, self._show)

    def _show(self, now: Standing | None) -> None:
        empty = "a adds a recommender." if self._trial else ""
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

    def _selected(self) -> Contender | None:
        return next((each for each in self.line_up or () if each.name == self.table.selected), None)

    def _replace(self, old: Contender | None, new: Contender | None) -> None:
        self.line_up, self._is_default = replaced(self.line_up or [], old, new), False
        if self._against not in [each.name for each in self.line_up]:
            self._against = None
        if new and new.file:
            self.session.other_inputs.add(new.file)
            self.outcomes.pop(new, None)  # the file may have changed
        self._advance()

    def action_add(self) -> None:
        if self._trial:
            add_contender(self.app, self.session, partial(self._replace, None))

    def action_edit(self) -> None:
        if old := self._selected():
            edit_contender(self.app, self.session, old, partial(self._replace, old))

    def action_remove(self) -> None:
        if old := self._selected():
            self._replace(old, None)

    def action_protocol(self) -> None:
        form = Form.of("Protocol", self._trial.settings if self._trial else self.session.trial)
        self.ask(form, lambda settings: self.session.change(trial=settings))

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
        contender = self._selected()
        if self._trial and contender in self.outcomes and self.outcomes[contender].folds:
            self.app.push_screen(
                MistakesPage(self.session, self.outcomes[contender], self._trial, self._at, self.command())
            )

    def command(self) -> list[str]:
        settings = self._trial.settings if self._trial else self.session.trial
        against = ["--against", self._against] if self._against else []
        contenders = [word for each in self.line_up or () for word in each.as_option()]
        knn = self.session.unordered_knn.changed(seed=0)  # the protocol's seed is the one that counts
        return ["compare", *contenders, *against, *as_options(settings), *as_options(knn)]
