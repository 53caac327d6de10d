"""What a table shows: columns, and a DataFrame's rows in a chosen order. Sheets are made in workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

lazy from pandas import DataFrame

from recsure.reporting import described
from recsure.reporting.text import is_missing, plain
from recsure_tui.widgets.panel import Line
lazy from recsure.data import SearchIndex, id_order

type Row = dict[str, Any]


@dataclass(frozen=True)
class Column:
    """A column of the frame. A width of 0 takes the room that is left; `room` is the table width it needs to appear."""

    key: str
    label: str
    width: int = 0
    show: Callable[[Any], str] = plain
    help: str = ""
    room: int = 0
    draw: Callable[[Row, int], Line] | None = None  # for a cell that is more than one value in plain text
    is_text: bool = False

    @property
    def size(self) -> int:
        """The width, with room for the whole heading."""
        return self.width and max(self.width, len(self.label))

    @property
    def is_left(self) -> bool:
        return self.is_text or not self.width


def column(key: str, width: int = 0, **details: Any) -> Column:
    """A column with the label, format and meaning that it has in every report."""
    about = described(key)
    return replace(Column(key, about.label, width, about.show, about.meaning), **details)


def item_name(row: Row, key: str = "item") -> str:
    """The title, or else the id."""
    return plain(row[key if is_missing(row.get("title")) else "title"])


ITEM = Column("title", "item", draw=lambda row, width: [(item_name(row), "")])
USER = Column("user", "user", draw=lambda row, width: [(item_name(row, "user"), "")])


@dataclass(frozen=True)
class Arrangement:
    sort: str | None = None
    descending: bool = False
    search: str = ""


class Sheet:
    """`index` is that of an earlier sheet of the same frame."""

    def __init__(
        self, frame: DataFrame, arrangement: Arrangement, searched: Sequence[str] = (), index: SearchIndex | None = None
    ) -> None:
        self.source, self.arrangement = frame, arrangement
        self.index = index or (SearchIndex([frame[key] for key in searched if key in frame]) if searched else None)
        if self.index and arrangement.search:
            frame = frame.iloc[self.index.matching(arrangement.search)]
        if arrangement.sort in frame:
            frame = frame.sort_values(
                arrangement.sort, ascending=not arrangement.descending, kind="stable", key=_sort_key(frame)
            )
        self.frame = frame
        self._columns = {name: column.to_numpy() for name, column in frame.items()}

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, key: str) -> bool:
        return key in self._columns

    def row(self, number: int) -> Row:
        return {name: column.item(number) for name, column in self._columns.items()}

    def find(self, key: str, value: Any) -> int | None:
        found = (self._columns[key] == value).nonzero()[0]
        return int(found[0]) if len(found) else None


def _sort_key(frame: DataFrame) -> Callable[[Any], Any]:
    def key(column: Any) -> Any:
        if column.dtype.kind != "O":
            return column
        if column.name in ("user", "neighbour") and "title" in frame and "item" not in frame:
            return id_order(frame["title"].fillna(column))
        return id_order(column.fillna(frame["item"]) if column.name == "title" else column)

    return key
