"""The item page, and what Explore does with items: Why, search, two lists, and a guest."""

import gc
import io
import shlex
import sys
import weakref

import pandas as pd

import recsure
from driving import running
from naive import random_frame
from recsure.models import KnnSettings

FILMS = '1,"Matrix, The (1999)",Action\n2,Amélie (2001),Comedy\n3,Heat (1995),Action\n4,Up (2009),Comedy\n'
STARS = "user,item,rating\na,1,5\na,2,1\nb,1,5\nb,2,2\nb,3,5\nc,1,1\nc,2,5\nc,4,4\nd,3,2\nd,4,5\n"
CLICKS = random_frame(users=12, items=10).drop(columns="rating").to_csv(index=False)
EVENTS = "user,item,event\na,x,view\na,y,buy\nb,x,return\nb,y,view\nb,z,buy\nc,z,view\n"


def titled(write):
    write("movieId,title,genres\n" + FILMS, "movies.csv")
    return write(STARS, "ratings.csv")


def output(cli, command, column):
    return [row[column] for row in cli("", *shlex.split(command)[1:], "--format", "csv").rows]


async def test_enter_follows_items_and_users_and_escape_retraces_each_step(write):
    async with running(titled(write)) as app:
        await app.press("enter", "down")
        explore, start = app.page, app.text
        await app.press("enter")
        assert all(words in app.text for words in ("Up (2009)", "2 ratings", "Genres: Comedy", "Would like it least"))
        await app.press("down")
        first, similar = app.text, app.page.similar.row["title"]
        await app.press("enter")
        assert app.page.facts.title == similar
        await app.press("tab", "down")
        second, user = app.text, app.page.fans.selected
        await app.press("enter")
        assert app.page is explore
        assert f"Recommended for {user}" in app.text
        for before in (second, first, start):
            await app.press("escape")
            assert app.text == before


async def test_an_item_opens_from_another_screen_and_its_commands_give_the_same(write, cli):
    async with running(titled(write)) as app:
        await app.press("4")
        data = app.page
        data.open_item("3")
        await app.settle()
        await app.press("y", "escape")
        shown = [(app.app.clipboard, "item", app.page.similar.sheet.frame)]
        await app.press("tab", "y", "escape")
        shown.append((app.app.clipboard, "user", app.page.fans.sheet.frame))
        await app.press("enter", "escape", "escape")
        assert app.page is data
    assert all(output(cli, command, column) == list(frame[column]) for command, column, frame in shown)


async def test_search_forgives_and_a_swap_keeps_the_titles(write):
    async with running(titled(write)) as app:
        await app.type(["enter", *"/the matirx"])
        assert list(app.page.panels.recommended.sheet.frame["item"]) == ["1"]
        await app.press("escape", "x", "escape")
        await app.type("/amelie", "enter")
        assert all(words in app.text for words in ("Recommended for Amélie (2001)", "Matrix"))


async def test_why_names_the_users_items_and_exports_them(write, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with running(titled(write), (200, 60)) as app:
        assert "Because they liked The Matrix, and disliked Amélie." in app.text
        app.page.set_focus(app.page.panels.why)
        await app.press("e", "enter", "y", "escape")
        await app.type("Rpop", "enter")
        assert "pop gives no account" in app.text
    exported = pd.read_csv("why.csv", dtype=str)
    assert list(exported.contribution) == output(cli, app.app.clipboard, "contribution")
    assert set(exported["item"]) == {"1", "2"}


async def test_why_leads_with_liked_items_and_keeps_the_greatest_contribution(few_films):
    async with running(few_films, (200, 60)) as app:
        view = app.page.panels.view
        pipeline, shared_dislikes = view.ask.sides[0].pipeline, 0
        for user in app.page.users.sheet.frame.user[:30]:
            parts = pipeline.explain(user, view.item.item, "items").query("contribution > 0")
            named = pipeline.main_sources(pipeline.ratings.profile(user), view.item.item, 3)
            expected = pd.concat([pd.concat([parts.query("rating >= 4"), parts.query("rating < 4")])[:3], parts[:1]])
            assert named == list(dict.fromkeys(zip(expected["item"], expected.rating, strict=True)))
            shared_dislikes += len(named) == 4
        assert shared_dislikes


async def test_only_one_signal_of_trust_has_a_bar(write):
    def bars(app):
        header, row = app.text.splitlines()[2:4]
        return [name for name in ("dislike", "reliability") if set(row[header.find(name) :][:9]) & set("█▏▎▍▌▋▊▉")]

    async with running() as app:
        assert (bars(app), "dislike" in app.text.splitlines()[2]) == (["reliability"], False)
    async with running(write(random_frame(users=70, items=40).to_csv(index=False))) as app:
        await app.calibrated()
        assert bars(app) == ["dislike"]
        limit = round(app.page.panels.recommended.sheet.frame.p_dislike.median(), 3)
        await app.type(["m", "down", *str(limit)], "enter")
        await app.calibrated()
        assert 0 < app.page.panels.recommended.sheet.frame.p_dislike.max() <= limit
        assert "dislike ≤" in app.text
        await app.type("Rpop:max-dislike=0.9", "enter")
        assert (app.session.knn.max_dislike, str(app.session.ranker)) == (0.9, "pop")


async def test_two_lists_side_by_side(write, cli):
    data = write(random_frame(users=30, items=40).to_csv(index=False))
    async with running(data, (200, 60)) as app:
        await app.type("vpop", "enter", "down")
        pipeline = recsure.Pipeline().fit(app.session.ratings)
        own, other = (list(pipeline.recommend("1", ranker=name)["item"]) for name in ("knn", "pop"))
        for table, (a, b) in zip(app.page.panels.lists, [(own, other), (other, own)], strict=True):
            frame = table.sheet.frame
            assert list(frame["item"][frame["_is_own"]]) == [item for item in a if item not in b] != []
        assert f"pop for 1 · {len(set(own) - set(other))}/10 differ" in app.text
        await app.press("tab", "tab", "y", "escape")
        assert f"Why {other[0]}" in app.text
        await app.press("v")
        assert "Recommended for 1" in app.text
    assert output(cli, app.app.clipboard, "item") == other


async def test_a_guest_rates_with_single_keys_and_undoes():
    async with running() as app:
        await app.press("t")
        assert "popular" in app.text
        a, b, _, d = app.page.offers.sheet.frame["item"][:4]
        await app.press("5", "2", "down", "minus")
        assert app.session.guest == {a: 5, b: 2, d: 1}
        expected = recsure.Pipeline().fit(app.session.ratings).recommend(app.session.guest, 500)
        assert list(app.page.panels.recommended.sheet.frame["item"]) == list(expected["item"])
        assert "Because you" in app.text
        await app.press("X", "u", "u")
        assert (app.session.guest, app.page.offers.selected) == ({a: 5, b: 2}, d)
        await app.press("tab", "plus", "4")
        assert (len(app.session.guest), app.page.TAB) == (3, "Data")


async def test_an_export_opens_as_the_guest(write):
    rows = "2024-01-01,The Matrix,1999,https://boxd.it/a,5\n2024-01-01,Alien,1979,https://boxd.it/b,4\n"
    export = write("Date,Name,Year,Letterboxd URI,Rating\n" + rows, "letterboxd.csv")
    async with running(titled(write), (200, 60), profile=export) as app:
        assert (app.session.guest, "Because you liked The Matrix" in app.text) == ({"1": 5}, True)
        assert any("Alien (1979)" in note for note in app.notes)
        await app.press("y", "escape")
        assert f"--profile={export}" in app.app.clipboard
        await app.press("q")
        assert not app.app.is_running


async def test_clicks_show_no_empty_columns_and_a_guest_ticks(write):
    async with running(write(CLICKS), (200, 60)) as app:
        assert all(words in app.text for words in ("cosine k=200", "nDCG@10", "Because they chose", "no prediction"))
        assert not any(word in app.text for word in ("prediction  ", "gave", "mean", "MAE"))
        await app.press("t", "plus", "plus", "up", "plus")
        assert all(words in app.text for words in ("+ tick", "t leave"))
        assert app.session.guest == {app.page.offers.sheet.row(0)["item"]: 1}
        await app.press("tab", "enter")
        assert "Most likely to pick it" in app.text
        await app.press("escape", "o")
        assert ("cosine" in app.text, "max-dislike" in app.text) == (True, False)
        await app.type("blend", "enter")
        assert app.page.panels.view.ask.sides[0].pipeline.settings.similarity == "blend"


async def test_the_words_of_an_event_log_are_offered(write):
    async with running(write(EVENTS)) as app:
        assert all(word in app.text for word in ("view", "buy", "return"))
        await app.press("down", "space", "down", "minus", "enter")
        assert app.session.reading.given == {"likes": ("buy",), "dislikes": ("return",)}
        assert "Recommended for a" in app.text


async def test_piped_data_can_be_swapped_and_reopened(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(STARS.encode())))
    async with running("-") as app:
        await app.press("x")
        assert "Recommended for 1" in app.text
        await app.press("x", "4", "f", "3", "enter")
        assert list(app.session.ratings.users.labels.to_pylist()) == ["b", "c"]


async def test_swapping_back_computes_nothing_again():
    async with running() as app:
        await app.press("4")
        data, ratings = app.text, app.session.ratings
        facts = app.page.query_one("#facts").sheet
        await app.press("1", "down")
        predictor = app.session.fitted[0].pipeline.knn.predictor
        await app.press("x", "x")
        assert (app.session.ratings, app.session.fitted[0].pipeline.knn.predictor) == (ratings, predictor)
        assert "Recommended for u2" in app.text
        await app.press("4")
        assert (app.text, app.page.query_one("#facts").sheet) == (data, facts)


async def test_old_data_and_models_are_freed_without_the_collector():
    """The program collects cycles only rarely, so nothing large may be part of one."""
    ratings, models = weakref.WeakSet(), weakref.WeakSet()
    async with running() as app:
        session = app.session
        changes = [
            app.app.action_swap,
            lambda: session.open(session.data, session.reading),
            lambda: session.change(knn=KnnSettings(k=session.knn.k + 1)),
        ]
        gc.disable()
        try:
            for turn in range(20):
                changes[turn % 3]()
                await app.settle()
                await app.press(*[["enter", "enter", "escape"], ["4", "1"], [], []][turn % 4])
                ratings.add(session.ratings)
                models.add(session.fitted[0].pipeline.knn.predictor)
                assert max(len(ratings), len(models)) <= 2
        finally:
            gc.enable()
