"""One recommender's bad suggestions: who got them, which items they were, and each user's list."""

from dataclasses import replace

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from recsure_tui.screens.page import Page
from recsure_tui.session import Session
from recsure_tui.widgets.panel import BAD, FAINT, FAIR, GOOD, Line
from recsure_tui.widgets.sheet import ITEM, Row, column, item_name
from recsure_tui.widgets.table import Table
lazy from recsure import Ratings
lazy from recsure.evaluation import Mistakes, Result, Split

MARKS = {"relevant": ("✓ liked", GOOD), "borderline": ("~ so-so", FAIR), "unknown": ("· unknown", FAINT)}


def _verdict(row: Row, width: int) -> Line:
    return [
        MARKS.get(row["class"], ("✗ disliked" if row["class"] == "anti-relevant" else "✗ little played", f"bold {BAD}"))
    ]


USERS = (
    column("user"),
    column("fold", 4, room=40),
    column("disliked", 8),
    column("first_at", 5),
    column("liked", 5),
)
ITEMS = (ITEM, column("disliked", 8), column("liked", 5, room=60), column("suggested", 9))
LIST = (
    column("rank", 3),
    ITEM,
    column("rating", 5, label="rated", help="the held-out rating."),
    column("class", 15, label="", draw=_verdict, is_text=True),
)


class MistakesPage(Page):
    TAB = "Compare"
    ABOUT = (
        "The users whose lists held the most items that they disliked, and the items that went wrong most often. The "
        "selected user's list is marked with their held-out ratings. Enter on an item opens it, and w keeps the users "
        "who were given it and disliked it. Esc goes back."
    )
    BINDINGS = [Binding("w", "who", "who disliked it", tooltip="Keep the users who disliked the selected item")]

    def __init__(self, session: Session, result: Result, split: Split, at: int, command: list[str]) -> None:
        super().__init__(session)
        self._subject, self._command = (result, split, at), command
        self._mistakes: Mistakes | None = None
        self._item: Row | None = None
        self._word = "disliked" if split.ratings.has_dislikes else "little played"  # few plays are no dislike
        label = "disliked" if split.ratings.has_dislikes else "few plays"
        users, items = (
            [replace(each, label=label) if each.key == "disliked" else each for each in columns]
            for columns in (USERS, ITEMS)
        )
        users = [each for each in users if each.key != "fold" or len(result.folds) > 1]
        self._users = Table("Worst served", users, "_list", "worst-served", ["user"])
        self._items = Table(f"Most often {self._word}", items, "item", "most-disliked", ["item", "title"])
        self._list = Table("List", LIST, "rank", "list")

    def body(self) -> ComposeResult:
        yield Horizontal(self._users, Vertical(self._list, self._items))

    def start(self, ratings: Ratings) -> None:
        def ready(mistakes: Mistakes) -> None:
            self._mistakes = mistakes
            self._find_users(None)
            self.tasks.start("items", lambda: self._items.prepared(mistakes.items()), self._items.show)

        self.set_status(
            (f"Bad suggestions in the top {self._subject[2]} of {self._subject[0].candidate.name}. Esc goes back.", "")
        )
        self.tasks.start("mistakes", lambda: Mistakes(*self._subject), ready)

    def _find_users(self, item: Row | None) -> None:
        if mistakes := self._mistakes:
            self._item, title = item, f"{self._word.capitalize()} {item_name(item)}" if item else "Worst served"
            self.tasks.start(
                "users",
                lambda: self._users.prepared(
                    mistakes.users(item["item"] if item else None).rename(columns={"number": "_list"})
                ),
                lambda sheet: self._users.show(sheet, title, "No list holds a bad suggestion."),
            )

    @on(Table.Moved, "#worst-served")
    def _show_list(self) -> None:
        if (mistakes := self._mistakes) and (row := self._users.row):
            self.tasks.start(
                "list",
                lambda: self._list.prepared(mistakes.marked_list(row["_list"])),
                lambda sheet: self._list.show(sheet, f"The list of {row['user']}"),
            )

    @on(Table.Followed, "#worst-served")
    def _to_list(self) -> None:
        self.set_focus(self._list)

    @on(Table.Followed, "#most-disliked, #list")
    def _to_item(self, event: Table.Followed) -> None:
        if row := self._known_item(event.table):
            self.open_item(row["item"])

    def action_who(self) -> None:
        if row := self._known_item(self._list if self.focused is self._list else self._items):
            self._find_users(row)
            self.set_focus(self._users)

    def _known_item(self, table: Table) -> Row | None:
        """A run may list items that the ratings lack."""
        row = table.row
        return row if row and row["item"] != "(not in the ratings)" else None

    def go_back(self) -> None:
        if self._item:
            self._find_users(None)
        elif self.is_active:
            self.dismiss()

    def command(self) -> list[str]:
        return self._command
