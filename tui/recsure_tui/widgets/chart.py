"""Lines, points and bars, drawn to use every row of a small panel."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

from recsure_tui.widgets.panel import FAINT, Line, Panel, Span, wrapped

COLOURS = ("cyan", "yellow", "magenta", "green", "blue", "red")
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
    x_ticks: Mapping[float, str] | None = None
    rule: float | None = None  # an x to mark


def ticks(low: float, high: float, most: int) -> dict[float, str]:
    """Round values within the range."""
    unit = 10.0 ** math.floor(math.log10((high - low) / max(most, 1)))
    step = next(unit * n for n in (1, 2, 5, 10, 20) if (high - low) / (unit * n) <= most)
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    values = (n * step for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1))
    return {value: f"{value:,.{decimals}f}" for value in values}


def _extent(values: Sequence[float], margin: float = 0) -> tuple[float, float]:
    low, high = min(values) - margin, max(values) + margin
    return (low, high) if high - low > 1e-9 * max(abs(low), abs(high)) else (low - 0.5, high + 0.5)


class _Canvas:
    def __init__(self, width: int, height: int, xs: tuple[float, float], ys: tuple[float, float]) -> None:
        self.width, self.height, self._xs, self._ys = width, height, xs, ys
        self.cells: dict[tuple[int, int], Span] = {}

    def dot(self, x: float, y: float) -> tuple[int, int]:
        """A cell has two dots across and four down."""
        (left, right), (bottom, top) = self._xs, self._ys
        return round((x - left) / (right - left) * (2 * self.width - 1)), round(
            (top - y) / (top - bottom) * (4 * self.height - 1)
        )

    def cell(self, x: float, y: float) -> tuple[int, int]:
        across, down = self.dot(x, y)
        return across // 2, down // 4

    def light(self, across: int, down: int, colour: str) -> None:
        bits = ord(self.cells.get((across // 2, down // 4), "⠀")[0]) - 0x2800
        self.cells[across // 2, down // 4] = (
            chr(0x2800 + ((bits if 0 <= bits < 256 else 0) | BRAILLE[across % 2][down % 4])),
            colour,
        )

    def draw(self, series: Series, bar_width: float) -> None:
        points = series.known()
        if series.kind == "bars":
            for x, y in points:
                first, last = (self.cell(x + side * bar_width / 2, 0)[0] for side in (-1, 1))
                eighths = max(round(8 * self.height * y / self._ys[1]), y > 0)
                for column in range(first, max(last - (last - first > 2), first + 1)):
                    for row in range(-(-eighths // 8)):
                        self.cells[column, self.height - 1 - row] = (
                            " ▁▂▃▄▅▆▇█"[min(eighths - 8 * row, 8)],
                            series.colour,
                        )
            return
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


def plot(figure: Figure, width: int, height: int) -> list[Line]:
    points = [point for series in figure.series for point in series.known()]
    if not points or height < 4 or width < 20:
        return []
    bars = sorted(x for series in figure.series if series.kind == "bars" for x in series.x)
    bar_width = min((b - a for a, b in pairwise(bars)), default=1) if bars else 0
    xs, ys = _extent([x for x, _ in points], bar_width / 2), _extent([y for _, y in points] + [0] * bool(bars))
    y_ticks = ticks(*ys, max((height - 2) // 2, min(height - 2, 5), 2))
    margin = max(map(len, y_ticks.values()), default=0)
    canvas = _Canvas(width - margin - 1, height - 2, xs, ys)
    if figure.rule is not None:
        canvas.cells |= {(canvas.cell(figure.rule, 0)[0], row): ("┊", "bold") for row in range(canvas.height)}
    taken: set[tuple[int, int]] = set()
    for series in figure.series:
        canvas.draw(series, bar_width)
    for series in figure.series:
        canvas.label(series, taken)
    rows = {canvas.cell(xs[0], y)[1]: text for y, text in y_ticks.items()}
    axis, labels = ["─"] * canvas.width, ""
    for x, text in (figure.x_ticks or ticks(*xs, max(canvas.width // 7, 3))).items():
        column = canvas.cell(x, ys[0])[0]
        start = max(0, min(margin + 1 + column - len(text) // 2, width - len(text)))
        if start > len(labels) or not labels:
            axis[column], labels = "┬", labels.ljust(start) + text
    return [
        *([(rows.get(n, "").rjust(margin) + "│┤"[n in rows], FAINT), *canvas.row(n)] for n in range(canvas.height)),
        [(" " * margin + "└" + "".join(axis), FAINT)],
        [(labels, FAINT)],
    ]


class Chart(Panel, can_focus=True):
    figure = Figure("", "")

    def show(self, figure: Figure) -> None:
        self.figure, self.title = figure, figure.title
        self.redraw()

    def lines(self, width: int, height: int) -> Sequence[Line]:
        key = "  ".join(f"{each.mark}\u00a0{each.name}" for each in self.figure.series if each.name)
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

    def show(self, figures: Sequence[Figure]) -> None:
        self._figures = figures
        for place, chart in enumerate(self.charts, self._first):
            chart.show(figures[place % len(figures)] if figures else Chart.figure)

    def turn(self) -> None:
        self._first += 1
        self.show(self._figures)
