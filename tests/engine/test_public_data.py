"""Published figures, on the public data sets in RECSURE_DATA."""

import numpy as np
import pytest

import recsure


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
    "name, option", [("lastfm-2k", "--counts"), ("book-crossing", "--missing 0"), ("amazon", "--member")]
)
def test_stops_and_names_the_option(public, name, option):
    with pytest.raises(recsure.InputError, match=option):
        recsure.load(public / name)


def test_latin_1_titles(movielens):
    assert "Misérables, Les (1995)" in movielens.titles.to_pylist()


def test_knn_accuracy(movielens):
    mean, baseline = recsure.compare(movielens, ["knn", "knn:centre=baseline"]).itertuples()
    assert mean.mae <= 0.71
    assert baseline.mae <= 0.69
    assert min(mean.coverage, baseline.coverage) > 0.995


def assert_matches_poster(table, published, tolerance):
    for row in table.itertuples():
        allowed = 0.03 if row.recommender.startswith("bpr") else tolerance
        assert [row.ndcg, row.map, row.anti_ndcg, row.anti_map] == pytest.approx(
            published[row.recommender], abs=allowed
        )


def test_the_posters_movielens_table_and_wary(movielens):
    published = {
        "random": (0.004, 0.002, 0.998, 0.999),
        "pop": (0.143, 0.093, 0.983, 0.990),
        "ib": (0.253, 0.181, 0.974, 0.985),
        "ub": (0.298, 0.211, 0.973, 0.984),
        "bpr": (0.246, 0.178, 0.962, 0.978),
        "hkv": (0.321, 0.230, 0.977, 0.987),
    }
    table = recsure.compare(movielens, [*published, "wary"], folds=5)
    assert_matches_poster(table[:-1], published, 0.01)
    hkv, wary = table[-2:].itertuples()
    assert wary.ndcg >= 0.335
    assert wary.anti_relevant <= 0.6 * hkv.anti_relevant
    assert wary.disliked_of_judged <= 0.6 * hkv.disliked_of_judged


def test_the_posters_lastfm_case_study(public):
    published = {
        "ib:k=90": (0.218, 0.193, 0.856, 0.884),
        "hkv:reg=0.1,alpha=100": (0.215, 0.188, 0.917, 0.941),
        "bpr:bias-reg=1,reg=0.005": (0.213, 0.183, 0.870, 0.902),
        "ub:similarity=jaccard,k=40": (0.266, 0.235, 0.846, 0.877),
        "hkv:factors=100,reg=0.1": (0.263, 0.232, 0.859, 0.892),
    }
    ratings = recsure.load(public / "lastfm-2k", counts=True)
    assert_matches_poster(recsure.compare(ratings, list(published), folds=5, at=5), published, 0.02)


def test_calibration(movielens):
    paper, calibrated = recsure.study(movielens).itertuples()
    assert calibrated.spearman >= max(0.27, 2 * paper.spearman)
    assert calibrated.mae_top_decile <= 0.62 * calibrated.mae
    figures = dict(list(recsure.study(movielens, "calibrated", view="calibration").groupby("figure")))
    assert 0.78 <= figures["range"].observed.mean() <= 0.82
    assert figures["range"].observed.between(0.76, 0.84).all()
    for name in ("p_like", "p_dislike"):
        assert np.abs(figures[name].promised - figures[name].observed).mean() <= 0.02
