import runpy
from pathlib import Path

import pytest

import recsure
from naive import random_frame

TEXT = """user,item,rating,time
a,x,5,1700000000
a,y,5,1700000000
a,z,1,1700090000
b,x,4,1700000000
b,y,4,1700000001
c,x,1,1700000000
c,x,4,1700180000
c,z,3,1700180000
"""


def test_facts_and_findings(write):
    ratings = recsure.load(write(TEXT), items=write("item,title\nx,Alien\n", "titles.csv"))
    facts = recsure.inspect(ratings, similarity="pearson", centre="mean").set_index("fact")
    expected = {
        "ratings": 7,
        "users": 3,
        "items": 3,
        "min": 1,
        "max": 5,
        "mean": 26 / 7,
        "density": 7 / 9,
        "duplicates": 1,
        "relevant_share": 5 / 7,
        "copied_ratings": 1,
        "constant_raters": 1,
        "items_without_title": 2,
        "users_with_few_ratings": 3,
        "no_neighbours_share": 1 / 3,
    }
    assert {fact: facts.value[fact] for fact in expected} == pytest.approx(expected)
    assert "33%" in facts.finding["no_neighbours_share"]
    assert recsure.inspect(ratings, "activity").to_numpy().tolist() == [
        ["2023-11-14", 4],
        ["2023-11-15", 1],
        ["2023-11-16", 0],
        ["2023-11-17", 2],
    ]
    assert recsure.inspect(ratings, "items").iloc[2].tolist()[2:] == [2, 2, 1]


def test_binned_ratings_stay_in_their_classes():
    frame = random_frame("continuous", users=200)
    shares = recsure.inspect(recsure.load(frame, scale="-10:10"), "histogram").groupby("class").share.sum()
    assert (shares["relevant"], shares["anti-relevant"]) == pytest.approx(
        ((frame.rating >= 5).mean(), (frame.rating <= -5).mean())
    )


def test_the_bundled_films_come_from_their_generator(films):
    ratings, titles = runpy.run_path(Path(__file__).parents[2] / "sample_data/make_films.py")["generate"]()
    assert films.to_frame().astype("int64").equals(ratings.astype("int64"))
    assert films.titles.to_pylist() == list(titles.title)
