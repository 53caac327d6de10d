"""The factor framework, the study of a measure, and calibration."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import stats
from sklearn.metrics import roc_auc_score

import own_models
import recsure
from recsure import Factor, Measure
from recsure.evaluation.study_views import area_under_roc
from recsure.uncertainty.calibration import COLUMNS


@pytest.fixture(scope="module")
def halves(films):
    frame = films.to_frame()
    return recsure.load(frame.drop(frame.index[::5])), frame[::5].reset_index(drop=True)


@pytest.fixture(scope="module")
def predicted(halves):
    train, test = halves
    found = (
        recsure.UserKNN()
        .fit(train)
        .predict(test, calibrated=True)
        .assign(rating=test.rating)
        .dropna(subset="prediction")
    )
    return found.assign(error=(found.rating - found.prediction).abs())


def test_reliability_is_the_weighted_geometric_mean(paper):
    def constant(name, f, importance):
        return Factor(name, lambda e: np.ones(len(e)), partial=lambda v, m, e: v * f, importance=importance)

    def reliability(*factors):
        return list(recsure.UserKNN(measure=Measure(factors)).fit(paper).recommend("u1", 1).reliability)

    assert reliability(constant("a", 0.5, 3), constant("b", 0.2, "a")) == pytest.approx(
        [(0.5**3 * 0.2**0.5) ** (1 / 3.5)]
    )
    assert reliability(constant("a", 0.5, 1), constant("b", 0, lambda e: np.zeros(len(e)))) == [0]
    with pytest.raises(recsure.InputError, match="between 0 and 1"):
        reliability(constant("a", 2, 1))


def test_summary_equals_scipy_on_the_predictions(halves, predicted):
    paper, calibrated = recsure.study(halves[0], test=halves[1]).itertuples()
    e, r = predicted.error, predicted.reliability
    rpi = (e * (e - e.mean()) * (r.mean() - r)).mean() / (
        (e - e.mean()).abs().mean() * (r - r.mean()).abs().mean() * e.mean()
    )
    top = e[r.sort_values(ascending=False, kind="stable").index[: len(e) // 10]].mean()
    assert (paper.spearman, paper.rpi, paper.mae_top_decile) == pytest.approx(
        (stats.spearmanr(r, -e)[0], rpi, top), abs=1e-4
    )
    assert (paper.mae, paper.coverage) == pytest.approx((e.mean(), len(e) / len(halves[1])))
    assert calibrated.spearman == pytest.approx(stats.spearmanr(predicted.expected_error, e)[0], abs=1e-4)
    assert calibrated.spearman > paper.spearman > 0.1


def test_curves_and_distributions(halves, predicted):
    curve = recsure.study(halves[0], "paper", view="curve", test=halves[1])
    for factor, keeps in (
        ("reliability", np.greater_equal),
        ("support", np.greater_equal),
        ("variance", np.less_equal),
    ):
        point = curve[curve.factor == factor].iloc[30]
        kept = predicted[keeps(predicted[factor], point.threshold)]
        assert (point.share, point.mae) == pytest.approx((len(kept) / predicted[factor].count(), kept.error.mean()))
    shares = recsure.study(halves[0], "paper", view="distribution", test=halves[1]).groupby("factor").share.sum()
    assert "variance (support ≥ 0.7)" in shares
    assert np.allclose(shares, 1)


def test_similarities_share_the_first_ones_medians(films):
    together = recsure.study(films, "paper", similarity="pearson,msd", folds=2)
    assert (
        together.s_median[0]
        == together.s_median[1]
        != recsure.study(films, "paper", similarity="msd", folds=2).s_median[0]
    )


def test_a_users_factor_reaches_the_raters(paper):
    by_object, by_name = (
        recsure.study(paper, [m], view="factors") for m in (own_models.closest_rater(), "own_models.closest_rater")
    )
    assert list(by_object.factor) == ["reliability", "raters", "closest"]
    assert_frame_equal(by_object.drop(columns="measure"), by_name.drop(columns="measure"))


def test_calibration_keeps_its_promises(predicted):
    assert predicted.rating.between(predicted.low, predicted.high).mean() == pytest.approx(0.8, abs=0.025)
    assert predicted.expected_error.mean() == pytest.approx(predicted.error.mean(), abs=0.03)
    for chance, happened in ((predicted.p_like, predicted.rating >= 4), (predicted.p_dislike, predicted.rating <= 2)):
        assert (chance - happened).groupby(pd.qcut(chance, 10)).mean().abs().mean() < 0.025
    assert (predicted.p_like + predicted.p_dislike <= 1 + 1e-12).all()


def test_calibration_learns_nothing_from_noise(films):
    """If a rating leaked into its own inputs, the model would promise far smaller errors than it makes."""
    frame = films.to_frame().assign(rating=np.random.default_rng(0).integers(1, 6, len(films)))
    view = recsure.study(frame, "calibrated", view="calibration").query("figure == 'expected_error'")
    assert (view.promised - view.observed).abs().max() < 0.15


def test_too_little_data_leaves_the_cells_empty(paper, notes):
    found = recsure.UserKNN().fit(paper).recommend("u1", calibrated=True)
    assert found[list(COLUMNS)].isna().all(axis=None)
    assert "Too little data" in notes[0]
    assert list(recsure.study(paper).spearman.isna()) == [False, True]


def test_audit_puts_likely_dislikes_first_and_counts_what_it_cannot_cover(films):
    run = pd.DataFrame({"user": ["5"] * 900 + ["stranger"], "item": [*range(1, 901), 1], "rank": range(901)})
    found = recsure.audit(films, run)
    assert found.p_dislike.dropna().is_monotonic_decreasing
    assert len(found) == 901 - len(films.profile(5).rated.index)
    assert (
        f"estimates, not measurements. They cover {found.p_dislike.count()} of {len(found)}" in found.attrs["summary"]
    )


@given(st.lists(st.tuples(st.sampled_from([0, 0.25, 1]) | st.floats(0, 1), st.booleans()), min_size=1))
def test_the_area_under_the_roc_curve_equals_scikit_learns(cases):
    chances, happened = map(np.array, zip(*cases, strict=True))
    expected = roc_auc_score(happened, chances) if len(set(happened)) == 2 else np.nan
    assert area_under_roc(chances, happened) == pytest.approx(expected, abs=1e-12, nan_ok=True)


def test_calibration_is_studied_alike_with_and_without_the_papers_measure(films):
    alone, both = (recsure.study(films, each) for each in ("calibrated", ["calibrated", "paper"]))
    pd.testing.assert_series_equal(alone.iloc[0].dropna(), both.iloc[0].dropna(), check_exact=True)
