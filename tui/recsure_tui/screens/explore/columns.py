"""The columns of Explore's tables. One signal of trust has a bar: a calibrated chance, or else the reliability."""

from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len

from recsure.reporting.text import bar, chance, fit, is_missing, plain, two
from recsure_tui.widgets.panel import ACCENT, BAD, FAINT, FAIR, GOOD, Line
from recsure_tui.widgets.sheet import ITEM, USER, Column, Row, column, item_name
from recsure_tui.widgets.why import gauge

TOP = 10  # the places in which two lists are compared
CHANCES = ("p_dislike", "p_like", "p_hit")


def _item(row: Row, width: int) -> Line:
    name, rated, note = item_name(row), row.get("rated"), row.get("note")
    marks = [("+ ", f"bold {ACCENT}") if row["_is_own"] else ("  ", "")] if "_is_own" in row else []
    if not is_missing(rated):
        return [*marks, (f"(rated {plain(rated)}) " if "prediction" in row else "(chosen) ", FAINT), (name, "")]
    if not isinstance(note, str):
        return [*marks, (name, "")]
    if cell_len(name) + len(note) + 5 > width:
        note = "popular"
    return [*marks, (fit(name, max(width - len(note) - 3 - 2 * len(marks), 0)).rstrip(), ""), (f" · {note}", FAINT)]


def _range(row: Row, width: int) -> Line:
    return [("" if is_missing(row["low"]) else f"{row['low']:.1f}–{row['high']:.1f}", "")]


def _reliability(row: Row, width: int) -> Line:
    if any(name in row for name in CHANCES):
        return [(two(row["reliability"]), "")]
    return gauge(row["reliability"], width)


def _chance(value: float, full: float, colour: str, width: int) -> Line:
    if is_missing(value):
        return [("", "")]
    number = f"{chance(value):>3} "
    return [(number, ""), (bar(value / full, width - len(number)), colour)]


def _dislike(row: Row, width: int) -> Line:
    risk = row["p_dislike"]
    return _chance(risk, 0.4, GOOD if risk < 0.1 else FAIR if risk < 0.25 else BAD, width)


USERS = (USER, column("ratings", 7, room=18), column("mean", 5, room=32))
TITLED_USERS = (USER, column("ratings", 7, room=32))
NEIGHBOURS = (
    column("neighbour", draw=lambda row, width: [(item_name(row, "neighbour"), "")]),
    column("similarity", 10),
    column("overlap", 6),
    column("gave", 4),
)
TITLED_NEIGHBOURS = (*NEIGHBOURS[:2], column("gave", 4, room=32))
RECOMMENDED = (
    column("rank", 3, room=64),
    column("title", label="item", draw=_item),
    column("other", 5, help=f"the place in the other list. + marks what only this top {TOP} holds.", show=plain),
    column("prediction", 10, room=40),
    column("low", 9, room=76, draw=_range),
    column("p_dislike", 8, room=40, draw=_dislike),
    column("p_hit", 8, room=36, draw=lambda row, width: _chance(row["p_hit"], 0.4, GOOD, width)),
    column("p_like", 4, room=100, show=chance),
    column("reliability", 11, room=54, draw=_reliability),
    column("raters", 6, room=100),
)
RATED = (ITEM, column("rating", 6))
# Where nothing means a dislike, the chance of a like leads.
WITHOUT_DISLIKES = tuple(
    column("p_like", 8, room=40, draw=lambda row, width: _chance(row["p_like"], 1, GOOD, width))
    if each.key == "p_dislike"
    else each
    for each in RECOMMENDED
    if each.key != "p_like"
)


def side_by_side(listed: Sequence[Column]) -> list[Column]:
    """With half the width, the titles and the chances come first."""
    return [
        replace(each, room=each.room + (6 if each.key in CHANCES else 22)) if each.room else each for each in listed
    ]
