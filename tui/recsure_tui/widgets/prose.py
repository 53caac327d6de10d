"""A panel of running text."""

from collections.abc import Sequence

from textual.binding import Binding

from recsure_tui.widgets.panel import Line, Panel, wrapped


class Prose(Panel, can_focus=True):
    BINDINGS = [
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("pagedown,space", "move(10)", show=False),
        Binding("pageup", "move(-10)", show=False),
    ]
    _paragraphs: Sequence[tuple[str, str]] = ()
    _top = _hidden = 0

    def show(self, *paragraphs: str | tuple[str, str]) -> None:
        """Each is text, or text and a style."""
        self._paragraphs = [(each, "") if isinstance(each, str) else each for each in paragraphs]
        self._top = 0
        self.redraw()

    def content(self, width: int) -> Sequence[Line]:
        return [line for text, style in self._paragraphs for line in wrapped(text, width, style) or [()]]

    def lines(self, width: int, height: int) -> Sequence[Line]:
        lines = self.content(width - 2)
        self._top = max(0, min(self._top, len(lines) - height))
        self._hidden = len(lines) - height - self._top
        return [[(" ", ""), *line] for line in lines[self._top :]]

    def footnote(self) -> str:
        return "↓ more" if self._hidden > 0 else ""

    def action_move(self, lines: int) -> None:
        self._top += lines
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)
