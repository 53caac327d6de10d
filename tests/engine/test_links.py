"""On very sparse data, calibration spares the searches that could find no rater, and learns the same."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import recsure
from naive import FIRST_VERSION, long_tailed
from recsure.data.sparse import Sparse
from recsure.models.knn import links
from recsure.models.knn.links import Links
from recsure.models.knn.model import Knn
from recsure.models.knn.settings import SIMILARITIES

ITEMS = 40
SOME_ITEMS = st.lists(st.integers(0, ITEMS - 1), max_size=3, unique=True).map(sorted)


def rows_of(lists):
    return Sparse.of_lists(np.array([[*each, -1, -1, -1][:3] for each in lists]), ITEMS)


@given(st.lists(SOME_ITEMS, max_size=6), st.lists(st.tuples(SOME_ITEMS, SOME_ITEMS), min_size=1, max_size=9))
def test_a_profile_reaches_the_items_of_everyone_it_shares_one_with(users, questions):
    users = [*users, *([item] for item in range(ITEMS))]
    frame = pd.DataFrame([(user, item) for user, own in enumerate(users) for item in own], columns=["user", "item"])
    rated, wanted = map(rows_of, zip(*questions, strict=True))
    expected = [any({*own} & {*theirs} and {*asked} & {*theirs} for theirs in users) for own, asked in questions]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(links, "MOST_PATHS", np.inf)
        assert Links.of(recsure.load(frame)).reach(rated, wanted).tolist() == expected


def test_ordinary_data_has_too_many_links_to_list(films):
    assert Links.of(films) is None


@pytest.mark.parametrize("looked_up", [4, 1000])
@pytest.mark.parametrize("options", [FIRST_VERSION, *({"similarity": name} for name in SIMILARITIES)], ids=str)
def test_signals_have_the_same_bits_as_with_every_search(options, looked_up, monkeypatch):
    ratings = recsure.load(long_tailed("stars", 3000, 600, 2))
    users = np.arange(len(ratings.users))
    wanted = Sparse.of_lists(np.random.default_rng(0).integers(-1, 300, (len(users), 2)), len(ratings.items))
    monkeypatch.setattr(links, "MOST_LOOKED_UP", looked_up)
    assert not Links.of(ratings).reach(ratings.by_user, wanted).all()
    model, searched = Knn(**options | {"min_overlap": 1}).fit(ratings), ratings.profiles(users)
    prediction = model.estimate(searched, wanted)
    found, expected = model.signals(ratings.profiles(users), wanted), model.signals(searched, wanted)
    assert np.array_equal(found["prediction"], prediction, equal_nan=True)
    for name in expected:
        assert np.array_equal(found[name], expected[name], equal_nan=True), name


def test_calibration_is_the_same_without_its_shortcuts(monkeypatch):
    frame = long_tailed("stars", 3000, 600, 2)
    assert Links.of(recsure.load(frame))
    found = recsure.study(frame, "calibrated")
    monkeypatch.setattr(links, "MOST_PATHS", 0)
    monkeypatch.setattr(Knn, "signals_at_once", 100)
    monkeypatch.setattr(Knn, "without_reliability", Knn.unfitted)
    assert found.in_range.notna().all()
    assert_frame_equal(found, recsure.study(frame, "calibrated"), check_exact=True)
