"""The charts that describe the ratings. They are made in a worker."""

lazy from pandas import DataFrame

import recsure
from recsure_tui.widgets.chart import Figure, Series
from recsure_tui.widgets.panel import BAD, FAIR, GOOD
lazy from recsure import Ratings


def figures(ratings: Ratings) -> list[Figure]:
    sizes, tail, activity = (recsure.inspect(ratings, view) for view in ("sizes", "tail", "activity"))
    return [
        *([] if ratings.feedback == "clicks" else [_histogram(ratings)]),
        *(_sizes(sizes, who) for who in ("users", "items")),
        _tail(100 * tail),
        *([_activity(activity)] if len(activity) else []),
    ]


def _histogram(ratings: Ratings) -> Figure:
    table, limits = recsure.inspect(ratings, "histogram"), ratings.scale.thresholds()
    looks = {"relevant": (GOOD, f" (≥ {limits.relevant:g})"), "borderline": (FAIR, "")}
    series, parts = [], []
    for name, rows in table.groupby("class", sort=False):
        colour, bound = looks.get(name, (BAD, f" (≤ {limits.anti_relevant:g})"))
        series.append(Series("bars", rows.rating.tolist(), (100 * rows.share).tolist(), colour))
        parts.append(f"{rows.share.sum():.0%} {name}{bound}")
    ticks = {value: f"{value:.3g}" for value in table.rating}
    return Figure("Ratings", ", ".join(parts) + ".", "rating", "% of ratings", series, ticks)


def _sizes(sizes: DataFrame, who: str) -> Figure:
    rows, usual = sizes[: sizes[who].to_numpy().nonzero()[0][-1] + 1], sizes.loc[sizes[who].idxmax()]
    span = f"{usual.least:,} to {usual.most:,} ratings" if usual.most > 1 else "one rating"
    sentence = f"The largest group, {usual[who]:,} {who}, has {span}."
    bars = Series("bars", rows.index.tolist(), rows[who].tolist())
    ticks = {n: f"{least:,}" for n, least in rows.least.items()}
    return Figure(f"Ratings per {who[:-1]}", sentence, "ratings, at least", who, [bars], ticks)


def _tail(percent: DataFrame) -> Figure:
    sentence = f"The most rated tenth of the items has {percent.ratings[10]:.0f}% of the ratings."
    line = Series("line", percent["items"].tolist(), percent.ratings.tolist())
    return Figure("The long tail", sentence, "% of items", "% of ratings", [line])


def _activity(activity: DataFrame) -> Figure:
    peak = activity.loc[activity.ratings.idxmax()]
    sentence = f"The busiest period is {peak.period}, with {peak.ratings:,} ratings."
    bars = Series("bars", activity.index.tolist(), activity.ratings.tolist())
    return Figure("Activity", sentence, "time", "ratings", [bars], activity.period.to_dict())
