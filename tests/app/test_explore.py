import shlex
import threading
from pathlib import Path

import pandas as pd
import pytest

import recsure
from driving import running
from recsure.evaluation import Protocol
from recsure.models.knn.settings import KnnSettings
from recsure.reporting.text import chance
from recsure_tui.screens.explore.panels import UserPanels

EXAMPLE = KnnSettings(preset="paper", k=3)


def listed(app):
    return list(app.page.panels.recommended.sheet.frame["item"])


def test_a_chance_is_never_rounded_to_a_certainty():
    values = 0, 0.0049, 0.0051, 0.5, 0.994, 0.996, 1, float("nan"), None
    assert list(map(chance, values)) == ["<1%", "<1%", "1%", "50%", "99%", ">99%", ">99%", "", ""]
    assert [chance(value, 1) for value in (0.0004, 0.004, 0.9996)] == ["<0.1%", "0.4%", ">99.9%"]


async def test_shows_the_papers_example_and_why():
    async with running(knn=EXAMPLE) as app:
        assert all(
            words in app.text
            for words in ("Recommended for u1", "3.75  0.70", "0.921", "neighbours +1.00", "3 neighbours")
        )
        await app.press("enter", "down")
        assert all(words in app.text for words in ("Why i6", "1 neighbour rated"))
        assert list(app.page.panels.neighbours.sheet.frame.gave.fillna(0)) == [5, 0, 0]


async def test_the_next_user_is_ready_before_the_key_and_never_outdated():
    async with running(knn=EXAMPLE) as app:
        await app.press("down")
        ahead = app.page._ahead
        await app.press("down")
        assert app.page.panels.view is ahead
        assert "Recommended for u3" in app.text
        await app.press("b", "down")  # other predictions, so what was made ready no longer holds
        expected = app.page.session.fitted[0].pipeline.recommend("u4", 500)
        assert list(app.page.panels.recommended.sheet.frame.prediction) == list(expected.prediction) != []
        await app.press("up")
        assert "Recommended for u3" in app.text


async def test_enter_follows_a_neighbour_and_escape_comes_back():
    async with running(knn=EXAMPLE) as app:
        await app.press("tab", "tab", "down", "enter")
        assert "Neighbours of u8" in app.text
        await app.press("escape")
        assert "Neighbours of u1" in app.text
        assert app.page.panels.neighbours.selected == "u8"


async def test_search_and_sort_users():
    async with running("sample:films") as app:
        await app.type("/19", "enter")
        assert "Recommended for 19 " in app.text
        assert len(app.page.users.sheet) == sum("19" in str(user) for user in range(1, 701))
        await app.press("escape")
        assert (len(app.page.users.sheet), app.page.users.selected) == (700, "19")
        await app.press("s")
        assert app.page.users.row["ratings"] == app.session.ratings.by_user.counts.max()
        await app.press("s", "S")
        assert app.page.users.selected == "700"


async def test_sort_filter_and_search_recommendations():
    async with running(knn=EXAMPLE) as app:
        await app.press("enter", "s")
        assert listed(app) == ["i6", "i3", "i9"]
        await app.type("m0.5", "enter")
        assert listed(app) == ["i3"]
        await app.type("/i14")
        assert "(rated 5) i14" in app.text


async def test_options_change_in_place_and_bad_ones_keep_the_form_open():
    async with running() as app:
        await app.press("down", "o", "left", "down")
        await app.type("0", "enter")
        assert "at least 1" in app.text
        await app.press("backspace", "2", "enter")
        assert "jaccard k=2" in app.text
        assert app.page.panels.neighbours.sheet.source.iloc[:, :3].equals(
            recsure.UserKNN(similarity="jaccard", k=2).fit(app.session.ratings).neighbours("u2")
        )


async def test_another_ranker_orders_the_list(few_films):
    async with running(few_films) as app:
        films = app.session.ratings
        await app.type("Rpop", "enter")
        counts = films.item_counts[[films.items.number(item) for item in listed(app)]]
        assert "· pop" in app.text
        assert list(counts) == sorted(counts, reverse=True)


async def test_a_spec_of_knn_changes_the_header_and_the_status(few_films):
    async with running(few_films) as app:
        await app.type("Rknn:k=3", "enter")
        assert " k=3 " in app.text.splitlines()[0] + " "
        assert f"MAE {recsure.compare(few_films, 'knn:k=3').mae[0]:.3f}" in app.text
        assert len(app.page.panels.neighbours.sheet) == 3


async def test_the_chances_follow_the_thresholds(few_films):
    async with running(few_films, protocol=Protocol(relevant=5, anti_relevant=3)) as app:
        await app.calibrated()
        films, shown = app.session.ratings, list(app.page.panels.recommended.sheet.frame.p_dislike[:10])
    own, usual = recsure.UserKNN(relevant=5, anti_relevant=3).fit(films), recsure.UserKNN().fit(films)
    assert shown == list(own.recommend(1, calibrated=True).p_dislike)
    assert sum(shown) > 2 * usual.recommend(1, calibrated=True).p_dislike.sum()


async def test_says_why_there_are_no_neighbours(write):
    data = write("user,item,rating\na,x,3.3\na,y,3.3\nb,x,1\nb,y,5\nc,x,2\n")
    async with running(data, (200, 60), knn=EXAMPLE) as app:
        assert "they gave every item 3.3" in app.text


async def test_says_when_knn_loses_and_offers_the_baseline():
    async with running("sample:films", knn=EXAMPLE) as app:
        assert "knn is worse than plain averages" in app.text
        await app.press("b")
        assert app.session.knn.centre == "baseline"
        assert "coverage" not in app.text


async def test_titles_are_shown_as_written(write):
    ratings = "user,item,rating\n[b]a,1,1\n[b]a,2,5\nb,1,1\nb,2,4\nb,3,5\nb,4,4\nb,5,3\n"
    write("1,[REC]\n2,[/x]\n3,[/] 千と千尋\n4,\x1b[31mred\x9b\n", "movies.csv")
    async with running(write(ratings, "ratings.csv")) as app:
        assert all(
            words in app.text for words in ("[REC]", "[/x]", "Why [/] 千と千尋", "for [b]a", "\ufffd[31mred\ufffd")
        )
        await app.press("T", "r")
        assert "Rate [/] 千と千尋" in app.text


async def test_a_slow_answer_is_never_shown_for_a_later_user(monkeypatch):
    async with running() as app:
        gate, asked, shown, answer, show = threading.Event(), [], [], UserPanels.answer, UserPanels.show
        monkeypatch.setattr(
            UserPanels, "answer", lambda self, ask: (asked.append(ask.name), gate.wait(60), answer(self, ask))[2]
        )
        monkeypatch.setattr(UserPanels, "show", lambda self, view: (shown.append(view.ask.name), show(self, view)))
        await app.tap(*["down"] * 6)
        assert "Recommended for u1" in app.text
        gate.set()
        await app.settle()
        assert (asked, shown) == (["u2", "u7", "u8"], ["u7"])  # u8 is made ready for the next key


@pytest.mark.parametrize("error, words", [(MemoryError(), "Out of memory"), (ValueError("[/x]"), "ValueError: [/x]")])
async def test_an_error_in_a_worker_keeps_the_app(error, words, monkeypatch):
    def fail(*_):
        raise error

    async with running() as app:
        with monkeypatch.context() as patch:
            patch.setattr(UserPanels, "answer", fail)
            await app.press("down")
        assert words in app.text
        await app.press("down")
        assert "Recommended for u3" in app.text


async def test_a_guest_rates_exports_and_is_not_dropped_unasked(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    async with running() as app:
        await app.press("t")
        for item, rating in (("i1", "1"), ("i14", "5"), ("i2", "3"), ("i2", "2")):
            await app.type(f"/{item}", "enter", "r", rating, "enter")
        assert app.session.guest == {"i1": 1, "i14": 5, "i2": 2}
        on_screen = listed(app)
        await app.press("q")
        assert "3 ratings would be lost" in app.text
        await app.press("enter", "y", "enter", "escape")
        assert len(app.session.ratings) == 111
        await app.press("q")
        assert not app.app.is_running
    assert [row["item"] for row in cli(app.app.clipboard.removeprefix("recsure"), "--format", "csv").rows] == on_screen[
        :10
    ]


async def test_export_asks_before_overwriting_and_spares_the_input(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with running(write("user,item,rating\n=a,x,1\nb,x,5\n")) as app:
        await app.type("edata.csv", "enter")
        assert "never overwritten" in app.text
        Path("users.csv").write_text("mine")
        await app.press("escape", "e", "enter", "enter")
        assert Path("users.csv").read_text() == "mine"
        await app.press("e", "enter", "down", "enter")
        assert list(pd.read_csv("users.csv").user) == ["'=a", "b"]
        await app.type("eusers.parquet", "enter")
        assert list(pd.read_parquet("users.parquet").user) == ["=a", "b"]
        await app.type("es.svg", "enter")
        assert "Neighbours" in Path("s.svg").read_text()


async def test_the_command_gives_what_the_screen_shows(few_films, cli):
    async with running(few_films, (160, 40), knn=KnnSettings(preset="paper", k=200, sort="prediction")) as app:
        await app.calibrated()
        shown = app.page.panels.recommended.sheet.frame[:10]
        assert "80% range" in app.text
        await app.press("y")
    rows = cli("", *shlex.split(app.app.clipboard)[1:], "--format", "csv").rows
    assert [(row["item"], float(row["p_like"])) for row in rows] == list(zip(shown["item"], shown.p_like, strict=True))
