import re
from itertools import pairwise

from hypothesis import example, given
from hypothesis import strategies as st
from rich.cells import cell_len

from recsure_tui.widgets.axis import Axis
from recsure_tui.widgets.chart import Figure, Series, colour_of, plot
from recsure_tui.widgets.panel import BAD

NUMBERS = st.lists(st.integers(0, 10**6), min_size=1, max_size=60)
SCALES = st.sampled_from([1e-7, 1e-3, 1, 50])


def drawn(series, width, height):
    return ["".join(text for text, _ in line) for line in plot(Figure("", "", series=[series]), width, height)]


def is_even(places):
    return len({b - a for a, b in pairwise(places)}) <= 1


@given(NUMBERS, SCALES, st.sampled_from(["line", "points", "bars"]), st.integers(30, 170), st.integers(4, 40))
def test_a_chart_fits_and_its_ticks_are_even(values, scale, kind, width, height):
    lines = drawn(
        Series(kind, [n * scale for n in range(len(values))], [each * scale for each in values]), width, height
    )
    assert (len(lines), max(map(cell_len, lines)) <= width) == (height, True)
    assert is_even([row for row, line in enumerate(lines) if "┤" in line])
    assert is_even([column for column, mark in enumerate(lines[-2]) if mark == "┬"])


@given(st.integers(-1000, 1000), st.integers(1, 10**5), SCALES, st.integers(5, 150), st.integers(1, 2))
@example(10, 82, 1, 9, 2)
def test_a_tick_stands_where_its_value_is_drawn(low, span, scale, cells, gap):
    low, high = low * scale, (low + span) * scale
    axis = Axis.of_numbers(low, high, cells, lambda label: gap)
    assert -0.501 <= axis.place(low) < axis.place(high) <= cells - 0.5
    assert len(axis.ticks) > 1
    assert all(abs(axis.place(float(label.replace(",", ""))) - cell) < 1e-6 for cell, label in axis.ticks.items())


@given(st.integers(1, 30), st.integers(36, 120))
def test_neighbouring_bars_stay_apart(count, width):
    bottom = drawn(Series("bars", range(count), [5] * count), width, 8)[-3]
    assert len(re.findall("█+|▌", bottom)) == count


def test_no_series_is_red_and_no_colour_repeats():
    colours = list(filter(None, map(colour_of, range(30))))
    assert len(set(colours) - {BAD}) == len(colours) >= 5
