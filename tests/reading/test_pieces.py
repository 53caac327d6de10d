"""A long file that is read in pieces gives what it gives when it is read whole."""

import gzip

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import recsure
from recsure.io import formats, pieces

ROWS = [[str(n % 53), str(n * 7 % 61), str(n % 5 + 1), str(10**9 + n)] for n in range(900)]
HEADER = ["user", "item", "rating", "time"]
CELLS = ["007", "0x1F", "-0", "+7", " 7", "7.0", "3.5", "", "n/a", "4294967296", "9" * 25, "x", "é", '"7"', "'=1", "#7"]
CELLS += [":", ":7", "7:", "7:7", "7::7", "12:30:45"]
LINES = ["", "# a comment", "// a comment", "1,2", "1,2,3,4,5", "user,item,rating,time", "item,user,rating,time", '"']


@pytest.fixture(autouse=True)
def short_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "FIRST_PIECE", 5000)
    monkeypatch.setattr(pieces, "PIECE", 3000)


def outcome(data, long_file, **options):
    notes = []
    with pytest.MonkeyPatch.context() as patch, recsure.Job(on_note=notes.append).running():
        patch.setattr(formats, "LONG_FILE", long_file)
        try:
            ratings = recsure.load(data, **options)
        except recsure.InputError as error:
            return str(error)
    return ratings.checksum, ratings.origin.facts, notes


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("separator", [",", "\t", "::", " ", ";"])
@pytest.mark.parametrize(
    "top", [[], [HEADER], [["My ratings"], [], HEADER], [[f'"{name}"' for name in HEADER]]], ids=str
)
def test_plain_rows_are_read_in_pieces(top, separator, end, tmp_path, monkeypatch):
    (file := tmp_path / "ratings.txt").write_bytes(end.join(map(separator.join, [*top, *ROWS, [], [], []])).encode())
    (packed := tmp_path / "ratings.gz").write_bytes(gzip.compress(file.read_bytes()))
    expected = [outcome(each, 2**30) for each in (file, packed)]
    sizes, read_whole = [], formats._read_whole
    monkeypatch.setattr(formats, "_read_whole", lambda *given: sizes.append(len(given[1][0])) or read_whole(*given))
    assert [outcome(each, 0) for each in (file, packed)] == expected
    assert max(sizes) < 5100
    assert expected[0][0] == outcome("\n".join(map(",".join, [HEADER, *ROWS])).encode(), 2**30)[0]


@settings(max_examples=250, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.sampled_from([3, 220, 500, 899]), st.integers(0, 3), st.sampled_from(CELLS)), max_size=2),
    st.lists(st.tuples(st.sampled_from([0, 3, 220, 500, 900]), st.sampled_from(LINES)), max_size=1),
    st.sampled_from([{}, {"skip_bad_rows": True}, {"counts": True}, {"missing": "3"}, {"columns": "2,1,3"}]),
    st.booleans(),
    st.sampled_from([",", "::"]),
)
def test_odd_cells_and_lines_are_read_the_same(cells, lines, options, has_header, separator):
    rows = [list(row) for row in ROWS]
    for row, column, cell in cells:
        rows[row][column] = cell
    for row, line in lines:
        rows.insert(row, [line])
    data = "\n".join(map(separator.join, [HEADER] * has_header + rows)).encode()
    assert outcome(data, 0, **options) == outcome(data, 2**30, **options)


@pytest.mark.parametrize("earliest", [0, 30_000, 20240131, 10**8, 10**8 + 1, 2**32 - 9])
@pytest.mark.parametrize("step", [1, 2**31])
def test_times_held_in_32_bits_are_read_as_any_others(earliest, step):
    time = [earliest + 2, earliest, min(earliest + step, 2**32 - 1), earliest + 1]
    frame = pd.DataFrame({"user": [1, 1, 2, 3], "item": 7, "rating": [1, 2, 3, 4], "time": time})
    found, expected = recsure.load(frame.astype({"time": "uint32"})), recsure.load(frame)
    assert found.checksum == expected.checksum
    assert found.by_user.value.tolist() == [1, 3, 4]
