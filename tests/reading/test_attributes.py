"""Attributes of users and items, and titles that survive a swap."""

import pickle

import numpy as np
import pandas as pd
import pytest

import recsure
from rating_files import CSV, STARS, zipped
from recsure.data.attributes import attribute_named
from recsure.io.attributes import load_attributes
from recsure.io.held_out import load_test

FEW = "user,item,rating\n1,1,5\n1,2,3\n2,1,1\n3,3,4\n"
USERS = np.arange(1, 31)
PEOPLE = pd.DataFrame({"user": USERS, "gender": np.where(USERS % 3, "F", "M"), "age": 17 + USERS})


def labelled(attribute):
    """The labels of each user or item."""
    rows = attribute.members
    assert rows.width == len(attribute.values)
    return [{attribute.values[label] for label in own} for own in np.split(rows.index, rows.starts[1:-1])]


def of_users(frame, write):
    return load_attributes(recsure.load(STARS, users=write(frame.to_csv(index=False), "people.csv")))


def flags(*genres):
    return "|".join(str(int(genre in genres)) for genre in range(19))


LAYOUTS = {
    "MovieLens 100K": {
        "u.data": FEW,
        "u.user": "1|24|F|writer|85711\n2|53|M|writer|94043\n3|24|F|artist|32067\n",
        "u.item": f"1|Ab|01-Jan-1995||u|{flags(1, 5)}\n2|Cd|01-Jan-1995||v|{flags(5)}\n3|Ef|||w|{flags(0)}\n",
    },
    "MovieLens 1M": {
        "ratings.dat": FEW,
        "users.dat": "1::F::1::20::48067\n2::M::56::20::70072\n3::F::1::2::55117\n",
        "movies.dat": "1::Ab::Action|Comedy\n2::Cd::Comedy\n3::Ef::\n",
    },
    "MovieLens latest": {
        "ratings.csv": FEW,
        "users.csv": "userId,gender,occupation\n3,F,artist\n1,F,writer\n2,M,writer\n9,X,cook\n",
        "movies.csv": "movieId,title,genres\n1,Ab,Action|Comedy\n2,Cd,Comedy\n3,Ef,\n",
    },
    "RecBole": {
        "a.inter": FEW,
        "a.user": "user_id:token\tgender:token\toccupation:token\n1\tF\twriter\n2\tM\twriter\n3\tF\tartist\n",
        "a.item": "item_id:token\ttitle:token_seq\tgenres:token_seq\n1\tAb\tAction Comedy\n2\tCd\tComedy\n3\tEf\t\n",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("given", ["file", "folder", "archive"])
def test_a_data_sets_own_files_stay_with_their_side_through_a_swap(layout, given, write, tmp_path):
    paths = [write(content, name) for name, content in LAYOUTS[layout].items()]
    data = {"file": paths[0], "folder": tmp_path, "archive": write(zipped(LAYOUTS[layout]), "set.zip")}[given]
    ratings = recsure.load(data)
    swapped = recsure.load(data, **ratings.origin.swap)
    assert ratings.titles.to_pylist() == swapped.user_titles.to_pylist() == ["Ab", "Cd", "Ef"]
    assert ratings.user_titles is swapped.titles is None
    for each, sides in ((ratings, ("user", "item")), (swapped, ("item", "user"))):
        found = load_attributes(each)
        assert (found["gender"].of, found["genres"].of) == sides
        assert labelled(found["gender"]) == [{"F"}, {"M"}, {"F"}]
        assert labelled(found["occupation"]) == [{"writer"}, {"writer"}, {"artist"}]
        assert labelled(found["genres"]) == [{"Action", "Comedy"}, {"Comedy"}, {"unknown"}]
        assert found.keys() <= {"gender", "age", "occupation", "genres"}


def test_given_files_follow_a_swap_and_come_back(write):
    items, users = (
        write("item,title,kind\n1,Ab,x\n2,Cd,x\n3,Ef,y\n", "i.csv"),
        write("id,city\n1,Oslo\n2,Oslo\n", "u.csv"),
    )
    options = recsure.ReadOptions(items=items, users=users)
    for titled in ("item", "user", "item"):
        ratings = recsure.load(FEW.encode(), **options.given)
        assert (ratings.titles if titled == "item" else ratings.user_titles).to_pylist() == ["Ab", "Cd", "Ef"]
        assert (ratings.user_titles if titled == "item" else ratings.titles) is None
        assert {name: each.of == titled for name, each in load_attributes(ratings).items()} == {
            "kind": True,
            "city": False,
        }
        options = options.changed(**ratings.origin.swap)


def test_a_title_column_follows_a_swap():
    data = b"user,item,rating,title\n1,1,5,Ab\n1,2,3,Cd\n2,1,1,Ab\n"
    swapped = recsure.load(data, **recsure.load(data).origin.swap)
    assert (swapped.user_titles.to_pylist(), swapped.titles) == (["Ab", "Cd"], None)
    assert load_test(swapped, b"user,item,rating\n1,0,4\n")[0].user_titles.to_pylist() == [None, "Ab", "Cd"]


def test_numbers_are_cut_into_ranges(write):
    age = of_users(PEOPLE.assign(age=PEOPLE.age.mask(USERS > 25)), write)["age"]
    assert age.values == ("18–22", "23–27", "28–32", "33–37", "38–42", "unknown")
    assert list(age.members.index) == list((USERS - 1) // 5)


def test_ids_and_free_text_are_left_out(write):
    more = {
        "name": [f"Person {user}" for user in USERS],
        "email": [f"{user}@example.org" for user in USERS],
        "about": [f"I like {user % 25} things" for user in USERS],
        "zip_code": 10000 + 731 * USERS,
        "account_id": 99 * USERS,
        "planet": "Earth",
        "empty": "",
        "plan_id": USERS % 2,
        "region": np.where(USERS % 2, "NA", "EU"),
    }
    found = of_users(PEOPLE.assign(**more), write)
    assert (list(found), found["region"].values) == (["gender", "age", "plan_id", "region"], ("EU", "NA"))


def test_rare_labels_become_one(write):
    users = np.arange(400)
    people = pd.DataFrame({"user": users, "country": [f"c{user % (5 if user < 300 else 100)}" for user in users]})
    ratings = recsure.load(people[["user"]].assign(item=1), users=write(people.to_csv(index=False)))
    country = load_attributes(ratings)["country"]
    assert (len(country.values), labelled(country).count({"other"})) == (40, 100 - 39)


@pytest.mark.parametrize(
    "text",
    [
        'item,genres\n1,"Action, Comedy"\n2,Comedy\n',
        "item,genres\n1,Action\n1,Comedy\n2,Comedy\n2,Comedy\n",
        '[{"item": 1, "genres": ["Action", "Comedy"]}, {"item": 2, "genres": ["Comedy"]}]',
    ],
)
def test_several_genres_which_are_no_titles(text, write):
    ratings = recsure.load(FEW.encode(), items=write(text))
    assert ratings.titles is None
    assert labelled(attribute_named(load_attributes(ratings), "Genre")) == [
        {"Action", "Comedy"},
        {"Comedy"},
        {"unknown"},
    ]


def test_names_that_are_taken(write):
    items = write("item,city,popularity\n1,Oslo,low\n2,Oslo,high\n", "i.csv")
    found = load_attributes(recsure.load(FEW.encode(), items=items, users=write("user,city\n1,Rome\n")))
    assert list(found) == ["city", "item_city", "item_popularity"]
    with pytest.raises(recsure.InputError, match=r"no attribute 'age'.*city, item_city"):
        attribute_named(found, "age")


def test_the_numbering_is_that_of_the_ratings_at_hand(write, tmp_path, monkeypatch):
    write(PEOPLE.to_csv(index=False), "users.csv")
    write(CSV, "stars.csv")
    monkeypatch.chdir(tmp_path)
    ratings = recsure.load("stars.csv")
    monkeypatch.chdir(tmp_path.parent)
    genders = [{gender} for gender in PEOPLE.gender]
    training = pickle.loads(pickle.dumps(ratings.where(ratings.by_user.rows() > 9)))
    assert labelled(load_attributes(training)["gender"]) == genders
    assert labelled(load_attributes(load_test(ratings, b"0,101,5\n")[0])["gender"]) == [{"unknown"}, *genders]


def test_a_bad_file_beside_the_ratings_is_read_only_when_asked_for(write, notes):
    write(bytes(range(256)), "users.csv")
    ratings = recsure.load(write(CSV))
    assert not notes
    assert load_attributes(ratings) == {}
    assert "users.csv is a binary file" in notes[0]


def test_a_given_file_that_does_not_fit(write, notes):
    with pytest.raises(recsure.InputError, match="no such file"):
        recsure.load(STARS, users="nobody.csv")
    assert load_attributes(recsure.load(STARS, users=write("user,age\nann,30\n"))) == {}
    assert "describes none of the users" in notes[0]


@pytest.mark.parametrize(
    "data, sizes",
    [
        ("ml-100k", {"age": 5, "gender": 2, "occupation": 21, "genres": 19}),
        ("ml-latest-small", {"genres": 20}),
        ("recbole", {"release_year": 6, "class": 19}),
        ("coat/chosen.csv", {"gender": 2, "age": 6, "location": 3, "fashioninterest": 3}),
    ],
)
def test_public_sets(data, sizes, public):
    assert {name: len(each.values) for name, each in load_attributes(recsure.load(public / data)).items()} == sizes
