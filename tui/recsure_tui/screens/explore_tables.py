"""Explore's tables, and what its workers fill them with."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from recsure_tui.text import count, formatted, is_missing, plain, three, two
from recsure_tui.widgets.panel import FAINT, Line
from recsure_tui.widgets.sheet import ITEM, Column, Row, Sheet, item_name
from recsure_tui.widgets.table import Table
from recsure_tui.widgets.why import gauge

if TYPE_CHECKING:
    from recsure import Profiles, Recommender, UserKNN
    from recsure.recommenders.browsing import Reasons

LISTED = 1000  # recommendations; a search reaches every other item


def _item(row: Row, width: int) -> Line:
    rated = row.get("rated")
    return [("" if is_missing(rated) else f"(rated {plain(rated)}) ", FAINT), (item_name(row), "")]


def _range(row: Row, width: int) -> Line:
    return [("" if is_missing(row["low"]) else f"{row['low']:.1f}–{row['high']:.1f}", "")]


USERS = (
    Column("user", "user"),
    Column("ratings", "ratings", 7, count),
    Column("mean", "mean", 6, two, "the user's average rating."),
)
NEIGHBOURS = (
    Column("neighbour", "user"),
    Column(
        "similarity", "similarity", 10, three, "how alike the two rate, from 0 to 1; shrunk when they share few items."
    ),
    Column("overlap", "common", 6, count, "how many items both rated."),
    Column("gave", "gave", 4, formatted(".3g"), "this neighbour's rating of the selected item."),
)
RECOMMENDED = (
    Column("rank", "#", 3, formatted(".0f"), "the place in the list. By default, high predictions that are also reliable come first.", 56),
    Column("title", "item", draw=_item),
    Column("prediction", "prediction", 10, two, "the user's mean, moved by how their neighbours rated the item."),
    Column(
        "reliability", "reliability", 11, draw=lambda row, width: gauge(row["reliability"], width),
        help="high when many close neighbours rated the item (support, S) and they agree (a low variance, V). It "
        "orders the predictions of this data set, with about 0.5 in the middle. It is not a probability.",
    ),
    Column("raters", "raters", 6, count, "how many of the neighbours rated the item.", 64),
    Column("low", "80% range", 9, draw=_range, room=82, help="holds the real rating four times in five; learned from held-out ratings."),
    Column("p_like", "like", 4, formatted(".0%"), "the chance of a rating in the top quarter of the scale.", 100),
    Column("p_dislike", "dislike", 7, formatted(".0%"), "the chance of one in the bottom quarter.", 82),
)  # fmt: skip
RATED = (ITEM, Column("rating", "rating", 6))


@dataclass(frozen=True)
class Ask:
    """Everything that an answer depends on, so that it can never be shown under another name."""

    model: "UserKNN"
    ranker: "Recommender | None"
    user: str | Mapping[str, float]  # an id, or a guest's ratings
    search: str = ""
    calibrated: bool = False

    @property
    def name(self) -> str:
        return self.user if isinstance(self.user, str) else "the guest"


@dataclass(frozen=True)
class ItemView:
    row: Row | None
    reasons: "Reasons | None"
    neighbours: Sheet


@dataclass(frozen=True)
class UserView:
    ask: Ask
    profile: "Profiles"
    recommended: Sheet
    rated: Sheet
    item: ItemView
    no_neighbours: str


class Tables:
    """The methods run in workers, and read nothing of the tables but their arrangement."""

    def __init__(self) -> None:
        self.users = Table("Users", USERS, "user", "users", ["user"])
        self.neighbours = Table("Neighbours", NEIGHBOURS, "neighbour", "neighbours", ["neighbour"])
        self.recommended = Table("Recommended", RECOMMENDED, "item", "recommendations")
        self.rated = Table("Rated", RATED, "item", "rated", ["item", "title"])

    def user_view(self, ask: Ask, item: Any) -> UserView:
        from recsure.data.tables import history
        from recsure.neighbours.absence import why_no_neighbours
        from recsure.recommenders.browsing import search_items

        model, ratings = ask.model, ask.model.ratings
        profile = ratings.profile(ask.user)
        neighbours = model.neighbours_of(profile)
        if ask.search.strip():
            frame = search_items(model, profile, ask.search, ask.calibrated)
        else:
            frame = model.table(model.top(profile, LISTED, ask.ranker), ask.calibrated)
        recommended = self.recommended.prepared(frame)
        row = recommended.row(recommended.find("item", item) or 0) if recommended else None
        return UserView(
            ask,
            profile,
            recommended,
            self.rated.prepared(history(ratings, profile)),
            self.item_view(model, profile, neighbours, row),
            "" if len(neighbours) else why_no_neighbours(ratings, profile, model.settings),
        )

    def item_view(self, model: "UserKNN", profile: "Profiles", neighbours: Any, row: Row | None) -> ItemView:
        from recsure.recommenders.browsing import reasons

        found = reasons(model, profile, row["item"]) if row else None
        return ItemView(
            row, found, self.neighbours.prepared(neighbours.assign(gave=found.gave if found else float("nan")))
        )
