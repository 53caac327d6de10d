"""What every full screen has: workers that follow the session, a status line, and the common keys."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import Screen
from textual.widgets import Input

from recsure.reporting.text import clean
from recsure_tui.screens import guidance
from recsure_tui.screens.dialogs import Dialog, Reading
from recsure_tui.screens.exporting import Export, ask_to_export
from recsure_tui.screens.guidance import Key
from recsure_tui.session import Session
from recsure_tui.tasks import Tasks, in_words
from recsure_tui.widgets.bar import Bar
from recsure_tui.widgets.panel import ACCENT, Panel
from recsure_tui.widgets.sheet import Column
from recsure_tui.widgets.table import Table
lazy from recsure import Ratings


class Page(Screen[None]):
    """A page is restarted whenever it is in view and its `inputs` have changed."""

    BINDINGS = [
        Binding("slash", "search", "search", key_display="/", tooltip="Search the table"),
        Binding("escape", "back", show=False),
        Binding("z", "zoom", "zoom", show=False, tooltip="Maximise the panel, or restore it"),
        Binding("e", "export", "export", show=False, tooltip="Export the table, or the screen"),
        Binding("y", "command", "command", show=False, tooltip="Show and copy the command that gives this"),
        Binding("question_mark", "help", "help", show=False, key_display="?", tooltip="Explain this screen"),
    ]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]
    AUTO_FOCUS = "Table"
    ALLOW_IN_MAXIMIZED_VIEW = "#tabs, #foot"
    TAB: str
    ABOUT: ClassVar[str]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.status = session, list[tuple[str, str]]()
        self.tasks = Tasks(self, replace(session.job, must_wait=self._is_in_the_way), self.show_status, self.note)
        self._tabs, self._status, self._keys = Bar(id="tabs"), Bar(id="status"), Bar(id="keys")
        self._search = Input(id="search", placeholder="Type to search. Enter keeps it, Esc clears it.", compact=True)
        self._search.cursor_blink = False
        self._inputs: tuple[Any, ...] | None = None
        self._searched: Table | None = None

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield from self.body()
        yield Vertical(self._status, self._search, self._keys, id="foot")

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def inputs(self) -> tuple[Any, ...]:
        """What the results depend on, besides the ratings."""
        return ()

    def start(self, ratings: Ratings) -> None:
        """Set the workers going."""
        raise NotImplementedError

    def command(self) -> list[str]:
        """The arguments of the command that gives what is on the screen."""
        raise NotImplementedError

    def clear(self) -> None:
        """Forget the results of other ratings."""
        for table in self.query(Table):
            table.arrangement = replace(table.arrangement, search="")
            table.show(None)

    def stop_if_outdated(self) -> None:
        if self._inputs and self._inputs != (self.session.ratings, *self.inputs()):
            self.tasks.cancel()
            if self._inputs[0] is not self.session.ratings:
                self.clear()
            self._inputs, self.status = None, []

    def has_finished(self, ratings: Ratings | None) -> bool:
        """Whether it holds results for these ratings, and has no work left."""
        return self._inputs is not None and self._inputs[0] is ratings and not self.tasks.is_busy()

    def sync(self) -> None:
        self.stop_if_outdated()
        if self._inputs is None and self.session.ratings is not None:
            self._inputs = self.session.ratings, *self.inputs()
            self.start(self.session.ratings)
        self._show_tabs()
        self.show_status()

    def forget_inputs(self) -> None:
        """Start again when next in view."""
        self._inputs = (self.session.ratings, None)

    def _is_in_the_way(self) -> bool:
        """Workers ask this: those of a hidden page leave the cores to the page in view, while that has work."""
        front = self.session.front
        return front is not None and front is not self.tasks and front.is_busy()

    def on_screen_resume(self) -> None:
        self.session.front = self.tasks
        self.sync()
        self.show_keys()

    def on_resize(self) -> None:
        self._show_tabs()
        self.show_keys()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Panel):
            self._close_search()
        self.show_keys()

    def note(self, message: str) -> None:
        if message not in self.session.told:
            self.session.told.add(message)
            self.notify(clean(in_words(message)), markup=False, timeout=8)

    def ask[T](self, dialog: Dialog[T], then: Callable[[T], None]) -> None:
        """`then` gets the answer, unless the dialog is cancelled."""
        self.app.push_screen(dialog, lambda answer: None if answer is None else then(answer))

    def open_item(self, item: str) -> None:
        """Go to the page of the item with this id."""
        self.session.open_item(item)

    def set_status(self, *spans: tuple[str, str]) -> None:
        self.status = list(spans)
        self.show_status()

    def show_status(self) -> None:
        doing = self.session.doing or next(reversed(self.tasks.progress.values()), "")
        is_cramped = len(doing) + sum(len(text) for text, _ in self.status) + 4 > self.size.width
        if self.status and is_cramped and not self.session.doing:
            doing = doing.rpartition(" ")[2] if doing.endswith("%") else "…" * bool(doing)
        self._status.show([(" ", ""), *self.status], [(f" {doing} " if doing else "", ACCENT)])

    def _show_tabs(self) -> None:
        guidance.show_tabs(self._tabs, self.size.width, self.TAB, self.session)

    def described_keys(self) -> list[Key]:
        keys: dict[str, Key] = {}
        for node, binding, _, _ in self.active_bindings.values():
            if binding.tooltip and binding.key != "ctrl+q" and not binding.system:
                keys.setdefault(binding.action, Key(self.app.get_key_display(binding), binding, node))
        return list(keys.values())

    def show_keys(self) -> None:
        guidance.show_keys(self._keys, self.size.width, self.described_keys())

    def action_search(self) -> None:
        tables = [self.focused, *self.query(Table)]
        self._searched = next((each for each in tables if isinstance(each, Table) and self.can_search(each)), None)
        if self._searched:
            with self._search.prevent(Input.Changed):
                self._search.value = self._searched.arrangement.search
            self.add_class("-searching")
            self.set_focus(self._search)

    def can_search(self, table: Table) -> bool:
        return bool(table.searched)

    def search(self, table: Table, text: str) -> None:
        table.search(text)

    @on(Input.Changed, "#search")
    def _typed(self, event: Input.Changed) -> None:
        if self._searched:
            self.search(self._searched, event.value)

    @on(Input.Submitted, "#search")
    def _close_search(self) -> None:
        if self.has_class("-searching"):
            if self.focused is self._search:
                self.set_focus(self._searched)
            self.remove_class("-searching")

    def action_back(self) -> None:
        self.app.clear_notifications()
        table = self._searched if self.focused is self._search else self.focused
        if isinstance(table, Table) and (table.arrangement.search or self.focused is self._search):
            self._close_search()
            self.search(table, "")
        else:
            self.go_back()

    def go_back(self) -> None:
        """Esc, with no search to clear."""

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
        elif isinstance(self.focused, Panel):
            self.maximize(self.focused, container=False)

    def action_export(self) -> None:
        ask_to_export(self, self.session, self.tasks, self.export())

    def export(self) -> Export:
        """The focused table, or else the first."""
        return Export.of(next((each for each in (self.focused, *self.query(Table)) if isinstance(each, Table)), None))

    def action_command(self) -> None:
        command = self.session.command_line(self.command())
        self.app.copy_to_clipboard(command)
        sent = "Sent to the clipboard, if your terminal allows it."
        self.app.push_screen(Reading("The same as a command", (command, "bold"), "", sent))

    def action_help(self) -> None:
        self.app.push_screen(guidance.help_page(self.TAB, self.ABOUT, self.described_keys(), self.all_columns()))

    def all_columns(self) -> list[Column]:
        return [column for table in self.query(Table) for column in table.columns]
