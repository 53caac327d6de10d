"""The app: wires the screens to one session, and opens files."""

import asyncio
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.screen import Screen

import recsure
from recsure import ReadOptions
from recsure.errors import AmbiguousInputError, describe
from recsure.reporting.text import clean, fit
from recsure_tui.screens.browser import Browser
from recsure_tui.screens.compare.page import Compare
from recsure_tui.screens.data.page import Data
from recsure_tui.screens.dialogs import Choice, unless_guest_objects
from recsure_tui.screens.explore.page import Explore
from recsure_tui.screens.form import Form
from recsure_tui.screens.guidance import TABS
from recsure_tui.screens.page import Page
from recsure_tui.screens.reliability.page import Reliability
from recsure_tui.session import Session
from recsure_tui.tasks import Tasks, in_words


class RecsureApp(App[str]):
    """Exits with the error, if the first file could not be read."""

    CSS_PATH = "app.tcss"
    TITLE = "recsure"
    BINDINGS = [
        *(
            Binding(str(n), f"page('{name}')", name, show=False, tooltip=f"Go to {name}")
            for n, name in enumerate(TABS, 1)
        ),
        Binding("O", "browse", "open", show=False, tooltip="Open another file, or a sample"),
        Binding("x", "swap", "swap", show=False, tooltip="Swap the user and item columns"),
        Binding("q", "quit", "quit", show=False, tooltip="Quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(ansi_color=True)  # or NO_COLOR would turn the terminal's own colours into black
        self.session, self.animation_level, self.theme = session, "none", "ansi-dark"
        self.ansi_color = None  # from here on, as the theme says
        self._pages: list[Page] = []
        self._notes: list[str] = []  # about the file that is being read
        self.tasks = Tasks(self, session.job, self._show_progress, self._notes.append)
        session.on_change, session.open = self._sync, self.open
        for page in (Explore, Compare, Reliability, Data):
            self.add_mode(page.TAB, partial(self._make_page, page))

    def _make_page(self, kind: type[Page]) -> Page:
        self._pages.append(kind(self.session))
        return self._pages[-1]

    async def on_mount(self) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(32))  # no lane waits for another's thread
        self.session.doing = "Reading the ratings…"
        await self.switch_mode(TABS[0])
        self.screen.call_after_refresh(self._read, self.session.data, self.session.reading)

    def _sync(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, Page) and screen.is_mounted:
                screen.sync()
        for page in self._pages:
            page.stop_if_outdated()

    def _show_progress(self) -> None:
        self.session.change(doing=self.tasks.progress.get("read", ""))

    def open(self, data: str, reading: ReadOptions) -> None:
        unless_guest_objects(self, self.session, partial(self._read, data, reading))

    def _read(self, data: str, reading: ReadOptions) -> None:
        """What is open stays so until the new ratings have arrived."""
        self._notes.clear()
        opened, failed = partial(self._opened, data, reading), partial(self._ask, data, reading)
        self.tasks.start("read", lambda: recsure.load(data, **reading.given), opened, failed)

    def _opened(self, data: str, reading: ReadOptions, ratings: recsure.Ratings) -> None:
        protocol = self.session.protocol
        if data != self.session.data:
            protocol = protocol.changed(test=None, relevant=None, anti_relevant=None)
        self.action_page(self.current_mode)
        self.session.change(
            data=data, reading=reading, ratings=ratings, protocol=protocol, guest={}, told=set(), doing=""
        )
        for note in self._notes:  # the tabs name the file already, and a key does what the option would
            note = note.removeprefix(f"{ratings.origin.facts['file']}: ")
            note = re.sub("give (--columns|`columns=`)", "x swaps users and items", note)
            self.notify(clean(in_words(note)), markup=False, timeout=8)

    def _ask(self, data: str, reading: ReadOptions, error: Exception) -> None:
        """Offer the readings of an ambiguous file. Any other fault in the first file ends the app."""

        def give_up() -> None:
            if self.session.ratings is None:
                self.exit(describe(error), 2)

        self.session.change(doing="")
        choices: dict[str, Callable[[], None]] = {}
        preview = ""
        if isinstance(error, AmbiguousInputError):
            choices = {words: partial(self._read, data, reading.changed(**to)) for words, to in error.choices.items()}
            preview = "\n".join(" ".join(fit(clean(cell), 11) for cell in row[:6]) for row in error.preview)
        elif self.session.ratings is None:
            give_up()
            return
        choices["Set the reading options…"] = partial(self._edit_reading, data, reading, give_up)
        dialog = Choice("How should this be read?", in_words(error), choices, preview)
        self.push_screen(dialog, lambda then: (then or give_up)())

    def _edit_reading(self, data: str, reading: ReadOptions, give_up: Callable[[], None] = lambda: None) -> None:
        self.push_screen(Form.of("Reading options", reading), lambda new: self.open(data, new) if new else give_up())

    def action_reading_options(self) -> None:
        self._edit_reading(self.session.data, self.session.reading)

    def action_browse(self) -> None:
        self.push_screen(Browser(), lambda data: self.open(data, ReadOptions()) if data else None)

    def action_swap(self) -> None:
        session = self.session
        if session.ratings and session.ratings.origin.swap:
            self.open(session.data, session.reading.changed(**session.ratings.origin.swap))

    def action_page(self, page: str) -> None:
        while len(self.screen_stack) > 1 and isinstance(self.screen, Page):
            self.pop_screen()
        self.switch_mode(page)

    async def action_quit(self) -> None:
        unless_guest_objects(self, self.session, self.exit)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for key, binding, node in screen.described_keys() if isinstance(screen, Page) else ():
            yield SystemCommand(binding.tooltip, f"Key: {key}", partial(self.run_action, binding.action, node))
        yield SystemCommand("Change the theme", "Light, dark, or the terminal's own colours", self.action_change_theme)
