import shlex

from driving import running
from recsure import ReadOptions
from recsure.models import KnnSettings
from recsure_tui.screens.page import Page

EVENTS = "user,item,event\n" + "a,x,view\na,x,view\na,x,buy\na,y,view\nb,x,view\nb,z,view\nc,y,return\n"


def facts(app):
    return dict(line.strip("│▸ ").split("│")[0].strip().rpartition("  ")[::2] for line in app.text.splitlines()[3:33])


async def test_events_are_counted_by_word_with_their_repeats(write):
    async with running(write(EVENTS), (200, 60), reading=ReadOptions(likes="buy", dislikes="return")) as app:
        await app.press("4")
        shown = {name.strip(): value for name, value in facts(app).items()}
        expected = {"event: view": "5", "event: buy": "1", "repeats": "2", "users with one click": "1"}
        assert expected.items() <= shown.items()
        assert "Of 7 events: 71% view" in app.text


async def test_clicks_show_nothing_about_stars(write):
    async with running(write("user,item\na,x\nb,x\nb,y\n"), (200, 60)) as app:
        await app.press("4")
        assert "Clicks per user" in app.text
        assert not any(word in app.text for word in (" mean", "spread", " min ", "% of ratings"))


async def test_enter_opens_an_item_and_the_command_gives_the_facts(cli, monkeypatch):
    opened = []
    monkeypatch.setattr(Page, "open_item", lambda page, item: opened.append(item))
    async with running(knn=KnnSettings(k=7)) as app:
        await app.press("4", "down", "enter")
        assert opened == [app.page.query_one("#items").sheet.frame["item"][1]]
        for _ in range(4):
            assert app.page.query_one("#first").figure.sentence
            assert all(mark in app.text for mark in ("┤", "┬", "→"))
            await app.press("c")
        await app.press("y")
    assert "--k=7" in app.app.clipboard
    assert "Findings" in cli("", *shlex.split(app.app.clipboard)[1:]).out
