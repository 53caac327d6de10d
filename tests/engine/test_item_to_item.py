"""What `ease`, `rp3beta` and `wary` all promise."""

import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import recsure
from item_to_item import all_scores, as_table, everyone
from naive import SCALES, random_frame
from recsure.data.scale import Scale
from recsure.errors import CancelledError
from recsure.models.ease import Ease
from recsure.models.liking import popular_and_liked
from recsure.models.rp3beta import RP3Beta
from recsure.models.wary import Wary

MODELS = {
    "ease": Ease,
    "ease in blocks": partial(Ease, items=60),
    "rp3beta": partial(RP3Beta, k=20),
    "wary": Wary,
    "wary in blocks": partial(Wary, items=60, caution=3),
}
pytestmark = pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)


@pytest.fixture(scope="module")
def ratings():
    """Users and items of very different activity. The first of each has no rating."""
    frame = random_frame(users=120, items=90, density=1)
    share = (frame.user.astype(int) + 3) * (frame["item"].astype(int) + 3) / 12_000
    ratings = recsure.load(frame)
    keep = np.random.default_rng(0).random(len(frame)) < share
    return ratings.where(keep.to_numpy() & (ratings.by_user.rows() > 0) & (ratings.by_user.index > 0))


@pytest.mark.parametrize("n", [1, 5, 200])
def test_a_list_holds_the_candidates_with_the_best_scores(make, ratings, n):
    model, profiles = make().fit(ratings), everyone(ratings)
    scores = np.where(ratings.candidates & (as_table(ratings.by_user) == 0), all_scores(model, profiles)[0], np.nan)
    best = np.pad(-np.sort(-scores), ((0, 0), (0, 200)), constant_values=np.nan)[:, :n]
    np.testing.assert_allclose(model.scores_of(profiles, model.rank(profiles, n)), best, rtol=1e-8)


def test_contributions_sum_to_the_score(make, ratings):
    model, profile = make().fit(ratings), ratings.profile("60")
    (scores,), (is_fallback,) = all_scores(model, profile)
    found = np.stack([model.contributions(profile, item) for item in range(90)])
    assert found.shape[1] == len(profile.rated.index)
    assert 0 < is_fallback.sum() < 80
    np.testing.assert_allclose(found.sum(axis=1), np.where(is_fallback, 0, scores), rtol=1e-4)


def test_with_no_evidence_one_gets_what_is_popular_and_liked(make, films):
    model, nobody = make().fit(films), films.profile({})
    listed = model.rank(nobody, 10)
    assert model.is_fallback(nobody, listed).all()
    assert set(listed[0]) <= set(np.argsort(-popular_and_liked(films))[:40])


def test_a_guest_who_gives_only_top_marks_gets_a_full_list_of_their_own(make, films):
    model, guest = (
        make().fit(films),
        films.profile(dict.fromkeys(films.items[np.argsort(-films.item_counts)[20:28]], 5)),
    )
    listed = model.rank(guest, 10)
    assert (listed >= 0).all()
    assert not model.is_fallback(guest, listed).all()


def test_a_guest_with_a_users_ratings_gets_that_users_list(make, ratings):
    model, user = make().fit(ratings), ratings.profile("60")
    guest = ratings.profile(dict(zip(ratings.items[user.rated.index], user.rated.value, strict=True)))
    np.testing.assert_array_equal(model.rank(guest, 10), model.rank(user, 10))


def test_a_dislike_does_not_count_for_the_items_that_go_with_it(make):
    user, item = np.divmod(np.arange(4000), 2)
    frame = pd.DataFrame({"user": user, "item": item + 2 * (user % 3 == 0), "rating": 5})
    events = recsure.load(frame, scale="1:5")
    model = make().fit(events)
    assert [model.rank(events.profile({"2": value}), 1).item() for value in (5, 3, 1)] == [3, 3, 0]


@pytest.mark.parametrize("kind", SCALES)
def test_the_unit_of_the_ratings_changes_no_list(make, kind):
    usual = recsure.load(random_frame(kind, users=60, items=70, density=0.2))
    scale = Scale(1e-9 * usual.scale.low, 1e-9 * usual.scale.high)
    tiny = replace(usual, by_user=usual.by_user.valued(1e-9 * usual.by_user.value), scale=scale)
    np.testing.assert_array_equal(*(make().fit(each).rank(everyone(each), 10) for each in (usual, tiny)))


@pytest.mark.parametrize("value", [1, 2, 5])
def test_training_ratings_that_are_all_alike_give_full_lists(make, ratings, value):
    alike = ratings.where(ratings.by_user.value == value)
    assert (make().fit(alike).rank(everyone(alike), 10) >= 0).all()


def test_threads_and_pickling_change_no_score(make, ratings, monkeypatch):
    monkeypatch.setattr("recsure.data.profiles.BLOCK_PROFILES", 16)
    monkeypatch.setattr("recsure._runtime.dense.TILE", 16)
    with recsure.Job(threads=1).running():
        alone = make().fit(ratings)
    with recsure.Job(threads=3).running():
        shared = pickle.loads(pickle.dumps(make().fit(ratings)))
    np.testing.assert_array_equal(*(all_scores(model, everyone(ratings))[0] for model in (alone, shared)))


def test_fitting_reports_progress_and_can_be_cancelled(make, ratings, monkeypatch):
    monkeypatch.setattr("recsure.data.profiles.BLOCK_PROFILES", 16)
    job = recsure.Job(threads=1, on_progress=lambda doing, share: job.cancel())
    with job.running(), pytest.raises(CancelledError):
        make().fit(ratings)


def test_each_click_counts_once(make, ratings):
    clicks = recsure.load(ratings.to_frame()[["user", "item"]], clicks=True)
    model, profiles = make().fit(clicks), everyone(clicks)
    scores, is_fallback = all_scores(model, profiles)
    expected = (as_table(clicks.by_user) > 0) @ as_table(model.weights)
    assert is_fallback.mean() < 0.8
    np.testing.assert_allclose(scores[~is_fallback], expected[~is_fallback], rtol=1e-3)
