"""The mathematics of the publications' recommenders."""

from itertools import product

import numpy as np
import pytest

import own_models
import recsure
from fitting import fitted, lists
from naive import Naive, id_key, random_frame
from recsure.models import hkv


@pytest.mark.parametrize("spec", ["random", "hkv:iterations=2", "bpr:iterations=2"])
def test_the_seed_matters_and_repeats(spec, gappy):
    first, again, other = (lists(fitted(spec, gappy, seed=seed), gappy) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_random_is_uniform(films):
    counts = np.bincount(lists(fitted("random", films), films, 100).ravel(), minlength=900)
    expected = 100 * (1 - films.item_counts / 700) * 700 / (900 - len(films) / 700)
    assert np.mean((counts - expected) ** 2 / expected) == pytest.approx(0.9, abs=0.2)


@pytest.mark.parametrize("shape", [(25, 20, 0.4), (80, 200, 0.07)], ids=["dense", "sparse"])
@pytest.mark.parametrize("name, similarity", [*product(["ub", "ib"], ["cosine", "jaccard", "pearson"]), ("pop", "msd")])
def test_equals_the_reference(name, similarity, shape):
    frame = random_frame("from zero", 1, *shape)
    users = Naive(frame, similarity, 3, 0, 1)
    items = Naive(frame.rename(columns={"user": "item", "item": "user"}), similarity, 3, 0, 1)

    def score(u, i):
        if name == "ub":
            return sum(s * users.weight(users.of[v][i]) for v, s, _ in users.neighbours(u) if i in users.of[v])
        if name == "ib":
            return sum(
                s * users.weight(r) for j, r in users.of[u].items() for near, s, _ in items.neighbours(j) if near == i
            )
        return len(items.of[i])

    ratings = recsure.load(frame)
    found = lists(fitted(name if name == "pop" else f"{name}:similarity={similarity},k=3", ratings), ratings, 5)
    assert (found >= 0).mean() > 0.5
    for u, row in zip(ratings.users.labels.to_pylist(), found, strict=True):
        scores = {i: round(score(u, i), 9) for i in users.items if i not in users.of[u]}
        expected = sorted((i for i in scores if scores[i] > 0), key=lambda i: (-scores[i], id_key(i)))
        assert list(ratings.items[row[row >= 0]]) == expected[:5]


def dense_ratings(ratings):
    table = np.zeros((len(ratings.users), len(ratings.items)))
    table[ratings.by_user.rows(), ratings.by_user.index] = ratings.by_user.value
    return table


def test_hkv_converges_to_the_normal_equations():
    ratings = recsure.load(random_frame())
    model, weights = hkv.Hkv(factors=5, reg=2, alpha=3, iterations=200).fit(ratings), dense_ratings(ratings)
    users, items = model.user_factors[:, :5], model.item_factors[:, :5]
    for own, other, rows in ((users, items, weights), (items, users, weights.T)):
        exact = [
            np.linalg.solve(other.T * (1 + 3 * w) @ other + 2 * np.eye(5), other.T @ ((1 + 3 * w) * w)) for w in rows
        ]
        np.testing.assert_allclose(own, exact, atol=0.02)


def test_bpr_learns_who_belongs_with_what():
    frame = random_frame(users=60, items=40, density=0.6)
    ratings = recsure.load(frame[frame.user.astype(int) % 2 == frame["item"].astype(int) % 2])
    found = lists(fitted("bpr:factors=8,iterations=200", ratings), ratings, 2)
    assert np.mean(found % 2 == np.arange(60)[:, None] % 2) > 0.95


def test_a_fitted_model_is_built_afresh_for_each_fold(paper):
    model = own_models.MeanRating(damping=1)
    model.fit(paper)
    models = {"fitted": model, "spec": "own_models.MeanRating:damping=1", "made": lambda: own_models.MeanRating(1)}
    found = recsure.compare(paper, models, folds=3)
    assert found.note.isna().all()
    assert found.ndcg.nunique() == 1


def test_hkv_copes_with_more_factors_than_the_data_can_fill(films):
    assert np.isfinite(fitted("hkv:factors=1024,reg=1e-30,iterations=2", films).user_factors).all()
