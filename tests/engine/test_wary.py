"""`wary`'s regression, its chance of dislike, and what caution buys."""

import numpy as np
import pytest
from scipy.stats import norm

import recsure
from item_to_item import all_scores, as_table, everyone, ridge_weights
from naive import random_frame
from recsure.models.liking import normal_cdf
from recsure.models.wary import Wary


def naive_sums(stars, curve, reg):
    inputs = np.array([0, *curve])[stars]
    counts = np.count_nonzero(inputs, axis=1)
    say = counts**-0.5 / np.average(counts**-0.5, weights=counts)
    weighed = inputs * np.sqrt(say)[:, None]
    return (
        inputs @ ridge_weights(weighed, reg + 1.5 * (weighed**2).sum(axis=0)) / np.count_nonzero(stars, axis=0) ** 0.15
    )


def naive_chance_of_no_dislike(ratings, stars):
    rated, unit = stars > 0, ratings.residual_spread
    baseline = ratings.baseline.of_profiles(ratings.by_user)[:, None] + ratings.baseline.of_item
    residuals = np.where(rated, stars - baseline, 0) / unit
    scaled = residuals / np.sqrt((residuals**2).sum(axis=0) + 120)
    weights = np.maximum(scaled.T @ scaled, 0) ** 2 * (1 - np.eye(stars.shape[1]))
    prediction = baseline + unit * 2.4 * (residuals @ weights) / (rated @ weights + 0.03)
    of_user = ((residuals**2).sum(axis=1) + 10) / (rated.sum(axis=1) + 10)
    of_item = ((residuals**2).sum(axis=0) + 20) / (rated.sum(axis=0) + 20)
    margin = (prediction - 2.5) / (unit * np.sqrt(np.outer(of_user, of_item)))
    np.testing.assert_allclose(normal_cdf(margin), norm.cdf(margin), atol=2e-4)
    return normal_cdf(margin)


@pytest.mark.parametrize("caution", [0, 2])
def test_a_score_is_a_ridge_regression_times_a_power_of_the_chance_of_no_dislike(caution):
    ratings = recsure.load(random_frame(users=60))
    stars, model = as_table(ratings.by_user).astype(int), Wary(reg=4, caution=caution).fit(ratings)
    expected = naive_sums(stars, [-0.3 * caution, 0, 0.6, 1.2, 2], 4)
    expected *= naive_chance_of_no_dislike(ratings, stars) ** (
        2.4 * caution * (1 + (stars > 0).sum(axis=1, keepdims=True)) ** 0.25
    )
    scores, is_fallback = all_scores(model, everyone(ratings))
    assert is_fallback.mean() < 0.3
    np.testing.assert_allclose(scores[~is_fallback], expected[~is_fallback], rtol=1e-3)


def test_caution_trades_hits_for_fewer_bad_suggestions(films):
    bold, careful = recsure.compare(films, ["wary:caution=0", "wary:caution=3"]).itertuples()
    assert careful.anti_relevant < bold.anti_relevant
    assert careful.ndcg < bold.ndcg


def test_few_plays_are_no_dislike():
    ratings = recsure.load(random_frame(users=60).assign(rating=lambda frame: 4**frame.rating), counts=True)
    stars = as_table(ratings.by_user).astype(int)
    scores, is_fallback = all_scores(Wary(reg=4, caution=3).fit(ratings), everyone(ratings))
    expected = naive_sums(stars, [1, 1.25, 1.5, 1.75, 2], 4)
    np.testing.assert_allclose(scores[~is_fallback], expected[~is_fallback], rtol=1e-3)


def test_any_caution_gives_full_lists(paper):
    assert (Wary(caution=1e300).fit(paper).rank(everyone(paper), 1) >= 0).all()


def test_on_movielens_it_finds_more_than_hkv_and_annoys_under_half_as_much(public):
    hkv, wary = recsure.compare(recsure.load(public / "ml-1m"), ["hkv", "wary"]).itertuples()
    assert wary.ndcg >= 0.335
    assert wary.anti_relevant <= 0.45 * hkv.anti_relevant


def test_on_play_counts_it_keeps_up_with_ub(public):
    plays = recsure.load(public / "lastfm-2k" / "user_artists.dat", counts=True)
    ub, wary = recsure.compare(plays, ["ub", "wary"]).itertuples()
    assert wary.ndcg >= 0.95 * ub.ndcg
