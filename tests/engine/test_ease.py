"""`ease` against one regression per item, and its blocks against the exact solution."""

import numpy as np
import pandas as pd
import pytest

import recsure
from item_to_item import all_scores, as_table, everyone, ridge_weights
from naive import random_frame
from recsure._runtime import dense
from recsure.models.blocks import blocks_of
from recsure.models.ease import Ease

INPUTS = np.array([0, 0, 0, 0.5, 0.8, 1])  # by stars


@pytest.fixture(scope="module")
def islands():
    """Six groups of users, each with ten items of its own. The ids of the groups are interleaved."""
    frame = random_frame(users=300, items=60, density=0.6)
    return recsure.load(frame[frame.user.astype(int) % 6 == frame["item"].astype(int) % 6])


@pytest.mark.parametrize("unrated", [0, 3, 15])
def test_the_weights_are_a_ridge_regression_per_item(monkeypatch, unrated):
    monkeypatch.setattr(dense, "TILE", 7)
    ratings = recsure.load(random_frame())
    ratings = ratings.where(7 * ratings.by_user.index % 20 >= unrated)
    inputs, model = INPUTS[as_table(ratings.by_user).astype(int)], Ease(reg=3).fit(ratings)
    expected = ridge_weights(inputs, 3)
    np.testing.assert_allclose(as_table(model.weights), expected, atol=1e-5)
    scores, is_fallback = all_scores(model, everyone(ratings))
    np.testing.assert_allclose(scores[~is_fallback], (inputs @ expected)[~is_fallback], atol=1e-5)


def test_blocks_are_exact_where_they_hold_all_the_related_items(islands):
    exact, blocked = (as_table(Ease(items=items).fit(islands).weights) for items in (60, 40))
    np.testing.assert_allclose(blocked, exact, atol=1e-6)


@pytest.mark.parametrize("size", [1, 3, 8, 40])
def test_every_item_is_in_one_core_and_no_block_is_too_large(islands, size):
    blocks = blocks_of(islands.by_user, np.arange(60), size, "")
    assert sorted(np.concatenate([core for core, _ in blocks])) == list(range(60))
    assert all(set(core) <= set(block) and len(block) <= size for core, block in blocks)


def test_blocks_lose_little_and_leave_no_item_out(films):
    exact, blocked = recsure.compare(films, ["ease", "ease:items=100"]).itertuples()
    assert blocked.ndcg > 0.9 * exact.ndcg
    model = Ease(items=100).fit(films)
    assert set(model.weights.index) == set(model.inputs(films.by_user).index)


def test_twin_items_and_hardly_any_regularisation_give_finite_weights():
    user, item = np.divmod(np.arange(60_000), 3)
    ratings = recsure.load(pd.DataFrame({"user": user, "item": item, "rating": 4}), scale="1:5")
    np.testing.assert_allclose(as_table(Ease(reg=0.01).fit(ratings).weights), (1 - np.eye(3)) / 2, atol=0.01)


def test_an_item_in_every_block_keeps_only_its_strongest_weights(monkeypatch):
    monkeypatch.setattr("recsure.models.regression.KEPT_PER_ITEM", 2)
    user = np.arange(200)
    clicks = recsure.load(pd.DataFrame({"user": [*user, *user], "item": [*0 * user, *1 + user % 100]}), clicks=True)
    assert Ease(items=20).fit(clicks).weights.counts[0] == 16


def test_on_gowalla_blocks_come_close_to_the_published_figure(public):
    clicks = recsure.load(public / "gowalla" / "train.txt", adjacency=True)
    assert recsure.compare(clicks, "ease:reg=60", test=public / "gowalla" / "test.txt", at=20).recall.item() >= 0.17
