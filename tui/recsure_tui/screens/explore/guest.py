"""The guest's own panel, and their changes of mind."""

from collections.abc import Mapping

from textual.binding import Binding

from recsure.data import Scale
from recsure.reporting.text import plain
from recsure_tui.session import Session
from recsure_tui.widgets.panel import ACCENT, Line
from recsure_tui.widgets.sheet import Column, Row, item_name
from recsure_tui.widgets.table import Table

OFFERED = 100
STARS = range(1, 6)


def in_stars(stars: int, scale: Scale) -> float:
    """Five even steps from the worst rating to the best, unless the scale is one of five stars already."""
    return (
        stars if scale.high == 5 and 0 <= scale.low <= 1 else min(scale.low + (stars - 1) / 4 * scale.range, scale.high)
    )


class Offers(Table):
    """Items that most people know. Here, and only here, the digits are ratings."""

    BINDINGS = [
        Binding("1", "screen.stars(1)", "rate", key_display="1–5", tooltip="Rate it: 1 is the worst and 5 the best"),
        *(Binding(str(stars), f"screen.stars({stars})", show=False) for stars in STARS[1:]),
    ]

    def __init__(self, session: Session) -> None:
        def draw(row: Row, width: int) -> Line:
            rating, is_click = session.guest.get(row["item"]), not (session.ratings and session.ratings.scale.range)
            mark = "·" if rating is None else "✓" if is_click else plain(round(rating, 1))
            return [(f"{mark} ", f"bold {ACCENT}"), (item_name(row), "")]

        super().__init__("Rate these", [Column("title", "item", draw=draw)], "item", "offers")


class Changes:
    """Each change to the guest's ratings, so that it can be undone."""

    def __init__(self, session: Session) -> None:
        self._session, self._undoings = session, list[Mapping[str, float | None]]()

    def __bool__(self) -> bool:
        return bool(self._undoings)

    def make(self, changes: Mapping[str, float | None]) -> None:
        """None removes a rating."""
        guest = self._session.guest
        if undoing := {item: guest.get(item) for item, rating in changes.items() if rating != guest.get(item)}:
            self._undoings.append(undoing)
            self._apply(changes)

    def replace_all(self, ratings: Mapping[str, float]) -> None:
        self.make({**dict.fromkeys(self._session.guest), **ratings})

    def undo(self) -> str:
        """Returns an item that it changed."""
        self._apply(undoing := self._undoings.pop())
        return next(iter(undoing))

    def _apply(self, changes: Mapping[str, float | None]) -> None:
        changed = {**self._session.guest, **changes}
        self._session.change(guest={item: rating for item, rating in changed.items() if rating is not None})
