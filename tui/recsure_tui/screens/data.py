"""Data: how the file was read, what it holds, and whether it is fit for collaborative filtering."""

from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

import recsure
from recsure_tui.screens.dialogs import Form
from recsure_tui.screens.page import Page
from recsure_tui.session import Session, as_options
from recsure_tui.text import count, fact_text, two
from recsure_tui.widgets.chart import Chart, Figure, Series
from recsure_tui.widgets.panel import BAD, FAIR, GOOD
from recsure_tui.widgets.prose import Prose
from recsure_tui.widgets.sheet import ITEM, Column, Sheet
from recsure_tui.widgets.table import Table

FACTS = (
    Column("fact", "fact", 22, lambda name: name.replace("_", " "), is_text=True),
    Column("value", "value", show=fact_text),
)
ITEMS = (
    Column("item", "id", 10, is_text=True, room=64),
    ITEM,
    Column("ratings", "ratings", 7, count),
    Column("mean", "mean", 5, two, "the item's average rating."),
    Column("spread", "spread", 6, two, "the standard deviation of its ratings: high for a divisive item."),
)

if TYPE_CHECKING:
    from recsure import Ratings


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
        self._charts, self._figures, self._chart = [Chart(id="first"), Chart(id="second")], [Figure("", "")], 0

    def body(self) -> ComposeResult:
        yield Horizontal(Vertical(self._facts, self._findings, id="left"), Vertical(*self._charts, self._items))

    def inputs(self) -> tuple[Any, ...]:
        return (self.session.unordered_knn,)

    def start(self, ratings: "Ratings") -> None:
        knn = self.session.knn.values()
        self._findings.show()
        self.set_status((str(ratings.origin.facts["columns"]), ""))
        self.tasks.start("charts", partial(figures, ratings), self._show_charts)
        self.tasks.start("facts", lambda: self._facts.prepared(recsure.inspect(ratings, **knn)), self._show_facts)
        self.tasks.start("items", lambda: self._items.prepared(recsure.inspect(ratings, "items")), self._items.show)

    def _show_facts(self, sheet: Sheet) -> None:
        self._facts.show(sheet)
        self._findings.show(
            *(f"• {finding}" for finding in sheet.source.finding if finding)
            if sheet.source.finding.any()
            else ["Nothing needs attention."]
        )

    def _show_charts(self, made: list[Figure]) -> None:
        self._figures = made
        for offset, chart in enumerate(self._charts):
            chart.show(made[(self._chart + offset) % len(made)])

    def action_chart(self) -> None:
        self._chart += 1
        self._show_charts(self._figures)

    def action_filter(self) -> None:
        form = Form.of("Filter", self.session.reading, ("min_user_ratings", "min_item_ratings"))
        self.ask(form, partial(self.session.open, self.session.data))

    def command(self) -> list[str]:
        knn = as_options(self.session.unordered_knn)
        return [
            "inspect",
            *(each for each in knn if each.startswith(("--sim", "--shrink", "--min-o", "--centre", "--seed"))),
        ]


def figures(ratings: "Ratings") -> list[Figure]:
    made = [] if ratings.lack() else [_histogram(ratings)]
    sizes = recsure.inspect(ratings, "sizes")
    for who in ("users", "items"):
        rows, usual = sizes[: sizes[who].to_numpy().nonzero()[0][-1] + 1], sizes.loc[sizes[who].idxmax()]
        span = f"{usual.least:,} to {usual.most:,} ratings" if usual.most > 1 else "one rating"
        sentence = f"The largest group, {usual[who]:,} {who}, has {span}."
        bars, ticks = (
            Series("bars", rows.index.tolist(), rows[who].tolist()),
            {n: f"{least:,}" for n, least in rows.least.items()},
        )
        made.append(Figure(f"Ratings per {who[:-1]}", sentence, "ratings, at least", who, [bars], ticks))
    tail = recsure.inspect(ratings, "tail") * 100
    sentence = f"The most rated tenth of the items has {tail.ratings[10]:.0f}% of the ratings."
    made.append(
        Figure(
            "The long tail",
            sentence,
            "% of items",
            "% of ratings",
            [Series("line", tail["items"].tolist(), tail.ratings.tolist())],
        )
    )
    if len(activity := recsure.inspect(ratings, "activity")):
        peak, bars = (
            activity.loc[activity.ratings.idxmax()],
            Series("bars", activity.index.tolist(), activity.ratings.tolist()),
        )
        sentence = f"The busiest period is {peak.period}, with {peak.ratings:,} ratings."
        made.append(Figure("Activity", sentence, "time", "ratings", [bars], activity.period.to_dict()))
    return made


def _histogram(ratings: "Ratings") -> Figure:
    table, limits = recsure.inspect(ratings, "histogram"), ratings.scale.thresholds()
    series, parts = [], []
    for name, rows in table.groupby("class", sort=False):
        colour, bound = {"relevant": (GOOD, f" (≥ {limits.relevant:g})"), "borderline": (FAIR, "")}.get(
            name, (BAD, f" (≤ {limits.anti_relevant:g})")
        )
        series.append(Series("bars", rows.rating.tolist(), (100 * rows.share).tolist(), colour))
        parts.append(f"{rows.share.sum():.0%} {name}{bound}")
    return Figure(
        "Ratings",
        ", ".join(parts) + ".",
        "rating",
        "% of ratings",
        series,
        {value: f"{value:.3g}" for value in table.rating},
    )
