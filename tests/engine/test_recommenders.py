"""The contract that every recommender keeps, and each one's own mathematics."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import own_models
import recsure
from naive import Naive, id_key, random_frame
from recsure._runtime import dense
from recsure.data import profiles
from recsure.models import hkv
from recsure.models.lists import ranked_lists
from recsure.models.spec import RECOMMENDERS, recommender

QUICK = {"hkv": "hkv:iterations=3", "bpr": "bpr:iterations=5"}
SPECS = [*(QUICK.get(name, name) for name in RECOMMENDERS), "own_models.MeanRating", "own_models.Careless"]


def fitted(spec, ratings):
    model = recommender(spec)
    model.fit(ratings)
    return model


def lists(model, ratings, n=10):
    return np.concatenate([ranked_lists(model, ratings.profiles(block), n) for block in ratings.blocks()])


@pytest.fixture(scope="module")
def gappy():
    """A user and an item have no training rating, and a user has rated all the rest."""
    ratings = recsure.load(random_frame(density=0.5).pivot(index="user", columns="item").rating.pipe(
        lambda wide: wide.mask(wide.isna() & (wide.index == "2")[:, None], 3)), wide=True)  # fmt: skip
    return ratings.where((ratings.by_user.rows() != 0) & (ratings.by_user.index != 1))


@pytest.mark.parametrize("spec", SPECS)
class TestContract:
    def test_lists_hold_only_candidates_once_and_are_not_padded(self, spec, gappy):
        found = lists(fitted(spec, gappy), gappy, 30)
        assert (found >= 0).any()
        for user, row in enumerate(found):
            items = list(row[row >= 0])
            assert list(row[: len(items)]) == items
            assert len(set(items)) == len(items)
            assert not set(items) & {1, *gappy.profiles(np.array([user])).rated.index}

    def test_threads_and_blocks_change_nothing(self, spec, films, monkeypatch):
        with recsure.Job(threads=1).running():
            alone = recsure.compare(films, spec)
        monkeypatch.setattr(profiles, "BLOCK_PROFILES", 50)
        with recsure.Job(threads=3).running():
            assert_frame_equal(recsure.compare(films, spec), alone, check_exact=True)

    def test_a_short_list_starts_the_long_one(self, spec, gappy):
        model = fitted(spec, gappy)
        assert np.array_equal(lists(model, gappy, 3), lists(model, gappy, 8)[:, :3])

    def test_the_test_ratings_change_no_list(self, spec):
        from recsure.evaluation.experiment import Comparison

        frame, found = random_frame(), []
        for test in (frame[::4], frame[::4].assign(rating=6 - frame.rating)):
            comparison = Comparison(spec, {}, None, {"test": test})
            comparison.run(frame.drop(test.index))
            found.append(comparison.outcomes[0].folds[0].items)
        assert np.array_equal(*found)

    def test_it_ranks_for_a_guest_with_the_figures_of_knn(self, spec, films):
        model, guest = recsure.UserKNN().fit(films), {"1": 5, "2": 1, "3": 4, "30": 2, "31": 5}
        found = model.recommend(guest, 5, ranker=fitted(spec, films))
        everything = model.recommend(guest, 10**6).set_index("item").prediction
        assert len(found) == 5
        np.testing.assert_array_equal(found.prediction, everything.reindex(found["item"]))


@pytest.mark.parametrize("spec", ["random", "hkv:iterations=2", "bpr:iterations=2"])
def test_the_seed_matters_and_repeats(spec, gappy):
    first, again, other = (lists(recommender(spec, {"seed": seed}).fit(gappy), gappy) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_random_is_uniform(films):
    counts = np.bincount(lists(fitted("random", films), films, 100).ravel(), minlength=900)
    expected = 100 * (1 - films.item_counts / 700) * 700 / (900 - len(films) / 700)
    assert np.mean((counts - expected) ** 2 / expected) == pytest.approx(0.9, abs=0.2)


@pytest.mark.parametrize("shape", [(25, 20, 0.4), (80, 400, 0.015)], ids=["dense", "sparse"])
@pytest.mark.parametrize("similarity", ["cosine", "jaccard", "pearson"])
@pytest.mark.parametrize("name", ["ub", "ib", "pop"])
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


def test_wary_equals_a_ridge_regression_per_item(monkeypatch):
    monkeypatch.setattr(dense, "TILE", 7)
    ratings = recsure.load(random_frame())
    stars = dense_ratings(ratings).astype(int)
    signed = np.array([0, -3, -2, 0, 1, 2])[stars]
    found = (
        np.stack([stars > 0, signed], axis=2).reshape(25, 40)
        @ (model := fitted("wary:reg=4,caution=2", ratings)).weights
    )
    assert list(lists(model, ratings, 1)[:, 0]) == list(np.where(stars > 0, -np.inf, found).argmax(axis=1))
    for item in range(20):
        inputs = np.hstack([np.delete(each, item, axis=1) for each in (stars > 0, signed)])
        weights = np.linalg.solve(inputs.T @ inputs + 4 * np.eye(38), inputs.T @ signed[:, item])
        np.testing.assert_allclose(found[:, item], inputs @ weights, atol=1e-3)


def test_caution_trades_hits_for_fewer_bad_suggestions(films):
    bold, careful = recsure.compare(films, ["wary:caution=0", "wary:caution=3"]).itertuples()
    assert careful.anti_relevant < bold.anti_relevant
    assert careful.ndcg < bold.ndcg


def test_wary_says_when_it_limits_itself(films, notes):
    found = lists(fitted("wary:items=50", films), films)
    assert "50 most rated items" in notes[0]
    assert films.item_counts[found[found >= 0]].min() >= np.sort(films.item_counts)[-50]


def test_a_fitted_model_is_built_afresh_for_each_fold(paper):
    model = own_models.MeanRating(damping=1)
    model.fit(paper)
    models = {"fitted": model, "spec": "own_models.MeanRating:damping=1", "made": lambda: own_models.MeanRating(1)}
    found = recsure.compare(paper, models, folds=3)
    assert found.note.isna().all()
    assert found.ndcg.nunique() == 1


def test_hkv_copes_with_more_factors_than_the_data_can_fill(films):
    assert np.isfinite(fitted("hkv:factors=1024,reg=1e-30,iterations=2", films).user_factors).all()
