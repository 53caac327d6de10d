"""Data: how the file was read, what it holds, and whether it is fit for collaborative filtering."""

from functools import partial
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

import recsure
from recsure.reporting.text import fact_text, percent
from recsure_tui.screens.data.figures import figures, noun_for
from recsure_tui.screens.form import Form
from recsure_tui.screens.page import Page
from recsure_tui.session import Session, as_options
from recsure_tui.tasks import in_words
from recsure_tui.widgets.chart import ChartPair
from recsure_tui.widgets.panel import Line
from recsure_tui.widgets.prose import Prose
from recsure_tui.widgets.sheet import ITEM, Column, Row, Sheet, column
from recsure_tui.widgets.table import Table
lazy from recsure import Ratings

WORDS = {  # for the facts whose names say too little
    "duplicates": "repeats",
    "relevant_share": "liked",
    "borderline_share": "so-so",
    "anti_relevant_share": "disliked",
    "top_tenth_share": "on the top tenth",
    "no_neighbours_share": "with no neighbours",
    "users_with_few_ratings": "users with under 5",
    "items_with_few_ratings": "items with under 5",
}
OF_FILE = ("file", "format", "encoding", "separator", "header", "columns", "titles")
OF_STARS = ("min", "max", "mean")  # they say nothing about clicks and events


def _fact_columns(noun: str, has_dislikes: bool) -> tuple[Column, ...]:
    words = (
        WORDS
        | {"ratings": f"{noun}s"}
        | ({} if has_dislikes or noun != "rating" else {"anti_relevant_share": "rarely played"})
    )

    def name(fact: str) -> str:
        return words.get(fact) or (f"event: {fact[7:]}" if fact.startswith("events_") else fact.replace("_", " "))

    def value(row: Row, width: int) -> Line:
        is_share = row["fact"] in words and row["fact"].endswith("_share")
        return [((percent if is_share else fact_text)(row["value"]), "")]

    return Column("fact", "fact", 20, name, is_text=True), Column("value", "value", draw=value)


def _item_columns(noun: str) -> tuple[Column, ...]:
    of_stars = (column("mean", 5), column("spread", 6)) if noun == "rating" else ()
    number = column("ratings", 7, label="ratings" if of_stars else "users")
    return column("item", 10, label="id", is_text=True, room=64), ITEM, number, *of_stars


class Data(Page):
    TAB = "Data"
    ABOUT = (
        "How the file was read, and what is in it. Liked (relevant) ratings lie in the top quarter of the scale, and "
        "disliked (anti-relevant) ones in the bottom quarter. Density is the share of user-item pairs that have a "
        "rating. In a log of clicks or events, a pair counts once however often it repeats.\n"
        "Enter on an item opens it. The filter and the reading options hold for every screen."
    )
    BINDINGS = [
        Binding("c", "chart", "chart", tooltip="Show the next chart"),
        Binding("f", "filter", "filter", tooltip="Keep only users and items with enough ratings"),
        Binding("o", "app.reading_options", "reading", tooltip="Change how the file is read"),
    ]
    AUTO_FOCUS = "#items"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._facts, self._findings = Table("Facts", [], "fact", "facts"), Prose("Findings", "findings")
        self._items = Table("Items", [], "item", "items", ["item", "title"])
        self._charts = ChartPair()

    def body(self) -> ComposeResult:
        yield Horizontal(Vertical(self._facts, self._findings, id="left"), Vertical(*self._charts.charts, self._items))

    def inputs(self) -> tuple[Any, ...]:
        return (self.session.predicting,)

    def start(self, ratings: Ratings) -> None:
        knn, noun = self.session.predicting.given, noun_for(ratings)

        def facts() -> Sheet:
            table = recsure.inspect(ratings, **knn)
            table = table.iloc[table.fact.isin(OF_FILE).argsort(kind="stable")]  # those come last
            is_idle = table.fact.isin(OF_STARS) | (
                table.fact.str.startswith("events_") & (len(ratings.origin.events) < 2)
            )
            return self._facts.prepared(table if noun == "rating" else table[~is_idle])

        self._facts.restyle(_fact_columns(noun, ratings.has_dislikes))
        self._items.restyle(_item_columns(noun))
        self._findings.show()
        self.set_status((str(ratings.origin.facts["columns"]), ""))
        self.tasks.start("charts", partial(figures, ratings), self._charts.show)
        self.tasks.start("facts", facts, self._show_facts)
        self.tasks.start("items", lambda: self._items.prepared(recsure.inspect(ratings, "items")), self._show_items)

    def _show_items(self, sheet: Sheet) -> None:
        """The words are gathered now, so that the first search need not wait for them."""
        self._items.show(sheet)
        self.tasks.start("items", lambda: sheet.index and sheet.index.words, lambda _: None)

    def _show_facts(self, sheet: Sheet) -> None:
        self._facts.show(sheet)
        findings = [f"• {in_words(finding)}" for finding in sheet.source.finding if finding]
        self._findings.show(*findings or ["Nothing needs attention."])

    @on(Table.Followed, "#items")
    def _to_item(self) -> None:
        self.open_item(self._items.selected)

    def action_chart(self) -> None:
        self._charts.turn()

    def action_filter(self) -> None:
        form = Form.of("Filter", self.session.reading, ("min_user_ratings", "min_item_ratings"))
        self.ask(form, partial(self.session.open, self.session.data))

    def command(self) -> list[str]:
        return ["inspect", *as_options(self.session.predicting)]
