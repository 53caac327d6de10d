"""Driving the app in tests."""

import asyncio
import shlex
import sys
from contextlib import asynccontextmanager

from recsure_tui.app import RecsureApp
from recsure_tui.session import Session


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.session = app, pilot, app.session

    @property
    def page(self):
        return self.app.screen

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.page._compositor.render_strips()) + "\n"

    @property
    def notes(self):
        return [note.message for note in self.app._notifications]

    @property
    def _nodes(self):
        return [self.app, *(node for screen in self.app.screen_stack for node in screen.walk_children(with_self=True))]

    def is_busy(self):
        nodes = self._nodes
        is_working = any(node.tasks.is_busy() for node in nodes if hasattr(node, "tasks"))
        return is_working or any(getattr(node, "_settling", None) for node in nodes) or bool(self.session.doing)

    def _has_messages(self):
        page = self.page
        is_waiting = not page.is_mounted or page._callbacks or page._layout_required or self.app._resize_timer
        return is_waiting or any(node.message_queue_size for node in self._nodes)

    async def until(self, condition):
        async with asyncio.timeout(120):
            while not condition():
                await asyncio.sleep(0.01)

    async def drain(self):
        """Until every message is handled, whatever the workers are doing."""
        async with asyncio.timeout(120):
            await self.pilot.pause(0)
            while self._has_messages() and self.app.is_running:
                await self.pilot.pause(0.001)

    async def settle(self):
        """Until no worker has had anything to do for a few rounds of messages."""
        calm = 0
        while calm < 2:
            await self.drain()
            calm = 0 if self.is_busy() else calm + 1
            await self.until(lambda: not self.is_busy())

    async def command(self):
        """The arguments of the command that `y` copies."""
        await self.press("y", "escape")
        return shlex.split(self.app.clipboard)[1:]

    async def calibrated(self):
        await self.until(lambda: (self.page.panels.recommended.row or {}).get("low", 0) > 0)
        await self.settle()

    async def tap(self, *keys):
        """Without waiting for the workers."""
        for key in keys:
            await self.pilot.press(key)
            await self.drain()

    async def press(self, *keys):
        for key in keys:
            await self.tap(key)
            await self.settle()

    async def type(self, text, *keys):
        await self.tap(*text)
        await self.settle()
        await self.press(*keys)


@asynccontextmanager
async def running(data="sample:paper", size=(80, 24), *, page=None, remembers=False, offers_recent=False, **session):
    """With a `page`, the data opens there, so that Explore computes nothing."""
    app = RecsureApp(Session(data, **session), remembers=remembers, offers_recent=offers_recent)
    if page:
        app._opener._on_opened = lambda screen: app._opened(screen or page)
    app._capture_stdout, app._capture_stderr = sys.stdout, sys.stderr  # a test may run a command meanwhile
    async with app.run_test(size=size) as pilot:
        driver = Driver(app, pilot)
        await driver.settle()
        yield driver
