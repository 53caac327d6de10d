"""One item: its ratings, the items like it, and who would like or dislike it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from rich.cells import cell_len
from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
lazy from pandas import DataFrame

from recsure.evaluation import Protocol
from recsure.reporting.text import bar, counted
from recsure_tui.screens.exporting import Export
from recsure_tui.screens.fitted import Fitted
from recsure_tui.screens.page import Page
from recsure_tui.session import Session, as_options
from recsure_tui.tasks import in_words
from recsure_tui.widgets.panel import ACCENT, FAINT, Line, wrapped
from recsure_tui.widgets.prose import Prose
from recsure_tui.widgets.sheet import ITEM, USER, Sheet, column, item_name
from recsure_tui.widgets.table import Table
lazy from recsure import Ratings

MOST_SIMILAR = 100
SIMILAR = (ITEM, column("similarity", 10), column("overlap", 6, room=56, help="how many users rated both."))
AUDIENCE = (USER, column("prediction", 10), column("reliability", 11))


class Visit(NamedTuple):
    item: str
    table: str = "similar"  # the one that had the focus
    row: str | None = None


class Facts(Prose):
    frame: DataFrame | None = None

    def tell(self, frame: DataFrame | None, title: str = "") -> None:
        self.frame, self.title = frame, title
        self.show()

    def content(self, width: int) -> Sequence[Line]:
        if self.frame is None:
            return []
        facts, votes = dict(zip(self.frame.fact, self.frame.value, strict=True)), self.frame.attrs["votes"]
        count = counted(facts["ratings"], "rating" if votes else "click")
        sentences = [f"{count}: number {facts['popularity_rank']:,} by popularity."]
        if votes:
            disliked = f", {facts['disliked']:.0%} disliked it" if "disliked" in facts else ""
            sentences.append(f"Mean {facts['mean']:.2f}; {facts['liked']:.0%} liked it{disliked}.")
        if (share := facts.get("more_divisive_than")) is not None:
            sentences.append(f"More divisive than {min(share, 0.99):.0%} of items.")
        labels = [f"{name.capitalize()}: {values}" for name, values in self.frame.attrs["labels"].items()]
        whole_title = [self.title] * (cell_len(self.title) > width)  # the frame cuts it short
        lines = wrapped("\n".join([*whole_title, " ".join(sentences), *labels]), width)
        most, size = max(votes.values(), default=0), max((len(f"{level:g}") for level in votes), default=0)
        for level, count in reversed(votes.items()):
            length = min(width - size - len(f"{most:,}") - 2, 50)
            lines.append([(f"{level:>{size}g} ", ""), (bar(count / most, length), ACCENT), (f" {count:,}", FAINT)])
        return lines


class ItemPage(Page):
    """The app has one, which keeps the trail of items that led here."""

    ABOUT = (
        "An item's ratings, and how divisive it is: how widely they spread, compared with other items. Similar items "
        "are those that the same people rated. Below are the users who have not rated it, with the highest and with "
        "the lowest predictions. Enter follows an item or a user, and Esc comes back."
    )
    AUTO_FOCUS = "#similar"

    def __init__(self, session: Session, visit_user: Callable[[str, list[Visit]], None]) -> None:
        super().__init__(session)
        self.trail, self._visit_user = list[Visit](), visit_user
        self.facts = Facts("", "about")
        self.similar = Table("Similar items", SIMILAR, "item", "similar", ["item", "title"])
        self.fans = Table("Would like it most", AUDIENCE, "user", "fans", ["user", "title"])
        self.critics = Table("Would like it least", AUDIENCE, "user", "critics", ["user", "title"])
        self._tables = {table.id: table for table in (self.similar, self.fans, self.critics)}

    def body(self) -> ComposeResult:
        yield Horizontal(self.facts, self.similar, id="item")
        yield Horizontal(self.fans, self.critics, id="audience")

    def inputs(self) -> tuple[Any, ...]:
        return self.trail[-1:], self.session.knn.given, self.session.ranker, self.session.protocol

    def clear(self) -> None:
        super().clear()
        self.facts.tell(None)

    def follow(self, trail: list[Visit]) -> None:
        self.trail = trail
        self.sync()
        if self.is_mounted:
            self.set_focus(self._tables[trail[-1].table])

    def start(self, ratings: Ratings) -> None:
        session, visit = self.session, self.trail[-1]
        fit = partial(Fitted, ratings, session.knn, session.ranker, session.protocol, next(iter(session.fitted), None))

        def describe() -> tuple[Fitted, DataFrame, Sheet]:
            pipeline = (fitted := fit()).pipeline
            similar = self.similar.prepared(pipeline.item(visit.item, "similar", MOST_SIMILAR))
            return fitted, pipeline.item(visit.item), similar

        def show(answer: tuple[Fitted, DataFrame, Sheet]) -> None:
            fitted, facts, similar = answer
            session.fitted = (fitted, *session.fitted[1:])
            self.facts.tell(facts, item_name(dict(zip(facts.fact, facts.value, strict=True))))
            self.similar.show(similar, empty="Its raters rated nothing else.", select=visit.row)
            for table in (self.fans, self.critics):
                table.show(None, empty="Working it out…")
            self.call_after_refresh(self._find_audience, fitted, visit)

        self.clear()
        self.set_status(("Enter follows an item or a user. Esc goes back.", ""))
        self.tasks.start("item", describe, show, lambda error: self.similar.show(None, empty=in_words(error)))

    def _find_audience(self, fitted: Fitted, visit: Visit) -> None:
        def find() -> tuple[Sheet, Sheet]:
            users = fitted.pipeline.item(visit.item, "audience")
            known = users.dropna(subset=users.columns.intersection(["prediction"]))
            return self.fans.prepared(known), self.critics.prepared(known[::-1])

        def show(sheets: tuple[Sheet, Sheet]) -> None:
            for table, sheet in zip((self.fans, self.critics), sheets, strict=True):
                row = visit.row if visit.table == table.id else None
                table.show(sheet, empty="Nobody is left who could get a prediction.", select=row)

        if self.trail[-1:] == [visit]:
            self.fans.title = "Most likely to pick it" if fitted.pipeline.is_of_clicks else "Would like it most"
            self.critics.display = not fitted.pipeline.is_of_clicks
            self.tasks.start("audience", find, show)

    @on(Table.Followed)
    def _followed(self, event: Table.Followed) -> None:
        table = event.table
        trail = [*self.trail[:-1], Visit(self.trail[-1].item, table.id or "", table.selected)]
        if table is self.similar:
            self.follow([*trail, Visit(table.selected)])
        else:
            self._visit_user(table.selected, trail)

    def go_back(self) -> None:
        if len(self.trail) > 1:
            self.follow(self.trail[:-1])
        elif self.is_active:
            self.app.pop_screen()

    def on_screen_suspend(self) -> None:
        if self not in self.app.screen_stack:
            self.trail = []
            self.stop_if_outdated()

    def export(self) -> Export:
        if self.focused is self.facts and (facts := self.facts.frame) is not None:
            return Export(self.facts.title, "item", lambda: facts)
        return super().export()

    def command(self) -> list[str]:
        session = self.session
        view = "facts" if self.focused is self.facts else "similar" if self.focused is self.similar else "audience"
        thresholds = Protocol(relevant=session.protocol.relevant, anti_relevant=session.protocol.anti_relevant)
        options = as_options(session.knn.without_order(), thresholds)
        ranker = ["-r", str(session.ranker)] if session.ranker and view == "audience" else []
        return ["item", f"--item={self.trail[-1].item}", f"--view={view}", *options, *ranker]
