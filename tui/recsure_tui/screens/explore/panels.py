"""The four panels about one user. They change together, from one answer that carries its request."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

lazy from pandas import DataFrame

from recsure_tui.screens.explore import columns
from recsure_tui.screens.explore.work import Fitted
from recsure_tui.tasks import Tasks
from recsure_tui.widgets.sheet import Row, Sheet, item_name
from recsure_tui.widgets.table import Table
from recsure_tui.widgets.why import Why
lazy from recsure import Profiles
lazy from recsure.data import history
lazy from recsure.models import Reasons

type Profile = Profiles  # as aliases, so that the dataclasses below do not load the engine
type Account = Reasons | None

LISTED = 500  # recommendations; a search reaches every other item


@dataclass(frozen=True)
class Ask:
    fitted: Fitted
    user: str | Mapping[str, float]  # an id, or a guest's ratings
    search: str

    @property
    def name(self) -> str:
        return self.user if isinstance(self.user, str) else "the guest"


@dataclass(frozen=True)
class ItemView:
    item: str | None
    reasons: Account
    neighbours: Sheet


@dataclass(frozen=True)
class UserView:
    ask: Ask
    profile: Profile
    recommended: Sheet
    rated: Sheet
    item: ItemView
    no_neighbours: str


class UserPanels:
    def __init__(self, tasks: Tasks) -> None:
        self.neighbours = Table("Neighbours", columns.NEIGHBOURS, "neighbour", "neighbours", ["neighbour"])
        self.recommended = Table("Recommended", columns.RECOMMENDED, "item", "recommendations")
        self.rated = Table("Rated", columns.RATED, "item", "rated", ["item", "title"])
        self.why = Why("Why", "why")
        self.view: UserView | None = None
        self._tasks = tasks

    def clear(self, message: str = "") -> None:
        self.view = None
        self.recommended.show(None, "Recommended", message)
        self.neighbours.show(None, "Neighbours")
        self.rated.show(None, "Rated")
        self.why.explain("Why")

    def answer(self, ask: Ask) -> UserView:
        """In a worker."""
        pipeline = ask.fitted.pipeline
        profile = pipeline.ratings.profile(ask.user)
        neighbours, recommended = pipeline.neighbours(profile), self._recommendations(ask, profile, calibrated=False)
        item = self._item_view(ask, profile, neighbours, recommended.row(0)["item"] if recommended else None)
        rated = self.rated.prepared(history(pipeline.ratings, profile))
        return UserView(ask, profile, recommended, rated, item, pipeline.why_no_neighbours(profile))

    def _recommendations(self, ask: Ask, profile: Profiles, calibrated: bool) -> Sheet:
        pipeline = ask.fitted.pipeline
        if ask.search:
            frame = pipeline.search(profile, ask.search, calibrated=calibrated)
        else:
            frame = pipeline.recommend(profile, LISTED, calibrated=calibrated)
        if not calibrated and pipeline.is_calibrated and not pipeline.calibration().missing_reason:
            frame = frame.reindex(columns=[*frame, *pipeline.calibration().columns])  # their room, so nothing jumps
        return self.recommended.prepared(frame)

    def _item_view(self, ask: Ask, profile: Profiles, neighbours: DataFrame, item: str | None) -> ItemView:
        found = None if item is None else ask.fitted.pipeline.reasons(profile, item)
        return ItemView(
            item, found, self.neighbours.prepared(neighbours.assign(gave=found.gave if found else float("nan")))
        )

    def show(self, view: UserView, neighbour: Any = None) -> None:
        self._tasks.cancel("item", "calibrated")
        self.view, name = view, view.ask.name
        self.recommended.show(view.recommended, *_title_and_excuse(view))
        self.rated.show(view.rated, f"Rated by {name}", "Nothing yet.")
        self.neighbours.show(view.item.neighbours, f"Neighbours of {name}", view.no_neighbours, neighbour)
        self.follow_item()

    def add_calibration(self) -> None:
        def show(sheet: Sheet) -> None:
            self.recommended.show(sheet, empty=self.recommended.empty, select=self.recommended.selected)
            self.follow_item()

        if view := self.view:
            self._tasks.start("calibrated", partial(self._recommendations, view.ask, view.profile, True), show)

    def follow_item(self) -> None:
        """Explain the item under the cursor."""
        self._tasks.cancel("item")
        if (view := self.view) is None:
            return

        def show(item: ItemView) -> None:
            self.view = replace(view, item=item)
            self.neighbours.show(item.neighbours, empty=view.no_neighbours, select=self.neighbours.selected)
            self.follow_item()

        row: Row | None = self.recommended.row
        if view.item.item == self.recommended.selected:
            title = f"Why {item_name(row)}" if row else "Why"
            self.why.explain(title, view.item.reasons, row, view.ask.fitted.pipeline.settings.centre)
        else:
            work = partial(
                self._item_view, view.ask, view.profile, view.item.neighbours.source, self.recommended.selected
            )
            self._tasks.start("item", work, show)


def _title_and_excuse(view: UserView) -> tuple[str, str]:
    """Of the recommendations: their title, and why there might be none."""
    ask, settings = view.ask, view.ask.fitted.pipeline.settings
    if ask.search:
        return f"Any item, for {ask.name}", "No item matches."
    least = f" · reliability ≥ {settings.min_reliability:g}" if settings.min_reliability else ""
    excuse = "Nothing is that reliable: m lowers the minimum." if least else "The neighbours rated nothing new."
    guidance = (
        "You have no ratings yet. Press / to find an item by its title, then r to rate it." if ask.user == {} else ""
    )
    order = ask.fitted.ranker or settings.sort
    return f"Recommended for {ask.name} · {order}{least}", guidance or view.no_neighbours or excuse
