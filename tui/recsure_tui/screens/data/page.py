"""Data: how the file was read, what it holds, and whether it is fit for collaborative filtering."""

from functools import partial
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

import recsure
from recsure.reporting.text import fact_text
from recsure_tui.screens.data.figures import figures
from recsure_tui.screens.form import Form
from recsure_tui.screens.page import Page
from recsure_tui.session import Session, as_options
from recsure_tui.tasks import in_words
from recsure_tui.widgets.chart import ChartPair
from recsure_tui.widgets.prose import Prose
from recsure_tui.widgets.sheet import ITEM, Column, Sheet, column
from recsure_tui.widgets.table import Table
lazy from recsure import Ratings

FACTS = (
    Column("fact", "fact", 22, lambda name: name.replace("_", " "), is_text=True),
    Column("value", "value", show=fact_text),
)
ITEMS = (
    column("item", 10, label="id", is_text=True, room=64),
    ITEM,
    column("ratings", 7),
    column("mean", 5),
    column("spread", 6),
)


class Data(Page):
    TAB = "Data"
    ABOUT = (
        "How the file was read, and what is in it. Relevant ratings lie in the top quarter of the scale, anti-relevant "
        "ones in the bottom quarter. Density is the share of user-item pairs that have a rating. The filter and the "
        "reading options hold for every screen."
    )
    BINDINGS = [
        Binding("c", "chart", "chart", tooltip="Show the next chart"),
        Binding("f", "filter", "filter", tooltip="Keep only users and items with enough ratings"),
        Binding("o", "app.reading_options", "reading", tooltip="Change how the file is read"),
    ]
    AUTO_FOCUS = "#items"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._facts, self._findings = Table("Facts", FACTS, "fact", "facts"), Prose("Findings", "findings")
        self._items = Table("Items", ITEMS, "item", "items", ["item", "title"])
        self._charts = ChartPair()

    def body(self) -> ComposeResult:
        yield Horizontal(Vertical(self._facts, self._findings, id="left"), Vertical(*self._charts.charts, self._items))

    def inputs(self) -> tuple[Any, ...]:
        return (self.session.predicting,)

    def start(self, ratings: Ratings) -> None:
        knn = self.session.knn.given
        self._findings.show()
        self.set_status((str(ratings.origin.facts["columns"]), ""))
        self.tasks.start("charts", partial(figures, ratings), self._charts.show)
        self.tasks.start("facts", lambda: self._facts.prepared(recsure.inspect(ratings, **knn)), self._show_facts)
        self.tasks.start("items", lambda: self._items.prepared(recsure.inspect(ratings, "items")), self._items.show)

    def _show_facts(self, sheet: Sheet) -> None:
        self._facts.show(sheet)
        findings = [f"• {in_words(finding)}" for finding in sheet.source.finding if finding]
        self._findings.show(*findings or ["Nothing needs attention."])

    def action_chart(self) -> None:
        self._charts.turn()

    def action_filter(self) -> None:
        form = Form.of("Filter", self.session.reading, ("min_user_ratings", "min_item_ratings"))
        self.ask(form, partial(self.session.open, self.session.data))

    def command(self) -> list[str]:
        return ["inspect", *as_options(self.session.predicting)]
