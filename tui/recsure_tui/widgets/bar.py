"""A line across the screen: the tabs, the status or the keys."""

from rich.cells import cell_len
from textual import events

from recsure.reporting.text import clean, fit
from recsure_tui.widgets.panel import Line, Painter


class Bar(Painter):
    """Spans on the left and on the right, which wins where they meet. A click on a span can run an action."""

    _shown: tuple[Line, Line] = (), ()
    _actions: dict[str, str] = {}

    def show(self, left: Line, right: Line = (), actions: dict[str, str] | None = None) -> None:
        self._actions = actions or {}
        if (left, right) != self._shown:
            self._shown = left, right
            self.refresh()

    def _spans(self) -> Line:
        left, right = ([(clean(text), style) for text, style in side] for side in self._shown)
        room, kept = self.size.width - sum(cell_len(text) for text, _ in right), []
        for text, style in left:
            kept.append((text if cell_len(text) <= room else fit(text, room), style))
            room -= cell_len(kept[-1][0])
        return [*kept, (" " * room, ""), *right]

    def spans(self, y: int) -> tuple[Line, Line]:
        return self._spans(), ()

    async def on_click(self, event: events.Click) -> None:
        edge = 0
        for text, _ in self._spans():
            if event.x < (edge := edge + cell_len(text)):
                if text in self._actions:
                    await self.app.run_action(self._actions[text], self.screen)
                return
