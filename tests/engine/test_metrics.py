"""Metrics against trec_eval and by hand, and the statistics against SciPy."""

import math

import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import recsure
from naive import random_frame
from recsure.evaluation.metrics import METRICS, SHARES
from recsure.evaluation.significance import average, holm

TRAIN = pd.DataFrame({"user": "other", "item": ["x", "y"], "rating": [1, 5]})


def scored(test, lists, at):
    run = pd.DataFrame(
        [(u, i, r) for u, items in lists.items() for r, i in enumerate(items)], columns=["user", "item", "rank"]
    )
    if isinstance(test, dict):
        test = pd.DataFrame([(u, *pair) for u in test for pair in test[u].items()], columns=["user", "item", "rating"])
    return recsure.compare(recsure.load(TRAIN, scale="1:5"), runs={"run": run}, test=test, at=at).iloc[0]


def random_lists(seed):
    random = np.random.default_rng(seed)
    return {str(user): list(random.permutation(30)[: random.integers(1, 12)].astype(str)) for user in range(25)}


def test_a_perfect_list_has_ndcg_one():
    assert scored({"u": {"a": 3, "b": 5, "c": 4}}, {"u": "bca"}, 2).ndcg == 1


def test_by_hand():
    row = scored({"u": {"a": 1, "b": 5, "c": 3, "d": 4, "e": 2}, "absent": {"a": 5}}, {"u": "abzc"}, 5)
    ndcg, anti = 3 / math.log2(3) / (3 + 1 / math.log2(3)) / 2, 1 - 3 / (3 + 1 / math.log2(3))
    assert [row[name] for name in METRICS] == pytest.approx([ndcg, 1 / 8, 1 / 10, 1 / 4, 1 / 4, 1 / 2])
    assert [row[f"anti_{name}"] for name in METRICS] == pytest.approx([anti, 1 / 2, 4 / 5, 1 / 2, 0, 0])
    assert [row[name] for name in (*SHARES, "disliked_of_judged")] == pytest.approx([0.1, 0.1, 0.1, 0.1, 0.3, 1 / 3])
    balances = [(ndcg + anti) / 2, 2 * ndcg * anti / (ndcg + anti), ndcg / (1 - anti)]
    assert [row.mean_ndcg, row.harmonic_ndcg, row.likelihood_ndcg] == pytest.approx(balances)
    assert [row.users, row.users_relevant, row.users_anti_relevant] == [2, 2, 1]


def test_cells_without_users_are_empty():
    row = scored({"u": {"a": 5}}, {"u": "a"}, 1)
    assert row[["anti_ndcg", "harmonic_map", "mae"]].isna().all()
    assert np.isnan(scored({"u": {"a": 5, "b": 1}}, {"u": "a"}, 1).likelihood_ndcg)


@pytest.mark.parametrize("prefix, gains", [("", {4: 1, 5: 3}), ("anti_", {2: 1, 1: 3})])
@pytest.mark.parametrize("at", [5, 20])
def test_equals_trec_eval(at, prefix, gains):
    test, lists = random_frame(), random_lists(0)
    judged = {
        user: {row.item: gains[row.rating] for row in rows.itertuples()}
        for user, rows in test[test.rating.isin(gains)].groupby("user")
    }
    theirs = {
        "ndcg": f"ndcg_cut_{at}",
        "precision": f"P_{at}",
        "recall": f"recall_{at}",
        "success": f"success_{at}",
        "mrr": "recip_rank",
    }
    theirs |= {"map": "map_cut_20"} if at == 20 else {}  # trec_eval divides by all relevant items, and 20 is all
    run = {user: {item: -float(rank) for rank, item in enumerate(items[:at])} for user, items in lists.items()}
    expected = pd.DataFrame(pytrec_eval.RelevanceEvaluator(judged, set(theirs.values())).evaluate(run)).mean(axis=1)
    row = scored(test, lists, at)
    for ours, name in theirs.items():
        assert row[prefix + ours] == pytest.approx(1 - expected[name] if prefix else expected[name])


@given(st.integers(0, 999), st.integers(1, 15))
def test_bounds_and_mirroring(seed, at):
    test, lists = random_frame(seed=seed), random_lists(seed)
    row, mirrored = scored(test, lists, at), scored(test.assign(rating=6 - test.rating), lists, at)
    bounded = row["ndcg":"harmonic_map"].drop("likelihood_ndcg").dropna()
    assert bounded.between(0, 1).all()
    for name in METRICS:
        assert (mirrored[name], mirrored[f"anti_{name}"]) == pytest.approx((1 - row[f"anti_{name}"], 1 - row[name]))


def test_one_fold_gives_students_interval_and_test():
    random = np.random.default_rng(0)
    a, b = random.random((2, 40))
    assert average([np.arange(40)], [a]).interval() == pytest.approx(
        tuple(stats.ttest_1samp(a, 0).confidence_interval())
    )
    assert average([np.arange(40)], [a - b]).p_value() == pytest.approx(stats.ttest_rel(a, b).pvalue)


def test_a_user_in_five_folds_counts_once():
    values = np.random.default_rng(0).random(40)
    assert average([np.arange(40)] * 5, [values] * 5) == pytest.approx(average([np.arange(40)], [values]))


def test_holm():
    np.testing.assert_allclose(holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6])), [0.09, np.nan, 0.04, 0.09, 0.6])
