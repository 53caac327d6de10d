"""The charts that each kind of result gets. One whose figures are missing is left out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from pandas import DataFrame

from recsure.reporting import plots
from recsure.reporting.columns import RANGE_LEVEL, described
from recsure.reporting.document import Document
from recsure.reporting.plots import Axis, Point
from recsure.reporting.text import clean, plain
from recsure.reporting.values import records

SKYLINES = ("skyline", "anti-skyline")  # they read the test ratings, and would crowd all the others into a corner
CLASSES = {"relevant": "var(--good)", "borderline": "var(--faint)"}  # any other class of rating is a bad one
PROMISES = {
    "p_like": ("The chance of a like", "like"),
    "p_dislike": ("The chance of a dislike", "dislike"),
    "p_hit": ("The chance of a hit", "hit"),
    "expected_error": ("The expected error", "error"),
}


class Chart(NamedTuple):
    title: str
    caption: str
    svg: str
    legend: Sequence[tuple[str, str, str]] = ()  # each line's name, colour and dashes


def charts(document: Document) -> Iterator[Chart]:
    kind = document.attrs.get("kind")
    if kind in ("comparison", "tuning"):
        yield from _hits(document)
    elif kind == "audit":
        yield from _risks(document)
    for view, rows in document.attrs.get("charts", {}).items():
        if rows and view in _VIEWS:
            yield from _VIEWS[view](DataFrame(rows))


def _hits(document: Document) -> Iterator[Chart]:
    if "recommender" not in document.table or not document.has_numbers("ndcg"):
        return
    rows = document.table[np.isfinite(document.table.ndcg) & ~document.table.recommender.isin(SKYLINES)]
    scope = ""
    for key, words in (("at", "In each user's top {}. "), ("stage", "On the {} ratings. ")):
        if key in rows and len(rows):
            scope += words.format(plain(first := rows[key].iloc[0]))
            rows = rows[rows[key] == first]
    if rows.empty or not rows.recommender.is_unique:  # a row per segment or user
        return
    hits = Axis(f"hits ({described('ndcg').label})")
    usable = (name for name in ("expected_dislikes", "anti_relevant") if document.has_numbers(name))
    if dislikes := next((name for name in usable if np.isfinite(rows[name]).any()), None):
        points = [
            Point(plain(row["recommender"]), row[dislikes], row["ndcg"], _span(row, dislikes), _span(row, "ndcg"))
            for row in records(rows[np.isfinite(rows[dislikes])].sort_values("ndcg", ascending=False))
        ]
        about = described(dislikes)
        caption = scope + "The best corner is the upper left."
        caption += " Point at a dot for its name." * (len(points) > plots.CROWD)
        caption += " The lines through the dots are 95% intervals." * any(
            point.x_span or point.y_span for point in points
        )
        yield Chart(
            "Hits against dislikes", caption, plots.scatter(points, Axis(about.label, "%" in about.format), hits)
        )
    else:
        lengths = dict(zip(map(plain, rows.recommender), rows.ndcg.tolist(), strict=True))
        yield Chart("Hits", scope + "Longer is better.", plots.bars(lengths, hits))


def _span(row: dict[str, float], name: str) -> plots.Span | None:
    low, high = row.get(f"{name}_low"), row.get(f"{name}_high")
    return None if low is None or high is None else (low, high)


def _risks(document: Document) -> Iterator[Chart]:
    if document.has_numbers("p_dislike") and len(chances := document.table.p_dislike.dropna()):
        step = next((step for step in (1, 2) if chances.max() < step / 5), 5)  # in per cent, for at most 20 bins
        counts = np.bincount((chances.clip(0, 0.999).to_numpy(float) * 100 // step).astype(int)).tolist()
        heights = {f"{step * place}–{step * (place + 1)}%": count for place, count in enumerate(counts)}
        svg = plots.columns(heights, Axis("chance of a dislike"), Axis("suggestions"))
        yield Chart("How risky the suggestions are", "Estimates, which assume that the user rates the item.", svg)


def _line_chart(
    title: str, caption: str, rows: DataFrame, axes: dict[str, Axis], has_diagonal: bool = False
) -> Iterator[Chart]:
    """A line for each measure, and each similarity or recommender."""
    keys = [name for name in ("measure", "similarity", "recommender") if name in rows]
    groups = rows.dropna(subset=list(axes)).groupby(keys, sort=False)
    lines = {clean(", ".join(key)): list(part[list(axes)].itertuples(index=False)) for key, part in groups}
    if lines:
        x, y = axes.values()
        legend = [(name, plots.colour(number), plots.dashes(number)) for number, name in enumerate(lines)]
        yield Chart(title, caption, plots.lines(list(lines.values()), x, y, has_diagonal), legend)


def _curve(rows: DataFrame) -> Iterator[Chart]:
    yield from _line_chart(
        "The error of the most reliable predictions",
        "A useful measure falls to the left: the fewer predictions it keeps, the smaller their error.",
        rows[rows.share >= 0.01],  # the error of fewer is noise
        {"share": Axis("predictions kept", is_share=True), "mae": Axis(described("mae").label)},
    )


def _calibration(rows: DataFrame) -> Iterator[Chart]:
    caption = "Held-out ratings, in equal groups. On the diagonal, what was promised happened."
    for figure, (title, noun) in PROMISES.items():
        axes = {name: Axis(f"{name} {noun}", figure != "expected_error") for name in ("promised", "observed")}
        yield from _line_chart(title, caption, rows[rows.figure == figure], axes, has_diagonal=True)
    yield from _line_chart(
        f"The {RANGE_LEVEL:.0%} range",
        f"It should hold {RANGE_LEVEL:.0%} of the real ratings in every group.",
        rows[rows.figure == "range"],
        {"group": Axis("fifth, by expected error"), "observed": Axis("ratings in range", True, (0.6, 1))},
    )


def _limits(rows: DataFrame) -> Iterator[Chart]:
    axes = {"disliked_of_judged": Axis("listed items that were disliked", True), "ndcg": Axis("hits (nDCG)")}
    caption = "Each stricter limit moves to the left: fewer dislikes, and in the end fewer hits."
    yield from _line_chart("What a limit on dislikes buys", caption, rows, axes)


def _histogram(rows: DataFrame) -> Iterator[Chart]:
    if len(rows) > 1:
        heights = dict(zip(map(plain, rows.rating.tolist()), rows.ratings.tolist(), strict=True))
        colours = [CLASSES.get(name, "var(--bad)") for name in rows["class"]]
        svg = plots.columns(heights, Axis("rating"), Axis("ratings"), colours)
        yield Chart("Ratings", "Disliked in orange, borderline in grey, and liked in blue.", svg)


def _sizes(rows: DataFrame) -> Iterator[Chart]:
    names = [
        f"{least}–{most}" if most > least else str(least) for least, most in zip(rows.least, rows.most, strict=True)
    ]
    for noun in ("user", "item"):
        heights = dict(zip(names, rows[f"{noun}s"].tolist(), strict=True))
        yield Chart(f"Ratings per {noun}", "", plots.columns(heights, Axis("ratings"), Axis(f"{noun}s")))


def _tail(rows: DataFrame) -> Iterator[Chart]:
    line = list(zip(rows["items"].tolist(), rows.ratings.tolist(), strict=True))
    svg = plots.lines([line], Axis("most rated items", True), Axis("their share of the ratings", True), True)
    yield Chart("The long tail", "On the diagonal, every item would be rated equally often.", svg)


def _activity(rows: DataFrame) -> Iterator[Chart]:
    heights = dict(zip(rows.period, rows.ratings.tolist(), strict=True))
    yield Chart("Ratings over time", "", plots.columns(heights, Axis("period"), Axis("ratings")))


_VIEWS = {
    "curve": _curve,
    "calibration": _calibration,
    "risk": _limits,
    "histogram": _histogram,
    "sizes": _sizes,
    "tail": _tail,
    "activity": _activity,
}
