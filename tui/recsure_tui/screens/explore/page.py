"""Explore: users, their neighbours, and recommendations with a prediction and a reliability."""

from dataclasses import replace
from functools import partial
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Horizontal, Vertical
from textual.timer import Timer

import recsure
from recsure_tui.screens.dialogs import unless_guest_objects
from recsure_tui.screens.explore import columns
from recsure_tui.screens.explore.forms import ranker_form, rating_form
from recsure_tui.screens.explore.panels import Ask, UserPanels, UserView
from recsure_tui.screens.explore.work import Fitted, accuracy_status, fit
from recsure_tui.screens.form import Form
from recsure_tui.screens.page import Page
from recsure_tui.session import Session, as_options
from recsure_tui.tasks import in_words
from recsure_tui.widgets.panel import Span
from recsure_tui.widgets.table import Table
lazy from recsure import Ratings
lazy from recsure.evaluation import Protocol
lazy from recsure.models import KnnSettings, Spec

SETTLED = 0.2  # seconds on one user before the calibrated figures are added


class Explore(Page):
    TAB = "Explore"
    ABOUT = (
        "Pick a user on the left. Their neighbours are the people who rate most like them, and what those rated is "
        "recommended. Each item has a prediction, and a reliability that says how well the neighbours back it. "
        "Search in the recommendations to ask about any item. Enter on a neighbour goes to them, and Esc comes back.\n"
        "The status line tests the predictions on ratings that were held out. MAE is their mean error; the baseline "
        "predicts from user and item averages alone; coverage is the share that kNN can predict at all."
    )
    BINDINGS = [
        Binding("m", "minimum", "min reliability", tooltip="Hide recommendations below a reliability"),
        Binding("o", "options", "options", tooltip="Change the similarity, k, shrinkage or order"),
        Binding("t", "guest(False)", "try it", tooltip="Be a guest who rates items, or stop being one"),
        Binding("T", "guest(True)", "copy user", show=False, tooltip="Be a guest, starting from this user's ratings"),
        Binding("r", "rate", "rate", tooltip="As the guest, rate the selected item"),
        Binding("b", "centre", "baseline", show=False, tooltip="Predict around the baseline, or around the mean again"),
        Binding("R", "ranker", "ranker", show=False, tooltip="Rank with another recommender"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.users, self.panels = Table("Users", columns.USERS, "user", "users", ["user"]), UserPanels(self.tasks)
        self._fitted: Fitted | None = None
        self._accuracy: dict[Any, list[Span]] = {}
        self._trail: list[tuple[str, str]] = []  # the user and neighbour of each step taken
        self._came_by: str | None = None
        self._is_guest = False
        self._settling: Timer | None = None

    def body(self) -> ComposeResult:
        panels = self.panels
        with Horizontal():
            yield Vertical(self.users, panels.neighbours, id="people")
            yield Vertical(panels.recommended, Container(panels.why, panels.rated, id="details"))

    def inputs(self) -> tuple[KnnSettings, Spec | None, Protocol]:
        return self.session.knn, self.session.ranker, self.session.protocol

    def clear(self) -> None:
        super().clear()
        self._fitted, self._accuracy, self._trail, self._is_guest = None, {}, [], False
        self.panels.clear()

    def start(self, ratings: Ratings) -> None:
        def ready(fitted: Fitted) -> None:
            self._fitted = fitted
            self._ask()

        def failed(error: Exception) -> None:
            self._fitted = None
            self.panels.clear(in_words(error))

        if self.users.sheet is None:
            self.panels.clear("Finding neighbours…")
            self.tasks.start("users", lambda: self.users.prepared(recsure.inspect(ratings, "users")), self.users.show)
        self.tasks.start("fit", partial(fit, ratings, *self.inputs(), self._fitted), ready, failed)

    def _ask(self) -> None:
        user = self.session.guest if self._is_guest else self.users.selected
        if self._settling:
            self._settling.stop()
        self.tasks.cancel("calibrated")
        if self._fitted and user is not None and not self.tasks.is_busy("fit"):
            ask = Ask(self._fitted, user, self.panels.recommended.arrangement.search.strip())
            self.tasks.start(
                "user", partial(self.panels.answer, ask), self._show, lambda e: self.panels.clear(in_words(e))
            )

    def _show(self, view: UserView) -> None:
        self.panels.show(view, self._came_by)
        self._came_by = None
        self._follow_up()

    def _follow_up(self) -> None:
        """What comes after the first rows, and never delays them: the held-out accuracy, then calibration."""
        if not self._fitted or self.tasks.is_busy("background", "fit"):
            return
        pipeline, protocol = self._fitted.pipeline, (self.session.predicting, self.session.protocol)

        def measured(status: list[Span]) -> None:
            self._accuracy[protocol] = status
            self._follow_up()

        if protocol not in self._accuracy:
            self.tasks.start("background", partial(accuracy_status, pipeline.ratings, *protocol), measured)
            return
        self.set_status(*self._accuracy[protocol])
        if not pipeline.is_calibrated:
            self.tasks.start("background", pipeline.calibration, lambda _: self._follow_up())
        elif not pipeline.calibration().missing_reason and not self.tasks.is_busy("user"):
            self._settling = self.set_timer(SETTLED, self.panels.add_calibration)

    @on(Table.Moved, "#users")
    def _user_moved(self) -> None:
        self._set_guest(False)

    @on(Table.Moved, "#recommendations")
    def _item_moved(self) -> None:
        self.panels.follow_item()

    @on(Table.Followed, "#users")
    def _user_followed(self) -> None:
        self.set_focus(self.panels.recommended)

    @on(Table.Followed, "#neighbours")
    def _neighbour_followed(self) -> None:
        self._trail.append((self.users.selected, self.panels.neighbours.selected))
        self.users.select(self.panels.neighbours.selected)
        self._set_guest(False)

    def go_back(self) -> None:
        if self._is_guest:
            self._set_guest(False)
        elif self._trail:
            user, self._came_by = self._trail.pop()
            self.users.select(user)

    def can_search(self, table: Table) -> bool:
        return True

    def search(self, table: Table, text: str) -> None:
        if table is self.panels.recommended:
            table.arrangement = replace(table.arrangement, search=text)
            self._ask()
        else:
            table.search(text)

    def _edit(self, title: str, *names: str) -> None:
        self.ask(Form.of(title, self.session.knn, names), lambda knn: self.session.change(knn=knn))

    def action_minimum(self) -> None:
        self._edit("Minimum reliability", "min_reliability")

    def action_options(self) -> None:
        self._edit("kNN", "similarity", "k", "shrink", "min_overlap", "centre", "sort", "min_reliability")

    def action_centre(self) -> None:
        knn = self.session.knn
        other = {"centre": "baseline", "similarity": "pearson"} if knn.centre == "mean" else {"centre": "mean"}
        self.session.change(knn=knn.changed(**other))

    def action_ranker(self) -> None:
        if self._fitted or self.session.ranker:
            self.ask(ranker_form(self.session.ranker), self.session.rank_with)

    def _set_guest(self, is_guest: bool) -> None:
        if is_guest != self._is_guest:
            self._is_guest = is_guest
            self.show_keys()
        self._ask()

    def _be_guest(self, ratings: dict[str, float]) -> None:
        self.session.guest = ratings
        self.search(self.panels.recommended, "")
        self.set_focus(self.panels.recommended)
        self._set_guest(True)

    def action_guest(self, as_copy: bool) -> None:
        if self._is_guest:
            self._set_guest(False)
        elif as_copy and self.panels.view:
            rated = self.panels.view.rated.source.set_index("item").rating.to_dict()
            unless_guest_objects(self.app, self.session, partial(self._be_guest, rated))
        else:
            self._be_guest(self.session.guest)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "rate" or self._is_guest

    def action_rate(self) -> None:
        row = (self.panels.rated if self.focused is self.panels.rated else self.panels.recommended).row
        if row and self.session.ratings:
            self.ask(rating_form(self.session.guest, row, self.session.ratings.scale), self._be_guest)

    def command(self) -> list[str]:
        who = "--profile=rated.csv" if self._is_guest else f"--user={self.users.selected}"
        ranker = ["-r", str(self.session.ranker)] if self.session.ranker else []
        protocol = self.session.protocol
        thresholds = Protocol(relevant=protocol.relevant, anti_relevant=protocol.anti_relevant)
        return ["recommend", who, *as_options(self.session.knn, thresholds), *ranker, "--calibrated"]
