"""Files that are bad or ambiguous: each gives a message that names the cause."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import recsure
from naive import random_frame
from recsure.errors import AmbiguousInputError
from recsure.io import limits

HEADER = "user,item,rating\n"
STARS = random_frame(users=40).to_csv(index=False)
RANDOM = np.random.default_rng(0)


def sheet(*blocks):
    return pd.DataFrame(np.hstack(blocks)).add_prefix("q").to_csv(index=False)


def zipped(data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ratings.csv", data)
    return packed.getvalue()


BAD = {
    "empty": ("", "is empty"),
    "blank": ("\n \n", "is empty"),
    "only a header": (HEADER, "holds no ratings"),
    "only unrated": (HEADER + "a,x,\n", "holds no ratings"),
    "prose": ("hello\nworld\n", "line 1.*one column"),
    "a word": (HEADER + "a,x,1\n\na,y,five\n", "line 4: the rating 'five'"),
    "a word on the first line": ("a,x,five\na,y,1\nb,x,2\n", "line 1: the rating 'five'"),
    "inf": (HEADER + "a,x,1\na,y,-inf\n", "line 3: the rating '-inf'"),
    "huge": (HEADER + "a,x,1\na,y,1e300\n", "line 3: the rating '1e300'"),
    "after a title and a quoted line break": ('Title\nuser,item,rating,note\na,x,1,"b\nc"\na,y,?,\n', "line 5"),
    "a short row": (HEADER + "a,x,1\na,y\n", "line 3: the row ends before its rating"),
    "a short first row": ("1,2\n1,3,4\n2,3,5\n", "line 1: the row ends"),
    "an unquoted decimal comma": (HEADER + "a,x,1\na,y,3,5\n", "line 3: there are more than the 3 cells"),
    "no user": (HEADER + "a,x,1\n,y,3\n", "line 3: the user is empty"),
    "an open quote": (HEADER + 'a,x,1\na,"y,3\nb,x,2\nb,y,1\n', "line 3: a quote opens"),
    "a bad time": ("user,item,rating,time\na,x,1,2024-01-01\na,y,2,soon\n", "line 3: 'soon' is not a time"),
    "bad JSON": ('{"user": 1, "item": 1, "rating": 1}\n{"user": \n', "line 2: bad JSON"),
    "binary": (bytes(range(256)) * 50, "binary file"),
    "truncated gz": (gzip.compress(STARS.encode())[:-20], "truncated"),
    "truncated zip": (zipped(STARS)[:-40], "truncated"),
    "truncated Parquet": (random_frame().to_parquet()[:-40], "truncated"),
    "a long line": ("a" * (limits.LINE_BYTES + 1), "longer than the limit of 16 MiB"),
    "a long later line": (STARS + "a" * (3 * limits.LINE_BYTES), "longer than the limit of 16 MiB"),
    "a line just past the limit": (STARS + "a,x," + "1" * 17 * 2**20 + "\n" + STARS, "longer than the limit of 16"),
    "too many columns": ("1," * limits.COLUMNS + "1\n", "the limit is 100,000"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_files(case, write):
    with pytest.raises(recsure.InputError, match=BAD[case][1]):
        recsure.load(write(BAD[case][0]))


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_bombs(pack, write):
    with pytest.raises(recsure.InputError, match="limit of 256 MiB"):
        recsure.load(write(pack(bytes(257 * 2**20))))


AMBIGUOUS = {
    "a stray value": (STARS + "a,x,55\n", "line 3.*55.*missing=.55"),
    "a stray value among few": (HEADER + "a,x,1\na,y,5\nb,x,3\nb,y,55\n", "line 5.*missing=.55"),
    "a near stray": (random_frame(users=400).to_csv(index=False) + "a,x,6\n", "missing=.6"),
    "99": (STARS + "".join(f"a,{n},99\n" for n in range(900)), "missing=.99"),
    "minus one": (STARS + "".join(f"a,{n},-1\n" for n in range(90)), "missing=.-1"),
    "zeros": (STARS + "".join(f"a,{n},0\n" for n in range(500)), "missing=.0"),
    "counts": (HEADER + "".join(f"a,{n},{1 + 9000 // n**2}\n" for n in range(1, 99)), "`counts="),
    "two ratings": ("user,item,rating,score\na,x,1,2\nb,x,3,1\n", "rating or score.*`columns="),
    "two unnamed numbers": ("user,item,plot,acting\na,x,1,2\nb,x,3,1\n", "`columns="),
    "the time before the rating": ("1,2,978300760,5\n1,3,978300761,3\n", "`columns="),
    "an index and no header": (random_frame().to_csv(header=False), "`columns="),
    "day or month": ("user,item,rating,date\na,x,1,01/02/2024\na,y,2,02/01/2024\n", "`dates="),
    "a wide sheet": (sheet(RANDOM.integers(1, 6, (30, 8))), "`wide="),
    "a narrow wide sheet": ("name,Alien,Heat\nann,5,1\nbo,2,3\ncy,4,4\n", "`wide="),
}
WIDE = {
    "a count column": (
        sheet(RANDOM.integers(10, 15, (30, 1)), RANDOM.integers(1, 6, (30, 8))),
        "repeats.*item_columns=.2-9",
    ),
    "a questionnaire": (
        sheet(RANDOM.integers(0, 5, (60, 12)), RANDOM.integers(1, 6, (60, 5))),
        "1-12 and 13-17.*item_columns=",
    ),
    "an age column": (sheet(RANDOM.integers(1, 6, (30, 8)), RANDOM.integers(18, 70, (30, 1))), "1-8 and 9-9"),
}


@pytest.mark.parametrize("case", [*AMBIGUOUS, *WIDE])
def test_ambiguous_files_stop_and_their_first_choice_settles_it(case, write):
    (text, message), options = (AMBIGUOUS | WIDE)[case], {"wide": case in WIDE}
    with pytest.raises(AmbiguousInputError, match=message) as caught:
        recsure.load(write(text), **options)
    assert caught.value.preview
    first, *others = caught.value.choices.values()
    assert len(recsure.load(write(text), **options | (others[0] if "index" in case else first)))


def test_a_few_real_zeros_are_ratings(write):
    assert str(recsure.load(write(STARS + "a,x,0\nb,x,0\n")).scale) == "0:5"


def test_the_scale_is_enforced_and_bad_rows_can_be_counted(write, notes):
    path = write(HEADER + "a,x,1\na,y,7\nb,x,oops\nb,y,\nc\nc,x,2\n")
    with pytest.raises(
        recsure.InputError, match=r"line 3: the rating '7' lies outside the scale 1:5 \(2 more.*skip_bad_rows=True"
    ):
        recsure.load(path, scale="1:5")
    ratings = recsure.load(path, scale="1:5", skip_bad_rows=True)
    assert (len(ratings), ratings.origin.facts["bad_rows"], ratings.origin.facts["unrated"], len(notes)) == (2, 3, 1, 2)


def test_a_negative_count(write):
    with pytest.raises(recsure.InputError, match="line 2: the count '-3' is negative"):
        recsure.load(write(HEADER + "a,x,-3\n"), counts=True)


def test_assumed_roles_are_stated(write, notes):
    recsure.load(write("1,2,3\n2,2,4\n"))
    assert "user: column 1, item: column 2, rating: column 3 (assumed)" in notes[0]


@pytest.mark.parametrize(
    "values", [[1, 4.5, 5], [0, 0, 0, 0, 0, 0, 1, 3, 5] * 2, [-10, 9, 10], [1, *[7, 8, 9, 10] * 20], [0, 90, 95, 100]]
)
def test_ratings_that_are_merely_uneven_open(values, write):
    assert len(recsure.load(write("".join(f"1,{n},{value},{n % 2}00\n" for n, value in enumerate(values))))) == len(
        values
    )
