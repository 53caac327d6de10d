"""User kNN against the naive reference, and the properties that it must have."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import platformdirs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import recsure
from naive import FIRST_VERSION, SCALES, Naive, NaiveBaseline, random_frame
from recsure.models.knn import search
from recsure.models.knn.prediction import KnnPredictor
from recsure.models.knn.settings import ORDERS, SIMILARITIES, KnnSettings


def fit(frame, **settings):
    scale = frame.rating.min(), frame.rating.max()
    return recsure.UserKNN(**FIRST_VERSION | settings).fit(recsure.load(frame, scale=scale))


def all_pairs(frame):
    return pd.DataFrame(product(frame.user.unique(), frame["item"].unique()), columns=["user", "item"])


def assert_agrees(model, reference, frame):
    for user in reference.of:
        found, expected = model.neighbours(user), reference.neighbours(user)
        assert list(zip(found.neighbour, found.overlap, strict=True)) == [(v, n) for v, _, n in expected]
        assert list(found.similarity) == pytest.approx([s for _, s, _ in expected], abs=1e-10)
    pairs, medians = all_pairs(frame), reference.medians()
    expected = [
        (reference.prediction(*pair), reference.reliability(*pair, *medians), raters, support, variance)
        for pair in pairs.itertuples(index=False)
        for raters, support, _, variance in [reference.evidence(*pair)]
    ]
    np.testing.assert_allclose(model.predict(pairs).iloc[:, 2:], expected, atol=1e-8)


@pytest.mark.parametrize("kind", SCALES)
@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_equals_the_reference(similarity, kind):
    frame = random_frame(kind, seed=len(kind), users=18, items=14)
    settings = {"similarity": similarity, "k": 5, "shrink": len(kind) % 2 * 3, "min_overlap": 1 + len(similarity) % 2}
    assert_agrees(fit(frame, **settings), Naive(frame, **settings), frame)


@pytest.mark.parametrize("kind", ["stars", "continuous"])
@pytest.mark.parametrize("similarity", ["pearson", "blend", "cosine", "msd"])
def test_centre_baseline_equals_the_reference(similarity, kind):
    frame, settings = random_frame(kind, density=0.3), {"similarity": similarity, "k": 3, "min_overlap": 1}
    model, reference = fit(frame, centre="baseline", **settings), NaiveBaseline(frame, **settings)
    assert_agrees(model, reference, frame)
    assert list(model.recommend("3", 99)["item"]) == reference.recommend("3", "balanced", reference.medians())


@pytest.mark.parametrize("shape", [(25, 20, 0.45), (60, 300, 0.02)], ids=["dense", "sparse"])
@pytest.mark.parametrize("sort", ORDERS[:3])
def test_orders_equal_the_reference(sort, shape):
    frame = random_frame("stars", 3, *shape)
    settings = {"similarity": "msd", "k": 4, "min_overlap": 1}
    reference, found = Naive(frame, **settings), fit(frame, sort=sort, **settings).recommend_all(6)
    medians = reference.medians()
    for user in reference.of:
        assert list(found[found.user == user]["item"]) == reference.recommend(user, sort, medians)[:6]


@pytest.mark.parametrize("kind", ["stars", "half stars", "from zero", "thirds"])
@pytest.mark.parametrize("similarity", ["pearson", "constrained", "jmsd", "cosine"])
def test_packed_and_general_kernels_agree_past_the_width_of_a_field(similarity, kind, monkeypatch):
    frame = random_frame(kind, users=12, items=900, density=0.9)
    frame.loc[frame.user.isin(["0", "1"]) & (frame["item"] != "0"), "rating"] = frame.rating.max()
    packed = fit(frame, similarity=similarity)
    monkeypatch.setattr(search, "pack", lambda *_: None)
    general = fit(frame, similarity=similarity)
    for user in frame.user.unique():
        assert_frame_equal(packed.neighbours(user), general.neighbours(user), atol=1e-12, rtol=0)


@given(st.integers(0, 99), st.sampled_from(list(SCALES)), st.sampled_from([s for s in SIMILARITIES if s != "cosine"]),
       st.sampled_from([0.01, 0.7, 25]), st.sampled_from([-40, 0, 3.3]))  # fmt: skip
def test_a_linear_change_of_scale_leaves_reliability_unchanged(seed, kind, similarity, stretch, move):
    frame = random_frame(kind, seed)
    before, after = (
        fit(each, similarity=similarity, k=6).predict(all_pairs(frame))
        for each in (frame, frame.assign(rating=frame.rating * stretch + move))
    )
    np.testing.assert_allclose(after.reliability, before.reliability, atol=1e-6)
    np.testing.assert_allclose(after.prediction, before.prediction * stretch + move, atol=1e-7)


@given(st.integers(0, 99), st.sampled_from(SIMILARITIES))
def test_shuffled_rows_change_nothing(seed, similarity):
    frame = random_frame("stars", seed)
    first, second = (
        fit(f, similarity=similarity, k=4).recommend_all() for f in (frame, frame.sample(frac=1, random_state=seed))
    )
    assert_frame_equal(first, second, check_exact=True)


def test_recommend_predict_and_all_give_the_same_bits(films):
    model = recsure.UserKNN().fit(films)
    everyone, columns = model.recommend_all(5), ["user", "item", "prediction", "reliability", "raters"]
    assert_frame_equal(model.predict(everyone)[columns], everyone[columns], check_exact=True)
    assert_frame_equal(model.recommend(77, 5), everyone[everyone.user == "77"].reset_index(drop=True), check_exact=True)


class TestKeptMedians:
    @staticmethod
    def answer(ratings, **options):
        with recsure.Job(keeps_medians=True).running():
            return recsure.UserKNN(**options).fit(replace(ratings)).recommend("1")

    @property
    def files(self):
        return list((platformdirs.user_cache_path("recsure") / "medians").glob("*"))

    def test_they_spare_the_sample_and_change_nothing(self, films, monkeypatch):
        expected = recsure.UserKNN().fit(replace(films)).recommend("1")
        assert not self.files
        assert_frame_equal(self.answer(films), expected, check_exact=True)
        with monkeypatch.context() as patch:
            patch.setattr(KnnPredictor, "fitted", None)
            assert_frame_equal(self.answer(films), expected, check_exact=True)
        self.files[0].write_bytes(self.files[0].read_bytes()[:-40])
        assert_frame_equal(self.answer(films), expected, check_exact=True)

    @pytest.mark.parametrize("change", [{"k": 9}, {"seed": 1}, {"s_median": 3}, {"centre": "mean"}, {}], ids=str)
    def test_whatever_decides_them_is_in_their_key(self, change, films):
        self.answer(films)
        changed = films if change else replace(films, by_user=films.by_user.valued(np.roll(films.by_user.value, 1)))
        expected = recsure.UserKNN(**change).fit(replace(changed)).recommend("1")
        assert_frame_equal(self.answer(changed, **change), expected, check_exact=True)
        assert len(self.files) == 2


def test_sampled_medians_are_close_to_the_real_ones(films):
    model = recsure.UserKNN().fit(films)
    known = model.predict(films.to_frame())
    real = known.support[known.raters > 0].median(), known.variance[known.raters > 1].median()
    assert [factor.median for factor in model.knn.predictor.measure.factors] == pytest.approx(real, rel=0.2)


@pytest.mark.parametrize("constant", [0, 3.3])
@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_a_constant_rater_breaks_nothing(similarity, constant, notes):
    flat = pd.DataFrame({"user": "flat", "item": list("0123456"), "rating": constant})
    model = fit(pd.concat([random_frame("from zero"), flat]), similarity=similarity)
    assert np.isfinite(model.recommend_all()[["prediction", "reliability"]]).all(axis=None)
    if similarity in ("pearson", "spearman"):
        assert model.neighbours("flat").empty
        assert f"gave every item {constant}" in notes[-1]


def test_ids_may_be_numbers_and_unknown_ones_are_errors(films):
    model = recsure.UserKNN().fit(films)
    for same in (196, 196.0, np.int64(196)):
        assert_frame_equal(model.neighbours(same), model.neighbours("196"))
    for call in (
        model.neighbours,
        model.recommend,
        lambda user: model.explain(user, 1),
        lambda item: model.explain(1, item),
    ):
        with pytest.raises(recsure.InputError, match=r"there is no (user|item) '0196'"):
            call("0196")


def test_unknown_pairs_keep_their_place_and_are_counted(paper, notes):
    pairs = pd.DataFrame({"user": ["u9", "nobody", "u1", "u1"], "item": ["i3", "i3", "nothing", "i3"]})
    found = recsure.UserKNN().fit(paper).predict(pairs)
    assert_frame_equal(found[["user", "item"]], pairs, check_dtype=False)
    assert list(found.prediction.isna()) == [False, True, True, False]
    assert found.loc[1, ["reliability", "raters", "support"]].tolist() == [0, 0, 0]
    assert "2 of 4 pairs" in notes[0]


def test_minimum_reliability_filters_before_the_cut(films):
    everything = recsure.UserKNN(sort="prediction").fit(films).recommend(5, 10**9)
    filtered = recsure.UserKNN(sort="prediction", min_reliability=0.4).fit(films).recommend(5)
    assert list(filtered["item"]) == list(everything[everything.reliability >= 0.4]["item"][:10])


def test_a_guest_is_treated_as_a_user_would_be(films):
    frame = films.to_frame()
    own = frame[frame.user == "9"]
    settings = {"s_median": 5, "v_median": 0.5}
    as_guest = fit(frame[frame.user != "9"], **settings).recommend(dict(zip(own["item"], own.rating, strict=True)))
    assert_frame_equal(as_guest.drop(columns="user"), fit(frame, **settings).recommend(9).drop(columns="user"))


def test_a_guest_may_rate_between_the_levels(paper):
    guest = {"i1": 1.3, "i2": 2.5, "i4": 4.75}
    frame = pd.concat([paper.to_frame(), pd.DataFrame({"user": "g", "item": list(guest), "rating": guest.values()})])
    found = recsure.UserKNN(**FIRST_VERSION).fit(paper).neighbours(guest)
    assert list(found.similarity) == pytest.approx([s for _, s, _ in Naive(frame).neighbours("g")])
    with pytest.raises(recsure.InputError, match="from 1 to 5"):
        recsure.UserKNN().fit(paper).recommend({"i1": 6})


@pytest.mark.parametrize("shape", [(25, 20, 0.45), (60, 300, 0.015)], ids=["dense", "sparse"])
@pytest.mark.parametrize("is_count", [False, True], ids=["ratings", "counts"])
def test_the_default_order_equals_the_reference(shape, is_count):
    ratings = recsure.load(random_frame("stars", 3, *shape).rename(columns={"rating": "value"}), counts=is_count)
    settings = {"similarity": "cosine", "shrink": 10} if is_count else {"similarity": "blend"}
    reference = NaiveBaseline(ratings.to_frame(), k=4, min_overlap=1, scale=(1, 5), **settings)
    found = recsure.UserKNN(k=4).fit(ratings).recommend_all(6)
    for user in list(reference.of)[:12]:
        merits = {i: reference.likely(user, i, is_count) for i in reference.items if i not in reference.of[user]}
        listed = [merits[item] for item in found[found.user == user]["item"]]
        assert listed == pytest.approx(sorted(merits.values(), reverse=True)[:6], rel=0.003)


def test_contributions_add_up_to_the_distance_from_the_baseline():
    frame = random_frame()
    model, reference = recsure.UserKNN().fit(recsure.load(frame)), NaiveBaseline(frame)
    row = model.recommend("3", 1).iloc[0]
    added = model.explain("3", row["item"]).contribution.sum()
    assert reference.centre("3", row["item"]) + added == pytest.approx(row.prediction)


def test_the_preset_yields_to_other_settings():
    settings = recsure.UserKNN(preset="paper", k=200).settings
    assert (settings.k, settings.shrink, settings.min_overlap) == (200, 0, 1)
    assert KnnSettings(preset="paper").k == 500
    assert repr(recsure.UserKNN(preset="paper", k=200)) == "knn:k=200,preset=paper"
