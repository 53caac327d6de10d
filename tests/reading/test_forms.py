"""Files as people save them: each gives the clean file's ratings."""

import csv
import gzip
import io
import json
from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import recsure
from rating_files import triples, zipped
from recsure.data.ids import Ids
from recsure.reporting import files, formats

ROWS = [("007", "034545104X", 4.5), ("7", "Amélie", 1.0), ("7", "x", 3.0), ("NA", "034545104X", 2.0), ("NA", "x", 5.0)]
FRAME = pd.DataFrame(ROWS, columns=["user", "item", "rating"])


def lines(template="{},{},{}", header="user,item,rating", end="\n"):
    return end.join([*filter(None, [header]), *(template.format(*row) for row in ROWS)]) + end


def workbook(**options):
    FRAME.to_excel(data := io.BytesIO(), **options)
    return data.getvalue()


FORMS = {
    "clean": lines(),
    "no header": lines(header=""),
    "no last line break": lines().strip(),
    "tabs": lines("{}\t{}\t{}", ""),
    "double colons": lines("{}::{}::{}::978300760", ""),
    "bars": lines("{}|{}|{}", ""),
    "spaces": lines("{} {} {}", "user item rating"),
    "aligned spaces": lines("  {:6} {:12} {} ", ""),
    "decimal commas": lines("{};{};{}", "user;item;rating").replace(".", ","),
    "decimal commas, no header": lines("{};{};{}", "").replace(".", ","),
    "decimal commas and spaces": lines("{} {} {}", "").replace(".", ","),
    "quoted decimal commas": lines('{},{},"{}"').replace(".", ","),
    "quotes": lines('"{}","{}","{}"', '"user","item","rating"'),
    "spaces round cells": lines(" {} , {} ,  {}", " user , item , rating "),
    "spaces before quotes": lines('"{}", "{}", {}'),
    "BOM": "\ufeff" + lines(),
    "UTF-16": lines("{}\t{}\t{}", "user\titem\trating", "\r\n").encode("utf-16"),
    "Latin-1": lines().encode("latin-1"),
    "CRLF": lines(end="\r\n"),
    "bare CR": lines(end="\r"),
    "title lines": "Film club\nExported 3 May 2024, by hand\n\n" + lines(),
    "padded title": "Film club,,\n,,\n" + lines(),
    "title, no header": "# ratings\n" + lines(header=""),
    "Excel's separator hint": "sep=;\n" + lines("{};{};{}", "user;item;rating"),
    "blank rows": "\n\n" + lines(end="\n\n,,\n  \n"),
    "trailing separators": lines("{},{},{},,", "user,item,rating,,"),
    "trailing separators below the header": lines("{},{},{},"),
    "empty first column": lines(",{},{},{}", ",user,item,rating"),
    "another order": lines("{2},{1},{0}", "Rating,MovieID,UserID"),
    "extra columns": lines('x,{},"a, b\nc",{},9,{}', "note,reviewerID,review,asin,votes,overall"),
    "pandas' index": FRAME.to_csv(),
    "pandas' default names": FRAME.set_axis(range(3), axis=1).to_csv(),
    "unknown names": lines(header="wer,was,Note"),
    "Book-Crossing's names": lines('"{}";"{}";"{}"', '"User-ID";"ISBN";"Book-Rating"'),
    "RecBole": lines("{}\t{}\t{}", "user_id:token\titem_id:token\trating:float"),
    "stars": lines(header="CUSTOMER ID,Product,Stars"),
    "score": lines(header="userId,movieId,score"),
    "unrated rows": lines() + "8,x,\n8,y,N/A\n8,z, n/a \n",
    "gz": gzip.compress(lines().encode()),
    "zip": zipped(
        {"set/README.txt": "Read me", "set/ratings.csv": lines(), "set/tags.csv": "a,b", "__MACOSX/._ratings.csv": ""}
    ),
    "Parquet": FRAME.to_parquet(),
    "JSON lines": FRAME.to_json(orient="records", lines=True) + "\n",
    "a JSON list": json.dumps(FRAME.to_dict("records"), indent=1),
    "xlsx": workbook(index=False),
    "xlsx, away from the corner": workbook(startrow=2, startcol=1),
}


@pytest.mark.parametrize("form", FORMS)
def test_gives_the_clean_result(form, write):
    assert triples(recsure.load(write(FORMS[form]))) == ROWS


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.astype({"user": "category", "rating": "float32"}),
        FRAME.set_index(["user", "item"]),
        pd.DataFrame(ROWS),
        FRAME.astype(object),
    ],
)
def test_frames(frame):
    assert triples(recsure.load(frame)) == ROWS


def test_numbers_in_frames_become_plain_ids():
    frame = pd.DataFrame({"user": [1.0, 12345678901.0, 2.0], "item": [1, "a", 2.0], "rating": [1, 2, None]})
    assert triples(recsure.load(frame)) == [("1", "1", 1), ("12345678901", "a", 2)]


def test_whole_ids_written_as_floats_and_a_spreadsheets_days(write):
    ratings = recsure.load(write("user,item,rating,date\n1.0,1.0,1,45292\n20.0,1.5,2,45293.5\n"))
    assert triples(ratings) == [("1", "1.0", 1), ("20", "1.5", 2)]
    assert ratings.time[0] == datetime(2024, 1, 1, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("second, expected", [("Alien", ["Alien"]), ("Loved it", None)])
def test_a_title_column_counts_only_if_it_belongs_to_the_items(second, expected, write):
    titles = recsure.load(write(f"user,asin,title,rating\na,x,Alien,1\nb,x,{second},5\n")).titles
    assert (titles and titles.to_pylist()) == expected


def test_id_order():
    ids = ["007", "7", "9", "10", "1" * 30, "-1", "1a", "B", "a"]
    assert recsure.load(pd.DataFrame({"user": ids[::-1], "item": "x", "rating": 1})).users.labels.to_pylist() == ids


@given(st.lists(st.from_regex(r"0?(9{17})?[0-9]{1,3}|0x1[0-9]|[-+][1-9]", fullmatch=True), min_size=1), st.booleans())
def test_ids_come_in_id_order_whatever_order_they_are_met_in(ids, is_sorted):
    expected = sorted(set(ids), key=lambda id: (not id.isdigit(), int(id) if id.isdigit() else 0, id))
    met = expected if is_sorted else ids
    found, numbers = Ids.of("user", pa.DictionaryArray.from_arrays(pa.array(range(len(met)), pa.int32()), met))
    assert found.labels.to_pylist() == expected
    assert [expected[number] for number in numbers] == met


def test_netflix_blocks(write):
    ratings = recsure.load(write("1:\n30,3,2005-09-06\n4,5,2005-05-13\n22:\n30,1,2004-01-01\n"))
    assert triples(ratings) == [("4", "1", 5), ("30", "1", 3), ("30", "22", 1)]


@pytest.mark.parametrize(
    "spelling",
    [
        "seconds",
        "milliseconds",
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d %b %Y",
        '"%B %d, %Y"',
        "%d-%b-%y",
        "%Y%m%d",
        '"%m %d, %Y"',
    ],
)
def test_the_later_time_wins_however_it_is_spelled(spelling, write, notes):
    days = [datetime(2024, 2, 1, tzinfo=UTC), datetime(2024, 1, 2, tzinfo=UTC), datetime(2023, 12, 25, tzinfo=UTC)]
    unit = {"seconds": 1, "milliseconds": 1000}.get(spelling)
    cells = [int(day.timestamp()) * unit if unit else day.strftime(spelling) for day in days]
    ratings = recsure.load(write("user,item,rating,date\na,x,5,{}\na,x,2,{}\nb,x,1,{}\n".format(*cells)))
    assert triples(ratings) == [("a", "x", 5), ("b", "x", 1)]
    assert list(ratings.time) == [days[0].timestamp(), days[2].timestamp()]
    assert "1 repeated" in notes[0]


def test_without_times_the_later_row_wins_and_nothing_is_summed(write):
    ratings = recsure.load(write("a,x,2\nb,x,1\na,x,5\n"))
    assert triples(ratings) == [("a", "x", 5), ("b", "x", 1)]
    assert ratings.origin.facts["duplicates"] == 1


@pytest.mark.parametrize("thousand", ["1000", '"1,000"', "1.000", "1 000"])
def test_counts(thousand, write):
    text = f"user,artist,plays\na,v,5000\na,v,{thousand}\na,w,0\na,x,124\na,y,125\na,z,625\nb,x,0\n"
    assert list(recsure.load(write(text), counts=True).by_user.value) == [5, 1, 1, 2, 4, 1]


SHEET = [("Alien", "ann", 5), ("Heat", "ann", 1), ("Alien", "bo", 2), ("Up", "bo", 4), ("Up", "cy", 3)]


@pytest.mark.parametrize(
    "text, options, users, items",
    [
        ("name,Alien,Heat,Up\nann,5,1,\nbo,2,N/A,4\ncy,,,3\n", {}, None, None),
        ("Survey\n\n;Alien;Heat;Up\nann;5;1;99\nbo;2;99;4\n;;;\ncy;99;99;3\n", {"missing": 99}, None, None),
        ("name,Alien,Heat,Up,Average\nann,5,1,,3\nbo,2,,4,3\ncy,,,3,3\n\nTotal,7,1,7,9\n", {}, None, None),
        ("Alien,Heat,user,Up\n5,1,ann,\n2,,bo,4\n,,cy,3\n", {}, None, None),
        ("Alien,Heat,Up\n5,1,\n2,,4\n,,3\n", {}, "123", None),
        (
            "Timestamp,Email Address,Alien,Heat,Up,Comments\n1/2/2024 9:00,a@example.org,5,1,,fun\n"
            "1/2/2024 9:05,b@example.org,2,,4,\n1/3/2024 9:00,c@example.org,,,3,no\n",
            {},
            "123",
            None,
        ),
        ("user,1,2,3\nann,5,1,\nbo,2,,4\ncy,,,3\n", {}, None, "123"),
        ("2,5,1,99\n2,2,99,4\n1,99,99,3\n", {"missing": 99, "item_columns": "2-4"}, "123", "234"),
        ("id,Alien,Heat,Up,age\nann,5,1,,31\nbo,2,,4,52\ncy,,,3,19\n", {"item_columns": "2-4"}, None, None),
    ],
)
def test_wide_sheets(text, options, users, items, write):
    rename = dict(zip(("ann", "bo", "cy"), users or (), strict=False)) | dict(
        zip(("Alien", "Heat", "Up"), items or (), strict=False)
    )
    expected = [(rename.get(user, user), rename.get(item, item), rating) for item, user, rating in SHEET]
    assert triples(recsure.load(write(text), wide=True, **options)) == expected


@pytest.mark.parametrize(
    "name, beside, text",
    [
        ("ratings.dat", "movies.dat", 'x::"[REC]", é::Horror\n7::Other::Drama\n'.encode("latin-1")),
        ("ratings.csv", "movies.csv", 'movieId,title,genres\r\nx,"""[REC]"", é",Horror\r\n'),
        ("u1.base", "u.item", 'x|"[REC]", é|01-Jan-1995||0|1\n7|Other|01-Jan-1995||0|1\n8|More|||0|1\n'),
        ("user_artists.dat", "artists.dat", 'id\tname\turl\nx\t"[REC]", é\tu\n'),
    ],
)
def test_titles_are_found_beside_the_ratings(name, beside, text, write):
    write(text, beside)
    archive = write(zipped({f"set/{name}": lines(), f"set/{beside}": text}), "set.zip")
    for ratings in (recsure.load(write(lines(), name)), recsure.load(archive, member=name)):
        assert ratings.titles.to_pylist() == [None, None, '"[REC]", é']


@pytest.mark.parametrize("header", ["", "userId,movieId,rating\n"])
def test_films_do_not_lend_their_titles_to_users_when_the_two_are_swapped(header, write):
    write("movieId,title\n1,Alien\n2,Brazil\n", "movies.csv")
    path = write(header + "1,1,5\n1,2,3\n2,1,1\n", "ratings.csv")
    assert recsure.load(path, columns="1,2,3").titles.to_pylist() == ["Alien", "Brazil"]
    assert recsure.load(path, columns="2,1,3").titles is None


def test_the_minimums_hold_for_all_who_remain(films):
    thinned = recsure.load("sample:films", min_user_ratings=40, min_item_ratings=30)
    frame = films.to_frame()
    while not (
        keep := (frame.groupby("user").user.transform("size") >= 40)
        & (frame.groupby("item").user.transform("size") >= 30)
    ).all():
        frame = frame[keep]
    assert thinned.to_frame().equals(frame.reset_index(drop=True))
    assert (len(thinned.users), thinned.titles.null_count) == (frame.user.nunique(), 0)


IDS = st.text("0123456789abNA=+-@'\"é€ ,;|[]/", min_size=1, max_size=6).filter(lambda text: text == text.strip())
RATINGS = st.dictionaries(st.tuples(IDS, IDS), st.sampled_from([1, 1.5, 3, 4.25, 5]), min_size=1, max_size=12)


@given(
    RATINGS,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.permutations(range(3)),
    st.booleans(),
)
def test_random_dialects(tmp_path_factory, ratings, separator, end, encoding, quoting, order, has_commas):
    ratings = {pair: rating for pair, rating in ratings.items() if not any(each.startswith("'") for each in pair)} or {
        ("a", "b"): 1
    }
    rows = [
        ("userId", "Item", "RATING"),
        *((*pair, str(r).replace(".", ".,"[has_commas])) for pair, r in ratings.items()),
    ]
    path = tmp_path_factory.mktemp("dialect") / "data.txt"
    with path.open("w", encoding=encoding, newline="") as out:
        csv.writer(out, delimiter=separator, lineterminator=end, quoting=quoting).writerows(
            [row[n] for n in order] for row in rows
        )
    assert {(user, item): rating for user, item, rating in triples(recsure.load(path, scale="1:5"))} == ratings


@given(RATINGS, st.sampled_from(["csv", "json"]))
@example(ratings=dict.fromkeys([("'=a", "+4479"), ("=1+1", "-12"), ("@x", "''-1")], 1), format="csv")
@example(ratings={("'=a", "=1+1"): 1}, format="json")
def test_recsure_reads_its_own_files_exactly(tmp_path_factory, ratings, format):
    path = tmp_path_factory.mktemp("own") / "data"
    with files.replacing(path) as out:
        formats.write([pd.DataFrame([(*pair, r) for pair, r in ratings.items()], columns=FRAME.columns)], format, out)
    assert {(user, item): rating for user, item, rating in triples(recsure.load(path, scale="1:5"))} == ratings


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_titles_and_pairs_may_share_a_given_encoding(encoding, write):
    titles, pairs = write("я,Ирония\n".encode(encoding), "titles.csv"), write("б,я\n".encode(encoding), "pairs.csv")
    ratings = recsure.load(write("б,я,1\nв,я,5\n".encode("cp1251")), encoding="cp1251", items=titles)
    assert ratings.titles.to_pylist() == ["Ирония"]
    assert list(recsure.UserKNN().fit(ratings).predict(pairs).user) == ["б"]
