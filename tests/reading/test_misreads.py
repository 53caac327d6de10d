"""Files that could be misread in silence: each gives the right ratings, or stops and names the cause."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsure
from rating_files import CSV, STARS, expected, stars, triples, written
from recsure.errors import AmbiguousInputError

HALF_STARS = np.arange(1, 11) / 2
ROW = np.arange(len(STARS))


def load(frame, **options):
    return recsure.load(frame.to_csv(index=False).encode(), **options)


@pytest.mark.parametrize("factor", [1, 1e-9, 1e9])
@pytest.mark.parametrize(
    "values, shares, slips",
    [
        (range(1, 6), None, [22, 33, 44, 55]),
        (range(1, 6), None, [7]),
        (range(1, 6), None, [6, 6]),
        (range(1, 6), None, [6, 7, 8]),
        (range(1, 6), None, [10]),
        (range(1, 6), None, [11, 45, 555]),
        (range(1, 6), None, [-4]),
        (range(1, 6), None, [0.4]),
        (range(1, 6), [1, 1, 3, 9, 30], [6]),
        (range(1, 6), [30, 20, 10, 5, 3], [7]),
        (HALF_STARS, None, [35, 45]),
        (HALF_STARS, None, [6]),
        (range(1, 11), None, [11]),
        (range(11), None, [77, 100]),
        (range(1, 8), None, [9]),
        (range(-2, 3), None, [4]),
        ([0, 1], None, [11]),
        ([0, 1], None, [2]),
        ([-1, 1], None, [11]),
        (range(101), None, [850]),
    ],
)
def test_slips_get_a_question_whose_first_answer_leaves_them_out(values, shares, slips, factor):
    frame = stars(values, shares).astype({"rating": float})
    frame.loc[: len(slips) - 1, "rating"] = slips
    frame["rating"] *= factor
    with pytest.raises(AmbiguousInputError, match=r"line 2: the value .* stands apart") as caught:
        load(frame)
    leave_out, keep = caught.value.choices.values()
    assert triples(load(frame, **leave_out)) == expected(frame[len(slips) :])
    assert triples(load(frame, **keep)) == expected(frame)


@pytest.mark.parametrize(
    "values, shares",
    [
        (range(1, 6), [1, 9, 60, 100, 100]),
        (range(1, 6), [100, 100, 60, 30, 1]),
        (range(1, 6), [1, 1, 2, 10, 150]),
        (range(1, 8), [9, 30, 60, 60, 30, 5, 1]),
        (range(1, 11), [1, 1, 2, 4, 20, 40, 90, 90, 40, 1]),
        (range(11), [1, 3, 3, 4, 9, 20, 40, 90, 90, 50, 40]),
        (range(1, 7), None),
        (HALF_STARS, [1, 5, 5, 20, 20, 60, 50, 80, 30, 40]),
        (range(0, 101, 5), None),
        (np.linspace(-10, 10, 2001), None),
    ],
)
def test_a_rarely_used_end_is_part_of_the_scale(values, shares):
    frame = stars(values, shares, users=100)
    scale = load(frame).scale
    assert (scale.low, scale.high) == (frame.rating.min(), frame.rating.max())


@given(st.floats(-13, 13), st.sampled_from([range(1, 6), range(11), range(-2, 3), HALF_STARS]))
def test_scaled_ratings_keep_their_classes(exponent, values):
    frame, factor = stars(values), 10**exponent
    plain, scaled = recsure.load(frame), recsure.load(frame.assign(rating=frame.rating * factor))
    assert (scaled.scale.low, scaled.scale.high) == (plain.scale.low * factor, plain.scale.high * factor)
    for side in ("liked", "disliked"):
        first, second = (getattr(each.scale.thresholds(), side)(each.by_user.value) for each in (plain, scaled))
        assert (first == second).all()


@pytest.mark.parametrize("change", [lambda r: r * 1e-300, lambda r: r * 1e-20, lambda r: r * 1e200, lambda r: r + 1e13])
def test_extreme_scales_are_refused(change):
    with pytest.raises(recsure.InputError, match="the limit of"):
        load(STARS.assign(rating=change(STARS.rating)))


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "cells", [('"great', 'so so"'), ('"great', '"fine'), ('"great', "fine"), ('"12 inch', 'a 7" single'), ('"', '"')]
)
@pytest.mark.parametrize("rows", [(3, 5), (3, 4), (250, 390)])
def test_stray_quotes_swallow_no_rows(separator, cells, rows):
    notes = dict(zip(rows, cells, strict=True))
    lines = [[*line.split(","), notes.get(n, "note")] for n, line in enumerate(CSV.splitlines())]
    assert triples(recsure.load("\n".join(map(separator.join, lines)).encode())) == expected()


def test_a_review_may_span_lines():
    assert triples(load(STARS.assign(review='Good, mostly.\n1, it is long\n2, it is "loud", too\n'))) == expected()


@pytest.mark.parametrize("spelling", ["{:.5E}", "{:.2e}", "{:.14E}"])
@pytest.mark.parametrize("role", ["user", "item"])
def test_rounded_ids_stop_the_reading(spelling, role):
    with pytest.raises(recsure.InputError, match=r"line 2: the id '7\.6.*[eE]\+16' is a long number that was rounded"):
        load(STARS.assign(**{role: (STARS[role] + 76561197960265728).map(spelling.format)}))


def test_ids_that_floats_rounded_stop_the_reading():
    frame = STARS.assign(user=STARS.user + 76561197960265728.0)
    for data in (frame, frame.to_parquet(), frame.to_csv(index=False).encode(), written(frame.to_excel, index=False)):
        with pytest.raises(recsure.InputError, match="was rounded"):
            recsure.load(data)


def test_ids_whose_last_digits_became_zeros_stop_the_reading():
    ids = 76561197960265728 + 37 * STARS.user
    assert len(load(STARS.assign(user=ids)).users) == STARS.user.nunique()
    with pytest.raises(recsure.InputError, match="'76561197960265700' is a long number that was rounded"):
        load(STARS.assign(user=ids // 100 * 100))


@pytest.mark.parametrize("name", ["José", "Nguyễn", "한국", "がっこう"])
def test_a_name_is_one_person_in_either_unicode_form(name):
    users = [unicodedata.normalize(("NFC", "NFD")[row % 2], f"{name}{user}") for row, user in enumerate(STARS.user)]
    ratings = load(STARS.assign(user=users))
    assert set(ratings.users.labels.to_pylist()) == {f"{name}{user}" for user in STARS.user}
    assert ratings.users.number(users[1]) == 0


@pytest.mark.parametrize("other", ["Anna", "anna.", "\uff41nna"])
def test_lookalike_ids_stay_apart_and_are_named(other, notes):
    assert len(recsure.load(f"user,item,rating\nanna,x,1\n{other},x,5\nbo,x,3\n".encode()).users) == 3
    assert "'anna'" in notes[0] and repr(other) in notes[0]


COLUMNS = {
    "a row id": STARS.rename(columns={"item": "course_id"}).assign(id=ROW)[["id", "user", "course_id", "rating"]],
    "a row id with gaps": STARS.rename(columns={"item": "dish"}).assign(ID=3 * ROW)[["ID", "user", "dish", "rating"]],
    "a review's id": STARS.rename(columns={"item": "dish"}).assign(review_id=ROW).iloc[:, [3, 0, 1, 2]],
    "a row number by any name": STARS.rename(columns={"item": "dish"}).assign(Lfd=ROW + 1).iloc[:, [3, 0, 1, 2]],
    "a saved index": STARS.set_axis(["wer", "was", "Note"], axis=1).reset_index(names="Unnamed: 0"),
    "a price beside the rating": STARS.assign(price=9.5, quantity=2).iloc[:, [0, 1, 3, 4, 2]],
    "an age after the rating": STARS.set_axis(["wer", "was", "Note"], axis=1).assign(age=STARS.user + 20),
    "the item first": STARS.rename(columns={"user": "wer"})[["item", "wer", "rating"]],
}


@pytest.mark.parametrize("case", COLUMNS)
def test_names_come_before_positions(case):
    ratings = load(COLUMNS[case])
    assert (triples(ratings), ratings.time) == (expected(), None)


@pytest.mark.parametrize("name", ["quantity", "Qty", "price", "unit_price", "amount", "age", "year", "play_count"])
@pytest.mark.parametrize("ids", [("user", "item"), ("wer", "was")])
def test_a_column_that_is_named_otherwise_is_not_taken_for_the_rating(name, ids):
    with pytest.raises(AmbiguousInputError, match=name):
        load(STARS.set_axis([*ids, name], axis=1))


def test_a_second_rating_is_not_taken_for_the_time():
    with pytest.raises(AmbiguousInputError, match="Overall_Rating or Food_Rating"):
        load(STARS.rename(columns={"rating": "Overall_Rating"}).assign(Food_Rating=2))
    assert load(STARS.assign(Food_Rating=2)).time is None
    assert recsure.load(STARS.assign(food=1 + ROW % 5).to_csv(index=False, header=False).encode()).time is None


def test_a_sheet_with_numbered_people_is_no_list_of_ratings():
    with pytest.raises(AmbiguousInputError, match="wide=True"):
        recsure.load(b"id,Alien,Heat,Up\n1,5,1,3\n2,2,3,4\n3,4,4,1\n")


def test_joined_exports_whose_columns_differ_in_order():
    with pytest.raises(recsure.InputError, match="line 4: the header comes again"):
        recsure.load(b"user,item\na,x\nb,x\nitem,user\ny,a\n")


def test_a_saved_index_is_no_rating():
    clicks = STARS[["user", "item"]].sample(frac=1, random_state=0)
    for data in (clicks.to_parquet(), clicks.to_csv().encode(), clicks.reset_index()):
        assert triples(recsure.load(data)) == expected(STARS.assign(rating=1))


@pytest.mark.parametrize("usual, odd", [(1, 10**3), (10**3, 1), (1, 10**9), (10**6, 10**3)])
@pytest.mark.parametrize("how_many", [1, 200])
def test_times_in_mixed_units(usual, odd, how_many):
    seconds = 1_600_000_000 + 1000 * ROW
    assert (load(STARS.assign(timestamp=seconds * np.where(how_many > ROW, odd, usual))).time == seconds).all()


def test_one_inconsistent_title_spoils_none():
    titles = "Film " + STARS.item.astype(str)
    ratings = load(STARS.assign(title=titles.mask(ROW == 0, "Flim")))
    assert ratings.titles.to_pylist() == sorted(set(titles))


def test_the_netflix_prizes_titles(write):
    write("1,2003,Dinosaur Hill\n2,NULL,Me, You, and Them\n3,1997,1984\n4,1999,Up\n", "movie_titles.csv")
    ratings = recsure.load(
        write("1:\n30,3,2005-09-06\n2:\n30,1,2004-01-01\n3:\n4,5,2004-01-01\n", "combined_data_1.txt")
    )
    assert ratings.titles.to_pylist() == ["Dinosaur Hill", "Me, You, and Them", "1984"]


def test_hours_are_counts():
    hours = pd.DataFrame({"user": 1, "item": range(5), "hours": [0.1, 0.3, 0.5, 0.8, 0.025]})
    ratings = load(hours, counts=True)
    assert (list(ratings.by_user.value), list(ratings.plays)) == ([2, 3, 4, 5, 1], list(hours.hours))
