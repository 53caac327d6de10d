import re
import threading

import pytest

import recsure
from driving import running
from naive import random_frame
from recsure import ReadOptions
from recsure.data import NO_RATINGS
from recsure.evaluation.judge import Judge
from recsure.evaluation.protocol import Protocol
from recsure.models import registered
from recsure.models.wary import Wary
from recsure_tui.screens.page import Page

PAIR = ("knn", "pop")


def down_to(name):
    return ["down"] * list(registered()).index(name)


def rows(app):
    return app.page.table.sheet.frame


def verdict(app):
    return [text for text, _ in app.page.verdict._paragraphs]


async def test_it_opens_with_the_verdict_and_equals_the_api_and_its_command(few_films, cli):
    expected = recsure.compare(few_films)
    async with running(few_films, (200, 60), page="Compare") as app:
        assert rows(app)[list(expected)].select_dtypes("number").equals(expected.select_dtypes("number"))
        assert verdict(app)[:-1] == expected.attrs["verdict"]
        assert verdict(app)[-1].endswith("test items have no training rating.")
        assert expected.attrs["verdict"][0][:150] in app.text.splitlines()[2]
        assert [line.split()[2] for line in app.text.splitlines() if re.search(r"flattered \d", line)] == ["bmf"]
        await app.press("down")
        assert "User kNN exactly as it was first" in app.text
        command = await app.command()
    assert [float(row["ndcg"]) for row in cli("", *command, "--format", "csv").rows] == list(expected.ndcg)


async def test_every_view_explains_itself_and_cuts_no_heading(few_films):
    async with running(few_films, line_up=PAIR, page="Compare") as app:
        assert all(words in app.text for words in ("expected dislikes↓", "★ best · * surely differs from knn"))
        headings = []
        for _ in range(9):
            headings.append(next(line for line in app.text.splitlines() if line.startswith("┃ recommender")))
            await app.press("v")
        assert not any("…" in line for line in headings)
        assert all(name in headings[1] for name in ("catalogue↑", "novelty↑", "(Gini)↓", "served↑"))
        assert "anti-nDCG↑" in headings[2]
        await app.press("c")
        assert "Hits against expected dislikes" in app.text
        await app.press("escape")
        assert "Verdict" in app.text


async def test_the_other_figures_do_not_wait_for_the_expected_dislikes(few_films, monkeypatch):
    gate, learn = threading.Event(), Judge.__init__
    monkeypatch.setattr(Judge, "__init__", lambda *arguments: (gate.wait(60), learn(*arguments))[1])
    async with running(few_films, line_up=PAIR) as app:
        await app.tap("2")
        await app.until(lambda: "Estimating who" in app.text and rows(app).ndcg.count() == 2)
        assert (rows(app).expected_dislikes.count(), "annoys the least:" in app.text) == (0, False)
        gate.set()
        await app.settle()
        assert (rows(app).expected_dislikes.count(), "annoys the least:" in app.text) == (2, True)


async def test_rows_appear_as_they_finish_and_escape_cancels(monkeypatch):
    gate, learn = threading.Event(), Wary._learn
    monkeypatch.setattr(Wary, "_learn", lambda *arguments: gate.wait(60) and learn(*arguments))
    async with running(line_up=("knn", "wary", "pop")) as app:
        await app.tap("2")
        await app.until(lambda: app.page.TAB == "Compare" and app.page.table.sheet and rows(app).ndcg.count() == 1)
        await app.tap("escape")
        gate.set()
        await app.settle()
        assert (rows(app).ndcg.count(), "Cancelled" in app.text) == (1, True)
        await app.press("r")
        assert rows(app).ndcg.count() == 3
        assert "too few ratings to estimate the expected dislikes" in " ".join(verdict(app))


async def test_add_edit_and_change_the_protocol(paper):
    async with running(line_up=("pop",)) as app:
        await app.press("2")
        await app.tap("a", *down_to("ub"), "enter")
        await app.press("down", "3", "enter")
        assert list(rows(app).recommender) == ["pop", "ub:k=3"]
        await app.press("G", "o", "right", "enter")
        assert app.session.line_up == ("pop", "ub:similarity=jaccard,k=3")
        assert rows(app).ndcg.iloc[-1] == recsure.compare(paper, "ub:similarity=jaccard,k=3").ndcg[0]
        await app.press("a", "end", "up", "enter")
        await app.type("own_models.Broken", "enter", "G")
        assert "RuntimeError: [/x] broke" in app.text
        await app.press("p", "down", "3", "enter")
        assert "3 random folds" in app.text
        assert list(rows(app).ndcg[:2]) == list(recsure.compare(paper, rows(app).recommender[:2], folds=3).ndcg)


async def test_a_drop_is_undone_without_computing_again_and_a_stale_spec_costs_no_other():
    async with running(line_up=("knn", "gone", "pop")) as app:
        await app.press("2")
        before = dict(app.page.experiment.results)
        await app.press("d", "d")
        assert (app.session.line_up, "u undoes" in app.text) == ((), True)
        await app.press("u", "u", "u")
        assert list(rows(app).recommender) == ["knn", "pop"]
        assert app.page.experiment.results == before
        assert any("unknown recommender 'gone'" in note for note in app.session.told)


async def test_any_row_takes_a_limit_and_goes_to_explore(few_films):
    async with running(few_films, line_up=("pop",), page="Compare") as app:
        await app.press("o")
        await app.type("0.3", "enter")
        expected = recsure.compare(few_films, "pop:max-dislike=0.3")
        assert (rows(app).ndcg[0], "flattered" in app.text) == (expected.ndcg[0], True)
        await app.press("R")
        assert (app.page.TAB, str(app.session.ranker), app.session.knn.max_dislike) == ("Explore", "pop", 0.3)


async def test_requirements_pass_fail_or_are_undecided(few_films, cli):
    async with running(few_films, (120, 40), line_up=("knn", "knn:k=199", "random", "knn:k=60"), page="Compare") as app:
        await app.press("t")
        await app.type("fun", "enter")
        assert "takes one of" in app.text
        await app.press("ctrl+u")
        await app.type("ndcg:1%", "enter")
        assert all(words in app.text for words in ("✓ pass", "✗ fail", "undecided", "random fails against knn"))
        decided, command = list(rows(app).verdict[1:]), await app.command()
    result = cli("", *command, "--format", "csv")
    assert (result.status, re.findall(r",(pass|fail|undecided),", result.out)) == (3, decided)


async def test_segments_and_each_user(few_films, cli):
    async with running(few_films, line_up=PAIR, page="Compare") as app:
        await app.press("w")
        for keys, by, words in (
            ([], "activity", "least active"),
            (["down"], "popularity", "tail"),
            (["G"], "club", "small 20"),
        ):
            await app.press(*keys)
            assert words in app.text
            expected = {
                (row["recommender"], row["segment"]): float(row["ndcg"])
                for row in cli("", *await app.command(), "--format", "csv").rows
            }
            assert f"--segment={by}" in app.app.clipboard
            assert rows(app).set_index(["recommender", "segment"]).ndcg.to_dict() == expected
        assert "small" not in next(line for line in app.text.splitlines() if "outsider" in line)
        await app.press("up")
        assert "--view=users" in await app.command()
        each_user = rows(app)
        await app.press("escape")
        assert list(each_user.groupby("recommender").ndcg.mean()) == pytest.approx(list(rows(app).ndcg))


async def test_the_web_page_is_that_of_the_command(few_films, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with running(few_films, line_up=PAIR, page="Compare") as app:
        await app.press("e")
        await app.type("a.html", "enter")
        command = await app.command()
    assert cli("", *command, "-o", "b.html").status == 0
    page = (tmp_path / "a.html").read_text()
    assert all(words in page for words in ("finds the most", "<svg", "best figures are in bold"))
    assert page == (tmp_path / "b.html").read_text().replace(" -o b.html", "")


async def test_clicks_get_no_empty_column_and_one_sentence_why(few_clicks):
    async with running(few_clicks, (200, 60), line_up=PAIR, page="Compare") as app:
        assert verdict(app).count(f"{NO_RATINGS}.") == 1
        for _ in range(5):
            assert all(rows(app)[column.key].notna().all() for column in app.page.table.columns)
            await app.press("v")
        assert "Overview" in app.text
        await app.press("t")
        await app.type("expected_dislikes", "enter")
        assert "hold no dislikes" in app.text


async def test_a_run_from_a_file(write):
    test = write("user,item,rating\nu1,i3,5\nu1,i6,1\n")
    run = write("user,item,rank\nu1,new,1\nu1,i3,2\nu1,i6,3\n", "run.csv")
    async with running(protocol=Protocol(test=test), line_up=("pop",)) as app:
        await app.press("2", "a", "end", "enter", "down")
        app.page.focused.value = run
        await app.press("enter", "G", "R")
        assert (rows(app).mrr.iloc[-1], app.session.line_up) == (pytest.approx(0.5), ("pop",))
        await app.press("enter")
        assert all(words in app.text for words in ("(not in the ratings)", "✓ liked", "✗ disliked"))


async def test_enter_leads_to_the_worst_served_their_lists_and_the_items(few_films, monkeypatch):
    opened = []
    monkeypatch.setattr(Page, "open_item", lambda page, item: opened.append(item))
    async with running(few_films, line_up=("pop",), page="Compare") as app:
        await app.press("enter")
        assert all(words in app.text for words in ("top 10 of pop", "✗ disliked", "Most often disliked"))
        await app.press("tab", "enter", "tab", "enter")
        assert opened == [app.page.query_one(id).row["item"] for id in ("#list", "#most-disliked")]
        await app.press("w")
        assert "Disliked " in app.text
        await app.press("escape", "escape")
        assert "Overview" in app.text


async def test_few_plays_are_not_called_dislikes(write):
    plays = random_frame(users=30, items=20).assign(rating=lambda frame: frame.rating**3).to_csv(index=False)
    async with running(write(plays), reading=ReadOptions(counts=True), line_up=("pop",), page="Compare") as app:
        await app.press("enter")
        assert ("little played" in app.text, "disliked " in app.text.partition("Bad suggestions")[0]) == (True, False)
