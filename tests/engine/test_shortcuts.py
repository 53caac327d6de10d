"""Each fast path gives what the plain way gives, on inputs large enough to take it."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import recsure
from naive import Naive, random_frame
from recsure._runtime.top import top_rows
from recsure.data.scale import Scale
from recsure.models.knn import search, shortlist
from recsure.models.knn.settings import ORDERS
from recsure.uncertainty.measures import Constants, gamma, paper_bounds

RATERS = st.lists(st.tuples(st.floats(1e-9, 1), st.floats(-4, 4) | st.sampled_from([-2, 2])), min_size=1, max_size=6)


@settings(max_examples=400)
@given(RATERS, st.floats(1e-3, 100), st.floats(0, 5))
def test_the_bounds_enclose_the_papers_reliability(raters, s_median, v_median):
    weights, deviations = np.array(raters).T
    support, pull, squares = weights.sum(), weights @ deviations, weights @ deviations**2
    variance = weights @ (deviations - pull / support) ** 2 / support
    exponent, f_s = gamma(v_median, Scale(1, 5)), support / (support + s_median)
    f_v = (1 - variance * (variance >= 16e-12) / 4) ** exponent if variance < 4 * (1 - 1e-12) else 0
    with np.errstate(all="ignore"):  # as in a kernel
        low, high = paper_bounds.py_func(support, pull, squares, 16.0, Constants(s_median, v_median, exponent))
    assert low - 1e-12 <= (f_s * f_v**f_s) ** (1 / (1 + f_s)) <= high + 1e-12


def by_sorting_everything(model, frame, n):
    pairs = pd.DataFrame(product(frame.user.unique(), frame["item"].unique()), columns=["user", "item"])
    found = model.predict(pairs).merge(frame, how="left")
    found = found[found.rating.isna() & found.prediction.notna()]
    found = found[found.reliability >= model.settings.min_reliability]
    pivot = found.user.map(frame.groupby("user").rating.mean()).clip(upper=model.ratings.scale.mid)
    found = found.assign(balanced=found.reliability**2 * (found.prediction - pivot), number=-found["item"].astype(int))
    keys = list(dict.fromkeys([model.settings.sort, "reliability", "prediction", "number"]))
    return found.round(9).sort_values(keys, ascending=False).groupby("user").head(n).groupby("user")["item"].agg(list)


OWN = recsure.Measure([recsure.Factor("raters", lambda evidence: evidence.raters, positive=False)], "paper")
MODELS = {
    "default": {},
    "ties": {"similarity": "jaccard", "k": 2},
    "baseline": {"centre": "baseline"},
    "filtered": {"min_reliability": 0.55},
    "steep": {"v_median": 1e-3},
    "flat": {"v_median": 3.99, "s_median": 50},
    "own measure of the same name": {"measure": OWN},
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("sort", ORDERS)
def test_the_shortlist_loses_nothing(sort, model):
    frame = random_frame("stars", 5, users=60, items=500, density=0.15)
    model = recsure.UserKNN(sort=sort, **MODELS[model]).fit(recsure.load(frame))
    found = model.recommend_all(7).groupby("user")["item"].agg(list)
    assert len(found) > 30
    assert dict(found) == dict(by_sorting_everything(model, frame, 7))


def test_a_shortlist_that_fills_up_goes_on_where_it_stopped(films):
    model = recsure.UserKNN(sort="prediction").fit(films)
    everything = model.recommend_all(10**6)
    assert len(everything) > 3 * shortlist.KEPT_AT_ONCE
    assert_frame_equal(everything[everything["rank"] <= 5].reset_index(drop=True), model.recommend_all(5))


@pytest.mark.parametrize("kind", ["stars", "half stars", "two values"])
def test_spearman_from_tables_equals_spearman_from_ranks(kind, monkeypatch):
    frame = random_frame(kind, users=40, items=300, density=0.6)
    profiles = [*frame.user.unique(), {str(item): item / 40 + 1 for item in range(40) if kind != "two values"} or "0"]
    crossed = recsure.UserKNN(similarity="spearman").fit(recsure.load(frame))
    expected = [crossed.neighbours(each) for each in profiles]
    monkeypatch.setattr(search, "tables_for", lambda *_: None)
    ranked = recsure.UserKNN(similarity="spearman").fit(recsure.load(frame))
    for profile, neighbours in zip(profiles, expected, strict=True):
        assert_frame_equal(ranked.neighbours(profile), neighbours, atol=1e-12, rtol=0)
    assert list(expected[0].neighbour) == [v for v, _, _ in Naive(frame, "spearman").neighbours("0")]


@pytest.mark.parametrize("similarity", ["pearson", "jmsd"])
def test_light_and_heavy_users_side_by_side(similarity):
    light = random_frame("continuous", users=150, items=60, density=0.06)
    heavy = random_frame("continuous", 1, users=150, items=60, density=0.9).query("user in ['3', '70']")
    frame = pd.concat([light, heavy]).drop_duplicates(["user", "item"])
    scale = -10, 10
    model = recsure.UserKNN(similarity=similarity).fit(recsure.load(frame, scale=scale))
    reference = Naive(frame, similarity, scale=scale)
    for user in reference.of:
        expected = {v: s for v, s, _ in reference.neighbours(user)}
        assert dict(model.neighbours(user).iloc[:, :2].to_numpy()) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("n", [1, 10, 200, 700, 6000])
@pytest.mark.parametrize("shape", ["random", "rising", "tied", "nearly tied", "periodic", "mostly barred"])
def test_the_top_of_a_long_row_equals_a_full_sort(shape, n):
    random, size = np.random.default_rng(n), 5000
    first = {
        "random": random.standard_cauchy(size),
        "rising": np.arange(size) / 7,
        "tied": random.integers(0, 4, size) / 3,
        "nearly tied": 4 + random.integers(0, 300, size) * 2e-10 + 1e-11,
        "periodic": (np.arange(size) % (4 * n + 64 + size // 64) == 3) + random.random(size) / 2,
        "mostly barred": np.where(random.random(size) < 0.02, random.normal(size=size), -np.inf),
    }[shape]
    second, ids = random.integers(0, 3, size).astype(float), random.permutation(size).astype(np.uint32)
    expected = np.lexsort((ids, -second, -np.rint(first * 1e9)))[: min(n, np.isfinite(first).sum())]
    assert list(top_rows(np.array([0, size]), ids, n, first, second)[0]) == [*expected, *[-1] * n][:n]


@given(st.integers(0, 99), st.sampled_from([0.02, 0.5]))
def test_ratings_by_item_are_the_transpose(seed, density):
    ratings = recsure.load(random_frame("stars", seed, 40, 30, density), scale=(1, 5))
    rows, columns = ratings.by_user, ratings.by_item
    order = np.argsort(rows.index, kind="stable")
    assert list(columns.counts) == list(np.bincount(rows.index))
    assert list(columns.index) == list(rows.spread(np.arange(len(rows)))[order])
    assert list(columns.value) == list(rows.value[order])
