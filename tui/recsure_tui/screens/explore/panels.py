"""The panels about one user. They change together, from one answer that carries its request."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

lazy from pandas import DataFrame

from recsure.reporting.text import is_missing
from recsure_tui.screens.explore import columns
from recsure_tui.screens.explore.columns import TOP
from recsure_tui.screens.fitted import Fitted
from recsure_tui.tasks import Tasks
from recsure_tui.widgets.sheet import Sheet, item_name
from recsure_tui.widgets.table import Table
from recsure_tui.widgets.why import NAMED, Story, Why
lazy from recsure import Profiles, Ratings
lazy from recsure.data import history

type Profile = Profiles  # as an alias, so that the dataclasses below do not load the engine
type Rows = Mapping[str, str | None]  # the key of the selected row, by the id of its table

LISTED = 500  # recommendations; a search reaches every other item


@dataclass(frozen=True)
class Ask:
    sides: tuple[Fitted, ...]  # one recommender, or two side by side
    user: str | Mapping[str, float]  # an id, or a guest's ratings
    name: str
    search: str
    rows: Rows


@dataclass(frozen=True)
class ItemView:
    side: int
    item: str | None
    story: Story | None
    neighbours: Sheet


@dataclass(frozen=True)
class UserView:
    ask: Ask
    profile: Profile
    lists: list[Sheet]
    rated: Sheet
    item: ItemView
    no_neighbours: str


class UserPanels:
    def __init__(self, tasks: Tasks) -> None:
        self.neighbours = Table("Neighbours", columns.NEIGHBOURS, "neighbour", "neighbours", ["neighbour", "title"])
        self.recommended = Table("Recommended", columns.RECOMMENDED, "item", "recommendations")
        self.other = Table("Other", columns.RECOMMENDED, "item", "other")
        self.rated = Table("Rated", columns.RATED, "item", "rated", ["item", "title"])
        self.why = Why("Why", "why")
        self.lists, self.side = (self.recommended, self.other), 0  # Why follows the list that last had the focus
        self.view: UserView | None = None
        self._tasks = tasks

    def clear(self, message: str = "") -> None:
        self.view = None
        self.recommended.show(None, "Recommended", message)
        self.other.show(None, "Other")
        self.neighbours.show(None, "Neighbours")
        self.rated.show(None, "Rated")
        self.why.explain("Why")

    def suit(self, ratings: Ratings, is_versus: bool) -> None:
        self.neighbours.columns = columns.NEIGHBOURS if ratings.user_titles is None else columns.TITLED_NEIGHBOURS
        listed = columns.RECOMMENDED if ratings.has_dislikes else columns.WITHOUT_DISLIKES
        for table in self.lists:
            table.columns = columns.side_by_side(listed) if is_versus else listed

    def answer(self, ask: Ask) -> UserView:
        """In a worker."""
        pipeline = ask.sides[0].pipeline
        profile = pipeline.ratings.profile(ask.user)
        neighbours, lists = pipeline.neighbours(profile), self._lists(ask, profile, calibrated=False)
        first = ask.rows.get("recommendations") or (lists[0].row(0)["item"] if lists[0] else None)
        item = self._item_view(ask, profile, neighbours, 0, first)
        rated = history(pipeline.ratings, profile)
        rated = self.rated.prepared(rated.drop(columns="rating") if pipeline.is_of_clicks else rated)
        return UserView(ask, profile, lists, rated, item, pipeline.why_no_neighbours(profile))

    def _lists(self, ask: Ask, profile: Profiles, calibrated: bool) -> list[Sheet]:
        frames = [_list(side, profile, ask.search, calibrated) for side in ask.sides]
        if len(frames) == 2 and not ask.search:
            frames = [_compared(*frames), _compared(*reversed(frames))]
        return [table.prepared(frame) for table, frame in zip(self.lists, frames, strict=False)]

    def _item_view(self, ask: Ask, profile: Profiles, neighbours: DataFrame, side: int, item: str | None) -> ItemView:
        pipeline, story = ask.sides[side].pipeline, None
        if item is not None:
            story = Story(pipeline, profile, item, pipeline.main_sources(profile, item, NAMED))
        if not pipeline.is_of_clicks:
            gave = story and (story.reasons if side == 0 else ask.sides[0].pipeline.reasons(profile, item)).gave
            neighbours = neighbours.assign(gave=float("nan") if gave is None else gave)
        return ItemView(side, item, story, self.neighbours.prepared(neighbours))

    def show(self, view: UserView) -> None:
        self._tasks.cancel("item", "calibrated")
        self.view, name, rows = view, view.ask.name, view.ask.rows
        for side, (table, sheet) in enumerate(zip(self.lists, view.lists, strict=False)):
            table.show(sheet, _title(view, side), _excuse(view, side), rows.get(table.id or ""))
        verb = "Chosen" if view.ask.sides[0].pipeline.is_of_clicks else "Rated"
        self.rated.show(view.rated, f"{verb} by {name}", "Nothing yet.", rows.get("rated"))
        self.neighbours.show(view.item.neighbours, f"Neighbours of {name}", view.no_neighbours, rows.get("neighbours"))
        self.side = min(self.side, len(view.lists) - 1)
        self.follow_item()

    def add_calibration(self) -> None:
        def show(sheets: list[Sheet]) -> None:
            for table, sheet in zip(self.lists, sheets, strict=False):
                table.show(sheet, empty=table.empty, select=table.selected)
            self.follow_item()

        if view := self.view:
            self._tasks.start("calibrated", partial(self._lists, view.ask, view.profile, True), show)

    def follow_item(self) -> None:
        """Explain the item under the cursor."""
        self._tasks.cancel("item")
        if (view := self.view) is None:
            return

        def show(item: ItemView) -> None:
            self.view = replace(view, item=item)
            self.neighbours.show(item.neighbours, empty=view.no_neighbours, select=self.neighbours.selected)
            self.follow_item()

        side = min(self.side, len(view.lists) - 1)
        row, item = self.lists[side].row, self.lists[side].selected
        if (view.item.side, view.item.item) == (side, item):
            self.why.explain(f"Why {item_name(row)}" if row else "Why", view.item.story, row)
        else:
            work = partial(self._item_view, view.ask, view.profile, view.item.neighbours.source, side, item)
            self._tasks.start("item", work, show)


def _list(side: Fitted, profile: Profiles, search: str, calibrated: bool) -> DataFrame:
    pipeline, chances = side.pipeline, side.chances or ()
    if search:
        frame = pipeline.search(profile, search, calibrated=calibrated and bool(chances))
    else:
        frame = pipeline.recommend(profile, LISTED, calibrated=calibrated and bool(chances))
    if chances and not calibrated:
        frame = frame.reindex(columns=[*frame, *chances])  # their room, so nothing jumps
    return frame.drop(columns="prediction") if pipeline.is_of_clicks else frame


def _compared(own: DataFrame, other: DataFrame) -> DataFrame:
    """With each item's place in the other list, and a mark if only this one has it near the top."""
    places = own["item"].map(dict(zip(other["item"], other["rank"], strict=True))).astype(float)
    return own.assign(other=places, _is_own=(own["rank"] <= TOP) & ~(places <= TOP))


def _title(view: UserView, side: int) -> str:
    ask, fitted = view.ask, view.ask.sides[side]
    settings, limit = fitted.pipeline.settings, fitted.pipeline.max_dislike
    limits = f" · reliability ≥ {settings.min_reliability:g}" * bool(settings.min_reliability)
    limits += "" if limit is None else f" · dislike ≤ {100 * limit:g}%"
    if len(ask.sides) == 1:
        order = fitted.ranker or ("knn" if settings.sort == "likely" else f"knn, by {settings.sort}")
        return f"Any item, for {ask.name}" if ask.search else f"Recommended for {ask.name}{limits} · {order}"
    frame = view.lists[side].source
    own = "" if ask.search else f" · {frame['_is_own'].sum()}/{TOP} differ (+)"
    return f"{fitted.ranker or 'knn'} for {ask.name}{own}{limits}"


def _excuse(view: UserView, side: int) -> str:
    """Why a list might be empty."""
    ask, pipeline = view.ask, view.ask.sides[side].pipeline
    if ask.search:
        return "No item matches."
    if ask.user == {}:
        return "You have no ratings yet. Rate a few on the left, or press / to find an item by its title."
    if pipeline.settings.min_reliability or not is_missing(pipeline.max_dislike):
        return "Nothing is within the limits: m changes them."
    return view.no_neighbours or "There is nothing new to recommend."
