"""Lists that were made elsewhere: scored against test ratings, or audited without any."""

from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.ids import Ids
from recsure.data.ratings import NO_RATINGS, Ratings
from recsure.data.sparse import Sparse
from recsure.evaluation.folds import Fold
from recsure.evaluation.oracles import Oracle
from recsure.evaluation.provenance import provenance
from recsure.io.load import Data, loaded
from recsure.io.pairs import load_run
from recsure.io.rows import Rows
from recsure.models.lists import repeated_and_rated
from recsure.pipeline.answers import Pipeline


class Run(Oracle):
    """An item that the ratings do not know keeps its place, as an unknown."""

    name = "run"

    def __init__(self, label: str, data: Data) -> None:
        super().__init__()
        self.label, self.data = label, data
        self._rows: Rows | None = None

    def unfitted(self) -> Self:
        """The lists are read once, when the first model is asked for."""
        self._rows = self._rows or load_run(self.data)
        return copy(self)

    def cleaned(self, train: Ratings, expected: Array | None = None) -> pd.DataFrame:
        """The lists without repeats and what the user rated in training: user, rank, item, and their numbers or −1.

        `expected` marks the users who should have a list; then the others are dropped too.
        """
        rows = self._rows or load_run(self.data)
        (users, who), (items, what) = Ids.of("user", rows.user), Ids.of("item", rows.item)
        order = np.lexsort((what, rows.value, who))
        who, what = who[order], what[order]
        user, item = train.users.find(rows.user)[order], train.items.find(rows.item)[order]
        is_extra = np.zeros(len(who), bool) if expected is None else (user < 0) | ~expected[user]
        # Ids that the ratings do not know get numbers past their ends, so that they stay apart.
        row, column = (
            np.where(user < 0, len(train.users) + who, user),
            np.where(item < 0, len(train.items) + what, item),
        )
        is_repeat, is_rated = (each & ~is_extra for each in repeated_and_rated(train.by_user, row, column))
        keep = ~(is_extra | is_repeat | is_rated)
        counts = {
            "missing users": 0 if expected is None else expected.sum() - len(np.unique(who[~is_extra])),
            "extra users ignored": len(np.unique(who[is_extra])),
            "repeats dropped": is_repeat.sum(),
            "already rated items dropped": is_rated.sum(),
            "items that are not in the ratings": (item[keep] < 0).sum(),
        }
        if any(counts.values()):
            work.note(f"{self.label}: " + "; ".join(f"{what}: {count:,}" for what, count in counts.items() if count))
        who, what = who[keep], what[keep]
        rank = np.arange(len(who)) - np.searchsorted(who, who) + 1
        return pd.DataFrame(
            {
                "user": users[who],
                "rank": rank,
                "item": items[what],
                "user_number": user[keep],
                "item_number": item[keep],
            }
        )

    def look_at(self, fold: Fold) -> None:
        rows, width = self.cleaned(fold.train, fold.test.counts > 0), len(fold.train.items)
        items = rows.item_number.mask(rows.item_number < 0, width).to_numpy()
        self._lists = Sparse.of(rows.user_number.to_numpy(), items, items, (len(fold.train.users), width))


def audit(
    ratings: Ratings | Data,
    run: Data,
    *,
    name: str = "The run",
    n: int | None = None,
    recommender: Any = "knn",
    **knn: Any,
) -> pd.DataFrame:
    """Calibrated estimates for each suggestion of a run (or each user's first n), the likeliest dislikes first; on
    clicks, the unlikeliest hits. The `recommender` makes the estimates.

    `attrs["summary"]` sums them up in words, and `attrs["expected_dislikes"]` as one number.
    """
    model, lists = Pipeline.of(recommender, **knn), Run(name, run).unfitted()
    ratings = loaded(ratings)
    rows = lists.cleaned(ratings)
    rows = rows[rows["rank"] <= (n or np.inf)].reset_index(drop=True)
    items = rows.item_number.to_numpy()
    figures = model.fit(ratings).figures_for(rows.user_number.to_numpy(), items, calibrated=True)
    table = rows[["user", "rank", "item"]].assign(title=ratings.titles_of(pa.array(items, mask=items < 0)), **figures)
    key = "p_hit" if model.is_of_clicks else "p_dislike"
    table = table.sort_values(key, ascending=model.is_of_clicks, kind="stable", ignore_index=True)
    estimated = table.dropna(subset=key)
    summary = f"{name}: estimates, not measurements. They cover {len(estimated):,} of {len(table):,} suggestions"
    if len(estimated) and model.is_of_clicks:
        table.attrs["show"] = [name for name in table if name not in ("prediction", "variance")]
        summary += (
            f". About {estimated.p_hit.mean():.1%} would be picked, in a quarter as many clicks again. {NO_RATINGS}"
        )
    elif len(estimated):
        expected = table.attrs["expected_dislikes"] = float(estimated.groupby("user").p_dislike.mean().mean())
        summary += (
            f" ({len(estimated) / len(table):.1%}). If users rated those, about {estimated.p_like.mean():.1%} would be "
            f"liked and {estimated.p_dislike.mean():.1%} disliked; {(estimated.p_dislike > estimated.p_like).sum():,} "
            f"are likelier to be disliked than liked. Averaged over users, expected_dislikes is {expected:.3f}"
        )
    table.attrs |= {"kind": "audit", "summary": f"{summary}.", "provenance": provenance(ratings, model.settings)}
    return table
