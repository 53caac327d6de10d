"""The app and the commands, as processes on a pseudo-terminal of 120×40."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from recsure._runtime.jit import cache_root

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from terminal import Terminal

RECSURE = [str(Path(sys.executable).with_name("recsure"))]
REPEATS = 5
KEY_REPEAT = 1 / 30  # seconds, as a keyboard sends a held key

STOCK_TABLE = """
from textual.app import App
from textual.widgets import DataTable

class Stock(App):
    BINDINGS, user = [("j", "refill")], 0

    def compose(self):
        yield DataTable()

    def on_mount(self):
        self.query_one(DataTable).add_columns("item", "prediction", "reliability", "raters")
        self.action_refill()

    def action_refill(self):
        self.user += 1
        rows = [(f"Item {n} for {self.user} ", f"{n / self.user:.2f}", f"{n / 99:.2f}", n) for n in range(100)]
        self.query_one(DataTable).clear().add_rows(rows)

Stock().run()
"""


@contextmanager
def terminal_for(command: list[str], **environment: str) -> Iterator[Terminal]:
    """The app has its memory, as it does for a user, but an empty one."""
    with tempfile.TemporaryDirectory() as empty, Terminal(command, XDG_STATE_HOME=empty, **environment) as terminal:
        yield terminal


def seconds_until(command: list[str], text: str, repeats: int = REPEATS, **environment: str) -> float:
    def once() -> float:
        start = time.perf_counter()
        with terminal_for(command, **environment) as terminal:
            terminal.until(text)
            return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def seconds_until_still(command: list[str]) -> float:
    """For a program that shows its progress until it is done. VisiData can be silent for over two seconds."""
    start = end = time.perf_counter()
    with Terminal(command) as terminal:
        while terminal.read(6):
            end = time.perf_counter()
    return end - start


def seconds_of(command: list[str], repeats: int = REPEATS) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL)
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def launches(data: Path) -> tuple[float, ...]:
    """To the first recommendations: with empty caches; with kernels, on data that is new; and on that data again."""
    with tempfile.TemporaryDirectory() as folder:
        caches = (f"{folder}/first", f"{folder}/first"), *[(str(cache_root()), f"{folder}/later")] * 2
        return tuple(
            seconds_until([*RECSURE, str(data)], "Recommended for 1 ", 1, NUMBA_CACHE_DIR=kernels, XDG_CACHE_HOME=rest)
            for kernels, rest in caches
        )


def moves(terminal: Terminal, *marks: str, count: int = 100) -> tuple[float, float]:
    """The 95th percentile of the time from a key to the marks of every panel, and the most bytes for one move."""
    seconds, sizes = [], []
    for user in range(2, count + 2):
        start = time.perf_counter()
        terminal.send("j")
        data = terminal.until(*(mark.format(user) for mark in marks))
        seconds.append(time.perf_counter() - start)
        sizes.append(len(data + terminal.drain(0.4 if user % 10 == 0 else 0.05)))  # now and then, let it settle
    return float(np.quantile(seconds, 0.95)), max(sizes)


def stock_moves() -> float:
    with Terminal([sys.executable, "-c", STOCK_TABLE]) as terminal:
        terminal.until("Item 30 for 1 ")
        terminal.drain()
        return moves(terminal, "Item 30 for {} ")[0]


def answers(terminal: Terminal, key: str, marks: list[str], then: tuple[str, ...] = ()) -> float:
    """The 95th percentile of the time from a key to each mark in turn. The keys of `then` follow each."""
    seconds = []
    for mark in marks:
        start = time.perf_counter()
        terminal.send(key)
        terminal.until(mark)
        seconds.append(time.perf_counter() - start)
        for each in then:
            terminal.send(each)
            terminal.drain(0.1)
        terminal.drain(0.3)
    return float(np.quantile(seconds, 0.95))


def following(terminal: Terminal) -> dict[str, float]:
    """Opening an item until its similar items show, and a guest's rating until the lists have followed it."""
    terminal.send("\r")
    terminal.drain()
    opening = answers(terminal, "\r", [" 1 of 100 "] * 40, then=("\x1b[27u", "j"))  # an Esc that needs no pause
    terminal.send("t")
    terminal.until("Rate these: ")
    terminal.send("1")
    terminal.drain()
    return {"item": opening, "rating": answers(terminal, "4", [f" of {count} " for count in range(2, 42)])}


def explore(data: Path) -> dict[str, float]:
    with terminal_for([*RECSURE, str(data)]) as terminal:
        terminal.until("80% range")
        terminal.drain()
        latency, size = moves(terminal, "Recommended for {} ", "Neighbours of {} ", "Rated by {} ")
        for _ in range(150):
            terminal.drain(0)
            time.sleep(KEY_REPEAT)
            terminal.send("j")
        start = time.perf_counter()
        terminal.until("Rated by 251 ")
        behind = time.perf_counter() - start
        terminal.drain(1)
        idle = len(terminal.read(3))
        return {"latency": latency, "bytes": size, "behind": behind, "idle": idle, **following(terminal)}


def seconds_to_end(data: Path, key: str | None) -> float:
    """From a key, or a dropped connection, in the middle of a comparison."""
    with terminal_for([*RECSURE, str(data), "--no-cache"]) as terminal:
        terminal.until("Recommended for")
        terminal.send("2")
        terminal.until("3 of 6 done")
        start = time.perf_counter()
        terminal.send(key) if key else os.close(terminal.master)
        while terminal.process.poll() is None:
            terminal.read(0.005)
        return time.perf_counter() - start
