"""The writers, against Python's own readers and number formats."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsure.reporting import formats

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
