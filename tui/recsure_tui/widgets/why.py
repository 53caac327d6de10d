"""Why the selected item got its prediction and its reliability."""

from collections.abc import Iterator, Sequence

from recsure.reporting import RANGE_LEVEL
from recsure.reporting.text import bar, counted, is_missing, plain, spark, two
from recsure_tui.widgets.panel import BAD, FAINT, FAIR, GOOD, Line, wrapped
from recsure_tui.widgets.prose import Prose
from recsure_tui.widgets.sheet import Row
lazy from recsure.models import Reasons


def gauge(reliability: float, width: int) -> Line:
    """The number, and a bar in the room that is left."""
    colour = GOOD if reliability >= 0.5 else FAIR if reliability >= 0.25 else BAD
    return [(f"{two(reliability):4} ", ""), (bar(reliability, width - 5), colour)]


class Why(Prose):
    _reasons: Reasons | None = None
    _row: Row = {}
    _centre = "mean"

    def explain(self, title: str, reasons: Reasons | None = None, row: Row | None = None, centre: str = "mean") -> None:
        self.title, self._reasons, self._row, self._centre = title, reasons, row or {}, centre
        self.show()

    def content(self, width: int) -> Sequence[Line]:
        return list(self._story(self._reasons, width)) if self._reasons else []

    def _story(self, reasons: Reasons, width: int) -> Iterator[Line]:
        if is_missing(reasons.prediction):
            others = f"{counted(reasons.everyone, 'user')} did"
            yield from wrapped(f"No prediction: none of the neighbours rated it ({others}).", width)
            return
        total, raters = reasons.centre + reasons.shift, sum(reasons.votes.values())
        capped = f" → {plain(reasons.prediction)}" if abs(total - reasons.prediction) > 1e-9 else ""
        centre = "own mean" if self._centre == "mean" else "baseline"
        yield from wrapped(
            f"{centre} {reasons.centre:.2f}, neighbours {reasons.shift:+.2f}: {total:.2f}{capped}", width
        )
        size = 13 if width < 56 else 17
        yield [("support   ", ""), *gauge(reasons.partials["support"], size), (f" {counted(raters, 'rater')}", "")]
        if raters:
            most, levels = max(reasons.votes.values()), list(reasons.votes)
            sparks = [spark(count / most) for count in reasons.votes.values()]
            votes = " ".join(f"{level:g}{mark}" for level, mark in zip(levels, sparks, strict=True))
            if len(votes) > width - size - 11:
                votes = f"{levels[0]:g} {''.join(sparks)} {levels[-1]:g}"
            yield [("agreement ", ""), *gauge(reasons.partials["variance"], size), (f" {votes}", "")]
        row = self._row
        if not is_missing(row.get("p_like")):
            chances = f"like {row['p_like']:.0%}, dislike {row['p_dislike']:.0%}"
            yield from wrapped(f"{RANGE_LEVEL:.0%} sure of {row['low']:.1f} to {row['high']:.1f}; {chances}", width)
        yield from wrapped(
            f"Reliability {reasons.reliability:.2f} blends support and agreement. It is relative to this data set, "
            "where 0.5 is typical: not a probability.",
            width,
            FAINT,
        )
