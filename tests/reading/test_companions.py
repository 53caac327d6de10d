"""Files that go with the ratings: runs, test ratings and profiles."""

import pytest

import recsure
from rating_files import CSV
from recsure.io.held_out import load_test
from recsure.io.pairs import load_run


@pytest.fixture(scope="module")
def ratings():
    return recsure.load(CSV.encode())


def held_out(ratings, text):
    both, is_test = load_test(ratings, text.encode())
    return both.to_frame()[is_test].to_numpy()[:, :3].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "a,x\na,y\nb,y\nb,x\n",
        "a,y,2\na,x,1\nb,y,1\nb,x,2\n",
        "a\tx\t0.9\na\ty\t0.2\nb\tx\t-3\nb\ty\t7\n",
        "a x 5\na y 4\nb y 2\nb x 1\n",
        "a,x,1,0.9\na,y,2,0.2\nb,y,1,7\nb,x,2,3\n",
        "a Q0 x 1 0.9 mine\na Q0 y 2 0.2 mine\nb Q0 y 1 7 mine\nb Q0 x 2 3 mine\n",
    ],
)
def test_a_run_with_no_header(text):
    rows = load_run(text.encode())
    listed = sorted(zip(rows.user.to_pylist(), rows.value, rows.item.to_pylist(), strict=True))
    assert [user + item for user, _, item in listed] == ["ax", "ay", "by", "bx"]


def test_a_run_whose_numbers_could_be_ranks_or_scores():
    with pytest.raises(recsure.InputError, match="a rank or a score"):
        load_run(b"a,x,3\na,y,5\nb,y,4\nb,x,2\n")


@pytest.mark.parametrize("grades, values", [((1, 0), (5, 3)), ((1, 1), (5, 5)), ((2, -1), (5, 1)), ((5, 2), (5, 2))])
def test_qrels_hold_grades_or_ratings(ratings, grades, values):
    found = held_out(ratings, "1 0 900 {}\n2 0 901 {}\n".format(*grades))
    assert found == [["1", "900", values[0]], ["2", "901", values[1]]]
