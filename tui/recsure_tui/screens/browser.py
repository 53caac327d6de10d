"""Choosing another file, folder or sample."""

from collections.abc import Sequence
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input, OptionList

from recsure_tui.screens.dialogs import Dialog, literal
from recsure_tui.tasks import Tasks

SAMPLES = {"sample:films (synthetic)": "sample:films", "sample:paper (the paper's nine users)": "sample:paper"}
MOST_LISTED = 500


def listing(typed: str, recent: Sequence[str]) -> dict[str, str]:
    """What to show for a half-typed path, and what choosing it means. A folder to enter ends in a slash."""
    folder, slash, start = typed.rpartition("/")
    folder += slash
    found = {f"{Path(data).name} (recent, in {Path(data).parent})": data for data in recent if not typed}
    found |= {label: name for label, name in SAMPLES.items() if name.startswith(typed)}
    try:
        place = Path(folder).expanduser().resolve()
        paths = [path for path in place.iterdir() if path.name.lower().startswith(start.lower())]
        paths = [path for path in paths if start or not path.name.startswith(".")]
        names = sorted(
            (path.name + "/" * path.is_dir() for path in paths), key=lambda name: (name[-1] != "/", name.lower())
        )
    except OSError, ValueError, RuntimeError:
        return found
    if not start:
        found |= {"(this folder, as one data set)": str(place), "../": f"{place.parent}/".replace("//", "/")}
    return found | {name: folder + name for name in names[:MOST_LISTED]}


class Browser(Dialog[str]):
    BINDINGS = [Binding("down", "move('cursor_down')", show=False), Binding("up", "move('cursor_up')", show=False)]

    def __init__(self, recent: Sequence[str]) -> None:
        super().__init__()
        self._recent = recent
        self._path = Input(placeholder="Type a path, or choose with ↑ ↓", compact=True, select_on_focus=False)
        self._path.cursor_blink = False
        self._list = OptionList(compact=True)
        self._list.can_focus = False
        self._listed: tuple[str | None, list[str]] = None, []
        self.tasks = Tasks(self)

    def compose(self) -> ComposeResult:
        box = Vertical(self._path, self._list, classes="dialog")
        box.border_title, box.border_subtitle = "Open", "enter open · esc cancel"
        yield box

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        typed = self._path.value

        def show(found: dict[str, str]) -> None:
            self._listed = typed, list(found.values())
            self._list.set_options(map(literal, found))
            self._list.highlighted = self._listed[1].index(typed) if typed in self._listed[1] else 0

        self.tasks.start("list", lambda: listing(typed, self._recent), show)

    async def action_move(self, action: str) -> None:
        await self._list.run_action(action)

    def on_input_submitted(self) -> None:
        if self._listed[0] == self._path.value and self._list.highlighted is not None:
            self._list.action_select()
        else:
            self.answer(self._path.value or None)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        chosen = self._listed[1][event.option_index]
        if chosen.endswith("/"):
            self._path.value = chosen
            self._path.action_end()
        else:
            self.answer(chosen)
