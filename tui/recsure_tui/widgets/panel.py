"""A framed panel that repaints only the lines that changed, which is what keeps the app quick over SSH."""

from collections.abc import Sequence
from itertools import takewhile

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from recsure.reporting.text import clean, fit

Span = tuple[str, str]  # text and a Rich style; never markup
Line = Sequence[Span]

GOOD, FAIR, BAD, FAINT, ACCENT = "green", "yellow", "red", "dim", "cyan"


class Painter(Widget):
    """A widget that draws spans."""

    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._base = Style.null()
        self._styles: dict[str, Style] = {}

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual works out the widget's style anew whenever it is asked, so that is done once for all lines."""
        if (base := self.rich_style) != self._base:
            self._base, self._styles = base, {}
        return super().render_lines(crop)

    def strip(self, line: Line, width: int, end: Line = ()) -> Strip:
        """The line, padded or cut to the width, and then the `end`."""
        body, ending = (
            [Segment(clean(text), self._style(name)) for text, name in part if text] for part in (line, end)
        )
        return Strip(Segment.simplify([*Segment.adjust_line_length(body, width, self._style("")), *ending]))

    def _style(self, name: str) -> Style:
        """The terminal's own colours need no escape codes, which are a fifth of what a screen sends."""
        if name not in self._styles:
            own = Style.parse(name or "none")
            style = self._base + own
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

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        if y >= len(self._drawn):
            return Strip.blank(width, self._base)
        line = self._drawn[y]
        if y in (0, len(self._drawn) - 1):
            return self.strip(line, width)
        return self.strip(line[:-1], width - 1, line[-1:])

    def on_resize(self) -> None:
        self.redraw()

    def on_focus(self) -> None:
        self._has_frame_focus = True
        self.redraw()

    def on_blur(self) -> None:
        self._has_frame_focus = False
        self.redraw()
