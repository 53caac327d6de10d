"""The worked example of Hernando et al. (2013)."""

import numpy as np
import pandas as pd
import pytest

import recsure
from recsure.uncertainty.measures import naive

TABLE_3 = [  # above the diagonal
    [0.92, -0.02, 0.85, -0.30, 0.16, -0.49, 0.91, 0.09],
    [-0.15, 0.69, -0.07, 0.35, -0.27, 0.91, -0.27],
    [0.06, 0.96, 0.89, 0.17, 0.11, 0.04],
    [0.17, 0.26, -0.37, 0.90, 0.05],
    [0.79, 0.73, -0.11, -0.37],
    [0.10, 0.34, -0.22],
    [-0.69, -0.50],
    [0.16],
]


@pytest.mark.parametrize("u", range(1, 9))
def test_table_3(paper, u):
    """Negative similarities make no neighbours, so they are read from a guest who mirrors the user's ratings."""
    model = recsure.UserKNN(preset="paper").fit(paper)
    own = paper.to_frame().query(f"user == 'u{u}'")
    mirror = model.neighbours(dict(zip(own["item"], 6 - own.rating, strict=True))).set_index("neighbour").similarity
    found = pd.concat([model.neighbours(f"u{u}").set_index("neighbour").similarity, -mirror])
    assert [found[f"u{v}"] for v in range(u + 1, 10)] == pytest.approx(TABLE_3[u - 1], abs=0.005)


def test_worked_example(paper):
    model = recsure.UserKNN(preset="paper", min_overlap=2, k=3).fit(paper)
    neighbours = model.neighbours("u1")
    assert list(neighbours.neighbour) == ["u2", "u8", "u4"]
    assert list(neighbours.similarity) == pytest.approx([0.921, 0.912, 0.848], abs=5e-4)
    assert [factor.median for factor in model.knn.predictor.measure.factors] == pytest.approx([2.013, 0.180], abs=5e-4)
    found = model.predict(pd.DataFrame({"user": "u1", "item": ["i3", "i6", "i9"]}))
    expected = [[3.75, 3, 2.681, 0, 0.700], [4.75, 1, 0.921, 0, 0.414], [2.667, 2, 1.769, 3.993, 0]]
    assert np.allclose(found[["prediction", "raters", "support", "variance", "reliability"]], expected, atol=5e-4)
    assert list(model.recommend("u1")["item"]) == ["i3", "i6", "i9"]


def test_naive_measure(paper):
    model = recsure.UserKNN(preset="paper", min_overlap=2, k=3, measure=naive()).fit(paper)
    assert list(model.recommend("u1").reliability) == pytest.approx([1.00, 0.33, 0.30], abs=5e-3)


def test_contributions_add_up_to_the_shift(paper):
    raters = recsure.UserKNN(preset="paper", min_overlap=2, k=3).fit(paper).explain("u1", "i9")
    assert raters[["neighbour", "rating", "mean"]].to_numpy().tolist() == [["u2", 1, 3], ["u4", 5, 3]]
    assert 2.75 + raters.contribution.sum() == pytest.approx(2.667, abs=5e-4)
