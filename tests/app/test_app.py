"""The frame, and what must hold on all screens."""

import os
import random
import re
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

import recsure
from driving import Driver, running
from naive import random_frame
from recsure._runtime import work
from recsure_tui.app import RecsureApp
from recsure_tui.screens.page import Page
from recsure_tui.session import Session
from recsure_tui.widgets.panel import _end_of_change

SNAPSHOTS = Path(__file__).parent / "snapshots"
KEYS = "up down left right pagedown home end tab shift+tab enter enter escape escape backspace"
KEYS += " 1 2 3 4 0 / ? s S z y m o b t T r R v c a d p n f x u w"
ODD = {
    "one rating": "user,item,rating\na,x,3\n",
    "two strangers": "user,item,rating\n[/a],[b]x,1\n千,y,5\n",
    "no ratings": "user,item\na,x\nb,x\n",
    "two values": random_frame("two values", users=6, items=5).to_csv(index=False, header=False),
    "continuous": random_frame("continuous").to_csv(index=False),
}


async def test_the_frame_paints_before_the_data_is_read(monkeypatch):
    gate, load = threading.Event(), recsure.load
    monkeypatch.setattr(
        recsure, "load", lambda *data, **options: gate.wait(60) and load(*data, **options), raising=False
    )
    async with (app := RecsureApp(Session("sample:paper"))).run_test() as pilot:
        await pilot.pause()
        assert all(words in Driver(app, pilot).text for words in ("Neighbours", "Reading the ratings", "q quit"))
        gate.set()


async def test_a_bad_first_file_ends_the_app_with_its_message(write):
    async with (app := RecsureApp(Session(write("a,x,1\na,y,five\n")))).run_test() as pilot:
        await Driver(app, pilot).until(lambda: app.return_code)
    assert (app.return_code, "line 2" in app.return_value) == (2, True)


async def test_an_ambiguous_file_is_asked_about_with_a_preview(write):
    async with running(write("user,item,rating\nann,x,1\nann,y,5\nbo,x,3\nbo,y,55\n")) as app:
        assert all(words in app.text for words in ("Leave out 55", "ann         y"))
        await app.press("enter")
        assert str(app.session.ratings.scale) == "1:5"


async def test_open_swap_and_filter(write):
    async with running() as app:
        await app.type("O/nowhere.csv", "enter")
        assert "no such file" in app.text
        await app.press("escape")
        assert "Recommended for u1" in app.text
        await app.type("O" + write("a,x,1\na,y,5\nb,x,3\n"), "enter")
        assert "Recommended for a" in app.text
        await app.press("x")
        assert "Recommended for x" in app.text
        await app.press("4", "f", "2", "enter", "1")
        assert len(app.page.users.sheet) == 1


async def test_a_hidden_page_waits_for_the_page_in_view():
    gate, done = threading.Event(), []
    async with running() as app:
        hidden, asked = app.page, []
        must_wait = hidden.tasks._job.must_wait
        hidden.tasks._job = replace(hidden.tasks._job, must_wait=lambda: asked.append(True) or must_wait())
        await app.press("4")
        app.page.tasks.start("held", lambda: gate.wait(60), lambda _: done.append("in view"))
        hidden.tasks.start("waiting", work.checkpoint, lambda _: done.append("hidden"))
        await app.until(lambda: len(asked) > 3)  # it asks again and again, so it is waiting
        assert not done
        gate.set()
        await app.until(lambda: len(done) == 2)
    assert done == ["in view", "hidden"]


@pytest.mark.parametrize("tab", "1234")
async def test_help_and_palette_know_every_action(tab):
    async with running(size=(200, 90), line_up=("pop",)) as app:
        await app.press(tab)
        declared = [*type(app.page).BINDINGS, *Page.BINDINGS, *RecsureApp.BINDINGS]
        actions = {each.tooltip for each in declared if each.tooltip and app.page.check_action(each.action, ())}
        assert len(actions) > 12
        assert actions <= {command.title for command in app.app.get_system_commands(app.page)}
        await app.press("question_mark")
        assert all(action in app.text for action in actions if not action.startswith("Go to"))


async def test_the_mouse_and_zoom():
    async with running(line_up=()) as app:
        await app.pilot.click("#users", offset=(3, 4))
        await app.press("z")
        assert all(words in app.text for words in ("1 Explore", "q quit"))
        assert "Neighbours" not in app.text
        await app.press("z")
        assert "Recommended for u3" in app.text
        await app.pilot.click("#tabs", offset=(14, 0))
        await app.settle()
        assert app.page.TAB == "Compare"


@pytest.mark.parametrize("size", [(80, 24), (200, 60)], ids=["80x24", "200x60"])
@pytest.mark.parametrize("tab, name", list(enumerate(["explore", "compare", "reliability", "data"], 1)))
async def test_snapshot(tab, name, size, tmp_path, monkeypatch):
    """UPDATE_SNAPSHOTS=1 rewrites them."""
    monkeypatch.chdir(tmp_path)
    random_frame(users=40, items=30).to_csv("stars.csv", index=False)
    async with running("stars.csv", size) as app:
        await app.press(str(tab))
        path = SNAPSHOTS / f"{name}-{size[0]}x{size[1]}.txt"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            path.write_text(app.text, encoding="utf-8")
        assert app.text == path.read_text(encoding="utf-8")


@pytest.mark.parametrize("data", ODD)
async def test_random_keys_break_nothing(data, write):
    chance, crashes = random.Random(data + os.environ.get("KEY_SEED", "")), []
    async with running(write(ODD[data])) as app:
        for step in range(160):
            await app.tap(chance.choice(KEYS.split()) if step % 20 else "escape")
            if step % 40 == 20:
                await app.tap("escape", "escape", str(step // 40 + 1))
                await app.pilot.resize_terminal(*chance.choice([(80, 24), (20, 6), (130, 40), (61, 17)]))
                await app.drain()
            shown = app.text
            assert max(map(cell_len, shown.splitlines())) <= app.app.size.width
            crashes += [text for text in (*app.session.told, shown) if re.search(r"\wError", text)]
        await app.settle()
        assert app.app.is_running
    assert not crashes


SPANS = st.lists(st.tuples(st.text("a千 ", max_size=3), st.sampled_from(["", "bold"])), max_size=4)


@given(SPANS, SPANS, SPANS)
def test_what_is_not_sent_again_is_on_the_screen_already(old, new, shared):
    def cells(line):
        drawn = [(letter, style) for text, style in line for letter in text for _ in range(cell_len(letter))]
        return [*drawn, *[(" ", "")] * 20][:19]

    old, new = [*old, *shared], [*new, *shared]
    end = _end_of_change([*old, ("│", "")], [*new, ("│", "")], 20)
    assert cells(old)[end:] == cells(new)[end:]
