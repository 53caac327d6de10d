"""Tables that describe ratings."""

import numpy as np
import pandas as pd

from recsure._runtime.arrays import Array, ratio
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.scale import Thresholds
from recsure.data.sparse import Sparse

MOST_LEVELS = 21  # more distinct ratings than this are shown in bins


def users(ratings: Ratings) -> pd.DataFrame:
    rows = ratings.by_user
    table = pd.DataFrame({"user": ratings.users.labels.to_pandas(), "ratings": rows.counts, "mean": rows.means})
    return with_user_titles(_without_values(table, ratings), ratings, np.arange(len(rows)))


def with_user_titles(table: pd.DataFrame, ratings: Ratings, users: Array) -> pd.DataFrame:
    """Users have titles once they are swapped with the items."""
    if ratings.user_titles is not None:
        table.insert(1, "title", ratings.user_titles.take(users).to_pandas())
    return table


def spreads(ratings: Ratings) -> Array:
    """The standard deviation of each item's ratings."""
    rows, means, squares = ratings.by_item, ratings.by_item.means, np.zeros(len(ratings.items))

    def add_up(some: Sparse, items: slice) -> None:
        squares[items] = some.sums((some.value - some.spread(means[items])) ** 2)

    rows.by_slices(add_up)
    return np.sqrt(ratio(squares, rows.counts))


def _without_values(table: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
    """Every click has the value 1, which tells nothing."""
    return table.drop(columns=["rating", "mean", "spread"], errors="ignore") if ratings.feedback == "clicks" else table


def items(ratings: Ratings) -> pd.DataFrame:
    """The most rated first. `spread` is the standard deviation."""
    rows, spread = ratings.by_item, spreads(ratings)
    order = np.argsort(-rows.counts, kind="stable")
    figures = {"ratings": rows.counts[order], "mean": rows.means[order], "spread": spread[order]}
    return _without_values(
        pd.DataFrame({"item": ratings.items[order], "title": ratings.titles_of(order), **figures}), ratings
    )


def history(ratings: Ratings, profile: Profiles) -> pd.DataFrame:
    """A user's own ratings, the highest first."""
    own = profile.rated
    order = np.argsort(-own.value, kind="stable")
    rated = own.index[order]
    return pd.DataFrame({"item": ratings.items[rated], "title": ratings.titles_of(rated), "rating": own.value[order]})


def classes(ratings: Ratings, values: Array, limits: Thresholds) -> Array:
    disliked = "anti-relevant" if ratings.plays is None else "rarely played"
    return np.where(limits.liked(values), "relevant", np.where(limits.disliked(values), disliked, "borderline"))


def histogram(ratings: Ratings) -> pd.DataFrame:
    """By rating or, if there are many, by twelfth of the scale, named by its middle; then no bin spans two classes."""
    values, counts = np.unique(ratings.by_user.value, return_counts=True)
    if len(values) > MOST_LEVELS:
        scale = ratings.scale
        twelfths = 12 * (values - scale.low) / scale.range
        bins = np.clip(np.where(twelfths <= 3, np.ceil(twelfths) - 1, np.floor(twelfths)), 0, 11).astype(np.int64)
        values, counts = scale.low + scale.range * (np.arange(12) + 0.5) / 12, np.bincount(bins, counts, 12).astype(int)
    return pd.DataFrame(
        {
            "rating": values,
            "class": classes(ratings, values, ratings.scale.thresholds()),
            "ratings": counts,
            "share": counts / len(ratings),
        }
    )


def sizes(ratings: Ratings) -> pd.DataFrame:
    """How many users, and how many items, have 1 rating, 2–3, 4–7 and so on."""
    octaves = [np.log2(counts[counts > 0]).astype(np.int64) for counts in (ratings.by_user.counts, ratings.item_counts)]
    size = max(each.max() for each in octaves) + 1
    by_user, by_item = (np.bincount(each, minlength=size) for each in octaves)
    least = 2 ** np.arange(size)
    return pd.DataFrame({"least": least, "most": 2 * least - 1, "users": by_user, "items": by_item})


def tail(ratings: Ratings) -> pd.DataFrame:
    """The share of ratings that the most rated 0%, 1% … 100% of the items hold."""
    held = np.cumsum(np.append(0, np.sort(ratings.item_counts)[::-1])) / len(ratings)
    shares = np.arange(101) / 100
    return pd.DataFrame({"items": shares, "ratings": np.interp(shares, np.linspace(0, 1, len(held)), held)})


def known_times(ratings: Ratings) -> Array:
    """Those that can be dates: from 1973 to 2200."""
    time = np.empty(0) if ratings.stamps is None else ratings.stamps
    return time[(time > 1e8) & (time < 7.3e9)].astype(np.float64, copy=False)


def activity(ratings: Ratings) -> pd.DataFrame:
    """Ratings per day, month or year: the finest of which there are at most 48."""
    days = (known_times(ratings) / 86400).astype(np.int64)
    if not len(days):
        return pd.DataFrame({"period": [], "ratings": []})
    calendar = np.arange(days.min(), days.max() + 1).astype("datetime64[D]")
    for unit in "DMY":
        periods, period = np.unique(calendar.astype(f"datetime64[{unit}]"), return_inverse=True)
        if len(periods) <= 48:
            break
    counts = np.bincount(period, np.bincount(days - days.min())).astype(np.int64)
    return pd.DataFrame({"period": periods.astype(str), "ratings": counts})
