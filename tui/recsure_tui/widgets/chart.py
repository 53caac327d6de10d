"""Lines, points and bars, drawn to use every row of a small panel."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, product
from typing import Literal

from recsure_tui.widgets.axis import Axis
from recsure_tui.widgets.panel import FAINT, Line, Panel, Span, wrapped

COLOURS = ("cyan", "yellow", "blue", "green", "magenta")  # never red, which means bad
BRAILLE = ((1, 2, 4, 64), (8, 16, 32, 128))  # the bit of each dot, by column and row


@dataclass(frozen=True)
class Series:
    """A `mark` is written on a line's points, or stands for a point, so that colour is never needed to tell them."""

    kind: Literal["line", "points", "bars"]
    x: Sequence[float]
    y: Sequence[float]
    colour: str = COLOURS[0]
    mark: str = ""
    name: str = ""

    def known(self) -> list[tuple[float, float]]:
        return [
            (float(x), float(y)) for x, y in zip(self.x, self.y, strict=True) if math.isfinite(x) and math.isfinite(y)
        ]


@dataclass(frozen=True)
class Figure:
    title: str
    sentence: str
    x_label: str = ""
    y_label: str = ""
    series: Sequence[Series] = ()
    x_ticks: Mapping[float, str] | None = None  # with these, as with bars, every x gets equal room
    rule: float | None = None  # an x to mark


def colour_of(number: int) -> str:
    """No colour is used twice: later series have none, and go by their marks."""
    return COLOURS[number] if number < len(COLOURS) else ""


class _Canvas:
    def __init__(self, width: int, height: int, xs: Axis, ys: Axis) -> None:
        self.width, self.height, self._xs, self._ys = width, height, xs, ys
        self.cells: dict[tuple[int, int], Span] = {}

    def dot(self, x: float, y: float) -> tuple[int, int]:
        """A cell has two dots across and four down."""
        across, down = 2 * (self._xs.place(x) + 0.5), 4 * (self.height - 0.5 - self._ys.place(y))
        return max(0, min(int(across), 2 * self.width - 1)), max(0, min(int(down), 4 * self.height - 1))

    def cell(self, x: float, y: float) -> tuple[int, int]:
        across, down = self.dot(x, y)
        return across // 2, down // 4

    def light(self, across: int, down: int, colour: str) -> None:
        bits = ord(self.cells.get((across // 2, down // 4), "⠀")[0]) - 0x2800
        self.cells[across // 2, down // 4] = (
            chr(0x2800 + ((bits if 0 <= bits < 256 else 0) | BRAILLE[across % 2][down % 4])),
            colour,
        )

    def bars(self, series: Series) -> None:
        """A gap follows each bar. Where a bar has only one cell, it takes half of it."""
        width, blocks = (int(self._xs.slot) - 1, " ▁▂▃▄▅▆▇█") if self._xs.slot >= 2 else (1, " ▖▖▖▖▌▌▌▌")
        for x, y in series.known():
            first, eighths = int(self._xs.place(x)) - (width - 1) // 2, max(round(8 * self._ys.place(y)), y > 0)
            for column, row in product(range(first, first + width), range(-(-eighths // 8))):
                self.cells[column, self.height - 1 - row] = blocks[min(eighths - 8 * row, 8)], series.colour

    def draw(self, series: Series) -> None:
        points = series.known()
        dots = [self.dot(x, y) for x, y in points]
        for (x0, y0), (x1, y1) in pairwise(dots.copy() if series.kind == "line" else ()):
            steps = max(abs(x1 - x0), abs(y1 - y0), 1)
            dots += [(x0 + round((x1 - x0) * n / steps), y0 + round((y1 - y0) * n / steps)) for n in range(steps)]
        for dot in dots if series.kind == "line" or not series.mark else ():
            self.light(*dot, series.colour)

    def label(self, series: Series, taken: set[tuple[int, int]]) -> None:
        """A line is marked at its end and its peak. A mark that would hide another steps aside."""
        points = series.known()
        if points and series.kind == "line":
            points = list({points[-1], max(points, key=lambda point: point[1])})
        for column, row in (self.cell(x, y) for x, y in points if series.mark):
            column = min(range(self.width), key=lambda each: ((each, row) in taken, abs(each - column)))
            self.cells[column, row] = series.mark, f"bold {series.colour}"
            taken.add((column, row))

    def row(self, row: int) -> list[Span]:
        cells = [self.cells.get((column, row), (" ", "")) for column in range(self.width)]
        return [("".join(text for text, _ in run), style) for style, run in groupby(cells, key=lambda cell: cell[1])]


def _x_axis(figure: Figure, xs: Sequence[float], cells: int) -> Axis:
    if figure.x_ticks or any(series.kind == "bars" for series in figure.series):
        return Axis.of_slots({x: f"{x:.3g}" for x in xs} | dict(figure.x_ticks or {}), cells)
    return Axis.of_numbers(min(xs), max(xs), cells, lambda label: len(label) + 3)


def plot(figure: Figure, width: int, height: int) -> list[Line]:
    points = [point for series in figure.series for point in series.known()]
    if not points or height < 4 or width < 20:
        return []
    xs, ys = zip(*points, strict=True)
    rows, has_bars = height - 2, any(series.kind == "bars" for series in figure.series)
    # Bars stand on the line of the x axis, which is then the y axis's first cell.
    y_axis = Axis.of_numbers(0 if has_bars else min(ys), max(ys), rows + has_bars, lambda label: 1 + (rows > 7))
    beside = {rows - 1 + has_bars - cell: text for cell, text in y_axis.ticks.items()}
    margin = max(map(len, beside.values()), default=0)
    x_axis = _x_axis(figure, xs, width - margin - 1)
    if has_bars and x_axis.slot < 1:  # too many bars for the room
        return plot(replace(figure, series=[replace(each, kind="line") for each in figure.series]), width, height)
    canvas = _Canvas(width - margin - 1, rows, x_axis, y_axis)
    if figure.rule is not None:
        canvas.cells |= {(canvas.cell(figure.rule, 0)[0], row): ("┊", "bold") for row in range(rows)}
    for series in figure.series:
        (canvas.bars if series.kind == "bars" else canvas.draw)(series)
    taken: set[tuple[int, int]] = set()
    for series in figure.series:
        canvas.label(series, taken)
    line, labels = "".join("─┬"[column in x_axis.ticks] for column in range(canvas.width)), ""
    for column, text in x_axis.ticks.items():
        start = max(0, min(margin + 1 + column - len(text) // 2, width - len(text)))
        if start > len(labels) or not labels:
            labels = labels.ljust(start) + text
    return [
        *([(beside.get(n, "").rjust(margin) + "│┤"[n in beside], FAINT), *canvas.row(n)] for n in range(rows)),
        [(beside.get(rows, "").rjust(margin) + "└" + line, FAINT)],
        [(labels, FAINT)],
    ]


class Chart(Panel, can_focus=True):
    figure = Figure("", "")

    def show(self, figure: Figure) -> None:
        self.figure, self.title = figure, figure.title
        self.redraw()

    def lines(self, width: int, height: int) -> Sequence[Line]:
        key = "  ".join(f"{each.mark}·{each.name}" for each in self.figure.series if each.name)
        text = [*wrapped(self.figure.sentence, width - 2), *wrapped(key, width - 2, FAINT)]
        return [[(" ", ""), *line] for line in (*text, *plot(self.figure, width - 2, height - len(text)))]

    def footnote(self) -> str:
        return f"↑ {self.figure.y_label}   → {self.figure.x_label}" if self.figure.series else ""


class ChartPair:
    """A figure and, where the screen has room for a second chart, the one after it."""

    def __init__(self) -> None:
        self.charts = Chart(id="first"), Chart(id="second")
        self._figures: Sequence[Figure] = ()
        self._first = 0

    @property
    def is_on_last(self) -> bool:
        return not self._figures or (self._first + 1) % len(self._figures) == 0

    def show(self, figures: Sequence[Figure]) -> None:
        self._figures = figures
        for place, chart in enumerate(self.charts, self._first):
            chart.show(figures[place % len(figures)] if figures else Chart.figure)

    def turn(self) -> None:
        self._first += 1
        self.show(self._figures)
