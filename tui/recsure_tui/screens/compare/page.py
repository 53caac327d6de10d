"""Compare: recommenders by what they get right, and by the bad suggestions they make."""

from functools import partial
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from recsure.errors import InputError
from recsure_tui.screens.compare import standing
from recsure_tui.screens.compare.columns import EXPECTED, empty_for, views
from recsure_tui.screens.compare.line_up import add_candidate, edit_candidate, from_specs, replaced, specs_of
from recsure_tui.screens.compare.mistakes import MistakesPage
from recsure_tui.screens.compare.panels import MarkedTable, Verdict
from recsure_tui.screens.compare.request import Request
from recsure_tui.screens.compare.segments import SegmentsPage
from recsure_tui.screens.exporting import ask_to_export
from recsure_tui.screens.form import Form
from recsure_tui.screens.page import Page
from recsure_tui.session import Session, as_options
from recsure_tui.tasks import in_words
from recsure_tui.widgets.chart import ChartPair, Figure
from recsure_tui.widgets.panel import BAD, FAINT
from recsure_tui.widgets.prose import Prose
from recsure_tui.widgets.sheet import Column, Sheet
from recsure_tui.widgets.table import Table
lazy from recsure import Ratings
lazy from recsure.evaluation import (
    Candidate,
    Experiment,
    Rehearsal,
    Split,
    Standings,
    check_measurable,
    default_line_up,
    requirements,
)

REQUIRING = (
    "What every row must meet against the yardstick (b), with 95% confidence. ndcg:2%, expected_dislikes means at "
    "most 2% fewer hits, and no more dislikes. Empty for none."
)


class Compare(Page):
    TAB = "Compare"
    ABOUT = (
        "Some ratings are held out. Each recommender learns from the rest and makes a list for every user, which is "
        "checked against what that user really thought. The verdict rests on paired tests over users.\n"
        "An arrow in a heading points the better way. ★ marks the best value, and * a difference from the yardstick "
        "that is more than chance (paired, corrected, p < 0.05). The yardstick is the first row, until b picks one.\n"
        "For who annoys people least, believe expected dislikes: one judge estimates them for every listed item. A "
        "row that chooses by estimates like the judge's is flattered, and says so.\n"
        "An anti-metric rewards avoiding the items that people disliked, so higher is better there too. But most "
        "listed items have no test rating, and random wins the anti-metrics only by suggesting unknown items. A list "
        "with too few judged items gets no ★ for them, and a skyline none at all.\n"
        "Enter on a row shows who got its worst suggestions."
    )
    BINDINGS = [
        Binding("v", "view", "columns", tooltip="Show the next group of columns"),
        Binding("c", "chart", "chart", tooltip="Show the next chart"),
        Binding("w", "segments", "for whom", tooltip="Show the figures by segment, and for each user"),
        Binding("R", "explore", "use", tooltip="Make the selected row Explore's recommender"),
        Binding("a", "add", "add", tooltip="Add a recommender, or a run from a file"),
        Binding("o", "edit", "edit", tooltip="Edit the selected recommender"),
        Binding("d,delete", "remove", "drop", tooltip="Remove the selected recommender"),
        Binding("u", "undo", "undo", tooltip="Undo the last change to the line-up"),
        Binding("t", "require", "require", tooltip="Set requirements that each row passes or fails"),
        Binding("p", "protocol", "protocol", tooltip="Change the split, cutoffs or thresholds"),
        Binding("b", "against", "yardstick", show=False, tooltip="Test the differences against the selected row"),
        Binding("n", "cutoff", "cutoff", show=False, tooltip="Show the protocol's next cutoff"),
        Binding("slash", "search", "search", show=False, key_display="/", tooltip="Search the table"),
        Binding("r", "resume", "resume", show=False, tooltip="Go on after Esc, and try failed rows again"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.table = MarkedTable("Recommenders", [], "recommender", "comparison", ["recommender"])
        self.verdict, self._details, self._charts = Verdict("Verdict", "verdict"), Prose("", "row"), ChartPair()
        self.line_up: list[Candidate] = []
        self.experiment: Experiment | None = None
        self._earlier: list[tuple[list[Candidate], tuple[str, ...] | None, str | None]] = []  # what undo returns to
        self._scoring: Candidate | None = None
        self._against: str | None = None
        self._required: tuple[str, ...] = ()
        self._empty: set[str] = set()  # the figures that these ratings cannot have
        self._is_stopped = False
        self._view = self._cutoff = 0

    def body(self) -> ComposeResult:
        yield self.verdict
        yield self.table
        yield Container(self._details, *self._charts.charts, id="below")

    def inputs(self) -> tuple[Any, ...]:
        return self.session.predicting, self.session.protocol

    @property
    def _at(self) -> int:
        return self.session.protocol.at[self._cutoff % len(self.session.protocol.at)]

    def clear(self) -> None:
        super().clear()
        self.experiment, self._earlier, self._required = None, [], ()

    def start(self, ratings: Ratings) -> None:
        (knn, protocol), cache = self.inputs(), self.session.use_cache
        self.experiment, self._empty = None, empty_for(ratings)
        self._show(None)
        self.verdict.show()
        is_default = self.session.line_up is None

        def prepare() -> tuple[Experiment, list[Candidate]]:
            if is_default:
                Rehearsal().begin(ratings, knn)
            cutoffs = tuple(dict.fromkeys((*protocol.at, *standing.CURVE)))
            experiment = Experiment(Split.quick(ratings, protocol), knn, cutoffs, cache=cache)
            return experiment, default_line_up(ratings.feedback, knn)

        def ready(prepared: tuple[Experiment, list[Candidate]]) -> None:
            self.experiment, specs = prepared[0], self.session.line_up
            if specs != specs_of(self.line_up):
                self.line_up = prepared[1] if specs is None else from_specs(specs, self.note)
            self._go_on()

        def failed(error: Exception) -> None:
            self.table.show(None, empty=f"{in_words(error)}. p changes the protocol.")

        self.tasks.start("split", prepare, ready, failed)

    def action_resume(self) -> None:
        if self.experiment:
            self.experiment.forget_failures()
            self._go_on()

    def _go_on(self) -> None:
        if self._against not in [each.name for each in self.line_up]:
            self._against = None
        self._is_stopped = False
        self._advance()

    def _advance(self) -> None:
        """Score the next candidate that is waiting, or else estimate the dislikes, and show what is finished."""
        if (experiment := self.experiment) is None:
            return
        waiting = experiment.waiting(self.line_up)
        if not (self.tasks.is_busy("score") and self._scoring in waiting):
            self.tasks.cancel("score", *["judge"] * bool(waiting))
            if waiting:
                self._scoring = waiting[0]
                self.tasks.start("score", lambda: list(experiment.score(waiting[:1])), lambda _: self._advance())
            elif experiment.unjudged(self.line_up) and not self.tasks.is_busy("judge"):
                judge = partial(experiment.judge, self.line_up)
                self.tasks.start("judge", judge, lambda _: self._advance(), lambda error: self._stop(in_words(error)))
        progress = f"{len(self.line_up) - len(waiting)} of {len(self.line_up)} done; Esc cancels"
        words = experiment.split.split_in_words
        self.set_status((progress if waiting else words[0].upper() + words[1:], ""))
        self._tabulate()

    def _stop(self, why: str) -> None:
        self.tasks.cancel("score", "judge")
        self._is_stopped = True
        self.set_status((f"{why}. The finished rows stay; r resumes.", ""))
        self._tabulate()

    def go_back(self) -> None:
        if self.tasks.is_busy("score", "judge"):
            self._stop("Cancelled")
        else:
            self.remove_class("-charting")

    def _request(self) -> Request | None:
        if not (self.experiment and self.line_up):
            return None
        results, required = self.experiment.standing(self.line_up), requirements(self._required)
        standings = Standings(results, self.experiment.split, [self._at], self._against, required)
        return Request(standings, self.experiment.options, self._required)

    def _tabulate(self) -> None:
        self.tasks.cancel("table", "verdict")
        if not (self.experiment and (request := self._request())):
            self._show(None)
            self.verdict.show()
            return
        standings, unjudged = request.standings, self.experiment.unjudged(self.line_up)

        def work() -> tuple[Sheet, list[Figure]]:
            rows = standing.rows(standings, unjudged)
            return self.table.prepared(rows), standing.figures(standings.results, standings.cutoffs[0])

        def words() -> list[standing.Paragraph]:
            return standing.verdict(standings if unjudged else request.with_attributes(), is_final=not unjudged)

        self.tasks.start("table", work, self._show)
        if self._is_stopped or self.experiment.waiting(self.line_up):
            self.verdict.show((f"It comes when every row is finished.{' r resumes.' * self._is_stopped}", FAINT))
        else:
            self.tasks.start(
                "verdict",
                words,
                lambda found: self.verdict.show(*found),
                lambda error: self.verdict.show((in_words(error), BAD)),
            )

    def _show(self, now: tuple[Sheet, list[Figure]] | None) -> None:
        sheet, figures = now or (None, [])
        self._charts.show(figures)
        if sheet is not None:
            self.table.styles.height = len(sheet.source) + 3
        empty = "a adds a recommender, and u undoes." if self.experiment else ""
        self.table.show(sheet, empty=empty, select=self.table.selected)
        self._show_view()

    def _lacking(self) -> set[str]:
        """The expected dislikes are also lacking once it has turned out that there is too little data for them."""
        rows = self.table.sheet.source if self.table.sheet is not None else None
        if rows is None or rows[EXPECTED].notna().any() or rows._is_unjudged.any() or rows.ndcg.isna().all():
            return self._empty
        return self._empty | {EXPECTED}

    @on(Table.Moved)
    def _show_view(self) -> None:
        every = list(views(self._lacking(), bool(self._required)).items())
        name, columns = every[self._view % len(every)]
        self.table.title = f"{name} · top {self._at}"
        self.table.restyle(columns)
        row = self.table.row
        self._details.title = row["recommender"] if row else ""
        self._details.show(*(standing.details(row, [each.key for each in columns]) if row else ()))

    def all_columns(self) -> list[Column]:
        return [column for columns in views(self._empty, True).values() for column in columns]

    def _selected(self) -> Candidate | None:
        return next((each for each in self.line_up if each.name == self.table.selected), None)

    def _replace(self, old: Candidate | None, new: Candidate | None) -> None:
        self._earlier.append((self.line_up, self.session.line_up, self._against))
        self.line_up = replaced(self.line_up, old, new)
        if new and new.run:
            self.session.other_inputs.add(str(new.run.data))
        self.session.change(line_up=specs_of(self.line_up))
        self._go_on()

    def action_undo(self) -> None:
        if self._earlier:
            self.line_up, specs, self._against = self._earlier.pop()
            self.session.change(line_up=specs)
            self._go_on()

    def action_add(self) -> None:
        if self.experiment:
            add_candidate(self.app, self.session, partial(self._replace, None))

    def action_edit(self) -> None:
        if old := self._selected():
            edit_candidate(self.app, self.session, old, partial(self._replace, old))

    def action_remove(self) -> None:
        if old := self._selected():
            self._replace(old, None)
            self.set_status((f"Dropped {old.name}; u undoes it.", ""))

    def action_explore(self) -> None:
        if (chosen := self._selected()) and chosen.spec and not chosen.is_skyline:
            self.session.rank_with(chosen.spec)
            self.call_later(self.app.run_action, "page('Explore')")
        elif chosen:
            self.notify("Its lists are fixed, and belong to this split. Explore needs a model.")

    def action_require(self) -> None:
        if (ratings := self.session.ratings) is None:
            return

        def checked(text: str) -> tuple[str, ...]:
            typed = tuple(text.replace(",", " ").split())
            if typed and len(self.line_up) < 2:
                raise InputError("requirements need two rows: a yardstick, and one to set against it")
            check_measurable(requirements(typed), ratings)
            return typed

        def require(typed: tuple[str, ...]) -> None:
            self._required, self._view = typed, 0
            self._tabulate()

        self.ask(Form.asking("Requirements", "require", REQUIRING, ", ".join(self._required), checked), require)

    def action_protocol(self) -> None:
        protocol = self.experiment.split.protocol if self.experiment else self.session.protocol  # with its sample
        self.ask(Form.of("Protocol", protocol), lambda protocol: self.session.change(protocol=protocol))

    def action_view(self) -> None:
        self._view += 1
        self._show_view()

    def action_chart(self) -> None:
        """On a short screen the charts take the place of the words, which come back after the last one."""
        was_hidden = self.has_class("-short") and not self.has_class("-charting")
        self.set_class(was_hidden or not self._charts.is_on_last, "-charting")
        if not was_hidden:
            self._charts.turn()
        self.set_focus(self.table)

    def action_cutoff(self) -> None:
        self._cutoff += 1
        self._tabulate()

    def action_against(self) -> None:
        self._against = self.table.selected
        self._tabulate()

    def action_segments(self) -> None:
        if (request := self._request()) and request.of_scored().standings.results:
            self.app.push_screen(SegmentsPage(self.session, request.of_scored(), self._lacking()))

    @on(Table.Followed)
    def _drill_down(self) -> None:
        if "anti_relevant" in self._empty:  # no suggestion can be a bad one
            self.action_segments()
        elif self.experiment and (candidate := self._selected()):
            (result,), split = self.experiment.standing([candidate]), self.experiment.split
            if result.folds:
                self.app.push_screen(MistakesPage(self.session, result, split, self._at, self.command()))

    def action_export(self) -> None:
        request = self._request()
        is_ready = request and any(each.folds for each in request.standings.results)
        report = partial(request.report, self.session.command_line(self.command())) if request and is_ready else None
        ask_to_export(self, self.session, self.tasks, self.table, report)

    def command(self) -> list[str]:
        request = self._request()
        return request.command() if request else ["compare", *as_options(*self.inputs())]
