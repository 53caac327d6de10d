"""A table that draws only its visible rows, so a million cost no more than ten."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rich.cells import cell_len
from textual import events
from textual.binding import Binding
from textual.message import Message
lazy from pandas import DataFrame

from recsure.reporting.text import clean, fit
from recsure_tui.tasks import Tasks
from recsure_tui.widgets.panel import Line, Panel, Span, wrapped
from recsure_tui.widgets.sheet import Arrangement, Column, Row, Sheet

Layout = list[tuple[Column, int, int]]  # with its width, and the gap before it

WIDEST = 72  # beyond this, the eye loses the row on its way to the figures
BAR_MARKS = "█▏▎▍▌▋▊▉▒·x "


class Table(Panel, can_focus=True):
    """`key` names the column that identifies a row, and `searched` those that a search looks in."""

    BINDINGS = [
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("home,g", "end(False)", show=False),
        Binding("end,G", "end(True)", show=False),
        Binding("enter", "follow", show=False),
        Binding("s", "sort", "sort", tooltip="Sort by the next column"),
        Binding("S", "reverse", "reverse", show=False, tooltip="Reverse the sort"),
    ]

    @dataclass
    class Event(Message):
        table: Table

        @property
        def control(self) -> Table:
            return self.table

    class Moved(Event):
        """Another row is under the cursor."""

    class Followed(Event):
        """Enter on a row."""

    def __init__(self, title: str, columns: Sequence[Column], key: str, id: str, searched: Sequence[str] = ()) -> None:
        super().__init__(title, id)
        self.columns, self.key, self.searched = columns, key, searched
        self.arrangement = Arrangement()
        self.sheet: Sheet | None = None
        self.tasks = Tasks(self, on_note=partial(self.notify, markup=False))
        self.empty, self._cursor, self._top, self._direction = "", 0, 0, 1
        self._drawn_rows: dict[int, Line] = {}

    @property
    def row(self) -> Row | None:
        return self.sheet.row(self._cursor) if self.sheet else None

    @property
    def next_row(self) -> Row | None:
        """Where the cursor goes if it keeps its direction."""
        place = self._cursor + self._direction
        return self.sheet.row(place) if self.sheet and 0 <= place < len(self.sheet) else None

    @property
    def selected(self) -> Any:
        return row[self.key] if (row := self.row) else None

    def prepared(self, frame: DataFrame) -> Sheet:
        """For workers to call."""
        return Sheet(frame, self.arrangement, self.searched)

    def show(self, sheet: Sheet | None, title: str | None = None, empty: str = "", select: Any = None) -> None:
        """`empty` is said if there are no rows. The cursor goes to the row whose key is `select`, or to the top."""
        before, self.sheet, self.empty = self.selected, sheet, empty
        self.title = self.title if title is None else title
        self._cursor = (sheet.find(self.key, select) if sheet and select is not None else 0) or 0
        self.tasks.cancel()
        self.restyle()
        if sheet is not None and sheet.arrangement != self.arrangement:
            self.rearrange(self.arrangement, select)
        if self.selected != before:
            self.post_message(self.Moved(self))

    def restyle(self, columns: Sequence[Column] | None = None) -> None:
        self.columns = columns or self.columns
        self._drawn_rows.clear()
        self.redraw()

    def rearrange(self, arrangement: Arrangement, select: Any = None) -> None:
        self.arrangement = arrangement
        if self.sheet is not None:
            work = partial(Sheet, self.sheet.source, arrangement, self.searched, self.sheet.index)
            self.tasks.start("arrange", work, lambda sheet: self.show(sheet, None, self.empty, select))

    def search(self, text: str) -> None:
        self.rearrange(replace(self.arrangement, search=text), None if text else self.selected)

    def select(self, key: Any) -> None:
        """Move to this row, and drop a search that hides it."""
        if self.sheet is not None and (found := self.sheet.find(self.key, key)) is not None:
            self._move_to(found)
        else:
            self.rearrange(replace(self.arrangement, search=""), key)

    def _layout(self, width: int) -> Layout:
        """Where there is room, the gaps double and the first column of text grows."""
        shown = [c for c in self.columns if c.room <= width and (self.sheet is None or c.key in self.sheet)]
        flexible, left = sum(not c.width for c in shown), width - sum(c.size + 1 for c in shown)
        gap = 1 + (left >= 24 * flexible + len(shown))
        left -= (gap - 1) * len(shown)
        extra = min(max(left - 40 * flexible, 0), 20) if shown and shown[0].is_text else 0
        sizes = [c.size or min(max((left - extra) // flexible, 4), WIDEST) for c in shown]
        return [
            (c, size + extra * (not n), gap if n else 1) for n, (c, size) in enumerate(zip(shown, sizes, strict=True))
        ]

    def lines(self, width: int, height: int) -> Sequence[Line]:
        if not self.sheet:
            nothing_found = self.sheet is not None and len(self.sheet.source)
            return [
                [(" ", ""), *line] for line in wrapped("Nothing matches." if nothing_found else self.empty, width - 2)
            ]
        layout, rows = self._layout(width), max(height - 1, 1)
        self._top = max(0, min(self._top, self._cursor, len(self.sheet) - rows), self._cursor - rows + 1)
        visible = range(self._top, min(self._top + rows, len(self.sheet)))
        self._drawn_rows = {n: self._drawn_rows.get(n) or _cells(self.sheet.row(n), layout) for n in visible}
        header = [span for column, size, gap in layout for span in _underlined(self._heading(column, size), gap - 1)]
        return [
            header,
            *(self._with_cursor(line) if n == self._cursor else line for n, line in self._drawn_rows.items()),
        ]

    def _heading(self, column: Column, width: int) -> str:
        if column.key != self.arrangement.sort:
            return " " + fit(column.label, width, not column.is_left)
        return fit(("▼" if self.arrangement.descending else "▲") + column.label, width + 1, not column.is_left)

    def _with_cursor(self, line: Line) -> Line:
        """A mark and, in focus, reverse video: neither needs colour. Bars stay as they are."""
        line = [("▸", ""), *line[1:]]
        if not self._has_frame_focus:
            return line
        return [(text, style if style and not text.strip(BAR_MARKS) else "reverse") for text, style in line]

    def footnote(self) -> str:
        search = f"/{self.arrangement.search} · " if self.arrangement.search else ""
        return f"{search}{self._cursor + 1:,} of {len(self.sheet):,}" if self.sheet else search.removesuffix(" · ")

    def _move_to(self, row: int) -> None:
        row = max(0, min(row, len(self.sheet or ()) - 1))
        if row != self._cursor:
            self._cursor, self._direction = row, 1 if row > self._cursor else -1
            self.redraw()
            self.post_message(self.Moved(self))

    def action_move(self, rows: int) -> None:
        self._move_to(self._cursor + rows)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 3, 1))

    def action_end(self, last: bool) -> None:
        self._move_to(last * len(self.sheet or ()))

    def action_follow(self) -> None:
        if self.sheet:
            self.post_message(self.Followed(self))

    def action_sort(self) -> None:
        """Through the figures, then the names, and back to the table's own order."""
        columns = sorted(
            (c for c, _, _ in self._layout(self.size.width - 2) if c.key != "rank"), key=lambda c: c.is_left
        )
        keys = [None, *(column.key for column in columns)]
        place = keys.index(self.arrangement.sort) if self.arrangement.sort in keys else 0
        self._sort_by(columns[place] if place < len(columns) else None)

    def _sort_by(self, column: Column | None) -> None:
        descending = column is not None and not column.is_left and column.key != "rank"
        self.rearrange(replace(self.arrangement, sort=column.key if column else None, descending=descending))

    def action_reverse(self) -> None:
        now = self.arrangement
        self.rearrange(replace(now, sort=now.sort or self.columns[0].key, descending=not now.descending))

    def on_resize(self) -> None:
        self._drawn_rows.clear()

    def on_click(self, event: events.Click) -> None:
        if event.y == 1:
            edge = 1
            for column, width, gap in self._layout(self.size.width - 2):
                if event.x < (edge := edge + width + gap):
                    return self.action_reverse() if column.key == self.arrangement.sort else self._sort_by(column)
        elif 1 < event.y < self.size.height - 1:
            self._move_to(self._top + event.y - 2)
            if event.chain == 2:
                self.action_follow()
        return None

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)


def _underlined(heading: str, gap: int) -> Line:
    """The line shows where a heading of several words ends."""
    before, words, after = heading.partition(heading.strip() or heading)
    return [(" " * gap + before, ""), (words, "bold underline" if words.strip() else ""), (after, "")]


def _cells(row: Row, layout: Layout) -> Line:
    spans: list[Span] = []
    for column, width, gap in layout:
        *parts, (last, style) = column.draw(row, width) if column.draw else [(column.show(row[column.key]), "")]
        left = width - sum(cell_len(text) for text, _ in parts)
        spans += [(" " * gap, ""), *parts, (fit(clean(last), left, not (column.is_left or parts)), style)]
    return spans
