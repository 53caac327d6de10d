"""What the ratings say about single items, whatever the recommender."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recsure._runtime.arrays import Array
from recsure.data import summaries
from recsure.data.attributes import UNKNOWN, Attribute
from recsure.data.profiles import Profiles
from recsure.data.ratings import Ratings
from recsure.data.scale import Thresholds
from recsure.data.search import SearchIndex
from recsure.io.attributes import load_attributes
from recsure.models.knn.reasons import votes
from recsure.models.knn.search import Search, Similarity, search_for

SIMILARITY = Similarity("cosine", shrink=10, of_items=True)
ENOUGH = 5  # ratings, for an item's spread to be compared with others


class Items:
    """Each part is prepared when it is first needed."""

    def __init__(self, ratings: Ratings) -> None:
        self._ratings, self.is_prepared = ratings, False

    def __reduce__(self) -> tuple[Any, ...]:
        return Items, (self._ratings,)

    @cached_property
    def index(self) -> SearchIndex:
        return SearchIndex([each for each in (self._ratings.items.labels, self._ratings.titles) if each is not None])

    @cached_property
    def _spreads(self) -> Array:
        return summaries.spreads(self._ratings)

    @cached_property
    def _attributes(self) -> dict[str, Attribute]:
        return {name: each for name, each in load_attributes(self._ratings).items() if each.of == "item"}

    @cached_property
    def _search(self) -> Search:
        return search_for(self._ratings, SIMILARITY)

    def prepare(self) -> None:
        """Do now what would delay the first answers."""
        self.is_prepared = True
        _ = self.index.words, self._spreads, self.similar(0, 1), self._attributes

    def facts(self, item: int, thresholds: Thresholds) -> pd.DataFrame:
        """`attrs` has the votes and the labels again, for drawing."""
        ratings, counts = self._ratings, self._ratings.item_counts
        facts = {
            "item": ratings.items.labels[item].as_py(),
            "title": ratings.titles and ratings.titles[item].as_py(),
            "ratings": int(counts[item]),
            "popularity_rank": int(np.count_nonzero(counts > counts[item])) + 1,
        }
        given, labels = ratings.by_item.take(np.array([item])).value, dict(self._labels(item))
        tally = votes(given, ratings.scale) if len(given) and ratings.feedback != "clicks" else {}
        if tally:
            facts |= self._opinions(item, given, thresholds) | {f"rated_{level:g}": n for level, n in tally.items()}
        rows = [(name, value) for name, value in (*facts.items(), *labels.items()) if value is not None]
        table = pd.DataFrame(rows, columns=["fact", "value"], dtype=object)
        table.attrs = {"votes": tally, "labels": labels}
        return table

    def _opinions(self, item: int, given: Array, thresholds: Thresholds) -> dict[str, float | None]:
        ratings, spread = self._ratings, self._spreads[item]
        others = self._spreads[ratings.item_counts >= ENOUGH]
        can_divide = ratings.has_dislikes and len(given) >= ENOUGH
        return {
            "mean": float(given.mean()),
            "spread": float(spread),
            "liked": float(thresholds.liked(given).mean()),
            "disliked": float(thresholds.disliked(given).mean()) if ratings.has_dislikes else None,
            "more_divisive_than": float(np.mean(others < spread - thresholds.slack)) if can_divide else None,
        }

    def _labels(self, item: int) -> Iterator[tuple[str, str]]:
        for name, attribute in self._attributes.items():
            labels = [attribute.values[each] for each in attribute.members.take(np.array([item])).index]
            if labels != [UNKNOWN]:
                yield name, ", ".join(labels)

    def similar(self, item: int, n: int) -> pd.DataFrame:
        """The items that the same people rated, nearest first."""
        ratings, row = self._ratings, np.array([item])
        found = self._search.neighbours(Profiles(row, ratings.by_item.take(row), ratings.candidates), n)
        return self._named(found.nearest.index, similarity=found.nearest.value, overlap=found.overlap)

    def worth_rating(self, n: int) -> pd.DataFrame:
        """Well-known items that people disagree on, whose ratings tell most about a newcomer."""
        ratings = self._ratings
        disagreement = np.nan_to_num(self._spreads / ratings.scale.range) if ratings.has_dislikes else 1
        return self._named(np.argsort(-ratings.item_counts * disagreement**3, kind="stable")[:n])

    def _named(self, items: Array, **figures: Array) -> pd.DataFrame:
        return pd.DataFrame({"item": self._ratings.items[items], "title": self._ratings.titles_of(items)} | figures)
