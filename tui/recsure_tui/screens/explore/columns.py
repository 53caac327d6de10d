"""The columns of Explore's tables."""

from recsure.reporting.text import count, formatted, is_missing, plain, three, two
from recsure_tui.widgets.panel import FAINT, Line
from recsure_tui.widgets.sheet import ITEM, Column, Row, item_name
from recsure_tui.widgets.why import gauge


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
RELIABILITY = (
    "high when many close neighbours rated the item (support, S) and they agree (a low variance, V). It orders the "
    "predictions of this data set, with about 0.5 in the middle. It is not a probability."
)
RECOMMENDED = (
    Column("rank", "#", 3, formatted(".0f"), "the rank. By default, high and reliable predictions come first.", 56),
    Column("title", "item", draw=_item),
    Column("prediction", "prediction", 10, two, "the user's mean, moved by how their neighbours rated the item."),
    Column("reliability", "reliability", 11, help=RELIABILITY, draw=lambda row, size: gauge(row["reliability"], size)),
    Column("raters", "raters", 6, count, "how many of the neighbours rated the item.", 64),
    Column("low", "80% range", 9, help="holds the real rating four times in five.", room=82, draw=_range),
    Column("p_like", "like", 4, formatted(".0%"), "the chance of a rating in the top quarter of the scale.", 100),
    Column("p_dislike", "dislike", 7, formatted(".0%"), "the chance of one in the bottom quarter.", 82),
)
RATED = (ITEM, Column("rating", "rating", 6))
