"""What the app remembers, and the files in which it does."""

import json
import os
import shutil
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from driving import running
from recsure import ReadOptions
from recsure.models import KnnSettings
from recsure_tui.memory.store import GUESTS, Store, name_for
from terminal import Terminal

DOUBTFUL = "user,item,rating\nann,x,1\nann,y,5\nbo,x,3\nbo,y,55\nbo,z,2\n"


@pytest.fixture
def folder():
    return Path(os.environ["XDG_STATE_HOME"]) / "recsure"


@pytest.fixture
def version_1(folder):
    shutil.copytree(Path(__file__).parent / "memory-1", folder)
    return folder / f"{name_for('sample:paper')}.guests.json"


def stored(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


async def test_a_kept_sample_of_version_1_opens(version_1):
    async with running(remembers=True) as app:
        session = app.session
        assert (app.page.TAB, app.app.theme, session.line_up) == ("Data", "textual-light", ("knn", "pop"))
        assert (session.knn.k, session.protocol.at, session.guest) == (3, (3, 5), {"i1": 1, "i14": 5})
        assert any("--k=3" in note and "--fresh" in note for note in app.notes)
        await app.press("1")
        assert all(words in app.text for words in ("ub:k=2 for u4", "pop for u4", "msd k=3"))


async def test_comes_back_where_it_was_left(write, folder):
    data = write(DOUBTFUL)
    async with running(data, remembers=True) as app:
        await app.press("enter", "down", "o", "down", "7", "enter", "t", "4", "t", "4")
        app.session.line_up, app.app.theme, guest = ("pop",), "nord", app.session.guest
        await app.press("q")
        assert not app.app.is_running
    async with running(remembers=True, offers_recent=True) as app:
        assert "data.csv (recent" in app.text
        await app.press("enter")
        assert (app.page.TAB, app.app.theme, app.session.line_up) == ("Data", "nord", ("pop",))
        assert (str(app.session.ratings.scale), app.session.knn.k, app.session.guest) == ("1:5", 7, guest)
        await app.press("1")
        assert "Recommended for bo" in app.text
        await app.type("Osample:paper", "enter")
        assert (app.session.guest, app.session.line_up) == ({}, None)
    assert len(guest) == 1
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (folder, *folder.iterdir()))


@pytest.mark.parametrize(
    "given, expected",
    [
        ({"knn": KnnSettings(k=5)}, ("msd", 5, "ratings")),
        ({"knn": KnnSettings(preset="paper")}, ("pearson", 500, "ratings")),
        ({"reading": ReadOptions(clicks=True)}, ("msd", 3, "clicks")),
    ],
)
async def test_the_command_line_wins(given, expected, version_1):
    async with running(remembers=True, **given) as app:
        assert (app.session.knn.similarity, app.session.knn.k, app.session.ratings.feedback) == expected


async def test_a_file_that_has_changed_is_read_afresh(write):
    async with running(write("a,x,1\nb,x,5\n"), remembers=True, reading=ReadOptions(scale="1:5")) as app:
        await app.press("q")
    async with running(write("a,x,1\nb,x,9\nb,y,4\n"), remembers=True) as app:
        assert app.session.ratings.scale.high == 9
        assert any("could not be read as last time" in note for note in app.notes)


def test_fresh_and_commands_leave_the_memory_alone(version_1, folder, cli):
    before = stored(folder)
    assert len(cli("neighbours sample:paper --user u1 --format csv").rows) > 3
    with Terminal([sys.executable, "-m", "recsure_tui", "sample:paper", "--fresh"]) as app:
        app.until("Recommended for u1")
        app.send("jq")
        assert app.process.wait(30) == 0
    assert stored(folder) == before


async def test_a_guest_survives_a_killed_process():
    with Terminal([sys.executable, "-m", "recsure_tui", "sample:paper"]) as app:
        app.until("Recommended for u1")
        app.send("t")
        app.until("Rate these: 1–5")
        app.send("4")
        app.until("Because you")
    async with running(remembers=True) as app:
        assert list(app.session.guest.values()) == [4]


async def test_two_apps_keep_each_others_ratings(version_1):
    async with running(remembers=True) as first:
        async with running(remembers=True) as second:
            second.session.change(guest={"i14": 5, "i2": 2})
        first.session.change(guest={"i1": 1, "i14": 5, "i3": 3})
    assert json.loads(version_1.read_text())["guests"] == {"ratings": {"i14": 5, "i2": 2, "i3": 3}}


def test_writers_take_turns(tmp_path):
    def add(item):
        store = Store(tmp_path / "guests.json", GUESTS, pytest.fail)
        return store.update(lambda kept: {"guests": {"": kept.get("guests", {}).get("", {}) | {str(item): 1}}})

    with ThreadPoolExecutor(3) as pool:
        assert max(len(fields["guests"][""]) for fields in pool.map(add, range(30))) == 30


async def test_each_way_of_reading_and_each_profile_has_its_own_guest(version_1, write):
    profile = write("item,rating\ni2,4\ni3,1\n", "mine.csv")
    async with running(remembers=True, profile=profile) as app:
        assert (app.session.guest, "for the guest" in app.text) == ({"i2": 4, "i3": 1}, True)
        app.session.change(guest={"i2": 4, "i4": 5})
        await app.press("x")
        assert app.session.guest == {}
        await app.press("x", "q")
    async with running(remembers=True) as app:
        assert app.session.guest == {"i2": 4, "i4": 5}
        await app.press("P", "backspace", "enter")
        assert app.session.guest == {"i1": 1, "i14": 5}


@pytest.mark.parametrize("damage", [b"", b'{"version": 1, "gue', b"\xff\xfe\x00", b'{"version": 1, "guests": [3]}'])
async def test_a_damaged_file_is_set_aside(damage, version_1, folder):
    version_1.write_bytes(damage)
    async with running(remembers=True) as app:
        assert any("set aside" in note for note in app.notes)
        app.session.change(guest={"i2": 2})
    assert [path.read_bytes() for path in folder.glob("*.damaged-*")] == [damage]
    assert json.loads(version_1.read_text())["guests"] == {"ratings": {"i2": 2}}


async def test_a_later_version_is_left_alone_and_quitting_warns(version_1):
    version_1.write_text('{"version": 2}')
    async with running(remembers=True) as app:
        await app.press("1", "t", "5", "q")
        assert "1 rating would be lost" in app.text
        assert any("later version" in note for note in app.notes)
    assert version_1.read_text() == '{"version": 2}'
