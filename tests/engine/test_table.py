"""Dense ratings are compared from a full table, after a rough pass. Neither changes a bit of any neighbour."""

import numpy as np
import pandas as pd
import pytest

import recsure
from naive import random_frame
from recsure.data.profiles import Profiles
from recsure.models.knn import table
from recsure.models.knn.settings import SIMILARITIES

USERS, ITEMS = 2 * table.TILE + 3, 12


def with_values(values):
    random = np.random.default_rng(0)
    user, item = np.nonzero(random.random((USERS, ITEMS)) < 0.6)
    return pd.DataFrame({"user": user, "item": item, "rating": values(random, user, item)})


def nearly_equal_users(random, user, item):
    """Single precision cannot tell who is nearest."""
    return random.normal(size=(3, ITEMS))[user % 3, item] + 1e-4 * random.normal(size=len(user))


def nearly_flat_users(random, user, item):
    """Without item 0, a user's spread is anything from large to none, and far from their mean."""
    spread = np.append(10.0 ** -np.arange(15), 0)[user % 16]
    return np.where(item == 0, -5, random.random(USERS)[user] + spread * random.normal(size=len(user)))


def tiny_values(random, user, item):
    """Their squares underflow in single precision."""
    return np.where(user == 0, 1, 10.0 ** -(user % 30)) * random.random(len(user))


FRAMES = {
    "ordinary": random_frame("continuous", users=USERS, items=ITEMS, density=0.6),
    "far from zero": with_values(lambda random, user, item: 1e7 + random.random(len(user))),
    **{values.__name__: with_values(values) for values in (nearly_equal_users, nearly_flat_users, tiny_values)},
}


@pytest.fixture
def compared(monkeypatch):
    """For each profile that went by the table, how many users were compared exactly."""
    lengths, compare = [], table._compare
    monkeypatch.setattr(Profiles, "can_do_without", lambda *_: False)
    monkeypatch.setattr(table, "_compare", lambda *given: (compare(*given), lengths.extend(given[-2].lengths)))
    return lengths


def neighbours_in(frame, **options):
    ratings = recsure.load(frame, scale=(frame.rating.min(), frame.rating.max()))
    found = recsure.UserKNN(**options).fit(ratings).knn.predictor.neighbours(ratings.profiles(np.arange(USERS)))
    return [each.tolist() for each in (*found.nearest.arrays, found.overlap)]


@pytest.mark.parametrize("values", FRAMES)
@pytest.mark.parametrize("centre", ["mean", "baseline"])
@pytest.mark.parametrize("similarity", [name for name in SIMILARITIES if name != "spearman"])
def test_a_full_table_gives_the_same_bits_as_sparse_rows(similarity, centre, values, compared, monkeypatch):
    shrink = 0 if centre == "mean" else 100
    options = {"k": 9, "similarity": similarity, "centre": centre, "shrink": shrink, "s_median": 1, "v_median": 1}
    found = neighbours_in(FRAMES[values], **options)
    assert len(compared) == USERS
    monkeypatch.setattr(table, "LEAST_DENSITY", 2)
    assert found == neighbours_in(FRAMES[values], **options)


@pytest.mark.parametrize("k", [3, 100, 5000])
def test_the_rough_pass_rules_out_most_users_unless_many_are_wanted(k, compared, monkeypatch):
    frame = random_frame("continuous", users=USERS, items=40, density=0.7)
    found = neighbours_in(frame, k=k)
    assert np.mean(compared) < USERS / 5 if k == 3 else set(compared) == {USERS}
    monkeypatch.setattr(table, "LEAST_DENSITY", 2)
    assert found == neighbours_in(frame, k=k)
