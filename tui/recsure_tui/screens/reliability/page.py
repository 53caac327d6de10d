"""Reliability: whether it really orders the predictions by their error, on this data."""

from collections.abc import Iterator
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
lazy from pandas import DataFrame

from recsure.models import PAPER_SIMILARITIES
from recsure.reporting.text import plain
from recsure_tui.screens.page import Page
from recsure_tui.screens.reliability.figures import Exhibit, exhibits
from recsure_tui.session import Session, as_options
from recsure_tui.tasks import in_words
from recsure_tui.widgets.chart import ChartPair, Figure
from recsure_tui.widgets.panel import BAD
from recsure_tui.widgets.sheet import Sheet, column
from recsure_tui.widgets.table import Table
lazy from recsure import Ratings
lazy from recsure.evaluation import Findings, Split, Study, study_table

type Stage = tuple[list[Findings], Split]

SUMMARY = (
    column("similarity", show=plain, help=""),
    column("measure", 10, is_text=True),
    column("spearman", 12),
    column("mae_top_decile", 10),
    column("mae", 6),
    column("mae_bottom_decile", 11),
    column("coverage", 8),
    column("baseline_mae", 8, room=90),
    column("rpi", 6, room=100),
    column("mean_reliability", 6, room=110),
    column("s_median", 8, room=130),
    column("gamma", 5, room=130),
)


class Reliability(Page):
    TAB = "Reliability"
    ABOUT = (
        "Is reliability worth anything here? Held-out ratings are predicted, and each prediction's reliability is set "
        "against its real error. Choose a similarity and measure above, and a chart on the left.\n"
        "MAE and kept show what a threshold buys. values is a distribution, and errors a scatter of predictions. "
        "support is the sum of the raters' similarities (S), and variance their disagreement (V). Every similarity is "
        "measured with the first one's medians."
    )
    BINDINGS = [
        Binding("left,h", "threshold(-1)", "lower", tooltip="Lower the threshold"),
        Binding("right,l", "threshold(1)", "higher", tooltip="Raise the threshold"),
        Binding("a", "apply", "apply to Explore", tooltip="Make this threshold Explore's minimum reliability"),
    ]
    AUTO_FOCUS = "#charts"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.summary = Table("Measures on held-out ratings", SUMMARY, "_place", "study")
        self._list = Table("Charts", [column("chart")], "chart", "charts", ["chart"])
        self._charts = ChartPair()
        self._split: Split | None = None
        self._findings: list[Findings] = []
        self._exhibits: dict[str, Exhibit] = {}
        self._subject: Findings | None = None
        self._thresholds: dict[tuple[str, str], int] = {}

    def body(self) -> ComposeResult:
        yield self.summary
        yield Horizontal(self._list, Vertical(*self._charts.charts))

    def inputs(self) -> tuple[Any, ...]:
        return self.session.predicting, self.session.protocol

    def _similarities(self) -> list[str]:
        knn = self.session.knn
        return list(dict.fromkeys([knn.similarity, *(PAPER_SIMILARITIES if knn.centre == "mean" else ())]))

    def start(self, ratings: Ratings) -> None:
        (knn, protocol), similarities = self.inputs(), self._similarities()
        self._split, self._findings, self._exhibits, self._subject, self._thresholds = None, [], {}, None, {}
        self.clear()
        self._draw()

        def stages() -> Iterator[Stage]:
            split = Split.quick(ratings, protocol)
            papers = Study([knn.changed(similarity=each) for each in similarities], "paper").run(split)
            for run in ([next(papers)], Study([knn], "calibrated").run(split), papers):
                yield from ((found, split) for found in run)

        self._take(stages())

    def _take(self, stages: Iterator[Stage]) -> None:
        """Each finished stage is shown before the next begins."""
        known = self._findings

        def work() -> tuple[Stage, Sheet] | None:
            if (stage := next(stages, None)) is None:
                return None
            findings = known + stage[0]
            summary = study_table(findings, "summary").assign(_place=range(len(findings)))
            return (findings, stage[1]), self.summary.prepared(summary)

        def show(done: tuple[Stage, Sheet] | None) -> None:
            if done:
                (self._findings, self._split), sheet = done
                self.set_status((self._split.split_in_words.capitalize(), ""))
                self.summary.show(sheet, select=self.summary.selected)
                self._choose_subject()
                self._take(stages)

        def failed(error: Exception) -> None:
            self.set_status((in_words(error), BAD))
            self.summary.show(self.summary.sheet, empty=in_words(error))

        self.tasks.start("study", work, show, failed)

    @on(Table.Moved, "#study")
    def _choose_subject(self) -> None:
        if self.summary.selected is None:
            return
        subject = self._findings[self.summary.selected]
        peers = [each for each in self._findings if each.measure == subject.measure]

        def work() -> tuple[dict[str, Exhibit], Sheet]:
            made = {each.name: each for each in exhibits(subject, peers)}
            return made, self._list.prepared(DataFrame({"chart": list(made)}, dtype=object))

        def show(made: tuple[dict[str, Exhibit], Sheet]) -> None:
            self._exhibits, self._subject = made[0], subject
            title = f"{subject.subject['similarity']} · {subject.measure}"
            self._list.show(made[1], title, "Too few predictions to study.", self._list.selected)
            self._draw()

        self.tasks.start("charts", work, show)

    def _place(self, exhibit: Exhibit, step: int = 0) -> int:
        """Where the threshold stands on the exhibit's curve, after a step."""
        assert exhibit.curve and self._subject
        key = f"{self._subject.name} {self._subject.measure}", exhibit.curve.factor
        place = self._thresholds[key] = max(
            0, min(self._thresholds.get(key, exhibit.curve.middle) + step, len(exhibit.curve.points) - 1)
        )
        return place

    @on(Table.Moved, "#charts")
    def _draw(self) -> None:
        """The selected chart and, where there is room, the one after it."""
        names, chosen = list(self._exhibits), self._list.selected
        following = (names * 2)[names.index(chosen) :][:2] if chosen in names else []
        self._charts.show([self._figure(self._exhibits[name]) for name in following])

    def _figure(self, exhibit: Exhibit) -> Figure:
        if exhibit.curve:
            return exhibit.curve.figure(self._place(exhibit), exhibit.of_share)
        assert exhibit.still
        return exhibit.still

    def action_threshold(self, step: int) -> None:
        if (exhibit := self._exhibits.get(self._list.selected)) and exhibit.curve:
            self._place(exhibit, step)
            self._draw()

    def action_apply(self) -> None:
        exhibit, subject, knn = self._exhibits.get(self._list.selected), self._subject, self.session.knn
        if not (exhibit and subject and exhibit.curve and exhibit.curve.factor == "reliability"):
            self.notify("Choose the chart 'reliability: MAE' first, and move its threshold with ← and →.")
        elif (subject.subject["similarity"], subject.measure) != (knn.similarity, "paper"):
            self.notify(f"Explore filters by the paper's measure under {knn.similarity}: select that row first.")
        else:
            threshold = exhibit.curve.points[self._place(exhibit)]["threshold"]
            self.session.change(knn=knn.changed(min_reliability=threshold))
            self.call_later(self.app.run_action, "page('Explore')")

    def go_back(self) -> None:
        if self.tasks.is_busy("study"):
            self.tasks.cancel("study")
            self.set_status(("Cancelled. The finished rows stay; coming back to this screen starts again.", ""))
            self.forget_inputs()

    def command(self) -> list[str]:
        knn = self.session.predicting.changed(similarity=None)
        protocol = (self._split.protocol if self._split else self.session.protocol).changed(at=None)
        return ["reliability", f"--similarity={','.join(self._similarities())}", *as_options(knn, protocol)]
