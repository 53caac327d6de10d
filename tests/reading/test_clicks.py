"""Clicks, event logs and adjacency lists, and the files that go with them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsure
from rating_files import CSV, STARS, expected, triples
from recsure.data.scale import Scale
from recsure.errors import AmbiguousInputError, EventWordsError
from recsure.io.held_out import load_test
from recsure.io.pairs import load_pairs
from recsure.io.profile import load_profile

PAIRS = STARS[["user", "item"]]
CLICKED = expected(STARS.assign(rating=1))
WORDS = ["return", "view", "view", "view", "buy"]
LOG = PAIRS.assign(event=np.take(WORDS, STARS.rating - 1))
RATED = expected(STARS.assign(rating=STARS.rating.replace({2: 3, 4: 3})))
MEANING = {"likes": "buy", "dislikes": "return"}
SECONDS = 1_600_000_000 + STARS.index
LISTS = [[str(user), *map(str, own.item)] for user, own in STARS.groupby("user")]


def text(frame, header=True):
    return frame.to_csv(index=False, header=header).encode()


def lists(separator=" ", after_user=None):
    return "".join(f"{user}{after_user or separator}{separator.join(items)}\n" for user, *items in LISTS)


def held_out(ratings, test):
    both, is_test = load_test(ratings, test)
    assert (both.scale, both.feedback) == (ratings.scale, ratings.feedback)
    return triples(both.where(is_test))


@pytest.mark.parametrize(
    "data, options",
    [
        (text(PAIRS), {}),
        (text(PAIRS, header=False), {}),
        (text(PAIRS.assign(time=SECONDS), header=False), {}),
        (text(pd.concat([PAIRS, PAIRS[:50]])), {}),
        (text(PAIRS.assign(rating=5)), {}),
        (text(PAIRS.assign(event=1)), {}),
        (text(PAIRS.assign(event="view")), {}),
        (text(PAIRS.assign(quantity=1)), {}),
        (text(PAIRS.assign(country=np.where(PAIRS.user % 2, "NO", "SE"))), {}),
        (text(LOG), {"columns": "user,item"}),
        (text(LOG), {"clicks": True}),
        (text(LOG, header=False), {"clicks": True}),
        (text(STARS, header=False), {"clicks": True}),
        ((CSV + "1,101,oops\n1,101,\n1,101,55\n").encode(), {"clicks": True}),
        ((CSV + "1,999,0\n").encode(), {"clicks": True, "missing": 0}),
        (text(LOG) + b"1,999,impression\n", {"clicks": True, "missing": "impression"}),
        (text(PAIRS.assign(price=STARS.rating * 9.5, quantity=STARS.rating)), {"clicks": True}),
        (pd.crosstab(STARS.user, STARS.item), {"clicks": True, "wide": True}),
    ],
    ids=lambda _: "",
)
def test_clicks(data, options):
    ratings = recsure.load(data, **options)
    assert (triples(ratings), ratings.feedback, ratings.scale) == (CLICKED, "clicks", Scale(1, 1))


def test_every_click_is_relevant_and_none_anti_relevant():
    limits = Scale(1, 1).thresholds()
    assert (limits.liked(1.0), limits.disliked(1.0)) == (True, False)
    with pytest.raises(recsure.InputError, match="every click is relevant"):
        Scale(1, 1).thresholds(anti_relevant=1)


def test_one_value_on_a_given_scale_is_a_rating():
    assert recsure.load(STARS.assign(rating=5), scale="1:5").feedback == "ratings"


LOGS = {
    "named": text(LOG),
    "another name": text(LOG.rename(columns={"event": "Aktion"})),
    "called rating": text(LOG.rename(columns={"event": "rating"})),
    "unknown names": text(LOG.set_axis(["wer", "was", "wie"], axis=1)),
    "any case": text(LOG.assign(event=LOG.event.mask(LOG.user > 9, " " + LOG.event.str.upper()))),
    "beside a price": text(LOG.assign(price=STARS.rating * 9.5, event_time=SECONDS).iloc[:, [4, 2, 1, 3, 0]]),
    "no header": text(LOG, header=False),
    "after the time": text(LOG.assign(time=SECONDS).iloc[:, [0, 1, 3, 2]], header=False),
    "after a category": text(LOG.assign(kind=LOG.item * 77, time=SECONDS).iloc[:, [0, 1, 3, 2, 4]], header=False),
    "rare words last": text(LOG.sort_values("event", ascending=False).rename(columns={"event": "type"})),
    "categories": LOG.astype({"event": "category"}),
}


@pytest.mark.parametrize("log", LOGS)
def test_events_need_a_meaning(log):
    with pytest.raises(EventWordsError, match=r"view \(2.*`likes=.*`clicks=True`") as caught:
        recsure.load(LOGS[log])
    assert list(caught.value.words.items()) == list(LOG.event.value_counts().items())
    assert triples(recsure.load(LOGS[log], **next(iter(caught.value.choices.values())))) == CLICKED
    ratings = recsure.load(LOGS[log], **MEANING)
    assert (triples(ratings), ratings.feedback, ratings.origin.events) == (RATED, "events", caught.value.words)
    assert len(recsure.load(LOGS[log], **MEANING | ratings.origin.swap).users) == len(ratings.items)


def test_events_may_be_codes_or_booleans():
    coded = STARS.rename(columns={"rating": "behavior_type"})
    with pytest.raises(EventWordsError):
        recsure.load(coded)
    assert triples(recsure.load(coded, likes=5, dislikes=1)) == RATED
    thumbs = recsure.load(PAIRS.assign(liked=STARS.rating > 3), likes="true", dislikes="false")
    assert list(thumbs.by_user.value) == list(np.where(STARS.rating > 3, 5, 1))


def test_the_words_choose_events_over_ratings():
    both = LOG.assign(rating=6 - STARS.rating)
    assert (recsure.load(both).feedback, triples(recsure.load(both, **MEANING))) == ("ratings", RATED)


def test_the_scale_of_events_does_not_depend_on_which_occur():
    ratings = recsure.load(LOG, likes="buy")
    limits, values = ratings.scale.thresholds(), np.array([1, 3, 5])
    assert (ratings.scale, set(ratings.by_user.value)) == (Scale(1, 5), {3, 5})
    assert (list(values[limits.liked(values)]), list(values[limits.disliked(values)])) == ([5], [1])


@given(st.lists(st.tuples(*map(st.sampled_from, ("ab", "xy", WORDS, [1, 2, 3, None]))), max_size=20))
def test_a_dislike_wins_then_a_like_then_the_latest(events):
    events = [("c", "x", "buy", 1), ("c", "y", "return", 1), *events]
    kept = {}
    for user, item, word, time in sorted(events, key=lambda e: (["view", "buy", "return"].index(e[2]), e[3] or 0)):
        kept[user, item] = {"view": 3, "buy": 5, "return": 1}[word], time or 0
    ratings = recsure.load(pd.DataFrame(events, columns=["user", "item", "event", "time"]), **MEANING)
    assert {(user, item): (r, t) for user, item, r, t in ratings.to_frame().fillna(0).to_numpy()} == kept
    assert ratings.origin.facts["duplicates"] == len(events) - len(kept)


@pytest.mark.parametrize(
    "data, options, cause",
    [
        (LOG, {"likes": "buy,bought"}, "no event 'bought' for `likes=`; its events are view"),
        (LOG, {"likes": "buy", "dislikes": "Buy"}, "in both"),
        (LOG, {"likes": "buy", "clicks": True}, "`clicks=` and `likes=`"),
        (LOG, {"likes": ""}, "must be words"),
        (STARS, {"likes": "buy"}, "no column with the events buy"),
        (PAIRS, {"likes": "buy"}, "no column of values for `likes=`"),
        (PAIRS, {"counts": True}, "no column of values for `counts=`"),
        (pd.DataFrame([[1, 2, 3], [2, 4, 5]]), {"adjacency": True}, "no text with a line per user"),
    ],
)
def test_options_that_do_not_fit(data, options, cause):
    with pytest.raises(recsure.InputError, match=cause):
        recsure.load(data, **options)


ADJACENCY = {
    "spaces": lists(),
    "tabs": lists("\t"),
    "commas": lists(", "),
    "a tab, then commas": lists(",", "\t"),
    "a tab, then spaces": lists(" ", "\t"),
    "a colon": lists(" ", ": "),
    "a user with no items": "99\n" + lists().replace("\n", " \r\n") + "\n98 \n",
    "a comment and a header": "# train\nuser items\n" + lists(),
    "pandas' lists": STARS.groupby("user").item.agg(list).to_csv(),
}


@pytest.mark.parametrize("form", ADJACENCY)
def test_adjacency_lists(form):
    ratings = recsure.load(ADJACENCY[form].encode(), adjacency=True)
    assert (triples(ratings), ratings.feedback) == (CLICKED, "clicks")
    assert len(recsure.load(ADJACENCY[form].encode(), adjacency=True, **ratings.origin.swap).items) == len(LISTS)


@pytest.mark.parametrize("options", [{}, {"clicks": True}, {"skip_bad_rows": True}])
@pytest.mark.parametrize(
    "data", [lists(), lists(","), "1 2 3\n2 4 5\n3 5 6 7\n", "u1 a\nu2 b c\nu3 a\nu4 a b c\n"], ids=range(4)
)
def test_a_ragged_file_of_ids_suggests_adjacency(data, options):
    with pytest.raises(AmbiguousInputError, match="`adjacency=True`") as caught:
        recsure.load(data.encode(), **options)
    assert next(iter(caught.value.choices.values())) == {"adjacency": True}


@pytest.mark.parametrize(
    "test", [b"1 900 901\n", b"user,item,rating\n1,900,4\n1,901,2\n", b"1 0 900 1\n1 0 901 2\n1 0 902 0\n"]
)
def test_the_test_file_of_an_adjacency_list(test):
    assert held_out(recsure.load(lists().encode(), adjacency=True), test) == [("1", "900", 1), ("1", "901", 1)]


def test_the_test_file_of_clicks():
    assert held_out(recsure.load(PAIRS), b"1,900\n1,900\n") == [("1", "900", 1)]
    assert held_out(recsure.load(STARS, clicks=True), b"1,900,2\n1,901,5\n") == [("1", "900", 1), ("1", "901", 1)]
    for ratings, test in ((PAIRS, b"1,900,2\n1,901,5\n"), (PAIRS, LOG), (STARS, recsure.load(PAIRS))):
        with pytest.raises(recsure.InputError, match="`clicks=True`"):
            load_test(recsure.load(ratings), test)


def test_test_ratings_of_one_value_are_no_clicks():
    assert held_out(recsure.load(STARS), b"1,900,4\n2,900,4\n") == [("1", "900", 4), ("2", "900", 4)]


@pytest.mark.parametrize(
    "test", [b"1,900,buy\n1,900,view\n1,901,view\n", b"user,item,rating\n1,900,5\n1,901,3\n", b"1 0 900 1\n1 0 901 0\n"]
)
def test_the_test_file_of_events_may_lack_a_word(test):
    assert held_out(recsure.load(LOG, **MEANING), test) == [("1", "900", 5), ("1", "901", 3)]


@pytest.mark.parametrize("pairs", [b"1 5 6\n", b"user,item\n1,5\n1,6\n"])
def test_pairs_as_an_adjacency_list(pairs):
    rows = load_pairs(pairs, recsure.ReadOptions(adjacency=True))
    assert (rows.user.to_pylist(), rows.item.to_pylist()) == (["1", "1"], ["5", "6"])


@pytest.mark.parametrize(
    "profile",
    [
        b"101\n102\n\n101\n",
        b"item\n101\n102\n",
        b"item,rating\n101,1\n102,4\n",
        b"user,item\nme,101\nme,102\n",
        b"me 101 102",
    ],
)
def test_a_profile_of_clicks(profile):
    assert load_profile(profile, recsure.load(lists().encode(), adjacency=True)) == {"101": 1, "102": 1}


def test_a_list_of_items_with_spaces():
    ratings = recsure.load(b"user,item\na,Red Hat\nb,Blue Scarf\n")
    assert load_profile(b"Red Hat\nBlue Scarf\n", ratings) == {"Red Hat": 1, "Blue Scarf": 1}


@pytest.mark.parametrize(
    "profile, values",
    [
        (b"item,event\n101,return\n101,buy\n102,buy\n102,view\n", (1, 5)),
        (b"101,view\n102,buy\n", (3, 5)),
        (b"item,rating\n101,1\n102,5\n", (1, 5)),
        (b"101\n102\n", (5, 5)),
    ],
)
def test_a_profile_of_events(profile, values):
    assert load_profile(profile, recsure.load(LOG, **MEANING)) == dict(zip(("101", "102"), values, strict=True))


@pytest.mark.parametrize(
    "data, profile, cause",
    [(STARS, b"101\n102\n", "item and rating"), (PAIRS, b"101\n999\n", "line 2: there is no item '999'")],
)
def test_bad_profiles(data, profile, cause):
    with pytest.raises(recsure.InputError, match=cause):
        load_profile(profile, recsure.load(data))


def test_public_logs(public):
    gowalla = recsure.load(public / "gowalla/train.txt", adjacency=True)
    both, is_test = load_test(gowalla, public / "gowalla/test.txt")
    assert (len(gowalla), is_test.sum(), len(both.users), len(both.items)) == (810_128, 217_242, 29_858, 40_981)
    shop = recsure.load(public / "retailrocket/events.csv", likes="addtocart,transaction")
    assert (len(shop), sum(shop.origin.events.values())) == (79_595, 92_487)
    assert recsure.load(public / "retailrocket/view_ecommerce.dat").feedback == "clicks"
    assert len(recsure.load(public / "steam/game_play.dat", counts=True).items) == 3_600
