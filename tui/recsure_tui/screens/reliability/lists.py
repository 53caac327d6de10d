"""The charts about the items that are really listed: whether their chances hold, and what a limit buys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

lazy from pandas import DataFrame

from recsure.reporting.text import is_missing, three
from recsure_tui.widgets.chart import COLOURS, Figure, Series
from recsure_tui.widgets.panel import FAINT
lazy from recsure.evaluation import safe_limits

HITS_KEPT = 0.95  # the first limit on offer is the strictest that keeps this share of the hits


@dataclass(frozen=True)
class Limits:
    """The risk view, from the strictest limit to none. Those from `first` on leave the lists full, and are offered."""

    points: Sequence[dict[Any, Any]]
    first: int
    sample: str

    @classmethod
    def of(cls, risk: DataFrame, sample: str) -> Self:
        return cls(risk[::-1].to_dict("records"), len(risk) - max(len(safe_limits(risk)), 1), sample)

    @property
    def start(self) -> int:
        enough = HITS_KEPT * self.points[-1]["ndcg"]
        return next(place for place in range(self.first, len(self.points)) if not self.points[place]["ndcg"] < enough)

    def limit(self, place: int) -> float | None:
        limit: float = self.points[place]["max_dislike"]
        return limit if limit < 1 else None

    def figure(self, place: int, of_hits: bool) -> Figure:
        title, label, key, unit = (
            ("What a limit costs", "hits (nDCG)", "ndcg", 1)
            if of_hits
            else ("What a limit buys", "% disliked", "disliked_of_judged", 100)
        )
        places, values = range(len(self.points)), [unit * each[key] for each in self.points]
        series = [
            Series("line", places[: self.first + 1], values[: self.first + 1], FAINT),
            Series("line", places[self.first :], values[self.first :]),
        ]
        ticks = {float(n): f"{100 * limit:g}" if (limit := self.limit(n)) else "none" for n in places}
        return Figure(title, self._sentence(place), "limit, %", label, series, ticks, rule=place)

    def _sentence(self, place: int) -> str:
        point, free, limit = self.points[place], self.points[-1], self.limit(place)
        words = f"A limit of {100 * limit:g}% keeps {point['kept']:.0%} of the items" if limit else "No limit"
        if not is_missing(point["disliked_of_judged"]):
            words += f": {point['disliked_of_judged']:.1%} disliked (at most {point['disliked_high']:.1%})"
            words += f", hits {three(point['ndcg'])}"
            words += f"; with none {free['disliked_of_judged']:.1%} and {three(free['ndcg'])}" if limit else ""
        is_strictest = place == self.first > 0
        return f"{words}{self.sample}. {'Stricter ones leave lists short.' if is_strictest else '← → move it.'}"


def promises(groups: DataFrame, event: str, sample: str = "") -> Figure:
    """For listed items, in fifths by their chance of this event: a hit, or a dislike."""
    groups, title = groups[groups.predictions > 0], f"Chance of a {event}, on listed items"
    if groups.empty:
        return Figure(title, "No listed item has a test rating.")
    promised, observed = ((100 * groups[key]).tolist() for key in ("promised", "observed"))
    total = groups.predictions.sum()
    overall = [(groups[key] * groups.predictions).sum() / total for key in ("promised", "observed")]
    items = "listed items" if event == "hit" else "listed items with a rating"
    sentence = (
        f"Of {total:,} {items}{sample}, {overall[1]:.1%} were {event}s, and {overall[0]:.1%} were promised. "
        "The line is the promise, ● what happened."
    )
    series = [Series("line", promised, promised, FAINT), Series("points", promised, observed, COLOURS[0], "●")]
    return Figure(title, sentence, "% promised", "% observed", series)


def hits_by_fifth(groups: DataFrame) -> Figure:
    rates = (100 * groups.observed).tolist()
    sentence = f"The fifth with the highest chance was picked {rates[-1]:.1f}% of the time, the lowest {rates[0]:.1f}%."
    bars = Series("bars", groups.group.tolist(), rates)
    return Figure("Hits by their chance", sentence, "fifth, by chance of a hit", "% picked", [bars])
