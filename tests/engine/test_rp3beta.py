"""`rp3beta` against a dense random walk, and the sparse products that it is made of."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsure
from item_to_item import as_table
from naive import random_frame
from recsure.data.sparse import Sparse
from recsure.models.rp3beta import RP3Beta
from recsure.models.strongest import products_at, single, strongest_products, thinned


def sparse(table):
    return Sparse.of(*np.nonzero(table), table[table != 0], table.shape)


def greatest(table, k):
    ranks = np.argsort(np.argsort(-table, axis=1, kind="stable"), axis=1)
    return np.where((ranks < k) & (table > 0), table, 0)


@pytest.mark.parametrize(("alpha", "beta", "k"), [(1, 0, 100), (0.7, 0.3, 5), (2, 1, 1)])
def test_the_weights_are_two_steps_of_a_walk_over_popularity(alpha, beta, k):
    ratings = recsure.load(random_frame("continuous", users=40), scale="-10:10")
    inputs = as_table(
        ratings.by_user.valued(np.interp(ratings.by_user.value, [-5, 0, 5, 10], [0, 0.5, 0.8, 1])),
    )
    to_item, to_user = ((each / each.sum(axis=1, keepdims=True)) ** alpha for each in (inputs, inputs.T))
    expected = to_user @ to_item / inputs.sum(axis=0) ** beta * (1 - np.eye(20))
    found = RP3Beta(alpha=alpha, beta=beta, k=k).fit(ratings).weights
    np.testing.assert_allclose(as_table(found), greatest(expected, k), rtol=1e-4)


@given(st.integers(0, 999), st.sampled_from([1, 9, 700]), st.sampled_from([0.01, 0.3, 1]), st.integers(1, 40))
def test_sparse_products_equal_dense_ones_ties_included(seed, width, density, k):
    random = np.random.default_rng(seed)
    left, right, barred = (
        random.choice([-1.0, 1, 2], shape) * (random.random(shape) < share)
        for shape, share in (((5, 8), 0.5), ((8, width), density), ((5, width), 0.2))
    )
    found = strongest_products(sparse(left), single(sparse(right)), k, sparse(barred))
    np.testing.assert_array_equal(as_table(found), greatest(np.where(barred, 0, left @ right), k))
    picked = products_at(sparse(left), single(sparse(right)), sparse(barred))
    np.testing.assert_array_equal(picked, (left @ right)[barred != 0])


def test_only_long_profiles_are_thinned():
    short, long = thinned(sparse(np.stack([np.arange(9000) < 500, np.ones(9000)])), 500).counts
    assert short == 500
    assert 400 < long < 600


def test_on_gowalla_it_is_level_with_lightgcn(public):
    clicks = recsure.load(public / "gowalla" / "train.txt", adjacency=True)
    specs = ["rp3beta", "rp3beta:alpha=0.8,beta=0.2,k=1000"]
    usual, tuned = recsure.compare(clicks, specs, test=public / "gowalla" / "test.txt", at=20).itertuples()
    assert usual.recall >= 0.165
    assert tuned.recall >= 0.182
    assert tuned.ndcg >= 0.152
