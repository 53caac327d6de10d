"""Bayesian matrix factorisation: each conditional against its textbook form, and then the model as a whole."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsure
from fitting import fitted, lists
from naive import SCALES, random_frame
from recsure._runtime.dense import factor_rows
from recsure.data.sparse import Sparse
from recsure.data.split import held_out
from recsure.errors import CancelledError
from recsure.models.bmf import choices, conditional
from recsure.models.bmf.conditional import NOISE_FLOOR, Luck, Prior, State, draw
from recsure.models.bmf.model import Bmf
from recsure.models.bmf.population import BIAS_VARIANCE, FACTORS_VARIANCE, draw_population
from recsure.models.liking import popular_and_liked


def everyone(ratings):
    return ratings.profiles(np.arange(len(ratings.users)))


def every_item(profiles):
    width = profiles.rated.width
    return Sparse.of_lists(np.tile(np.arange(width), (len(profiles), 1)), width)


def as_guests(profiles):
    return recsure.Profiles(np.full(len(profiles), -1), profiles.rated, profiles.candidates)


def split(ratings):
    test = held_out(ratings, "random", 0.2, 0)
    return ratings.where(~test), ratings.by_user.where(test)


def errors(predictions, train, test):
    """The RMSE and the MAE."""
    error = np.clip(predictions, train.scale.low, train.scale.high) - test.value
    return np.array([np.sqrt(np.mean(error**2)), np.mean(abs(error))])


@pytest.fixture(scope="module")
def planted():
    """Ratings from two factors. Odd users are three times as noisy as even ones."""
    random = np.random.default_rng(0)
    truth = random.normal(size=(200, 2)) @ random.normal(size=(2, 80)) + random.normal(size=80)
    user, item = np.nonzero(random.random(truth.shape) < np.linspace(0.08, 0.7, 200)[:, None])
    rating = truth[user, item] + random.normal(size=len(user)) * np.where(user % 2, 0.9, 0.3)
    train, test = split(recsure.load(pd.DataFrame({"user": user, "item": item, "rating": rating})))
    return Bmf().fit(train), train, test, truth


@pytest.mark.parametrize("size", [2, 7, 8, 15])
def test_a_step_equals_normal_gamma_regression(size):
    random, counts = np.random.default_rng(size), [0, 1, 5, 64, 65, 200]
    columns = [np.sort(random.permutation(200)[:count]) for count in counts]
    rated = Sparse.of(np.repeat(range(6), counts), np.concatenate(columns), random.normal(size=sum(counts)), (6, 200))
    other = State(factor_rows(200, size + 1), random.uniform(0.5, 2, 200).astype(np.float32))
    other.rows[:, :size] = random.normal(0, 0.5, (200, size))
    root = random.normal(size=(size, 3 * size))
    prior = Prior(random.normal(0, 0.3, (6, size)).astype(np.float32), root @ root.T, 7.0)
    luck = Luck(random.standard_normal((6, size), np.float32), random.chisquare(rated.counts + 30))
    own, means = draw(rated, other, prior, luck)
    for row, index in enumerate(columns):
        x = np.column_stack([np.ones(len(index)), other.rows[index, 1:size]])
        y, w = rated.take(np.array([row])).value - other.rows[index, 0], other.weights[index]
        precision = prior.precision + x.T * w @ x
        mean = np.linalg.solve(precision, prior.precision @ prior.means[row] + x.T * w @ y)
        shift = mean - prior.means[row]
        error = w @ (y - x @ mean) ** 2 + shift @ prior.precision @ shift + NOISE_FLOOR * len(y)
        weight = luck.chi_squares[row] / (prior.noise_sum + error)
        sample = mean + np.linalg.solve(np.linalg.cholesky(weight * precision).T, luck.normals[row])
        np.testing.assert_allclose(means[row, :size], mean, atol=1e-3)
        np.testing.assert_allclose(own.rows[row, :size], sample, atol=1e-3)
        assert own.weights[row] == pytest.approx(weight, rel=2e-3)
    assert not own.rows[:, size:].any()


def test_the_population_has_the_moments_of_the_normal_wishart_posterior():
    random, ridge = np.random.default_rng(0), 4.0
    features, weights = random.normal(size=(30, 2)), random.uniform(0.5, 2, 30)
    rows = features @ random.normal(size=(2, 3)) + random.normal(size=(30, 3)) @ random.normal(size=(3, 3))
    gram = features.T * weights @ features + ridge * np.eye(2)
    mean = np.linalg.solve(gram, features.T * weights @ rows)
    guess = 3 * np.diag([BIAS_VARIANCE, FACTORS_VARIANCE / 3, FACTORS_VARIANCE / 3])
    scatter = guess + rows.T * weights @ rows - mean.T @ gram @ mean
    draws = [draw_population(features, rows, weights, ridge, random) for _ in range(2000)]
    coefficients, precisions, _, noise_sums = map(np.array, zip(*draws, strict=True))
    np.testing.assert_allclose(precisions.mean(axis=0) @ scatter / 33, np.eye(3), atol=0.06)
    np.testing.assert_allclose(coefficients.mean(axis=0), mean, atol=0.03)
    spread = np.outer(np.linalg.inv(gram).diagonal(), scatter.diagonal() / (33 - 3 - 1))
    np.testing.assert_allclose(coefficients.var(axis=0), spread, rtol=0.15)
    assert noise_sums.mean() == pytest.approx(30 / weights.mean(), rel=0.01)


def test_choices_are_the_singular_vectors_of_who_rated_what():
    rated = recsure.load(random_frame(users=40, items=12)).by_user
    table = np.zeros((40, 12))
    table[rated.rows(), rated.index] = 1
    _, values, vectors = np.linalg.svd(table / np.sqrt(rated.counts)[:, None], full_matrices=False)
    trust = np.minimum(values**2 / np.mean(values[: choices.STRONGEST] ** 2), 1) ** choices.FADING
    found = choices.Choices(rated, np.random.default_rng(0))
    np.testing.assert_allclose(found.tastes(rated) @ found.directions.T, table @ vectors.T * trust @ vectors, atol=1e-4)


def test_it_finds_planted_factors_and_knows_where_it_is_unsure(planted):
    model, train, test, truth = planted
    signals, user = model.signals(everyone(train), test), test.rows()
    miss = (signals["prediction"] - truth[user, test.index]) ** 2 / train.by_user.value.var()
    assert np.array_equal(signals["prediction"], model.estimate(everyone(train), test))
    assert miss.mean() < 0.07
    assert 0.5 < miss.mean() / signals["variance"].mean() < 2
    unsure = signals["variance"] > np.median(signals["variance"])
    assert miss[unsure].mean() > 2 * miss[~unsure].mean()
    assert signals["user noise"][user % 2 == 1].mean() > 1.5 * signals["user noise"][user % 2 == 0].mean()


def test_a_guest_is_served_like_the_user_with_those_ratings_whoever_else_is_asked(planted):
    model, train, test, _ = planted
    guests = as_guests(everyone(train))
    known, solved = model.signals(everyone(train), test), model.signals(guests, test)
    assert np.mean(abs(solved["prediction"] - known["prediction"])) < 0.08
    for name in ("variance", "user noise"):
        assert np.median(solved[name] / known[name]) == pytest.approx(1, abs=0.25)
    one = np.array([150])
    alone = model.estimate(guests.take(one), test.take(one))
    np.testing.assert_allclose(alone, solved["prediction"][test.rows() == 150], atol=1e-4)


def test_without_ratings_one_gets_what_is_popular_and_liked(gappy):
    model, scores = Bmf().fit(gappy), popular_and_liked(gappy)
    for nobody in (gappy.profile({}), gappy.profiles(np.array([0]))):
        listed = model.rank(nobody, 30)
        assert list(listed[0, :19]) == list(np.argsort(-scores, kind="stable")[:19])
        assert np.array_equal(model.is_fallback(nobody, listed), listed >= 0)


def test_only_items_that_no_choice_speaks_for_are_fallbacks():
    frame = random_frame(users=60, items=20, density=0.8)
    ratings = recsure.load(frame[frame.user.astype(int) % 2 == frame["item"].astype(int) % 2])
    model, guest = Bmf().fit(ratings), ratings.profile({"0": 5, "2": 4, "4": 3, "6": 4, "8": 5})
    listed = model.rank(guest, 15)
    assert np.array_equal(model.is_fallback(guest, listed), listed % 2 == 1)


def test_threads_and_blocks_change_no_bit_and_the_seed_does(planted, monkeypatch):
    model, train, test, _ = planted
    expected = model.estimate(everyone(train), test)
    monkeypatch.setattr(conditional, "BLOCK_COST", 3000)
    for threads, seed in (1, 0), (3, 0), (1, 1):
        with recsure.Job(threads=threads).running():
            found = Bmf(seed=seed).fit(train).estimate(everyone(train), test)
        assert np.array_equal(found, expected) == (seed == 0)


@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_the_unit_of_the_ratings_changes_no_list(factor):
    frame = random_frame(users=60, items=40)
    plain, scaled = recsure.load(frame), recsure.load(frame.assign(rating=frame.rating * factor))
    assert np.array_equal(lists(Bmf().fit(plain), plain), lists(Bmf().fit(scaled), scaled))


@given(st.sampled_from(list(SCALES)), st.integers(0, 99), st.integers(1, 9), st.integers(1, 9), st.integers(1, 12))
def test_every_pair_has_a_prediction_on_the_scale(kind, seed, users, items, sweeps):
    """The ratings that are left may be a single one, or all alike."""
    ratings = recsure.load(random_frame(kind, seed, 9, 9, 0.7))
    rated = ratings.by_user
    train = ratings.where((rated.rows() < users) & (rated.index < items) | (np.arange(len(ratings)) == 0))
    model = Bmf(sweeps=sweeps).fit(train)
    for profiles in (everyone(train), as_guests(everyone(ratings))):
        signals = model.signals(profiles, every_item(profiles))
        predictions = signals.pop("prediction")
        assert ratings.scale.low <= predictions.min() <= predictions.max() <= ratings.scale.high
        assert all(((each > 0) & (each < np.inf)).all() for each in signals.values())
        assert np.isfinite(model.score(profiles)).all()


def test_a_huge_profile_of_like_ratings_is_not_lost_in_rounding():
    """One user rated everything, and everybody rated one item."""
    count = 10_000
    user, item = np.r_[np.zeros(count, int), 1:count], np.r_[:count, np.zeros(count - 1, int)]
    ratings = recsure.load(pd.DataFrame({"user": user, "item": item, "rating": np.where(user, 1, 5)}))
    model, busy = Bmf(sweeps=10).fit(ratings), ratings.profiles(np.array([0]))
    for profile in (busy, as_guests(busy)):
        assert model.estimate(profile, busy.rated)[1:].min() > 4.5


def test_memory_does_not_grow_with_the_sweeps(planted):
    sizes, peaks = [], []
    for sweeps in (12, 100):
        tracemalloc.start()
        model = Bmf(sweeps=sweeps).fit(planted[1])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        sizes.append(len(pickle.dumps(model)))
    assert sizes[1] == pytest.approx(sizes[0], rel=0.01)
    assert peaks[1] < 1.2 * peaks[0]


def test_a_fit_stops_when_it_is_cancelled(paper):
    job = recsure.Job(on_progress=lambda doing, share: share and job.cancel())
    with job.running(), pytest.raises(CancelledError):
        Bmf(sweeps=10**6).fit(paper)


def test_clicks_are_refused(paper, monkeypatch):
    monkeypatch.setattr(recsure.Ratings, "feedback", "clicks")
    with pytest.raises(recsure.InputError, match="clicks have none"):
        Bmf().fit(paper)


@pytest.mark.parametrize(
    "path, counts",
    [
        ("ml-100k/u.data", False),
        ("coat/chosen.csv", False),
        ("amazon/All_Beauty_5.json.gz", False),
        ("lastfm-2k/user_artists.dat", True),
    ],
)
def test_it_beats_the_baseline_and_pop_on_public_data(public, path, counts):
    train, test = split(recsure.load(public / path, counts=counts))
    model, liked = Bmf().fit(train), test.where(train.scale.thresholds().liked(test.value))
    found, baseline = model.estimate(everyone(train), test), train.baseline.estimates(train.by_user, test)
    assert (errors(found, train, test) < errors(baseline, train, test)).all()

    def hits(model):
        listed = Sparse.of_lists(lists(model, train, 3), test.width)
        return np.isfinite(liked.lookup(listed.rows(), listed.index)).sum()

    assert hits(model) > hits(fitted("pop", train))


def test_its_accuracy_on_movielens_1m(public):
    train, test = split(recsure.load(public / "ml-1m/ratings.dat"))
    for settings, limits in ({}, [0.832, 0.655]), ({"factors": 14, "sweeps": 8}, [0.848, 0.67]):
        assert (errors(Bmf(**settings).fit(train).estimate(everyone(train), test), train, test) <= limits).all()
