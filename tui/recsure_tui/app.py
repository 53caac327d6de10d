"""The app: wires the screens to one session, and that to the memory."""

import asyncio
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.screen import Screen

from recsure import ReadOptions
from recsure.reporting.text import clean
from recsure_tui.memory.recall import Memory
from recsure_tui.opening import Opener
from recsure_tui.screens.dialogs import unless_guest_objects
from recsure_tui.screens.explore.page import Explore
from recsure_tui.screens.form import Form
from recsure_tui.screens.guidance import TABS
from recsure_tui.screens.item import ItemPage, Visit
from recsure_tui.screens.page import Page
from recsure_tui.session import Session
lazy from recsure_tui.screens.browser import Browser
lazy from recsure_tui.screens.compare.page import Compare
lazy from recsure_tui.screens.data.page import Data
lazy from recsure_tui.screens.reliability.page import Reliability

KEEP_EVERY = 1  # seconds between looks at where the user is; a guest's ratings are kept at once


class RecsureApp(App[str]):
    """Exits with the error, if the first file could not be read. With `offers_recent`, it asks what to open."""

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

    def __init__(self, session: Session, *, remembers: bool = False, offers_recent: bool = False) -> None:
        super().__init__(ansi_color=True)  # or NO_COLOR would turn the terminal's own colours into black
        self.session, self.animation_level, self._offers_recent = session, "none", offers_recent
        self._memory = Memory(lambda note: self.notify(clean(note), markup=False, timeout=15)) if remembers else None
        theme = self._memory and self._memory.theme()
        self.theme = self._kept_theme = theme if theme in self.available_themes else "ansi-dark"
        self.ansi_color = None  # from here on, as the theme says
        self._opener = Opener(self, session, self._memory, self._opened)
        self.tasks = self._opener.tasks
        self._item_page, self._pages = ItemPage(session, self._visit_user), dict[str, Page]()
        session.on_change, session.open, session.open_profile = (
            self._sync,
            self._opener.reopen,
            self._opener.open_profile,
        )
        session.open_item = lambda item: self._show_item([Visit(item)])
        for tab in TABS:
            self.add_mode(tab, partial(self._make_page, tab))

    def _make_page(self, tab: str) -> Page:
        """A launch imports only the first screen."""
        kinds = (Explore,) if tab == Explore.TAB else (Compare, Reliability, Data)
        return self._pages.setdefault(tab, next(kind for kind in kinds if tab == kind.TAB)(self.session))

    async def on_mount(self) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(32))  # no lane waits for another's thread
        session, recent = self.session, self._recent() if self._offers_recent else []
        session.doing = "" if recent else "Reading the ratings…"
        await self.switch_mode(TABS[0])
        self.install_screen(self._item_page, "item")
        if self._memory:
            self.set_interval(KEEP_EVERY, self._keep)

        def begin(data: str | None = None) -> None:
            self._opener.open(data or session.data, session.reading, session.profile)

        if recent:
            self.push_screen(Browser(recent), begin)
        else:
            self.screen.call_after_refresh(begin)

    def _recent(self) -> list[str]:
        return self._memory.recent() if self._memory else []

    def _sync(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, Page) and screen.is_mounted:
                screen.sync()
        for page in (*self._pages.values(), self._item_page):
            if not page.has_finished(self.session.other_way.get("ratings")):  # a second swap will want it again
                page.stop_if_outdated()
        self.session.is_guest_kept = self._memory is not None and self._memory.keep_guest(self.session)

    def _keep(self) -> None:
        if self._memory and self.session.ratings is not None:
            self._memory.keep_place(self.session, self.current_mode)
        if self._memory and self.theme != self._kept_theme:
            self._memory.keep_theme(theme := self.theme)
            self._kept_theme = theme

    def _opened(self, screen: str | None) -> None:
        self._keep()
        self.action_page(screen if screen and screen in TABS else self.current_mode)

    def _show_item(self, trail: list[Visit], tab: str | None = None) -> None:
        if tab and tab != self.current_mode:
            self.switch_mode(tab)
        self._item_page.TAB = self.current_mode
        self._item_page.follow(trail)
        if self._item_page not in self.screen_stack:
            self.push_screen(self._item_page)

    def _visit_user(self, user: str, trail: list[Visit]) -> None:
        explore, back = self._pages[Explore.TAB], partial(self._show_item, trail, self.current_mode)
        assert isinstance(explore, Explore)
        self.action_page(Explore.TAB)
        explore.sync()
        explore.visit(user, back)

    def action_reading_options(self) -> None:
        form = Form.of("Reading options", self.session.reading)
        self.push_screen(form, lambda new: self._opener.reopen(self.session.data, new) if new else None)

    def action_browse(self) -> None:
        self._keep()
        self.push_screen(Browser(self._recent()), lambda data: self._opener.open(data, ReadOptions()) if data else None)

    def action_swap(self) -> None:
        self._opener.swap()

    def action_page(self, page: str) -> None:
        while len(self.screen_stack) > 1 and isinstance(self.screen, Page):
            self.pop_screen()
        self.switch_mode(page)

    async def action_quit(self) -> None:
        self._keep()
        unless_guest_objects(self, self.session, self.exit)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for key, binding, node in screen.described_keys() if isinstance(screen, Page) else ():
            yield SystemCommand(binding.tooltip, f"Key: {key}", partial(self.run_action, binding.action, node))
        yield SystemCommand("Change the theme", "Light, dark, or the terminal's own colours", self.action_change_theme)
