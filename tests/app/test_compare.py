import shlex
import threading

import pytest

import recsure
from driving import running
from recsure.evaluation.protocol import Protocol
from recsure.models import registered
from recsure.models.wary import Wary


def down_to(name):
    return ["down"] * list(registered()).index(name)


def rows(app):
    return app.page.table.sheet.frame


async def test_the_table_equals_the_api_and_its_command(films, cli):
    async with running("sample:films") as app:
        await app.press("2")
        expected = recsure.compare(films)
        assert rows(app)[list(expected)].select_dtypes("number").equals(expected.select_dtypes("number"))
        assert all(words in app.text for words in ("anti-nDCG", "random wins the anti-metrics only", "★"))
        assert not rows(app)._best.iloc[-1]
        await app.press("y")
    assert [float(row["ndcg"]) for row in cli("", *shlex.split(app.app.clipboard)[1:], "--format", "csv").rows] == list(
        expected.ndcg
    )


async def test_rows_appear_as_they_finish_and_escape_cancels(monkeypatch):
    gate, learn = threading.Event(), Wary._learn
    monkeypatch.setattr(Wary, "_learn", lambda *arguments: gate.wait(60) and learn(*arguments))
    async with running() as app:
        await app.pilot.press("2")
        await app.until(lambda: app.page.TAB == "Compare" and app.page.table.sheet and rows(app).ndcg.count() == 5)
        await app.pilot.press("escape")
        gate.set()
        await app.settle()
        assert (rows(app).ndcg.count(), "Cancelled" in app.text) == (5, True)
        await app.press("r")
        assert rows(app).ndcg.count() == 8


async def test_add_edit_remove_and_change_the_protocol(paper):
    async with running() as app:
        await app.press("2", "d", "d", "d", "d", "d", "a", *down_to("ub"), "enter", "down", "3", "enter")
        assert list(rows(app).recommender) == ["wary", "pop", "random", "ub:k=3"]
        await app.press("G", "o", "right", "enter")
        assert rows(app).recommender.iloc[-1] == "ub:similarity=jaccard,k=3"
        assert rows(app).ndcg.iloc[-1] == recsure.compare(paper, "ub:similarity=jaccard,k=3").ndcg[0]
        await app.press("a", "end", "up", "enter")
        await app.type("own_models.Broken", "enter", "G")
        assert "RuntimeError: [/x] broke" in app.text
        await app.press("p", "down", "3", "enter")
        assert "3 random folds" in app.text
        assert list(rows(app).ndcg[:4]) == list(recsure.compare(paper, rows(app).recommender[:4], folds=3).ndcg)


async def test_a_run_from_a_file(write):
    test, run = (
        write("user,item,rating\nu1,i3,5\nu1,i6,1\n"),
        write("user,item,rank\nu1,new,1\nu1,i3,2\nu1,i6,3\n", "run.csv"),
    )
    async with running(protocol=Protocol(test=test)) as app:
        await app.press("2", "a", "end", "enter", "down")
        await app.type(run, "enter", "G")
        assert rows(app).mrr.iloc[-1] == pytest.approx(0.5)
        await app.press("enter")
        assert all(words in app.text for words in ("(not in the ratings)", "✓ liked", "✗ disliked"))


async def test_enter_leads_to_the_worst_served_and_their_lists():
    async with running("sample:films") as app:
        await app.press("2", "G", "up", "enter")
        assert all(words in app.text for words in ("top 10 of pop", "✗ disliked", "Most often disliked"))
        await app.press("tab", "tab", "enter")
        assert "Disliked " in app.text
        await app.press("escape", "escape")
        assert "Overview" in app.text
