"""The writers, against Python's own readers and number formats."""

import csv
import io
import itertools
import json
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsure
from recsure.reporting import binary, files, formats

NUMBERS = st.floats(allow_infinity=False) | st.integers(-(10**5), 10**5).map(lambda n: n / 2000)
TEXTS = st.none() | st.text('ab ,"|千é', min_size=1)


def written(format, *frames):
    formats.write(frames, format, out := io.StringIO())
    return out.getvalue()


@given(
    st.lists(st.tuples(TEXTS, NUMBERS, st.integers(-(2**63), 2**63 - 1)), min_size=1), st.sampled_from([str, object])
)
def test_csv_and_json_come_back_exactly(rows, text_type):
    frame = pd.DataFrame(rows, columns=["text", "x", "n"])
    frame["text"] = frame.text.astype("string" if text_type is str else object)
    expected = [(text, None if np.isnan(x) else x, n) for text, x, n in rows]
    parts = frame[:1], frame[1:1], frame[1:]
    assert [tuple(row.values()) for row in json.loads(written("json", *parts))] == expected
    header, *lines = csv.reader(io.StringIO(written("csv", *parts)))
    assert header == list(frame)
    assert [(text or None, float(x) if x else None, int(n)) for text, x, n in lines] == expected


@given(st.lists(NUMBERS.filter(np.isfinite), min_size=1))
def test_tables_round_as_the_screens_do(numbers):
    frame, expected = pd.DataFrame({"x": numbers}), [f"{x:z.3f}" for x in numbers]
    assert written("table", frame).split()[1:] == expected
    assert written("markdown", frame).replace("|", "").split()[2:] == expected


@pytest.mark.parametrize(
    "format, expected",
    [("csv", "a,b\n"), ("json", "[]\n"), ("table", "a  b\n"), ("markdown", "| a | b |\n|---|--:|\n")],
)
def test_a_table_without_rows(format, expected):
    assert written(format, pd.DataFrame({"a": ["x"], "b": [1.0]})[:0]) == expected


def test_json_is_valid_whatever_the_cells_hold():
    cells = [np.int64(3), pd.NA, np.inf, pd.Timestamp("2020-01-02"), np.True_]
    frame = pd.DataFrame({"any": pd.Series(cells, dtype=object), "x": [np.inf, -np.inf, np.nan, 1, 2]})
    rows = json.loads(written("json", frame), parse_constant=pytest.fail)
    assert [row["any"] for row in rows] == [3, None, None, "2020-01-02 00:00:00", True]
    assert [row["x"] for row in rows] == [None, None, None, 1, 2]


def test_an_index_is_written_unless_it_only_counts_rows():
    frame = pd.DataFrame({"user": [7, 8], 10: [1.5, 2.5]})
    assert written("csv", frame.set_index("user")) == written("csv", frame) == "user,10\n7,1.5\n8,2.5\n"
    assert written("csv", frame[1:]) == "user,10\n8,2.5\n"
    assert written("csv", frame.describe()[:1]) == "index,user,10\ncount,2.0,2.0\n"


@given(st.lists(st.tuples(TEXTS, NUMBERS, st.integers(-(2**63), 2**63 - 1)), min_size=1))
def test_parquet_comes_back_exactly(tmp_path_factory, rows):
    path, frame = tmp_path_factory.getbasetemp() / "exact.parquet", pd.DataFrame(rows, columns=["text", "x", "n"])
    parts = frame[:0], frame[:1], frame[1:]
    recsure.report((part.astype({"text": "category"}) for part in parts), path)
    expected = [(text, None if np.isnan(x) else x, n) for text, x, n in rows]
    assert [tuple(row.values()) for row in pq.read_table(path).to_pylist()] == expected


def test_parquet_is_streamed_in_groups(monkeypatch):
    monkeypatch.setattr(binary, "ROWS_IN_A_GROUP", 4)
    out, sizes = io.BytesIO(), []

    def parts():
        for n in range(5):
            sizes.append(out.tell())
            yield pd.DataFrame({"n": [n, n], "title": pd.Series([None, "Up" if n > 2 else None], dtype=object)})

    binary.parquet(parts(), out)
    assert sizes[1] < sizes[2] < sizes[4]
    assert pq.ParquetFile(out).num_row_groups == 3
    assert pq.read_table(out)["title"].to_pylist() == [None] * 7 + ["Up", None, "Up"]


def test_parquet_parts_must_agree_on_a_columns_type(tmp_path):
    with pytest.raises(recsure.InputError, match="differ in their columns' types"):
        recsure.report([pd.DataFrame({"a": [1]}), pd.DataFrame({"a": ["x"]})], tmp_path / "x.parquet")


def test_a_parquet_column_of_mixed_kinds_is_text(tmp_path):
    recsure.report(pd.DataFrame({"value": [943, "1:5", None, 0.5]}), tmp_path / "facts", "parquet")
    assert pq.read_table(tmp_path / "facts")["value"].to_pylist() == ["943", "1:5", None, "0.5"]


def test_text_in_a_workbook_stays_text(tmp_path):
    texts = ["=1+1", "{=A1}", "@x", "007", "1e5", "http://a.example", "#N/A", "<r><t>&</r>", " 千 ", "a\nb", "TRUE"]
    recsure.report(pd.DataFrame({"=A1": texts}), tmp_path / "x.xlsx")
    cells = [cell for (cell,) in openpyxl.load_workbook(tmp_path / "x.xlsx").active]
    assert [cell.value for cell in cells] == ["=A1", *texts]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_a_workbook_keeps_numbers_and_what_excel_would_spoil(tmp_path):
    frame = pd.DataFrame({"x": [0.125, np.nan, np.inf], "id": [5, 76561198000000001, -3], "is": [True, False, True]})
    recsure.report([frame[:1], frame[1:]], tmp_path / "x.xlsx")
    _, *rows = openpyxl.load_workbook(tmp_path / "x.xlsx").active.values
    assert rows == [(0.125, 5, True), (None, "76561198000000001", False), ("inf", -3, True)]


def test_recsure_reads_its_own_workbook_and_parquet(tmp_path):
    frame = pd.DataFrame({"user": ["=1+1", "007", "a\x07b", "_x0041_"], "item": list("abab"), "rating": [1, 2, 4, 5]})
    for path in (tmp_path / "x.xlsx", tmp_path / "x.parquet"):
        recsure.report(frame, path)
        assert sorted(recsure.load(path).to_frame().user) == sorted(frame.user)


def test_what_a_sheet_cannot_hold_is_refused(tmp_path):
    endless = itertools.repeat(pd.DataFrame({"n": np.zeros(2**16)}))
    with pytest.raises(recsure.InputError, match="at most 1,048,575 rows"):
        recsure.report(endless, tmp_path / "x.xlsx")
    with pytest.raises(recsure.InputError, match="at most 32,767 characters, and row 2"):
        recsure.report(pd.DataFrame({"title": ["a", "a" * 2**15]}), tmp_path / "x.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "name, read", [("x.parquet", pd.read_parquet), ("x.xlsx", partial(pd.read_excel, engine="openpyxl"))]
)
def test_a_binary_table_without_rows_has_its_columns(name, read, tmp_path):
    recsure.report(pd.DataFrame({"a": ["x"], "b": [1.0]})[:0], tmp_path / name)
    assert list(read(tmp_path / name)) == ["a", "b"]


@pytest.mark.parametrize(
    "name, format, start",
    [
        ("x.CSV", None, b"a\n1"),
        ("x.txt", None, b"a\n1"),
        ("x", None, b"a\n1"),
        ("k0.5", None, b"a\n1"),
        ("x.md", None, b"| a"),
        ("x.csv", "json", b"[\n{"),
        ("x.dat", "parquet", b"PAR1"),
        ("x.xlsx", "xlsx", b"PK"),
    ],
)
def test_the_format_follows_the_ending_unless_it_is_given(name, format, start, tmp_path):
    recsure.report(pd.DataFrame({"a": [1]}), str(tmp_path / name), format)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    "name, format, message",
    [
        *((f"x{ending}", None, f"writes no {ending} files") for ending in (".xls", ".pdf", ".tsv", ".feather")),
        ("x.csv.gz", "csv", "writes no .gz files"),
        ("x.parquet", "csv", "promises parquet"),
        ("x.csv", "xlsx", "promises csv"),
        ("x", "yaml", "unknown format"),
        ("missing/x.csv", None, "folder does not exist"),
    ],
)
def test_a_name_that_would_mislead_is_refused_before_any_work(name, format, message, tmp_path):
    with pytest.raises(recsure.InputError, match=message):
        recsure.report(map(pytest.fail, ["the work began"]), tmp_path / name, format)
    assert not list(tmp_path.iterdir())


def test_several_files_are_written_all_or_none(tmp_path):
    def no_room():
        raise OSError(28, "No space left on device")

    (tmp_path / "mine").touch()
    tables = {tmp_path / f"new/{name}.csv": lambda: pd.DataFrame({"a": [1]}) for name in ("1/a", "1/b", "2/a")}
    with pytest.raises(recsure.InputError, match=r"2/b\.csv: No space"):
        files.report_all(tables | {tmp_path / "new/2/b.csv": no_room})
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
    files.report_all(tables)
    assert {path: path.read_text() for path in tmp_path.glob("new/*/*")} == dict.fromkeys(tables, "a\n1\n")
    with pytest.raises(recsure.InputError, match="exists already"):
        files.report_all(tables)


@pytest.mark.parametrize("show", ["c, a", ["c", "a", "c"]])
def test_show_picks_columns_in_its_order(show, tmp_path):
    frame = pd.DataFrame({"a": [1, 2], "b": [3, 4], "c": [5, 6]})
    recsure.report([frame[:1], frame[1:]], tmp_path / "x.csv", show=show)
    assert (tmp_path / "x.csv").read_text() == "c,a\n5,1\n6,2\n"


@pytest.mark.parametrize("format", formats.FORMATS)
@pytest.mark.parametrize("show, fault", [("a,z", "the unknown column 'z'"), (",", "no column")])
def test_an_unknown_column_is_an_error_that_lists_the_columns(format, show, fault, tmp_path):
    with pytest.raises(recsure.InputError, match=f"names {fault}. The columns are a, b$"):
        recsure.report(pd.DataFrame({"a": [1], "b": [2]}), tmp_path / "x", format, show)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "line, show",
    [
        ("sample:paper", "value,fact"),
        ("compare sample:paper -r pop", "recall,recommender"),
        ("recommend sample:paper --all", "item,user"),
    ],
)
def test_show_puts_a_plain_table_in_place_of_a_commands_layout(line, show, cli):
    header, *rows = cli(line, "--show", show).out.splitlines()
    assert (header.split(), len(rows)) == (show.split(","), len(cli(line, "--format", "csv").rows))
    wrong = cli(line, "--show", "nothing")
    assert (wrong.status, wrong.out, "--show names the unknown column" in wrong.err) == (2, "", True)
