"""Moving among users: their lists follow the cursor, and Esc retraces each step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Horizontal
from textual.timer import Timer
from textual.widget import Widget

import recsure
from recsure_tui.screens.explore import columns, forms
from recsure_tui.screens.explore.guest import OFFERED, Offers
from recsure_tui.screens.explore.panels import Ask, Rows, UserPanels, UserView
from recsure_tui.screens.fitted import Fitted
from recsure_tui.screens.page import Page
from recsure_tui.session import Session
from recsure_tui.tasks import in_words
from recsure_tui.widgets.sheet import Sheet, item_name
from recsure_tui.widgets.table import Table
lazy from recsure import Ratings

SETTLED = 0.2  # seconds on one user before the calibrated figures are added


class Step(NamedTuple):
    """Where Esc comes back to."""

    user: str
    is_guest: bool
    rows: Rows
    focus: Widget | None
    then: Callable[[], None]


class Browsing(Page):
    """The lists follow the selected user, or the guest. `Explore` adds what a guest does, and the exports."""

    TAB = "Explore"
    BINDINGS = [
        Binding("m", "limits", "limits", tooltip="Hide what is unreliable, or likely to be disliked"),
        Binding("o", "options", "options", tooltip="Change the similarity, k, shrinkage or order"),
        Binding("R", "ranker", "ranker", show=False, tooltip="Rank with another recommender"),
        Binding("v", "versus", "versus", tooltip="Show a second recommender's list beside it, or hide it"),
        Binding("b", "centre", "centre", show=False, tooltip="Predict around the user's own mean, or the baseline"),
    ]
    AUTO_FOCUS = "#users"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.users = Table("Users", columns.USERS, "user", "users", ["user", "title"])
        self.offers, self.panels = Offers(session), UserPanels(self.tasks)
        self._sides: tuple[Fitted, ...] = ()
        self._trail: list[Step] = []
        self._rows: Rows = {}  # to be selected in the next answer
        self._asked: Any = None
        self._ahead: UserView | None = None  # of the user that the cursor is heading for
        self._settling: Timer | None = None

    def body(self) -> ComposeResult:
        panels = self.panels
        yield Horizontal(self.users, self.offers, *panels.lists, id="lists")
        yield Horizontal(panels.neighbours, Container(panels.why, panels.rated, id="details"), id="evidence")

    def inputs(self) -> tuple[Any, ...]:
        session = self.session
        return session.knn.given, session.ranker, session.versus, session.protocol

    def clear(self) -> None:
        super().clear()
        self._sides, self._trail, self._rows, self._asked, self._ahead = (), [], {}, None, None
        self.panels.clear()

    def start(self, ratings: Ratings) -> None:
        session = self.session
        rankers, before = [session.ranker, *filter(None, [session.versus])], (*session.fitted, None, None)
        fit = partial(Fitted, ratings, session.knn, protocol=session.protocol)

        def listed(sheet: Sheet) -> None:
            self.users.show(sheet, select=session.user)

        def ready(sides: tuple[Fitted, ...]) -> None:
            self._sides = session.fitted = sides
            self._ask()

        def failed(error: Exception) -> None:
            self._sides = ()
            self.panels.clear(in_words(error))

        if self.users.sheet is None:
            self.users.columns = columns.USERS if ratings.user_titles is None else columns.TITLED_USERS
            self.panels.clear("Finding neighbours…")
            self.tasks.start("users", lambda: self.users.prepared(recsure.inspect(ratings, "users")), listed)
        self.panels.suit(ratings, session.versus is not None)
        self.set_class(session.versus is not None, "-versus")
        self.tasks.start(
            "fit", lambda: tuple(fit(a, before=b) for a, b in zip(rankers, before, strict=False)), ready, failed
        )

    def sync(self) -> None:
        super().sync()
        if self.session.is_guest != self.has_class("-guest"):
            self.set_class(self.session.is_guest, "-guest")
            self.set_focus(self.panels.recommended if self.session.is_guest else self.users)
            self.show_keys()
        if self._who() != self._asked:
            self.offers.restyle()
            self._ask()

    def _who(self) -> Any:
        return self.session.guest if self.session.is_guest else self.users.selected

    def _ask(self) -> None:
        user = self._asked = self._who()
        self._unsettle()
        if not self._sides or user is None or self.tasks.is_busy("fit"):
            return
        name = "the guest" if self.session.is_guest else item_name(self.users.row or {}, "user")
        ask = Ask(self._sides, user, name, self.panels.recommended.arrangement.search.strip(), self._rows)
        ahead, self._ahead = self._ahead, None
        self.tasks.cancel("user", "ahead")
        if ahead and ahead.ask == ask:
            self._show(ahead)
        else:
            answer = partial(self.panels.answer, ask)
            self.tasks.start("user", answer, self._show, lambda error: self.panels.clear(in_words(error)))
        if self.session.is_guest and self.offers.sheet is None and not self.tasks.is_busy("offers"):
            items, title = self._sides[0].items, "Tick some: +" if self.has_clicks else "Rate these: 1–5"
            show = partial(self.offers.show, title=title)
            self.tasks.start("offers", lambda: self.offers.prepared(items.worth_rating(OFFERED)), show)

    @property
    def has_clicks(self) -> bool:
        return self.session.ratings is not None and self.session.ratings.feedback == "clicks"

    def _show(self, view: UserView) -> None:
        self.panels.show(view)
        self._rows = {}
        self._follow_up()
        self.call_after_refresh(self._look_ahead)

    def _look_ahead(self) -> None:
        """With nothing else to do, answer for the next user before the key is pressed."""
        if self._sides and self.users.has_focus and not self.tasks.is_busy() and (row := self.users.next_row):
            ask = Ask(self._sides, row["user"], item_name(row, "user"), "", {})
            keep = partial(setattr, self, "_ahead")
            self.tasks.start("ahead", partial(self.panels.answer, ask), keep, lambda error: None)

    def _follow_up(self) -> None:
        """What comes after the first rows, and never delays them: the held-out test, then calibration."""
        if not self._sides or self.tasks.is_busy("background", "fit"):
            return
        own, again = self._sides[0], lambda _: self._follow_up()
        if own.verdict is None:
            self.tasks.start("background", own.test, again)
            return
        self.set_status(*own.verdict)
        if waiting := [side for side in self._sides if side.chances is None]:
            self.tasks.start("background", waiting[0].calibrate, again)
        elif not own.items.is_prepared:
            self.tasks.start("background", own.prepare, again)
        if own.chances and not self.tasks.is_busy("user"):
            self._unsettle()
            self._settling = self.set_timer(SETTLED, self._settled)

    def _unsettle(self) -> None:
        if self._settling:
            self._settling.stop()
        self._settling = None
        self.tasks.cancel("calibrated")

    def _settled(self) -> None:
        self._unsettle()
        self.panels.add_calibration()

    @on(Table.Moved, "#users")
    def _user_moved(self) -> None:
        self.session.user = self.users.selected or self.session.user
        if self._who() != self._asked:
            self._ask()

    @on(Table.Moved, "#recommendations, #other")
    def _item_moved(self) -> None:
        self.panels.follow_item()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget in self.panels.lists and self.panels.lists[self.panels.side] is not event.widget:
            self.panels.side = self.panels.lists.index(event.widget)
            self.panels.follow_item()

    @on(Table.Followed)
    def _followed(self, event: Table.Followed) -> None:
        if event.table is self.users:
            self.set_focus(self.panels.recommended)
        elif event.table is self.panels.neighbours:
            self.visit(event.table.selected)
        else:
            self.open_item(event.table.selected)

    def visit(self, user: str, then: Callable[[], None] = lambda: None) -> None:
        """Go to this user. Esc comes back to these rows, and `then` goes on from there."""
        self._trail.append(Step(self.users.selected, self.session.is_guest, self._selected(), self.focused, then))
        self._go_to(user, is_guest=False)

    def _selected(self) -> Rows:
        panels = self.panels
        return {table.id or "": table.selected for table in (*panels.lists, panels.neighbours, panels.rated)}

    def _go_to(self, user: str, is_guest: bool) -> None:
        self.session.user = user
        self.users.select(user)
        self.session.change(is_guest=is_guest)

    def go_back(self) -> None:
        if self._trail and not self.session.is_guest:
            step = self._trail.pop()
            self._rows = step.rows
            self._go_to(step.user, step.is_guest)
            self.set_focus(step.focus)
            step.then()
        else:
            self.session.change(is_guest=False)
            self.set_focus(self.users)

    def can_search(self, table: Table) -> bool:
        return table not in (self.offers, self.panels.other) and table.display

    def search(self, table: Table, text: str) -> None:
        if table is self.panels.recommended:
            table.arrangement = replace(table.arrangement, search=text)
            self._ask()
        else:
            table.search(text)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "centre" or not self.has_clicks

    def _edit(self, title: str, names: tuple[str, ...]) -> None:
        self.ask(forms.knn_form(title, names, self.session), lambda knn: self.session.change(knn=knn))

    def action_limits(self) -> None:
        self._edit("Limits", forms.LIMITS)

    def action_options(self) -> None:
        self._edit("kNN", forms.OPTIONS)

    def action_centre(self) -> None:
        knn = self.session.knn
        self.session.change(knn=knn.changed(centre="baseline" if knn.centre == "mean" else "mean"))

    def action_ranker(self) -> None:
        if self._sides or self.session.ranker:
            self.ask(forms.spec_form("Rank with", self.session.ranker or "knn"), self.session.rank_with)

    def action_versus(self) -> None:
        if self.session.versus:
            if self.focused is self.panels.other:
                self.set_focus(self.panels.recommended)
            self.session.change(versus=None)
        elif self._sides:
            usual = "knn" if self.session.ranker else "ease" if self.has_clicks else "wary"
            self.ask(forms.spec_form("Beside it, show", usual), lambda spec: self.session.change(versus=spec))
