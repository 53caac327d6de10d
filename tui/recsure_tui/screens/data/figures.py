"""The charts that describe the data. They are made in a worker."""

lazy from pandas import DataFrame

import recsure
from recsure.reporting.text import counted
from recsure_tui.widgets.chart import Figure, Series
from recsure_tui.widgets.panel import BAD, FAIR, GOOD
lazy from recsure import Ratings

MOST_WORDS = 8


def noun_for(ratings: Ratings) -> str:
    """What one pair of a user and an item is called."""
    return {"clicks": "click", "events": "interaction"}.get(ratings.feedback, "rating")


def figures(ratings: Ratings) -> list[Figure]:
    sizes, tail, activity = (recsure.inspect(ratings, view) for view in ("sizes", "tail", "activity"))
    noun = noun_for(ratings)
    return [
        *([_events(ratings)] if len(ratings.origin.events) > 1 else []),
        *([_histogram(ratings)] if noun == "rating" else []),
        *(_sizes(sizes, who, noun) for who in ("users", "items")),
        _tail(100 * tail, noun),
        *([_activity(activity, noun)] if len(activity) else []),
    ]


def _events(ratings: Ratings) -> Figure:
    events = sorted(ratings.origin.events.items(), key=lambda event: -event[1])
    total, (words, counts) = sum(count for _, count in events), zip(*events[:MOST_WORDS], strict=True)
    shares = ", ".join(f"{count / total:.0%} {word}" for word, count in events[:3])
    ticks = {float(place): word[:11] for place, word in enumerate(words)}
    bars = Series("bars", list(ticks), counts)
    return Figure("Events", f"Of {counted(total, 'event')}: {shares}.", "kind", "events", [bars], ticks)


def _histogram(ratings: Ratings) -> Figure:
    table, limits = recsure.inspect(ratings, "histogram"), ratings.scale.thresholds()
    looks = {
        "relevant": (GOOD, f"liked (≥ {limits.relevant:g})"),
        "borderline": (FAIR, "so-so"),
        "anti-relevant": (BAD, f"disliked (≤ {limits.anti_relevant:g})"),
    }
    series, parts = [], []
    for name, rows in table.groupby("class", sort=False):
        colour, words = looks.get(name, ("", f"{name} (≤ {limits.anti_relevant:g})"))
        series.append(Series("bars", rows.rating.tolist(), (100 * rows.share).tolist(), colour))
        parts.append(f"{rows.share.sum():.0%} {words}")
    return Figure("Ratings", ", ".join(parts) + ".", "rating", "% of ratings", series)


def _sizes(sizes: DataFrame, who: str, noun: str) -> Figure:
    rows, usual = sizes[: sizes[who].to_numpy().nonzero()[0][-1] + 1], sizes.loc[sizes[who].idxmax()]
    span = f"{usual.least:,} to {usual.most:,} {noun}s" if usual.most > 1 else f"one {noun}"
    sentence = f"The largest group, {counted(usual[who], who[:-1])}, has {span}."
    bars = Series("bars", rows.index.tolist(), rows[who].tolist())
    ticks = {n: f"{least:,}" for n, least in rows.least.items()}
    return Figure(f"{noun.title()}s per {who[:-1]}", sentence, f"{noun}s, at least", who, [bars], ticks)


def _tail(percent: DataFrame, noun: str) -> Figure:
    sentence = f"The most popular tenth of the items has {percent.ratings[10]:.0f}% of the {noun}s."
    line = Series("line", percent["items"].tolist(), percent.ratings.tolist())
    return Figure("The long tail", sentence, "% of items", f"% of {noun}s", [line])


def _activity(activity: DataFrame, noun: str) -> Figure:
    peak = activity.loc[activity.ratings.idxmax()]
    sentence = f"The busiest period is {peak.period}, with {counted(peak.ratings, noun)}."
    bars = Series("bars", activity.index.tolist(), activity.ratings.tolist())
    return Figure("Activity", sentence, "time", f"{noun}s", [bars], activity.period.to_dict())
