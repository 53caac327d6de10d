"""The charts of a study of predictions. They are made in a worker, and are plain lists afterwards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from recsure.reporting import RANGE_LEVEL
from recsure.reporting.text import is_missing
from recsure_tui.widgets.chart import COLOURS, Figure, Series, colour_of
from recsure_tui.widgets.panel import FAINT
lazy from recsure.evaluation import Findings

SCATTERED = 1500  # points; more only fill the picture
PROMISES = {
    "expected_error": "expected error",
    "range": f"{RANGE_LEVEL:.0%} range",
    "p_like": "chance of a like",
    "p_dislike": "chance of a dislike",
}


@dataclass(frozen=True)
class Curve:
    """MAE and coverage by threshold. The threshold moves without further computing."""

    factor: str
    is_positive: bool
    points: Sequence[dict[str, Any]]
    overall: float
    first = 0  # every threshold is on offer

    @property
    def start(self) -> int:
        return min(range(len(self.points)), key=lambda place: abs(self.points[place]["share"] - 0.5))

    def figure(self, place: int, of_share: bool) -> Figure:
        point, thresholds = self.points[place], [each["threshold"] for each in self.points]
        limit = f"{self.factor} {'≥' if self.is_positive else '≤'} {point['threshold']:.3g}"
        kept = f"{limit} keeps {point['share']:.0%} of predictions"
        sentence = f"{kept}, with a mean error of {point['mae']:.2f} (all: {self.overall:.2f}). ← → move it."
        values = [100 * each["share"] if of_share else each["mae"] for each in self.points]
        title, label = ("Predictions kept", "% kept") if of_share else ("Error", "error of those kept")
        series = [Series("line", thresholds, values)]
        return Figure(f"{title} by {self.factor}", sentence, "threshold", label, series, rule=point["threshold"])


@dataclass(frozen=True)
class Exhibit:
    """A chart that stands still, one of a curve's two charts, or one of a `view` that is computed when asked for."""

    name: str
    still: Figure | None = None
    curve: Curve | None = None
    is_second: bool = False
    view: str = ""


def exhibits(found: Findings, peers: Sequence[Findings]) -> list[Exhibit]:
    """For one measure under one similarity. `peers` are the same measure under every similarity."""
    curves, bins = list(found.curve()), list(found.distribution())
    made = []
    for factor in found.factors():
        name, errors = factor["factor"], found.against_error(factor["factor"])
        points = [
            each
            for each in curves
            if each["factor"] == name and each["predictions"] >= min(30, factor["predictions"] / 10 + 1)
        ]
        if not points:
            continue
        own_bins, name = [each for each in bins if each["factor"] == name], name.replace("_", " ")
        factor["factor"] = name
        curve = Curve(name, factor["direction"] == "positive", points, errors[1].mean())
        if "≥" not in name:
            made += [Exhibit(f"{name}: threshold", curve=curve), Exhibit(f"{name}: kept", curve=curve, is_second=True)]
            made.append(Exhibit(f"{name}: values", _distribution(factor, own_bins)))
        made.append(Exhibit(name if "≥" in name else f"{name}: errors", _scatter(factor, *errors)))
        if name == "reliability":
            made += [Exhibit("similarities", _similarities(peers))] if len(peers) > 1 else []
            made += _promises(found)
    return made


def _distribution(factor: dict[str, Any], bins: Sequence[dict[str, Any]]) -> Figure:
    name = factor["factor"]
    bars = Series("bars", [each["low"] for each in bins], [100 * each["share"] for each in bins])
    return Figure(
        f"The values of {name}",
        f"Half of the predictions have {name} below {factor['median']:.3g}.",
        f"{name}, from",
        "% of predictions",
        [bars],
    )


def _middles(bins: Sequence[dict[str, Any]]) -> list[float]:
    return [(each["low"] + each["high"]) / 2 for each in bins]


def _scatter(factor: dict[str, Any], values: Any, errors: Any) -> Figure:
    name, every = factor["factor"], len(values) // SCATTERED + 1
    end, other = ("highest", "lowest") if factor["direction"] == "positive" else ("lowest", "highest")
    best, worst = factor["mae_top_decile"], factor["mae_bottom_decile"]
    sentence = f"The {end} tenth has a mean error of {best:.2f}, the {other} {worst:.2f}."
    sentence += "" if is_missing(factor["spearman"]) else f" Rank correlation: {factor['spearman']:.2f}."
    return Figure(
        f"Error against {name}",
        sentence,
        name,
        "error",
        [Series("points", values[::every].tolist(), errors[::every].tolist())],
    )


def _similarities(peers: Sequence[Findings]) -> Figure:
    series, means = [], {}
    for number, peer in enumerate(peers):
        if bins := list(replace(peer, directions={"reliability": True}).distribution()):
            shares = [100 * each["share"] for each in bins]
            series.append(
                Series(
                    "line",
                    _middles(bins),
                    shares,
                    colour_of(number),
                    "ABCDEFG"[number],
                    peer.subject["similarity"],
                )
            )
            means[peer.subject["similarity"]] = peer.against_error("reliability")[0].mean()
    highest = max(means, key=lambda name: means[name])
    sentence = f"{highest} has the highest values, but large similarities alone do that: check the errors above."
    return Figure("Reliability by similarity", sentence, "reliability", "% of predictions", series)


def _promises(found: Findings) -> Iterator[Exhibit]:
    rows = list(found.calibration())
    for figure, words in PROMISES.items() if rows else ():
        promised, observed = ([row[key] for row in rows if row["figure"] == figure] for key in ("promised", "observed"))
        gap = sum(abs(a - b) for a, b in zip(promised, observed, strict=True)) / len(promised)
        x, label = ([1, 2, 3, 4, 5], "fifth by expected error") if figure == "range" else (promised, "promised")
        series = [Series("line", x, promised, FAINT), Series("points", x, observed, COLOURS[0], "●")]
        sentence = f"The line is the promise, ● what happened on held-out ratings. They are {gap:.3f} apart on average."
        ticks = {fifth: str(fifth) for fifth in x} if figure == "range" else None
        chart = Figure(f"Checking the {words}", sentence, label, "observed", series, ticks)
        yield Exhibit(f"check: {words}", chart)
