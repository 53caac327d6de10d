"""Plots as inline SVG, drawn by leather. They have no colours of their own: the page's style sheet gives those."""

import math
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import product
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import leather
from rich.cells import cell_len

from recsure.reporting.text import clean, fit

WIDTH, HEIGHT = 440, 330  # small enough for its text to stay legible on a phone
LETTER_WIDTH, LINE_HEIGHT, LONGEST_NAME = 7.2, 15, 24
CROWD, NAMED_IN_A_CROWD = 12, 3

type Span = tuple[float, float]


class Axis(NamedTuple):
    name: str
    is_share: bool = False
    covers: tuple[float, ...] = ()  # values that it shows in any case


class Point(NamedTuple):
    name: str
    x: float
    y: float
    x_span: Span | None = None
    y_span: Span | None = None


def colour(number: int) -> str:
    return f"var(--series-{number % 6})"


def dashes(number: int) -> str:
    """Lines differ by more than their colour, for print and for colour-blind readers."""
    return ("none", "8 4", "2 3", "10 3 2 3", "4 6")[number % 5]


def scatter(points: Sequence[Point], x: Axis, y: Axis) -> str:
    """The first points have the first choice of places for their names. In a crowd, only they are named."""
    chart = leather.Chart()
    _set_axis(chart, "x", x, [end for point in points for end in (point.x, *(point.x_span or ()))], margin=0.08)
    _set_axis(chart, "y", y, [end for point in points for end in (point.y, *(point.y_span or ()))], margin=0.08)
    chart.add_series(leather.Series(points, x=1, y=2), _NamedDots())
    return _svg(chart, HEIGHT + LINE_HEIGHT * min(len(points), CROWD))


def lines(series: Sequence[Sequence[Span]], x: Axis, y: Axis, has_diagonal: bool = False) -> str:
    chart = leather.Chart()
    xs, ys = map(list, zip(*(point for line in series for point in line), strict=True))
    if has_diagonal:
        xs = ys = xs + ys
        chart.add_series(leather.Series([(min(xs),) * 2, (max(xs),) * 2]), _Line("var(--faint)", 1))
    _set_axis(chart, "x", x, xs)
    _set_axis(chart, "y", y, ys)
    for number, line in enumerate(series):
        chart.add_series(leather.Series(line), _Line(colour(number), 2.5, dashes(number)))
    return _svg(chart)


def columns(heights: Mapping[str, float], x: Axis, y: Axis, colours: Sequence[str] = ()) -> str:
    chart, room = leather.Chart(), 0.65 * WIDTH / (LETTER_WIDTH * (max(map(len, heights)) + 2))
    chart.add_x_axis(list(heights)[:: math.ceil(len(heights) / max(room, 1))], name=x.name)
    _set_axis(chart, "y", y, [0, *heights.values()])
    chart.add_columns(list(heights.items()), fill_color=lambda datum: colours[datum.i] if colours else colour(0))
    return _svg(chart)


def bars(lengths: Mapping[str, float], x: Axis) -> str:
    chart = leather.Chart()
    _set_axis(chart, "x", x, [0, *lengths.values()])
    chart.add_y_axis(tick_formatter=lambda name, *_: _short(name))
    chart.add_bars([(length, name) for name, length in lengths.items()], fill_color=colour(0))
    return _svg(chart, 110 + 26 * len(lengths))


def _set_axis(chart: leather.Chart, dimension: str, axis: Axis, values: Sequence[float], margin: float = 0) -> None:
    low, high = min([*values, *axis.covers]), max([*values, *axis.covers])
    room = margin * (high - low) if high - low > 1e-9 * abs(high) else abs(high) / 10 or 1
    low, high = max(low - room, 0) if low >= 0 else low - room, high + room
    getattr(chart, f"add_{dimension}_scale")(low, high)
    getattr(chart, f"add_{dimension}_axis")(None, lambda tick, *_: _tick(tick, axis.is_share), axis.name)


def _tick(value: Decimal, is_share: bool) -> str:
    return f"{float(value) * 100:g}%" if is_share else f"{float(value):,.10g}"


def _short(name: str) -> str:
    """Long SPECs differ at their ends."""
    name = clean(name)
    return name if cell_len(name) <= LONGEST_NAME else fit(name, 9) + name[9 - LONGEST_NAME :]


def _svg(chart: leather.Chart, height: int = HEIGHT) -> str:
    root = Element("svg", viewBox=f"0 0 {WIDTH} {height}")
    root.extend(chart.to_svg_group(WIDTH, height).findall("g"))  # without the background
    return tostring(root, encoding="unicode")


class _Line(leather.Line):  # type: ignore[misc]
    def legend_to_svg(self, series: Any, palette: Any) -> list[Any]:
        """The page has the legend, where its text can wrap."""
        return []


class _Box(NamedTuple):
    """By its centre."""

    x: float
    y: float
    width: float
    height: float

    def meets(self, other: _Box) -> bool:
        return (
            2 * abs(self.x - other.x) < self.width + other.width
            and 2 * abs(self.y - other.y) < self.height + other.height
        )

    def is_within(self, width: float, height: float) -> bool:
        return self.width <= 2 * self.x <= 2 * width - self.width and 0 <= 2 * self.y <= 2 * height - self.height


class _NamedDots(leather.Dots):  # type: ignore[misc]
    """Dots with their intervals, and each one's name in the nearest place that is free."""

    def to_svg(self, width: float, height: float, x_scale: Any, y_scale: Any, series: Any, palette: Any) -> Element:
        def place(x: float, y: float) -> Span:
            return float(x_scale.project(x, 0, width)), float(y_scale.project(y, height, 0))

        def draw(kind: str, *ends: Span) -> None:
            SubElement(group, "polyline", {"class": kind}, points=" ".join(f"{x:.1f},{y:.1f}" for x, y in ends))

        group, points = Element("g"), [datum.row for datum in series.data()]
        dots = [_Box(*place(point.x, point.y), 12, 12) for point in points]
        taken = list(dots)
        named = len(points) if len(points) <= CROWD else NAMED_IN_A_CROWD
        for point, dot in zip(points[:named], dots, strict=False):
            draw("interval", *(place(end, point.y) for end in point.x_span or ()))
            draw("interval", *(place(point.x, end) for end in point.y_span or ()))
            name = _short(point.name)
            within = (box for box in _places(dot, LETTER_WIDTH * cell_len(name)) if box.is_within(width, height))
            if box := next((box for box in within if not any(map(box.meets, taken))), None):
                taken.append(box)
                side = -1 if box.x > dot.x else 1
                edge = box.x + side * box.width / 2
                if abs(box.y - dot.y) > LINE_HEIGHT:
                    draw("leader", (dot.x, dot.y), (edge + 2 * side, box.y))
                position = {"x": f"{edge:.1f}", "y": f"{box.y:.1f}", "text-anchor": "start" if side < 0 else "end"}
                SubElement(group, "text", position | {"class": "name", "dy": "0.32em"}).text = name
        for point, dot in zip(points, dots, strict=True):
            circle = SubElement(group, "circle", cx=f"{dot.x:.1f}", cy=f"{dot.y:.1f}", r="4.5", fill=colour(0))
            SubElement(circle, "title").text = clean(point.name)
        return group


def _places(dot: _Box, width: float) -> Iterator[_Box]:
    """To either side of a dot, and ever further above and below it."""
    for distance, direction, side in product(range(10, 100, 8), (-1, 1), (1, -1)):
        yield _Box(dot.x + side * (4 + distance / 4 + width / 2), dot.y + direction * distance, width, LINE_HEIGHT)
