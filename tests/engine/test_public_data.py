"""Published figures, on the public data sets in RECSURE_DATA."""

import numpy as np
import pandas as pd
import pytest

import recsure
from recsure.evaluation import Candidate, Comparison, Experiment, Protocol, Split, Standings
from recsure.models import KnnSettings


@pytest.fixture(scope="module")
def movielens(public):
    return recsure.load(public / "ml-1m")


@pytest.mark.parametrize(
    "name, options, expected",
    [
        ("ml-100k", {}, (100_000, 943, 1682, "1:5")),
        ("ml-1m", {}, (1_000_209, 6040, 3706, "1:5")),
        ("ml-latest-small", {}, (100_836, 610, 9724, "0.5:5")),
        ("lastfm-2k", {"counts": True}, (92_834, 1892, 17_632, "1:5")),
        ("movietweetings-100k", {}, (100_000, 16_554, 10_506, "0:10")),
        ("book-crossing", {"missing": 0}, (15_111, 3149, 12_580, "1:10")),
        ("amazon/Magazine_Subscriptions.csv", {"columns": "2,1,3,4"}, (546, 535, 22, "1:5")),
        ("amazon/All_Beauty_5.json.gz", {}, (5269 - 1177, 991, 85, "1:5")),
        ("netflix-format", {}, (252, 228, 7, "1:5")),
        ("recbole", {}, (100_000, 943, 1682, "1:5")),
    ],
)
def test_opens(public, name, options, expected):
    ratings = recsure.load(public / name, **options)
    assert (len(ratings), len(ratings.users), len(ratings.items), str(ratings.scale)) == expected
    if name.startswith(("ml-", "lastfm", "movie", "recbole")):
        assert ratings.titles.null_count == 0


@pytest.mark.parametrize(
    "name, option", [("lastfm-2k", "`counts=True`"), ("book-crossing", '`missing="0"`'), ("amazon", "`member=")]
)
def test_stops_and_names_the_option(public, name, option):
    with pytest.raises(recsure.InputError, match=option):
        recsure.load(public / name)


def test_latin_1_titles(movielens):
    assert "Misérables, Les (1995)" in movielens.titles.to_pylist()


def scored(ratings, specs, **protocol):
    """A comparison without the judge, as a row per SPEC."""
    experiment = Experiment(Split(ratings, Protocol(**protocol)), KnnSettings())
    results = list(experiment.score([Candidate.of(spec) for spec in specs]))
    return Standings(results, experiment.split, experiment.cutoffs).table()


def test_the_targets_on_movielens(movielens):
    specs = ["pop", "knn", "knn:similarity=pearson,centre=mean,sort=balanced", "hkv", "wary", "bmf"]
    pop, knn, first_version, hkv, wary, bmf = scored(movielens, specs).itertuples()
    assert knn.ndcg >= 0.28
    assert knn.disliked_of_judged <= 0.55 * pop.disliked_of_judged
    assert knn.mae <= 0.683
    assert min(knn.coverage, first_version.coverage) > 0.995
    assert (first_version.mae, first_version.ndcg) == pytest.approx((0.704, 0.172), abs=5e-4)
    assert wary.ndcg >= 0.335
    assert wary.anti_relevant <= 0.45 * hkv.anti_relevant
    assert wary.disliked_of_judged <= 0.6 * hkv.disliked_of_judged
    assert bmf.rmse <= 0.832
    assert bmf.mae <= 0.655


@pytest.mark.parametrize(
    "name, options",
    [
        ("ml-100k", {}),
        ("ml-latest-small", {}),
        ("movietweetings-100k", {}),
        ("book-crossing", {"missing": 0}),
        ("amazon/All_Beauty_5.json.gz", {}),
        ("coat/chosen.csv", {}),
        ("lastfm-2k", {"counts": True}),
        ("steam/game_play.dat", {"counts": True}),
    ],
)
def test_the_default_beats_popularity_and_the_averages(public, name, options):
    pop, knn, bmf = scored(recsure.load(public / name, **options), ["pop", "knn", "bmf"]).itertuples()
    assert knn.ndcg >= pop.ndcg or (name == "book-crossing" and knn.ndcg_p > 0.05)
    assert knn.mae <= 1.005 * knn.baseline_mae
    assert knn.served == 1
    assert bmf.mae <= bmf.baseline_mae


def test_few_plays_are_no_dislike(public):
    knn, ub, wary = scored(recsure.load(public / "lastfm-2k", counts=True), ["knn", "ub", "wary"]).itertuples()
    assert knn.ndcg >= 0.25
    assert wary.ndcg >= 0.95 * ub.ndcg


def test_clicks_on_gowallas_published_split(public):
    train, specs = recsure.load(public / "gowalla/train.txt", adjacency=True), ["pop", "knn", "rp3beta"]
    pop, knn, walk = scored(train, specs, test=public / "gowalla/test.txt", at=20).itertuples()
    assert knn.ndcg >= 1.2 * pop.ndcg
    assert walk.recall >= 0.165


def test_expected_dislikes_order_recommenders_as_randomly_assigned_ratings_do(public):
    """With -s, this prints the table in docs/results.md."""
    line_up = [
        "knn",
        "knn:preset=paper",
        "knn:sort=prediction",
        "knn:similarity=cosine,centre=mean,sort=reliability",
        "pop",
        "random",
        "ub",
        "ub:similarity=pearson,k=20",
        "ib",
        "ib:k=90",
        "hkv",
        "hkv:factors=10,alpha=10",
        "bpr",
        "wary",
        "bmf",
        "ease",
        "rp3beta",
    ]
    chosen, assigned = (recsure.load(public / "coat" / name) for name in ("chosen.csv", "random.csv"))
    tables = []
    for seed in range(3):
        table = (comparison := Comparison(line_up, seed=seed)).run(chosen)
        folds = [result.folds[0] for result in comparison.experiment.standing(comparison.line_up)]
        found = [assigned.by_user.lookup(fold.users[:, None], fold.output.items) for fold in folds]
        tables.append(table.assign(truth=[(each <= 2).sum() / np.isfinite(each).sum() for each in found]))
    columns = ["anti_relevant", "disliked_of_judged", "expected_dislikes"]
    taus = pd.DataFrame([table[columns].corrwith(table.truth, method="kendall") for table in tables])
    print(taus.round(2), taus.mean().round(2), sep="\n")
    assert taus.expected_dislikes.mean() >= 0.75 > 2 * taus.anti_relevant.mean()


def assert_matches_poster(table, published, tolerance):
    for row in table.itertuples():
        allowed = 0.03 if row.recommender.startswith("bpr") else tolerance
        assert [row.ndcg, row.map, row.anti_ndcg, row.anti_map] == pytest.approx(
            published[row.recommender], abs=allowed
        )


def test_the_posters_movielens_table(movielens):
    published = {
        "random": (0.004, 0.002, 0.998, 0.999),
        "pop": (0.143, 0.093, 0.983, 0.990),
        "ib": (0.253, 0.181, 0.974, 0.985),
        "ub": (0.298, 0.211, 0.973, 0.984),
        "bpr": (0.246, 0.178, 0.962, 0.978),
        "hkv": (0.321, 0.230, 0.977, 0.987),
    }
    assert_matches_poster(scored(movielens, published, folds=5), published, 0.01)


def test_the_posters_lastfm_case_study(public):
    published = {
        "ib:k=90": (0.218, 0.193, 0.856, 0.884),
        "hkv:reg=0.1,alpha=100": (0.215, 0.188, 0.917, 0.941),
        "bpr:bias-reg=1,reg=0.005": (0.213, 0.183, 0.870, 0.902),
        "ub:similarity=jaccard,k=40": (0.266, 0.235, 0.846, 0.877),
        "hkv:factors=100,reg=0.1": (0.263, 0.232, 0.859, 0.892),
    }
    ratings = recsure.load(public / "lastfm-2k", counts=True)
    assert_matches_poster(scored(ratings, published, folds=5, at=5), published, 0.02)


def test_calibration(movielens):
    paper, calibrated = recsure.study(movielens).itertuples()
    assert calibrated.spearman >= max(0.27, 2 * paper.spearman)
    assert calibrated.mae_top_decile <= 0.62 * calibrated.mae
    figures = dict(list(recsure.study(movielens, "calibrated", view="calibration").groupby("figure")))
    assert 0.78 <= figures["range"].observed.mean() <= 0.82
    assert figures["range"].observed.between(0.76, 0.84).all()
    for name in ("p_like", "p_dislike"):
        assert np.abs(figures[name].promised - figures[name].observed).mean() <= 0.02


def test_calibration_of_bmf(movielens):
    (row,) = recsure.study(movielens, recommender="bmf").itertuples()
    assert row.spearman >= 0.30
    assert row.dislike_auc >= 0.865
    assert 0.79 <= row.in_range <= 0.81


@pytest.mark.parametrize("spec", ["knn", "hkv", "wary"])
def test_the_chances_hold_on_the_listed_items(spec, movielens):
    groups = recsure.study(movielens, recommender=spec, view="listed")
    print(groups.promised.mean(), groups.observed.mean())
    assert groups.promised.mean() == pytest.approx(groups.observed.mean(), abs=0.005)
