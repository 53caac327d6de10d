"""A framed panel that repaints only the lines that changed, which is what keeps the app quick over SSH."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.content import Content
from textual.filter import LineFilter
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from recsure.reporting.text import clean, fit

Span = tuple[str, str]  # text and a Rich style; never markup
Line = Sequence[Span]

GOOD, FAIR, BAD, FAINT, ACCENT = "green", "yellow", "red", "dim", "cyan"


class _Strip(Strip):
    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        """A strip that is left whole would cache itself. Such cycles cost a long collection every few keys."""
        cuts = list(cuts)
        return [self] if cuts == [self.cell_length] else super().divide(cuts)


class Painter(Widget):
    """A widget that draws spans, and has no border or padding of Textual's."""

    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._look: tuple[Style, Sequence[LineFilter], int] = Style.null(), (), 0
        self._styles: dict[str, Style] = {}
        self._strips: dict[int, tuple[tuple[Line, Line], Strip]] = {}

    def spans(self, y: int) -> tuple[Line, Line]:
        """A line, which is padded or cut to fit, and what ends it."""
        raise NotImplementedError

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual's own way would copy each line several times."""
        if (look := (self.rich_style, self.get_line_filters(), self.size.width)) != self._look:
            self._look, self._styles, self._strips = look, {}, {}
        for y in crop.line_range:
            if self._strips.get(y, [None])[0] != (spans := self.spans(y)):
                self._strips[y] = spans, self._strip(*spans)
        return [self._strips[y][1].crop(crop.x, crop.right) for y in crop.line_range]

    def _strip(self, line: Line, end: Line) -> Strip:
        _, filters, width = self._look
        body, ending = (
            [Segment(clean(text), self._style(name)) for text, name in part if text] for part in (line, end)
        )
        body = Segment.adjust_line_length(body, width - Segment.get_line_length(ending), self._style(""))
        segments = list(Segment.simplify([*body, *ending]))
        for each in filters:
            segments = each.apply(segments, self.background_colors[1])
        return _Strip(segments, width)

    def _style(self, name: str) -> Style:
        """The terminal's own colours need no escape codes, which are a fifth of what a screen sends."""
        if name not in self._styles:
            own = Style.parse(name or "none")
            style = self._look[0] + own
            colours = (None if each is None or each.is_default else each for each in (style.color, style.bgcolor))
            self._styles[name] = Style.from_color(*colours) + own.without_color
        return self._styles[name]


def wrapped(text: str, width: int, style: str = "") -> list[Line]:
    lines = (line for each in text.splitlines() for line in Content(clean(each)).wrap(max(width, 2)))
    return [[(line.plain.rstrip(), style)] for line in lines]


def _end_of_change(old: Line, new: Line, width: int) -> int:
    """From this cell on, two framed lines look alike. A short line is filled with spaces up to its frame."""
    if not old or old[-1] != new[-1]:
        return width
    ends = [cell_len("".join([text for text, _ in line[:-1]])) for line in (old, new)]
    alike = takewhile(
        lambda pair: ends[0] == ends[1] and pair[0] == pair[1], zip(old[-2::-1], new[-2::-1], strict=False)
    )
    return min(max(ends) - sum(cell_len(text) for (text, _), _ in alike), width)


class Panel(Painter):
    """Subclasses give `lines`, and call `redraw` when those may have changed. Focus shows as a heavy frame."""

    def __init__(self, title: str = "", id: str | None = None) -> None:
        super().__init__(id)
        self.title = title
        self._drawn: list[Line] = []
        self._has_frame_focus = False

    def lines(self, width: int, height: int) -> Sequence[Line]:
        raise NotImplementedError

    def footnote(self) -> str:
        return ""

    def redraw(self) -> None:
        before, self._drawn = self._drawn, self._framed(*self.size)
        width, before = self.size.width, [*before, *[()] * len(self._drawn)]
        pairs = enumerate(zip(before, self._drawn, strict=False))
        if changed := [Region(0, y, _end_of_change(old, new, width), 1) for y, (old, new) in pairs if old != new]:
            self.refresh(*changed)

    def _framed(self, width: int, height: int) -> list[Line]:
        if width < 6 or height < 2:
            return []
        marks, style = ("┏┓┗┛━┃", ACCENT) if self._has_frame_focus else ("╭╮╰╯─│", "")
        inner = width - 2

        def edge(left: str, label: str, right: str, at_end: bool) -> Line:
            label = f" {fit(clean(label), inner - 2).rstrip()} " if label else ""
            rule = marks[4] * (inner - cell_len(label))
            return [
                (left + rule * at_end, style),
                (label, "" if at_end else "bold"),
                (rule * (not at_end) + right, style),
            ]

        body = [*self.lines(inner, height - 2), *[()] * height][: height - 2]
        return [
            edge(marks[0], self.title, marks[1], at_end=False),
            *([(marks[5], style), *line, (marks[5], style)] for line in body),
            edge(marks[2], self.footnote(), marks[3], at_end=True),
        ]

    def spans(self, y: int) -> tuple[Line, Line]:
        line = self._drawn[y] if y < len(self._drawn) else ()
        return (line[:-1], line[-1:]) if 0 < y < len(self._drawn) - 1 else (line, ())

    def on_resize(self) -> None:
        self.redraw()

    def on_focus(self) -> None:
        self._has_frame_focus = True
        self.redraw()

    def on_blur(self) -> None:
        self._has_frame_focus = False
        self.redraw()
