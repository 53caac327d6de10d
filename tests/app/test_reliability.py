import pytest

import recsure
from driving import running
from naive import random_frame
from recsure.evaluation import Protocol, Split, safe_limits
from recsure.evaluation.list_studies import ListStudy
from recsure.models import KnnSettings, Spec
from recsure_tui.screens.reliability import asking


def rows(app):
    return app.page.summary.sheet.frame


def charts(app):
    return list(app.page.query_one("#charts").sheet.frame.chart)


def sentence(app):
    return app.page.query_one("#first").figure.sentence


async def of_its_command(app, cli):
    return cli("", *await app.command(), "--format", "csv").rows


async def test_a_threshold_shows_what_it_buys_and_goes_to_explore(few_films):
    curve = recsure.study(few_films, "paper", view="curve").query("factor == 'reliability'")
    async with running(few_films, page="Reliability") as app:
        await app.press("right", "right")
        shown = sentence(app)
        await app.press("a")
        point = curve[curve.threshold == app.session.knn.min_reliability].iloc[0]
        assert f"keeps {point.share:.0%} of predictions, with a mean error of {point.mae:.2f}" in shown
        assert app.page.TAB == "Explore"


@pytest.mark.parametrize("knn, count", [({"k": 7, "shrink": 5}, 2), ({"preset": "paper"}, 6)], ids=["own", "paper"])
async def test_its_command_gives_what_it_shows(few_films, cli, knn, count):
    async with running(
        few_films, knn=KnnSettings(**knn), protocol=Protocol(seed=3, sample_users=90), page="Reliability"
    ) as app:
        assert len(rows(app)) == count
        assert not any(jargon in app.text for jargon in ("RPI", " paper "))
        if count == 2:
            assert [float(row["spearman"]) for row in await of_its_command(app, cli)] == list(rows(app).spearman)
        else:
            assert "--similarity=pearson,constrained,spearman,msd,jmsd" in app.page.command()


async def test_it_follows_a_recommender_that_predicts(few_films, cli):
    async with running(few_films, ranker=Spec.parse("bmf:factors=4,sweeps=10"), page="Reliability") as app:
        assert list(rows(app).recommender) == ["bmf:factors=4,sweeps=10", "knn:blend", "knn:blend"]
        assert "check: 80% range" in charts(app)
        assert float((await of_its_command(app, cli))[0]["dislike_auc"]) == rows(app).dislike_auc[0]


async def test_of_a_recommender_that_only_ranks_the_lists_are_checked(few_films, cli):
    async with running(few_films, ranker=Spec.parse("pop"), page="Reliability") as app:
        await app.press("G")
        assert ("lists only" in app.text, len(charts(app))) == (True, 3)
        groups = await of_its_command(app, cli)
        assert {row["recommender"] for row in groups} == {"pop"}
        assert f"Of {sum(int(row['predictions']) for row in groups):,} listed items with a rating" in sentence(app)


async def test_limits_are_tried_on_request_and_none_on_offer_empties_the_lists(few_films, monkeypatch):
    tried, risk = [], ListStudy.risk
    monkeypatch.setattr(ListStudy, "risk", lambda study: tried.append(risk(study)) or tried[-1])
    async with running(few_films, page="Reliability") as app:
        assert not tried
        await app.press("r")
        await app.tap(*["left"] * 13)
        strictest = safe_limits(tried[0]).iloc[-1]
        assert tried[0].served.iloc[-1] < 0.5 < strictest.served
        assert f"{strictest.disliked_of_judged:.1%} disliked (at most {strictest.disliked_high:.1%})" in sentence(app)
        assert "--view=risk" in app.page.command()
        await app.press("a")
        assert (app.page.TAB, app.session.knn.max_dislike) == ("Explore", strictest.max_dislike)
        await app.press("3")
        await app.tap(*["right"] * 13)
        await app.press("a")
        assert (app.session.knn.max_dislike, len(tried)) == (None, 1)


def test_on_large_data_limits_are_tried_on_a_sample(films, monkeypatch):
    monkeypatch.setattr(asking, "LARGE", 1000)
    monkeypatch.setattr(asking, "RISK_USERS", 50)

    def sample(view, protocol):
        return asking.protocol_for(view, Split(films, protocol), protocol).sample_users

    assert [sample("risk", Protocol()), sample("listed", Protocol())] == [50, None]
    assert sample("risk", Protocol(sample_users=80)) == 80


async def test_it_says_when_the_averages_win_and_when_there_is_too_little_for_limits(write):
    async with running(
        write(random_frame(users=40, items=30).to_csv(index=False)), knn=KnnSettings(centre="mean")
    ) as app:
        await app.press("3", "r")
        assert "Worse at predicting ratings than user and item averages" in app.text
        assert "Too little data to calibrate" in sentence(app)


async def test_on_clicks_it_studies_the_chance_of_a_hit(few_clicks, cli):
    async with running(few_clicks, page="Reliability") as app:
        (expected,) = await of_its_command(app, cli)
        assert f"{float(expected['observed']):.1%} were hits, and {float(expected['promised']):.1%}" in sentence(app)
        assert f"{float(expected['hit_auc']):.3f}" in app.text
        assert ("no predictions" in " ".join(app.text.split()), "risk" in app.text) == (True, False)


async def test_every_chart_has_axes_and_a_sentence(few_films):
    async with running(few_films, page="Reliability") as app:
        for _ in range(2):
            for _ in charts(app):
                assert sentence(app)
                assert all(
                    mark in app.text for mark in ("┤", "┬", f"→ {app.page.query_one('#first').figure.x_label} ")
                ), app.text
                await app.press("down")
            await app.press("g", "shift+tab", "down", "enter")
