"""Explore: users, their neighbours, and recommendations with a prediction and a reliability."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Horizontal, Vertical
from textual.timer import Timer

from recsure.errors import describe
from recsure.neighbours.settings import KnnSettings
from recsure_tui.screens.dialogs import Form, unless_guest_objects
from recsure_tui.screens.explore_tables import Ask, ItemView, Tables, UserView
from recsure_tui.screens.explore_work import Fitted, accuracy_status, fit, held_out_accuracy, user_table
from recsure_tui.screens.page import Page
from recsure_tui.session import Session, as_options
from recsure_tui.widgets.panel import BAD
from recsure_tui.widgets.sheet import Sheet, item_name
from recsure_tui.widgets.table import Table
from recsure_tui.widgets.why import Why

if TYPE_CHECKING:
    from recsure import Ratings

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
        self.tables, self._why = Tables(), Why("Why", "why")
        self.view: UserView | None = None
        self._fitted: Fitted | None = None
        self._outdated: Fitted | None = None  # what can be reused of it is not fitted again
        self._accuracy: dict[Any, list[tuple[str, str]]] = {}
        self._trail: list[tuple[str, str]] = []  # the user and neighbour of each step taken
        self._came_by: str | None = None
        self._is_guest, self._settle = False, list[Timer]()

    def body(self) -> ComposeResult:
        with Horizontal():
            yield Vertical(self.tables.users, self.tables.neighbours, id="people")
            yield Vertical(self.tables.recommended, Container(self._why, self.tables.rated, id="details"))

    def inputs(self) -> tuple[Any, ...]:
        return self.session.knn, self.session.ranker, self.session.trial

    def clear(self) -> None:
        self._fitted = self._outdated = self.view = None
        self._accuracy, self._trail, self._is_guest = {}, [], False
        for table in self.query(Table):
            table.arrangement = replace(table.arrangement, search="")
            table.show(None, table.title.split()[0])
        self._why.explain("Why")

    def start(self, ratings: "Ratings") -> None:
        users, session = self.tables.users, self.session
        if users.sheet is None:
            self.tasks.start("users", lambda: users.prepared(user_table(ratings)), self._users_ready)
        before, self._fitted = self._fitted or self._outdated, None
        self._outdated = before
        if self.view is None:
            self.tables.recommended.show(None, empty="Finding neighbours…")
        self.tasks.start("fit", partial(fit, ratings, session.knn, session.ranker, before), self._ready, self._failed)

    def _users_ready(self, sheet: Sheet) -> None:
        self.tables.users.show(sheet)

    def _ready(self, fitted: Fitted) -> None:
        self._fitted, self._outdated = fitted, None
        self._ask()

    def _failed(self, error: Exception) -> None:
        self.view = None
        self.tables.recommended.show(None, "Recommended", describe(error))

    def _ask(self, calibrated: bool = False) -> None:
        user = self.session.guest if self._is_guest else self.tables.users.selected
        for timer in self._settle:
            timer.stop()
        if self._fitted and user is not None:
            ask = Ask(
                self._fitted.model, self._fitted.ranker, user, self.tables.recommended.arrangement.search, calibrated
            )
            is_same = (
                self.view
                and (self.view.ask.name, self.view.ask.search) == (ask.name, ask.search)
                and (calibrated or ask.search)
            )
            item = self.tables.recommended.selected if is_same else None
            self.tasks.cancel("calibrated", "item")
            self.tasks.start(
                "calibrated" if calibrated else "user",
                partial(self.tables.user_view, ask, item),
                self._show_user,
                self._failed,
            )

    def _show_user(self, view: UserView) -> None:
        ask, settings, tables = view.ask, view.ask.model.settings, self.tables
        self.view = view
        alone = f"No neighbours: {view.no_neighbours}." if view.no_neighbours else ""
        if ask.search:
            title, empty = f"Any item, for {ask.name}", "No item matches."
        else:
            least = f" · reliability ≥ {settings.min_reliability:g}" if settings.min_reliability else ""
            title = f"Recommended for {ask.name} · {self.session.ranker if ask.ranker else settings.sort}{least}"
            empty = alone or (
                "Nothing is that reliable: m lowers the minimum." if least else "The neighbours rated nothing new."
            )
        if ask.user == {} and not ask.search:
            empty = "You have no ratings yet. Press / to find an item by its title, then r to rate it."
        item = tables.recommended.selected if ask.calibrated else view.item.row and view.item.row["item"]
        with self.app.batch_update():
            tables.recommended.show(view.recommended, title, empty, item)
            if not ask.calibrated:
                tables.rated.show(view.rated, f"Rated by {ask.name}", "Nothing yet.")
                tables.neighbours.show(view.item.neighbours, f"Neighbours of {ask.name}", alone, self._came_by)
                self._came_by = None
            self._show_item(view.item)
        if not ask.calibrated:
            self._follow_up()

    def _follow_up(self) -> None:
        """What may come after the first rows: the held-out accuracy, then calibration."""
        if not self._fitted or self.tasks.is_busy("background"):
            return
        model, key = (
            self._fitted.model,
            (replace(self.session.knn, sort="balanced", min_reliability=0), self.session.trial),
        )

        def measured(status: list[tuple[str, str]]) -> None:
            self._accuracy[key] = status
            self._follow_up()

        if key not in self._accuracy:
            self.tasks.start(
                "background",
                partial(held_out_accuracy, model.ratings, *key),
                lambda figures: measured(accuracy_status(figures, key[0])),
                lambda error: measured([(f"Not tested: {describe(error)}", BAD)]),
            )
            return
        self.set_status(*self._accuracy[key])
        if model.calibration is None:
            self.tasks.start("background", partial(model.ready, True), lambda _: self._follow_up())
        elif not model.calibration.lack and not self.tasks.is_busy("user"):
            self._settle = [self.set_timer(SETTLED, partial(self._ask, True))]

    def _show_item(self, item: ItemView) -> None:
        neighbours, row = self.tables.neighbours, self.tables.recommended.row
        if self.view is None or (item.row and item.row["item"]) != (row and row["item"]):
            self._item_moved(force=True)
            return
        self.view = replace(self.view, item=item)
        if neighbours.sheet is not item.neighbours:
            neighbours.show(item.neighbours, empty=neighbours.empty, select=neighbours.selected)
        self._why.explain(
            f"Why {item_name(row)}" if row else "Why", item.reasons, row, self.view.ask.model.settings.centre
        )

    @on(Table.Moved, "#users")
    def _user_moved(self) -> None:
        self._set_guest(False)

    @on(Table.Moved, "#recommendations")
    def _item_moved(self, force: bool = False) -> None:
        view, row = self.view, self.tables.recommended.row
        self.tasks.cancel("item")
        if (view and (view.item.row and view.item.row["item"]) != (row and row["item"])) or (view and force is True):
            work = partial(self.tables.item_view, view.ask.model, view.profile, view.item.neighbours.source, row)
            self.tasks.start(
                "item",
                work,
                lambda item: self._show_item(item) if self.view and self.view.profile is view.profile else None,
            )

    @on(Table.Followed, "#users")
    def _user_followed(self) -> None:
        self.set_focus(self.tables.recommended)

    @on(Table.Followed, "#neighbours")
    def _neighbour_followed(self) -> None:
        self._trail.append((self.tables.users.selected, self.tables.neighbours.selected))
        self.tables.users.select(self.tables.neighbours.selected)

    def go_back(self) -> None:
        if self._is_guest:
            self._set_guest(False)
        elif self._trail:
            user, self._came_by = self._trail.pop()
            self.tables.users.select(user)

    def can_search(self, table: Table) -> bool:
        return True

    def search(self, table: Table, text: str) -> None:
        if table is self.tables.recommended:
            table.arrangement = replace(table.arrangement, search=text)
            self._ask()
        else:
            table.search(text)

    def _edit(self, title: str, *names: str) -> None:
        def apply(knn: KnnSettings | None) -> None:
            if knn:
                self.session.change(knn=knn)

        self.app.push_screen(Form.of(title, self.session.knn, names), apply)

    def action_minimum(self) -> None:
        self._edit("Minimum reliability", "min_reliability")

    def action_options(self) -> None:
        self._edit("kNN", "similarity", "k", "shrink", "min_overlap", "centre", "sort", "min_reliability")

    def action_centre(self) -> None:
        knn = self.session.knn
        other = (
            replace(knn, similarity="pearson", centre="baseline")
            if knn.centre == "mean"
            else replace(knn, centre="mean")
        )
        self.session.change(knn=other)

    def action_ranker(self) -> None:
        if self.session.ratings is None:
            return
        from recsure.recommenders.spec import RECOMMENDERS, recommender

        def checked(spec: str) -> str:
            recommender(spec or "knn")
            return "" if spec == "knn" else spec

        help = f"{', '.join(RECOMMENDERS)} or my_module.MyModel, with any parameters, as in ub:k=50. The figures stay kNN's."
        form = Form.asking("Rank with", "recommender", help, self.session.ranker or "knn", checked)
        self.app.push_screen(form, lambda spec: None if spec is None else self.session.change(ranker=spec))

    def _set_guest(self, is_guest: bool) -> None:
        if is_guest != self._is_guest:
            self._is_guest = is_guest
            self.show_keys()
        self._ask()

    def action_guest(self, as_copy: bool) -> None:
        rated = self.view.rated.source if self.view else None
        if rated is None:
            return
        if as_copy and not self._is_guest:
            unless_guest_objects(
                self.app, self.session, partial(self._become, dict(zip(rated["item"], rated["rating"], strict=True)))
            )
        elif self._is_guest:
            self._set_guest(False)
        else:
            self._become(self.session.guest)

    def _become(self, guest: dict[str, float]) -> None:
        self.session.guest = guest
        self.set_focus(self.tables.recommended)
        self._set_guest(True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "rate" or self._is_guest

    def action_rate(self) -> None:
        row = (self.tables.rated if self.focused is self.tables.rated else self.tables.recommended).row
        if row is None or self.session.ratings is None:
            return
        item, scale, guest = row["item"], self.session.ratings.scale, self.session.guest

        def rated(text: str) -> dict[str, float]:
            others = {each: rating for each, rating in guest.items() if each != item}
            return others | {item: scale.checked(text)} if text else others

        def apply(guest: dict[str, float] | None) -> None:
            if guest is not None:
                self.session.guest = guest
                self.search(self.tables.recommended, "")

        help = f"From {scale.low:g} to {scale.high:g}. Leave it empty to remove the rating."
        self.app.push_screen(Form.asking(f"Rate {item_name(row)}", "rating", help, guest.get(item), rated), apply)

    def command(self) -> list[str]:
        session = self.session
        who = ["--profile", "rated.csv"] if self._is_guest else [f"--user={self.tables.users.selected}"]
        return [
            "recommend",
            *who,
            *as_options(session.knn),
            *(["-r", session.ranker] if session.ranker else []),
            "--calibrated",
        ]
