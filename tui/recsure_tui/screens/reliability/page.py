"""Reliability: whether a recommender's signals of trust hold on this data, and what a threshold or a limit buys."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Static
lazy from pandas import DataFrame

import recsure
from recsure.evaluation import Protocol
from recsure.models import KnnSettings
from recsure_tui.screens.dialogs import literal
from recsure_tui.screens.exporting import ask_to_export
from recsure_tui.screens.page import Page
from recsure_tui.screens.reliability.asking import LANE, ListViews, Question, protocol_for
from recsure_tui.screens.reliability.columns import MEASURES, OF_CLICKS, OF_RATINGS
from recsure_tui.screens.reliability.figures import Curve, Exhibit, exhibits
from recsure_tui.screens.reliability.lists import Limits, hits_by_fifth, promises
from recsure_tui.screens.reliability.subjects import Subject, other_similarities, subjects, summary
from recsure_tui.session import Session, as_options
from recsure_tui.tasks import in_words
from recsure_tui.widgets.chart import ChartPair, Figure
from recsure_tui.widgets.menu import Menu
from recsure_tui.widgets.panel import BAD
from recsure_tui.widgets.sheet import Sheet
from recsure_tui.widgets.table import Table
lazy from recsure import Ratings
lazy from recsure.data import NO_RATINGS
lazy from recsure.evaluation import Split, poor_predictors

RISK = "limit: what it buys"
OF_LISTS = (
    Exhibit(RISK, view="risk"),
    Exhibit("limit: what it costs", view="risk", is_second=True),
    Exhibit("check: listed items", view="listed"),
)


class Reliability(Page):
    TAB = "Reliability"
    ABOUT = (
        "Can the signals of trust be believed here? Held-out ratings are predicted, by kNN and by Explore's "
        "recommender, and each signal is set against the real error. Choose a row above, and a chart on the left.\n"
        "threshold and kept show what a threshold buys. values is a distribution, and errors a scatter of predictions. "
        "support is the sum of the raters' similarities (S), and variance their disagreement (V). Every similarity is "
        "measured with the first one's medians. A check sets what calibration promised against what happened.\n"
        "limit is the risk view: lists are made again without the items whose chance of a dislike is above each "
        "limit. It speaks of the listed items that people went on to rate, and 'at most' is a 95% bound. A limit that "
        "leaves lists short is drawn faint, and is not offered.\n"
        "On clicks, the signal is the chance of a hit."
    )
    BINDINGS = [
        Binding("left,h", "threshold(-1)", "lower", show=False, tooltip="Lower the threshold or the limit"),
        Binding("right,l", "threshold(1)", "move", key_display="←→", tooltip="Raise the threshold or the limit"),
        Binding("r", "risk", "risk", tooltip="Show what each limit on dislikes buys"),
        Binding("slash", "search", "search", show=False, key_display="/", tooltip="Search the table"),
        Binding("a", "apply", "apply to Explore", tooltip="Give Explore this threshold or limit"),
    ]
    AUTO_FOCUS = "#charts"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.summary = Table("Signals of trust, on held-out data", OF_RATINGS, "_place", "study")
        self._list = Menu("Charts", "chart", "charts")
        self._remark, self._charts = Static(id="remark"), ChartPair()
        self._forget()

    def _forget(self) -> None:
        self._split: Split | None = None
        self._subjects: list[Subject] = []
        self._subject: Subject | None = None
        self._exhibits: dict[str, Exhibit] = {}
        self._views = ListViews(self.tasks, self._show_charts)
        self._places: dict[Any, int] = {}

    def body(self) -> ComposeResult:
        yield self.summary
        yield self._remark
        yield Horizontal(self._list, Vertical(*self._charts.charts))

    def inputs(self) -> tuple[Any, ...]:
        return self.session.predicting, self.session.protocol, self.session.ranker

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Limits need dislikes, and thresholds need predictions."""
        ratings = self.session.ratings
        if ratings is not None and action == "risk":
            return bool(ratings.has_dislikes)
        return ratings is None or ratings.feedback != "clicks" or action not in ("threshold", "apply")

    def sync(self) -> None:
        super().sync()
        self._draw()  # the order of kNN's lists is no input, but the charts about lists follow it

    def start(self, ratings: Ratings) -> None:
        knn, protocol, ranker = self.inputs()
        self._forget()
        self.clear()
        self.summary.restyle(OF_CLICKS if ratings.feedback == "clicks" else OF_RATINGS)
        self._say(f"{NO_RATINGS}." * (ratings.feedback == "clicks"))
        self.show_keys()

        def stages() -> Iterator[tuple[Subject, Split]]:
            split = Split.quick(ratings, protocol)
            yield from ((each, split) for each in subjects(split, knn, ranker))

        self._take(stages())

    def _say(self, remark: str, is_poor: bool = False) -> None:
        self._remark.set_class(is_poor, "-poor").update(literal(remark))
        self._remark.display = bool(remark)

    def _take(self, stages: Iterator[tuple[Subject, Split]]) -> None:
        """Each finished stage is shown before the next begins."""
        known = self._subjects

        def work() -> tuple[list[Subject], Split, Sheet, list[str]] | None:
            if (stage := next(stages, None)) is None:
                return None
            studied = [*known, stage[0]]
            poor = poor_predictors([each.findings for each in studied if each.findings and not each.is_variant])
            return studied, stage[1], self.summary.prepared(summary(studied)), poor

        def show(done: tuple[list[Subject], Split, Sheet, list[str]] | None) -> None:
            if done:
                self._subjects, self._split, sheet, poor = done
                words = self._split.split_in_words
                self.set_status((words[0].upper() + words[1:], ""))
                if poor:
                    self._say(poor[0], is_poor=True)
                self.summary.styles.height = max(len(self._subjects), 2) + 3
                self.summary.show(sheet, select=self.summary.selected)
                self._choose_subject()
                self._take(stages)

        def failed(error: Exception) -> None:
            self.set_status((in_words(error), BAD))
            self.summary.show(self.summary.sheet, empty=in_words(error))

        self.tasks.start("study", work, show, failed)

    @on(Table.Moved, "#study")
    def _choose_subject(self) -> None:
        if self.summary.selected is None or self._split is None:
            return
        subject, has_dislikes = self._subjects[self.summary.selected], self._split.ratings.has_dislikes
        of_knn = (each for each in self._subjects if not (each.ranker or subject.ranker))
        peers = [each.findings for each in of_knn if each.findings and each.measure == subject.measure]

        def work() -> tuple[dict[str, Exhibit], Sheet]:
            made = exhibits(subject.findings, peers) if subject.findings else []
            if subject.hits is not None:
                hits = subject.hits
                made = [Exhibit("check: hits", promises(hits, "hit")), Exhibit("hits by chance", hits_by_fifth(hits))]
            elif has_dislikes and not subject.is_variant:
                made[4:4] = OF_LISTS  # after the charts on reliability itself
            named = {each.name: each for each in made}
            return named, self._list.prepared(DataFrame({"chart": list(named)}, dtype=object))

        def show(made: tuple[dict[str, Exhibit], Sheet]) -> None:
            self._exhibits, self._subject = made[0], subject
            lack = (
                "Too few predictions to study" if subject.findings else "It predicts nothing, and nothing is disliked"
            )
            title = f"{subject.name} · {MEASURES[subject.measure]}"
            self._list.show(made[1], title, f"{in_words(subject.missing_reason) or lack}.", self._list.selected)
            self._draw()

        self.tasks.start("charts", work, show)

    @on(Table.Followed, "#study")
    def _to_charts(self) -> None:
        self.set_focus(self._list)

    @property
    def _exhibit(self) -> Exhibit | None:
        return self._exhibits.get(self._list.selected)

    def _question(self, view: str) -> Question:
        assert self._subject and self._split
        session, subject = self.session, self._subject
        knn = session.knn.changed(max_dislike=None, seed=session.protocol.seed)
        return Question(view, subject.name, subject.ranker, knn, protocol_for(view, self._split, session.protocol))

    def _content(self, exhibit: Exhibit) -> Curve | Limits | Figure:
        return exhibit.curve or exhibit.still or self._views.chart(self._question(exhibit.view))

    def _place(self, curve: Curve | Limits, step: int = 0) -> int:
        """Where the threshold stands on a curve, after a step."""
        assert self._subject
        key = self._subject.name, *((self._subject.measure, curve.factor) if isinstance(curve, Curve) else ())
        self._places[key] = max(curve.first, min(self._places.get(key, curve.start) + step, len(curve.points) - 1))
        return self._places[key]

    @on(Table.Moved, "#charts")
    @on(Table.Followed, "#charts")
    def _draw(self) -> None:
        """The selected chart and, where there is room, the one after it."""
        if (exhibit := self._exhibit) and exhibit.view and self._split:
            self._views.ask(self._question(exhibit.view), self._split.ratings)
        else:
            self.tasks.cancel(LANE)
        self._show_charts()

    def _show_charts(self) -> None:
        names, chosen = list(self._exhibits), self._list.selected
        following = (names * 2)[names.index(chosen) :][:2] if chosen in names else []
        self._charts.show([self._figure(self._exhibits[name]) for name in following])

    def _figure(self, exhibit: Exhibit) -> Figure:
        content = self._content(exhibit)
        return content if isinstance(content, Figure) else content.figure(self._place(content), exhibit.is_second)

    def action_threshold(self, step: int) -> None:
        if self._exhibit and not isinstance(curve := self._content(self._exhibit), Figure):
            self._place(curve, step)
            self._show_charts()

    def action_risk(self) -> None:
        if RISK in self._exhibits:
            self._list.select(RISK)
            self.set_focus(self._list)
            self._draw()
        elif self._subject:
            self.notify("Select the first row.")

    def action_apply(self) -> None:
        curve, subject, knn = self._exhibit and self._content(self._exhibit), self._subject, self.session.knn
        if subject and isinstance(curve, Limits):
            self.session.change(knn=knn.changed(max_dislike=curve.limit(self._place(curve))), ranker=subject.ranker)
        elif not (subject and isinstance(curve, Curve) and curve.factor == "reliability"):
            self.notify("Choose 'reliability: threshold' or a limit (r) first, and move it with ← and →.")
            return
        elif subject.is_variant or subject.measure != "paper":
            self.notify("Explore's threshold is on kNN's reliability: select that row, or choose a limit (r).")
            return
        else:
            self.session.change(knn=knn.changed(min_reliability=curve.points[self._place(curve)]["threshold"]))
        self.call_later(self.app.run_action, "page('Explore')")

    def go_back(self) -> None:
        if self.tasks.is_busy(LANE):
            self.tasks.cancel(LANE)
            self._show_charts()
        elif self.tasks.is_busy("study"):
            self.tasks.cancel("study")
            self.set_status(("Cancelled. The finished rows stay; coming back to this screen starts again.", ""))
            self.forget_inputs()

    def action_export(self) -> None:
        """With a chart about lists selected, its rows are what is exported."""
        exhibit, ratings = self._exhibit, self.session.ratings
        rows = self._views.tables.get(self._question(exhibit.view)) if exhibit and exhibit.view else None
        if rows is not None:
            ask_to_export(self, self.session, self.tasks, None, rows.copy)
        elif ratings is not None:
            asked, *settings = self._request("")
            options = {name: value for group in settings for name, value in group.given.items()}
            ask_to_export(
                self, self.session, self.tasks, self.summary, partial(recsure.study, ratings, **options | asked)
            )

    def _request(self, view: str) -> tuple[dict[str, str], KnnSettings, Protocol]:
        """What gives the selected row, or this view of it."""
        subject, knn = self._subject, self.session.predicting
        asked = {"recommender": str(subject.ranker)} if subject and subject.ranker else {}
        if view:
            question = self._question(view)
            return asked | {"view": view}, question.knn, question.protocol
        if not asked and (others := other_similarities(knn)):
            asked["similarity"], knn = ",".join([knn.similarity, *others]), knn.changed(similarity=None)
        return asked, knn, self._split.protocol if self._split else self.session.protocol

    def command(self) -> list[str]:
        asked, *settings = self._request(self._exhibit.view if self._exhibit else "")
        return ["reliability", *(f"--{name}={value}" for name, value in asked.items()), *as_options(*settings)]
