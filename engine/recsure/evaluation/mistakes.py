"""A recommender's bad suggestions: who got them, and which items they were."""

import numpy as np
import pandas as pd
import pyarrow as pa

from recsure.data.summaries import classes
from recsure.evaluation.folds import Split
from recsure.evaluation.results import Result


class Mistakes:
    """Every list of a result, cut at one length. A list belongs to a user and a fold, and has a `number`."""

    def __init__(self, result: Result, split: Split, at: int) -> None:
        self._ratings, self._thresholds = split.ratings, split.thresholds
        self._users = np.concatenate([fold.users for fold in result.folds])
        self._folds = np.repeat(np.arange(len(result.folds)) + 1, [len(fold.users) for fold in result.folds])
        self._items = np.vstack([fold.output.items[:, :at] for fold in result.folds])
        self._found = np.vstack([fold.found[:, :at] for fold in result.folds])
        self._disliked = split.thresholds.disliked(self._found)

    def users(self, item: str | None = None) -> pd.DataFrame:
        """The lists that hold a disliked item (or this one): the most of them first, then the highest ranked."""
        bad = self._disliked
        chosen = np.flatnonzero(
            (bad if item is None else bad & (self._items == self._ratings.items.number(item))).any(axis=1)
        )
        count, first = bad[chosen].sum(axis=1), bad[chosen].argmax(axis=1) + 1
        table = {
            "user": self._ratings.users[self._users[chosen]],
            "fold": self._folds[chosen],
            "disliked": count,
            "first_at": first,
            "liked": self._thresholds.liked(self._found[chosen]).sum(axis=1),
            "number": chosen,
        }
        return pd.DataFrame(table).iloc[np.lexsort((first, -count))]

    def items(self) -> pd.DataFrame:
        """The items that were most often suggested to someone who disliked them."""
        size = len(self._ratings.items) + 1
        marks = {
            "disliked": self._disliked,
            "liked": self._thresholds.liked(self._found),
            "suggested": self._items >= 0,
        }
        counts = {name: np.bincount(self._items[marked], minlength=size) for name, marked in marks.items()}
        order = np.argsort(-counts["disliked"], kind="stable")[: np.count_nonzero(counts["disliked"])]
        names = {"item": self._ratings.items[order], "title": self._ratings.titles_of(order)}
        return pd.DataFrame(names | {name: count[order] for name, count in counts.items()})

    def marked_list(self, number: int) -> pd.DataFrame:
        listed = self._items[number] >= 0
        items, found = self._items[number, listed], self._found[number, listed]
        known = pa.array(items, mask=items >= len(self._ratings.items))
        return pd.DataFrame(
            {
                "rank": np.arange(len(items)) + 1,
                "item": self._ratings.items[known].fillna("(not in the ratings)"),
                "title": self._ratings.titles_of(known),
                "rating": found,
                "class": np.where(np.isnan(found), "unknown", classes(self._ratings, found, self._thresholds)),
            }
        )
