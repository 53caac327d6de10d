"""The columns of Explore's tables."""

from recsure.reporting.text import is_missing, plain
from recsure_tui.widgets.panel import FAINT, Line
from recsure_tui.widgets.sheet import ITEM, Row, column, item_name
from recsure_tui.widgets.why import gauge


def _item(row: Row, width: int) -> Line:
    rated = row.get("rated")
    return [("" if is_missing(rated) else f"(rated {plain(rated)}) ", FAINT), (item_name(row), "")]


def _range(row: Row, width: int) -> Line:
    return [("" if is_missing(row["low"]) else f"{row['low']:.1f}–{row['high']:.1f}", "")]


USERS = (column("user"), column("ratings", 7), column("mean", 6))
NEIGHBOURS = (column("neighbour"), column("similarity", 10), column("overlap", 6), column("gave", 4))
RECOMMENDED = (
    column("rank", 3, room=56),
    column("title", label="item", draw=_item),
    column("prediction", 10),
    column("reliability", 11, draw=lambda row, size: gauge(row["reliability"], size)),
    column("raters", 6, room=64),
    column("low", 9, room=82, draw=_range),
    column("p_like", 4, room=100),
    column("p_dislike", 7, room=82),
)
RATED = (ITEM, column("rating", 6))
