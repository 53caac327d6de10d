"""Exports from Letterboxd, IMDb and Goodreads as a guest's profile."""

import pytest

import recsure
from rating_files import zipped

FILMS = {
    "1": "Harbour, The (1999)",
    "2": "Harbour, The (2011)",
    "3": "Lost Lanterns, The (Lanternes égarées, Les) (1995)",
    "4": "Eight (a.k.a. Ei8ht) (1995)",
    "5": "Twins (2005)",
    "6": "Twins (2005)",
    "7": "Salt & Smoke (1984)",
    "8": "1900 (1976)",
}
LETTERBOXD = "Date,Name,Year,Letterboxd URI,Rating\n"
IMDB = "Const,Your Rating,Date Rated,Title,Original Title,URL,Title Type,IMDb Rating,Runtime (mins),Year,Genres\n"
GOODREADS = (
    "Book Id,Title,Author,Author l-f,Additional Authors,ISBN,ISBN13,My Rating,Average Rating,Publisher,"
    "Year Published,Original Publication Year,Date Read,Date Added,Exclusive Shelf,My Review\n"
)


def letterboxd(*films):
    return LETTERBOXD + "".join(f'2024-01-05,"{title}",{year},u,{rating}\n' for title, year, rating in films)


def imdb(const, rating, title, year, kind="Movie"):
    return f'{const},{rating},2024-01-05,"{title}","{title}",u,{kind},7.1,90,{year},"Crime, Drama"\n'


def goodreads(title, isbn, isbn13, rating, year=1990):
    isbns = f'"=""{isbn}""",="{isbn13}"'
    return f'77,"{title}",A B,"B, A",,{isbns},{rating},4.1,P,2003,{year},,2024/01/02,read,"Good,\nmostly"\n'


@pytest.fixture
def data(write):
    def data(titles=FILMS, header="movieId,title", **options):
        write(header + "\n" + "".join(f'{item},"{title}"\n' for item, title in titles.items()), "movies.csv")
        rows = "".join(f"{user},{item},{user + 1}\n" for item in titles for user in (1, 2))
        return recsure.load(write("user,item,rating\n" + rows, "ratings.csv"), **options or {"scale": "0.5:5"})

    return data


def profile(text, ratings):
    return recsure.load_profile(text.encode(), ratings)


@pytest.mark.parametrize(
    "title, year, item",
    [
        ("The Harbour", 1999, "1"),
        ("the harbour", 2011, "2"),
        ("The Lost Lanterns", 1995, "3"),
        ("Les Lanternes egarees", 1995, "3"),
        ("Ei8ht", 1995, "4"),
        ("Salt and Smoke", 1984, "7"),
        ("1900", 1976, "8"),
    ],
)
def test_title_and_year(title, year, item, data, notes):
    assert profile(letterboxd((title, year, 3.5)), data()) == {item: 3.5}
    assert [note.endswith(f"as {FILMS[item]}") for note in notes] == [True] * title.startswith(("Les", "Ei8"))


@pytest.mark.parametrize(
    "title, year",
    [("The Harbour", 2000), ("The Harbour", ""), ("Harbour", 1999), ("The Harbour 2", 1999), ("Twins", 2005)],
)
def test_another_film_or_a_doubtful_one_is_named_and_left_out(title, year, data, notes):
    assert profile(letterboxd(("Eight", 1995, 4), (title, year, 1), ("The Harbour", 2011, "")), data()) == {"4": 4}
    assert f"1 of 2 were not matched, and left out: {title}" in notes[0]


def test_a_match_by_title_alone_is_named(data, notes):
    assert profile(letterboxd(("Eight", 2020, 4)), data({"1": "Eight"})) == {"1": 4}
    assert "no year: Eight (2020) as Eight" in notes[0]
    assert profile(letterboxd(("Eight", 1995, 4), ("Unknown", 2011, 1)), data(FILMS | {"9": "unknown"})) == {"4": 4}


def test_years_in_a_column_of_their_own(data, notes):
    ratings = data({"1": 'Eight","1995', "2": 'Eight","2020'}, "movieId,title,release_year")
    assert (profile(letterboxd(("Eight", 2020, 4)), ratings), notes) == ({"2": 4}, [])


def test_letterboxds_archive(data):
    files = {"watched.csv": "Date,Name,Year,Letterboxd URI\n", "ratings.csv": letterboxd(("Eight", 1995, 4))}
    assert recsure.load_profile(zipped(files), data()) == {"4": 4}


@pytest.mark.parametrize(
    "options, values",
    [
        ({"scale": "0.5:5"}, [0.5, 3.5, 5]),
        ({"scale": "0:10"}, [1, 7, 10]),
        ({"scale": "-9:9"}, [-9, 3, 9]),
        ({"clicks": True}, [1, 1, 1]),
    ],
)
def test_scales_are_converted(options, values, data):
    rows = imdb("tt01", 1, "The Harbour", 1999) + imdb("tt02", 7, "Eight", 1995) + imdb("tt03", 10, "1900", 1976)
    assert list(profile(IMDB + rows, data(**options)).values()) == pytest.approx(values)


def test_imdb_ids_in_links_come_before_titles(data, write, notes):
    write("movieId,imdbId,tmdbId\n1,0000011,5\n5,0000055,\n6,0000066,7\n", "links.csv")
    rows = imdb("tt0000066", 10, "Zwillinge", 2006) + imdb("tt0000099", 1, "The Harbour", 1999)
    rows += imdb("tt0000044", 1, "Eight", 1995) + imdb("tt0000077", 1, "Salt & Smoke", 1984, "TV Episode")
    assert profile(IMDB + rows, data()) == {"6": 5, "4": 0.5}
    assert notes[0].endswith("The Harbour (1999); Salt & Smoke (1984)")


@pytest.mark.parametrize("item, is_imdb", [("0000066", True), ("tt0000066", True), ("66", False)])
def test_imdb_ids_as_item_ids(item, is_imdb, data):
    ratings = data({item: "Twins (2005)", item.replace("66", "44"): "Eight (1995)"})
    found = profile(IMDB + imdb("tt0000066", 10, "Zwillinge", 2006) + imdb("tt0000044", 1, "Eight", 1995), ratings)
    assert (item in found, len(found)) == (is_imdb, 1 + is_imdb)


def test_goodreads(data, notes):
    books = {"123456789x": "A", "9781111111113": "B", "2222222222": "C", "4": "Sand (1965)", "5": "Unread (1990)"}
    rows = [
        goodreads("One", "123456789X", "", 5),
        goodreads("Two", "1111111111", "", 4),
        goodreads("Three", "", "9782222222224", 3),
        goodreads("Sand (Sand, #1)", "", "", 1, 1965),
        goodreads("Unread", "", "", 0),
        goodreads("Elsewhere", "3333333333", "", 2),
    ]
    assert profile(GOODREADS + "".join(rows), data(books, scale="1:5")) == dict(zip(books, (5, 4, 3, 1), strict=False))
    assert notes[0].endswith("1 of 5 were not matched, and left out: Elsewhere (1990)")


@pytest.mark.parametrize(
    "text, cause",
    [
        (letterboxd(("Nowhere", 2001, 3)), r"no item of this Letterboxd export is in the ratings: Nowhere \(2001\)"),
        (letterboxd(("Eight", 1995, 9)), "line 2: the rating '9' lies outside the scale"),
        (LETTERBOXD, "holds no ratings"),
        ("Date,Name,Year,Letterboxd URI\n2024-01-05,Eight,1995,u\n", "holds no ratings"),
    ],
)
def test_exports_that_give_no_profile(text, cause, data):
    with pytest.raises(recsure.InputError, match=cause):
        profile(text, data())


@pytest.mark.parametrize(
    "text", [letterboxd(("A", 1995, 3)), IMDB + imdb("tt01", 7, "A", 1995), GOODREADS + goodreads("A", "", "", 3)]
)
def test_an_export_is_no_data_set(text):
    with pytest.raises(recsure.InputError, match=r"one person's export.*`profile=`"):
        recsure.load(text.encode())
