"""Compare's table and words, which explain their own marks and take the room that they need."""

from textual.binding import Binding
from textual.geometry import Size

from recsure_tui.screens.compare.columns import short
from recsure_tui.widgets.prose import Prose
from recsure_tui.widgets.table import Table


class MarkedTable(Table):
    BINDINGS = [Binding("s", "sort", "sort", show=False, tooltip="Sort by the next column")]  # other keys matter more

    def footnote(self) -> str:
        row = self.row
        differs = (
            f" · * surely differs from {short(row['against'])[:16]}" if row and isinstance(row["against"], str) else ""
        )
        return f"↑↓ the better way · ★ best{differs} · {super().footnote()}" if row else super().footnote()


class Verdict(Prose):
    def show(self, *paragraphs: str | tuple[str, str]) -> None:
        super().show(*paragraphs)
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.content(width - 4)) + 2
