"""Calibration for any predictor, limits on dislikes, and the chance of a hit."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import recsure
from recsure.evaluation.list_studies import safe_limits, upper_bound
from recsure.uncertainty.listed import _odds_factor

BMF = "bmf:sweeps=6"


@pytest.fixture(scope="module")
def halves(films):
    frame = films.to_frame()
    return recsure.load(frame.drop(frame.index[::5]), scale="1:5"), frame[::5].reset_index(drop=True)


@pytest.fixture(scope="module")
def popular(halves):
    """Held for the whole module, so that the tests share its calibration."""
    (pipeline := recsure.Pipeline(ranker="pop").fit(halves[0])).calibration()
    return pipeline


@pytest.mark.parametrize("spec", [BMF, "own_models.ItemMean", "own_models.Memoriser"])
def test_any_predictor_is_calibrated_without_seeing_the_rating(spec, halves):
    train, test = halves
    found = recsure.Pipeline(spec).fit(train).predict(test, calibrated=True).assign(rating=test.rating).dropna()
    assert list(found)[:3] == ["user", "item", "prediction"]
    assert "raters" not in found
    assert found.rating.between(found.low, found.high).mean() == pytest.approx(0.8, abs=0.025)
    assert found.expected_error.mean() == pytest.approx((found.rating - found.prediction).abs().mean(), abs=0.04)
    assert found.p_dislike.mean() == pytest.approx((found.rating <= 2).mean(), abs=0.015)


def test_a_recommender_that_predicts_gives_its_own_figures_and_any_other_borrows_them(halves, popular):
    own = recsure.Pipeline.of("own_models.ItemMean").fit(halves[0])
    for pipeline, predictor in ((own, own), (popular, recsure.UserKNN().fit(halves[0]))):
        listed, columns = pipeline.recommend("7", calibrated=True), ["prediction", "low", "high"]
        assert_frame_equal(predictor.predict(listed, calibrated=True)[columns], listed[columns])
    assert own.recommend("7").prediction.is_monotonic_decreasing


def test_the_study_of_another_predictor_leaves_knns_columns_out(halves):
    found = recsure.study(halves[0], recommender="own_models.ItemMean", test=halves[1])
    assert list(zip(found.recommender, found.measure, strict=True)) == [("ItemMean", "calibrated")]
    assert not {"similarity", "s_median"} & set(found)
    assert found.dislike_auc[0] > 0.7


def test_a_limit_filters_and_fills_up_from_further_down(halves, popular, notes):
    limited = recsure.Pipeline(ranker="pop", max_dislike=0.04).fit(halves[0]).recommend_all(5, calibrated=True)
    assert limited.p_dislike.max() <= 0.04
    for user in ("1", "2", "3", "4"):
        everything = popular.recommend(user, 10**6, calibrated=True)
        expected = everything[everything.p_dislike <= 0.04]["item"][:5]
        assert list(limited[limited.user == user]["item"]) == list(expected)
        assert list(popular.recommend(user, 5, ranker="pop:max-dislike=0.04")["item"]) == list(expected)
    short = 700 - (limited["rank"] == 5).sum()
    assert short
    assert notes[0].startswith(f"{short} of 700 users have fewer than 5 items")
    assert "`max_dislike=0.04`" in notes[0]


def test_the_risk_view_equals_comparing_each_limit(halves, popular):
    train, test = halves
    risk = recsure.study(train, recommender="pop", view="risk", test=test, sample_users=150).set_index("max_dislike")
    rows = recsure.compare(train, ["pop", "pop:max-dislike=0.1"], test=test, sample_users=150)
    columns = ["ndcg", "disliked_of_judged", "served"]
    np.testing.assert_allclose(risk.loc[[1, 0.1], columns], rows[columns])
    assert list(risk.judged_items[[1, 0.1]]) == list((rows.judged * 1500).round())
    assert risk.kept.is_monotonic_decreasing
    assert risk.kept[1] == 1 > risk.kept[0.1]
    assert (risk.disliked_high >= risk.disliked_of_judged).all()
    assert safe_limits(risk).served.min() >= 0.99 > risk.served.min()
    assert list(rows.note.fillna("").str.contains("flatters")) == [False, True]
    assert rows.expected_dislikes[1] < rows.expected_dislikes[0]


def test_the_upper_bound_holds_when_users_dislike_in_bunches():
    random, misses = np.random.default_rng(0), 0
    for _ in range(1000):
        judged = random.poisson(4, 300)
        misses += upper_bound(random.binomial(judged, random.beta(0.2, 3.8, 300)), judged) < 0.05
    assert 15 < misses < 75
    alone = upper_bound(np.arange(200) < 8, np.ones(200))
    assert alone == pytest.approx(stats.binomtest(8, 200, alternative="less").proportion_ci().high, rel=0.01)


def test_odds_move_only_where_the_gap_is_beyond_doubt():
    random = np.random.default_rng(0)
    chances = random.beta(1, 9, 20_000)
    halved = chances / (2 - chances)
    assert _odds_factor(chances, random.random(20_000) < chances) == 1
    assert _odds_factor(chances, random.random(20_000) < halved) == pytest.approx(0.5, abs=0.04)


@pytest.fixture(scope="module")
def clicks(films):
    return recsure.load(films.to_frame()[["user", "item"]])


def test_knn_on_clicks_is_the_cosine_of_who_chose_what(clicks, notes):
    chosen = pd.crosstab(*(clicks.to_frame()[key] for key in ("user", "item")))
    common, model = chosen @ chosen.loc["9"], recsure.UserKNN(s_median=2).fit(clicks)
    cosines = (common / np.sqrt(chosen.sum(axis=1) * common["9"]) * common / (common + 10)).drop("9").nlargest(200)
    assert list(model.neighbours("9").similarity) == pytest.approx(list(cosines))
    found = model.recommend("9")
    support = (cosines @ chosen.loc[cosines.index])[found["item"]]
    assert list(found.reliability) == pytest.approx(list(support / (support + 2)))
    assert model.explain("9", found["item"][0]).contribution.sum() == pytest.approx(support.iloc[0])
    assert found.prediction.isna().all()
    assert_frame_equal(model.recommend(["1", "2"]), model.recommend({"1": 1, "2": 1}))
    assert "no predictions and no dislikes" in notes[0]


@pytest.mark.parametrize("spec", ["knn", "pop"])
def test_the_chance_of_a_hit_holds(spec, clicks):
    found = recsure.study(clicks, recommender=spec, view="calibration", sample_users=700)
    assert found.observed.iloc[-1] > 2 * found.observed.iloc[0]
    assert found.promised.mean() == pytest.approx(found.observed.mean(), rel=0.2)


def test_what_needs_ratings_is_left_out_on_clicks(cli, write, clicks):
    path = write(clicks.to_frame()[["user", "item"]][:4000].to_csv(index=False))
    table = cli(f"compare {path} -r knn -r pop")
    assert not any(name in table.out for name in ("dislike", "mae", "annoy"))
    assert table.err.count("no predictions and no dislikes") == 1
    assert "prediction" not in cli(f"recommend {path} --user 1").out
    for line in (f"predict --pairs {path}", "recommend --all --max-dislike 0.1", "reliability --view risk"):
        assert "no predictions and no dislikes" in cli(line, path).err
    facts = {row["fact"]: row["value"] for row in cli(f"inspect {path} --format csv").rows}
    assert [facts["feedback"], float(facts["min"]), float(facts["max"])] == ["clicks", 1, 1]


def test_a_log_with_dislikes_works_as_ratings_do(films):
    frame = films.to_frame()[:9000]
    log = frame[["user", "item"]].assign(event=frame.rating.map({1: "return", 2: "return", 3: "view"}).fillna("buy"))
    stars = frame[["user", "item"]].assign(rating=log.event.map({"return": 1, "view": 3, "buy": 5}))
    events, rated = (
        recsure.compare(each, "knn") for each in (recsure.load(log, likes="buy", dislikes="return"), stars)
    )
    assert_frame_equal(events, rated)
    assert events.expected_dislikes[0] > 0
    assert np.isnan(recsure.compare(recsure.load(log, likes="buy"), "knn").expected_dislikes[0])
