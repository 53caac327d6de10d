"""Items: what is said about one, which of them explain a suggestion, and finding them by name."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsure
from naive import random_frame
from recsure.data import SearchIndex
from recsure.models.knn.settings import SIMILARITIES

FRAME = random_frame()
WIDE = FRAME.pivot(index="user", columns="item").rating
USER = "3"
TITLES = [
    "Matrix, The (1999)",
    "Amélie",
    "Schindler's List",
    "Straße",
    "Up",
    "Upside Down",
    "Soup",
    None,
    "[?]",
    "千と千尋",
]


@pytest.fixture(scope="module")
def ratings():
    return recsure.load(FRAME)


def cosines(table, of):
    """Of each row with one of them."""
    rows = table.fillna(0)
    return rows @ rows.loc[of] / np.linalg.norm(rows, axis=1) / np.linalg.norm(rows.loc[of])


@pytest.mark.parametrize("centre", ["mean", "baseline"])
@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_knns_contributions_add_up_to_the_support(similarity, centre, ratings):
    model = recsure.UserKNN(similarity=similarity, centre=centre, k=12, shrink=3).fit(ratings)
    for user in (USER, {"1": 5, "2": 1, "7": 4}, {"1": 3}):
        for item in model.recommend(user, 3)["item"]:
            support = model.explain(user, item).similarity.sum()
            assert model.explain(user, item, "items").contribution.sum() == pytest.approx(support)


def test_the_default_contributions_are_the_terms_of_blend(ratings):
    model = recsure.UserKNN(k=8).fit(ratings)
    item, expected = model.recommend(USER)["item"][0], pd.Series(0.0, WIDE.columns)
    residuals = WIDE - pd.Series(ratings.baseline.of_item, ratings.items.labels.to_pylist())
    for rater in model.explain(USER, item).neighbour:
        x, y = (each - each.mean() for _, each in residuals.loc[[USER, rater]].dropna(axis=1).iterrows())
        n, terms = len(x), (x * y / np.sqrt((x @ x) * (y @ y))).fillna(0)
        parts = n / np.sqrt(WIDE.loc[USER].count() * WIDE.loc[rater].count()) * (0.05 / n + terms * n / (n + 100))
        expected = expected.add(parts, fill_value=0)
    found = model.explain(USER, item, "items")
    assert dict(zip(found["item"], found.contribution, strict=True)) == pytest.approx(dict(expected[expected != 0]))
    assert found.contribution.is_monotonic_decreasing
    assert list(found.rating) == list(WIDE.loc[USER, found["item"]])


@pytest.mark.parametrize("spec", ["ub:k=100", "ib:k=100"])
def test_the_contributions_of_ub_and_ib_are_the_terms_of_their_scores(spec, ratings):
    pipeline, rows = recsure.Pipeline.of(spec).fit(ratings), WIDE.fillna(0)
    totals = []
    for item in pipeline.recommend(USER, 4)["item"]:
        norms = np.linalg.norm(rows, axis=1) * np.linalg.norm(rows.loc[USER])
        through = (rows[item] / norms) @ rows if spec.startswith("ub") else cosines(WIDE.T, item)
        expected, found = through * rows.loc[USER], pipeline.explain(USER, item, "items").set_index("item")
        assert dict(found.contribution) == pytest.approx(dict(expected[expected != 0]))
        totals.append(expected.sum())
    assert totals == sorted(totals, reverse=True)


@pytest.mark.parametrize("spec", ["wary", "ease", "rp3beta"])
def test_the_command_explains_an_item_to_item_score(spec, ratings, cli, write):
    pipeline = recsure.Pipeline.of(spec).fit(ratings)
    item = pipeline.recommend(USER, 1)["item"][0]
    rows = cli(f"explain {write(FRAME.to_csv(index=False))} --user {USER} --item {item} -r {spec} --format csv").rows
    score = pipeline.ranker.scores_of(ratings.profile(USER), np.array([[ratings.items.number(item)]])).item()
    assert list(rows[0]) == ["item", "title", "rating", "contribution"]
    assert sum(float(row["contribution"]) for row in rows) == pytest.approx(score, rel=1e-5)


def test_a_model_with_no_account_says_so(cli):
    result = cli("explain sample:paper --user u1 --item i9 --view items -r pop")
    assert (result.status, "pop has no account" in result.err) == (2, True)


def test_the_three_views_of_an_item(ratings, cli, write):
    def view(name):
        rows = cli(f"item {write(FRAME.to_csv(index=False))} --item 4 --view {name} --format csv").rows
        return pd.DataFrame(rows).set_index(next(iter(rows[0])))

    given, facts = WIDE["4"].dropna(), view("facts").value.astype(float)
    expected = [len(given), given.mean(), given.std(ddof=0), (given >= 4).mean(), (given <= 2).mean(), sum(given == 5)]
    assert list(facts[["ratings", "mean", "spread", "liked", "disliked", "rated_5"]]) == pytest.approx(expected)
    assert facts["more_divisive_than"] == (WIDE.std(ddof=0)[WIDE.count() >= 5] < given.std(ddof=0) - 1e-9).mean()

    similar, overlap = view("similar"), WIDE.loc[given.index].count()
    expected = (cosines(WIDE.T, "4") * overlap / (overlap + 10)).drop("4").sort_values(ascending=False)
    assert list(similar) == ["title", "similarity", "overlap"]
    assert list(similar.similarity.astype(float)) == pytest.approx(list(expected[expected > 0]))
    assert list(similar.overlap.astype(int)) == list(overlap[similar.index])

    audience = view("audience").astype(float)
    pairs = recsure.Pipeline().fit(ratings).predict(pd.DataFrame({"user": audience.index, "item": "4"}))
    assert set(audience.index) == set(WIDE.index) - set(given.index)
    assert audience.prediction.is_monotonic_decreasing
    assert audience.to_numpy() == pytest.approx(pairs[["prediction", "reliability"]].to_numpy())


def test_an_item_that_everyone_rated_has_no_audience(write):
    pipeline = recsure.Pipeline().fit(recsure.load(write("user,item,rating\na,x,1\nb,x,5\n")))
    assert [len(pipeline.item("x", view)) for view in ("audience", "similar")] == [0, 0]


def test_what_is_worth_rating_is_known_and_divisive():
    opinions = {"loved": [5] * 8, "divisive": [1, 5] * 4, "obscure": [1, 5], "mild": [3, 4] * 4}
    rows = [(user, item, rating) for item, each in opinions.items() for user, rating in enumerate(each)]
    pipeline = recsure.Pipeline().fit(recsure.load(pd.DataFrame(rows, columns=["user", "item", "rating"])))
    assert pipeline.items.worth_rating(1)["item"][0] == "divisive"


@pytest.mark.parametrize(
    "text, rows",
    [
        ("the matrix", [0]),
        ("1999 MATIRX", [0]),
        ("1998 matrix", []),
        ("amelie", [1]),
        ("schindlers", [2]),
        ("shindler", [2]),
        ("strasse", [3]),
        ("up", [4, 5, 6]),
        ("?", [8]),
        ("千尋", [9]),
        ("7", [7]),
        ("(.*", []),
    ],
)
def test_search(text, rows):
    assert list(SearchIndex([list("0123456789"), TITLES]).matching(text, np.arange(10))) == rows


def test_an_id_comes_first_and_then_the_best_known():
    assert list(SearchIndex([["17", "7", "70", "71"]]).matching("7", np.array([9, 0, 5, 6]))) == [1, 3, 2, 0]


@given(st.lists(st.text("abÉ ,", max_size=6), min_size=1, max_size=8), st.lists(st.text("abe", min_size=1, max_size=3)))
def test_search_finds_the_rows_that_hold_every_word(titles, words):
    expected = [row for row, title in enumerate(titles) if all(word in title.replace("É", "e") for word in words)]
    assert sorted(SearchIndex([titles]).matching(" ".join(words))) == expected
