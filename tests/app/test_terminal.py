"""The app as a process on a real terminal."""

import os
import re
import signal
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pytest

from terminal import Terminal

RECSURE = [sys.executable, "-m", "recsure_tui"]


def test_ratings_from_a_pipe_and_keys_from_the_terminal(write):
    with open(write("user,item,rating\na,x,1\nb,x,5\n")) as ratings, Terminal([*RECSURE, "-"], stdin=ratings) as app:  # noqa: PTH123
        app.until("Recommended for a")
        app.send("j")
        app.until("Recommended for b")
        app.send("y")
        assert b"\x1b]52;c;" in app.until("clipboard")


@pytest.mark.parametrize("key", ["q", "\x03"])
def test_quitting_during_compilation_restores_the_terminal(key, tmp_path):
    with Terminal([*RECSURE, "sample:paper"], NUMBA_CACHE_DIR=str(tmp_path)) as app:
        app.until("Compiling for this machine")
        app.send(key)
        app.until("\x1b[?1049l", "\x1b[?25h")
        assert app.process.wait(30) == 0
        assert termios.tcgetattr(app.master)[3] & termios.ECHO


def test_a_dropped_connection_ends_the_process():
    with Terminal([*RECSURE, "sample:films"]) as app:
        app.until("Recommended for 1")
        os.close(app.master)
        assert app.process.wait(30) != 0


def test_a_dropped_connection_ends_it_under_a_parent_that_passes_no_signal_on():
    """As make does, which waits for its children."""
    with Terminal(["sh", "-c", 'trap : HUP; "$@"; exit $?', "sh", *RECSURE, "sample:films"]) as app:
        app.until("Recommended for 1")
        os.close(app.master)
        try:
            assert app.process.wait(30) == 128 + signal.SIGHUP
        finally:
            with suppress(ProcessLookupError):
                os.killpg(app.process.pid, signal.SIGKILL)


@pytest.mark.parametrize(("options", "is_kept"), [([], True), (["--no-cache"], False)])
def test_the_medians_are_kept_and_each_screen_loads_when_asked_for(options, is_kept):
    with Terminal([*RECSURE, "sample:films", *options]) as app:
        app.until("Recommended for 1")
        assert Path(os.environ["XDG_CACHE_HOME"], "recsure/medians").exists() == is_kept
        for key, mark in (("4", "density"), ("3", "tracks error"), ("2", "Overview")):
            app.send(key)
            app.until(mark)


def test_the_parts_of_numpy_that_are_put_off_load_when_used():
    script = """
import sys, recsure_tui.startup
recsure_tui.startup.put_off_unused_imports()
import scipy.sparse
print("unittest" in sys.modules)
from numpy.testing import assert_equal
assert_equal(1, 1)
print("unittest" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "True"]


def test_the_parts_of_scipy_that_scikit_learn_puts_off_load_when_used():
    script = """
import sys, recsure_tui.startup
recsure_tui.startup.put_off_unused_imports()
from sklearn.ensemble import HistGradientBoostingRegressor
x, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
HistGradientBoostingRegressor(max_iter=1).fit(x, y)
print("scipy.stats" in sys.modules, "scipy.optimize" in sys.modules)
from sklearn.linear_model import LogisticRegression
print(LogisticRegression().fit(x, y).score(x, y), "scipy.optimize" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "False",
        "False",
        "1.0",
        "True",
    ]


def test_a_missing_file_gives_one_message_and_status_2():
    with Terminal([*RECSURE, "nowhere.csv"]) as app:
        assert b"Traceback" not in app.until("recsure: nowhere.csv: no such file")
        assert app.process.wait(30) == 2


def test_idle_is_silent_and_no_color_is_colourless():
    with Terminal([*RECSURE, "sample:paper", "--test", "nowhere.csv"], NO_COLOR="1") as app:
        drawn = app.until("Not tested", "Too little data") + app.drain()
        codes = {code for codes in re.findall(rb"\x1b\[([\d;]*)m", drawn) for code in codes.split(b";")}
        assert codes <= {b"", b"0", b"1", b"2", b"4", b"7", b"39", b"49"}
        app.send("o")
        app.until("min-overlap")
        app.drain()
        assert app.read(1.2) == b""
