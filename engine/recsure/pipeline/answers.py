"""What the screens, the commands and Python ask of a recommender, answered as tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recsure._runtime import work
from recsure._runtime.arrays import Array, joined, stable_order
from recsure._runtime.machine import require_memory
from recsure.data.profiles import Profiles
from recsure.data.ratings import NO_RATINGS
from recsure.data.sparse import Sparse
from recsure.data.summaries import with_user_titles
from recsure.errors import InputError
from recsure.io.load import Data
from recsure.io.pairs import load_pairs
from recsure.models.base import name_of
from recsure.models.knn.absence import why_no_neighbours
from recsure.models.knn.model import Knn
from recsure.models.knn.reasons import Reasons, raters_of, reasons
from recsure.models.liking import has_opinions
from recsure.pipeline.contributions import contributions, has_account, sources, strongest
from recsure.pipeline.items import Items
from recsure.pipeline.stages import Stages
from recsure.uncertainty.evidence import Evidence
from recsure.uncertainty.factors import Measure

type Columns = dict[str, Array]

GUEST = "guest"
ROW_BYTES = 200
MOST_MATCHES = 500
WITHOUT_RATERS = {"raters": 0, "reliability": 0.0, "support": 0.0}  # any other figure is missing then


class Pipeline(Stages):
    """The `ranker` chooses the items, and the `predictor` predicts their ratings. Each is a SPEC or a model.

    Neighbours, reliability and explanations always come from a kNN. The other keywords are those of `KnnSettings`,
    among them `max_dislike`.
    """

    def neighbours(self, user: Any) -> pd.DataFrame:
        """A user's neighbours, nearest first, with their similarity and overlap."""
        found = self.knn.predictor.neighbours(self._profile(user))
        labels = self.ratings.users[found.nearest.index]
        table = pd.DataFrame({"neighbour": labels, "similarity": found.nearest.value, "overlap": found.overlap})
        return with_user_titles(table, self.ratings, found.nearest.index)

    def recommend(self, user: Any, n: int = 10, *, ranker: Any = None, calibrated: bool = False) -> pd.DataFrame:
        """The top n for a user's id, a guest's {item: rating}, or a profile. A `ranker` replaces the pipeline's."""
        profile, pipeline = self._profile(user), self._prepared(ranker, calibrated)
        rows = pipeline._rows(profile, _count(n), calibrated)
        if not isinstance(user, Profiles) and len(rows["item"]) < n:
            work.note(f"The list has {len(rows['item']):,} of {n:,} items: {pipeline._why_short()}")
        return self._labelled(rows)

    def recommend_all(self, n: int = 10, *, ranker: Any = None, calibrated: bool = False) -> pd.DataFrame:
        rows = len(self.ratings.users) * min(_count(n), len(self.ratings.items))
        require_memory(ROW_BYTES * rows, f"a table of {rows:,} recommendations (recommend_blocks streams them)")
        return self._labelled(joined(self._all_rows(n, ranker, calibrated)))

    def recommend_blocks(self, n: int = 10, *, ranker: Any = None, calibrated: bool = False) -> Iterator[pd.DataFrame]:
        """The rows of `recommend_all`, a few users at a time."""
        return map(self._labelled, self._all_rows(n, ranker, calibrated))

    def search(self, profile: Profiles, text: str, *, calibrated: bool = False) -> pd.DataFrame:
        """Rows as `recommend` gives, for the most rated items that match the text, and the user's own rating."""
        items = self.items.index.matching(text, self.ratings.item_counts)[:MOST_MATCHES]
        table = self._labelled(self._rows_of(self.knn.predictor.evidence_of_items(profile, items), calibrated))
        return table.assign(rank=np.nan, rated=profile.rated.lookup(np.zeros(len(items), np.int64), items))

    def predict(self, pairs: Data, *, calibrated: bool = False) -> pd.DataFrame:
        """A row for each (user, item) of a DataFrame or file, in its order. Unknown ids get no prediction."""
        if self.is_of_clicks:
            raise InputError(f"{NO_RATINGS}. `recommend` and `audit` give the chance of a hit")
        ratings, rows = self.ratings, load_pairs(pairs, self.ratings.origin.options)
        labels = {"user": rows.user.cast(pa.string()).to_pandas(), "item": rows.item.cast(pa.string()).to_pandas()}
        figures = self.figures_for(ratings.users.find(rows.user), ratings.items.find(rows.item), calibrated)
        return pd.DataFrame(labels | figures, copy=False)

    def figures_for(self, users: Array, items: Array, calibrated: bool) -> Columns:
        """The columns of `predict` for pairs of numbers in any order, where −1 is an unknown id."""
        known = np.flatnonzero((users >= 0) & (items >= 0))
        if len(known) < len(users):
            work.note(
                f"{len(users) - len(known):,} of {len(users):,} pairs get no prediction: {(users < 0).sum():,} have "
                f"an unknown user and {(items < 0).sum():,} an unknown item"
            )
        known = known[stable_order(users[known])]
        blocks = self.ratings.pair_blocks(users[known], items[known])
        pipeline = self._prepared(None if self.is_of_clicks else self.predictor, calibrated)  # pairs are in no list
        parts = work.map_blocks(_predict_block, (pipeline, calibrated), blocks, "Predicting")
        columns = {}
        for name, found in joined(parts).items():
            columns[name] = np.full(len(users), WITHOUT_RATERS.get(name, np.nan))
            columns[name][known] = found
        return columns

    @property
    def items(self) -> Items:
        self._items = self.ratings.shared.get(Items, lambda: Items(self.ratings))  # it is shared while it is held
        return self._items

    def item(self, item: Any, view: str = "facts", n: int | None = None) -> pd.DataFrame:
        """An item's `facts`, the n most `similar` items (20 unless told), or its `audience`.

        The audience is the users who have not rated it (or the first n), from the highest prediction to the lowest.
        """
        number, n = self.ratings.items.number(item), None if n is None else _count(n)
        match view:
            case "facts":
                return self.items.facts(number, self.thresholds)
            case "similar":
                return self.items.similar(number, n or 20)
            case "audience":
                return self._audience(number)[:n]
        raise InputError(f"`view=` must be one of facts, similar, audience, not {view!r}")

    def _audience(self, item: int) -> pd.DataFrame:
        ratings = self.ratings
        users = np.setdiff1d(np.arange(len(ratings.users)), ratings.by_item.take(np.array([item])).index)
        asked = users if len(users) else np.zeros(1, np.int64)  # where everybody has rated it, for the columns
        figures = self.figures_for(asked, np.full(len(asked), item), calibrated=False)
        names = [name for name in ("prediction", "reliability")[self.is_of_clicks :] if name in figures]
        order = np.lexsort([-figures[name] for name in reversed(names)])[: len(users)]
        table = pd.DataFrame({"user": ratings.users[users[order]]} | {name: figures[name][order] for name in names})
        return with_user_titles(table, ratings, users[order])

    def explain(self, user: Any, item: Any, view: str = "neighbours") -> pd.DataFrame:
        """The raters behind kNN's prediction, nearest first. Their contributions add up to the neighbours' shift.

        The view `items` has the user's own items instead. Theirs add up to the ranker's score, or to kNN's support.
        """
        number = self.ratings.items.number(item)
        if view == "items":
            profile = self._profile(user)
            table = sources(self.ratings, profile, contributions(self.ranker, profile, number))
            if table.empty:
                work.note(f"None of the user's items leads to item {item}")
            return table
        if view != "neighbours":
            raise InputError(f"`view=` must be neighbours or items, not {view!r}")
        raters = raters_of(self.knn.predictor, self._profile(user), number)
        if raters.empty:
            work.note(f"None of the neighbours rated item {item}")
        return raters

    def reasons(self, profile: Profiles, item: Any) -> Reasons:
        return reasons(self.knn.predictor, profile, self.ratings.items.number(item))

    def main_sources(self, profile: Profiles, item: Any, most: int) -> list[tuple[str, float]] | None:
        """The names and ratings of the own items that speak most for the item; None if the ranker has no account.

        Liked items come first, since a shared dislike alone explains little. The greatest of all is never left out.
        """
        if not has_account(self.ranker):
            return None
        parts = contributions(self.ranker, profile, self.ratings.items.number(item))
        places = strongest(parts, self.thresholds.liked(profile.rated.value), most)
        labels, titles = self.ratings.items.labels, self.ratings.titles
        own = zip(profile.rated.index[places].tolist(), profile.rated.value[places].tolist(), strict=True)
        return [((titles and titles[number].as_py()) or labels[number].as_py(), rating) for number, rating in own]

    def why_no_neighbours(self, profile: Profiles) -> str:
        """A sentence, or nothing if the profile has neighbours."""
        if len(self.knn.predictor.neighbours(profile).overlap):
            return ""
        return f"No neighbours: {why_no_neighbours(self.ratings, profile, self.settings)}."

    def _profile(self, user: Any) -> Profiles:
        """The user's profile, with a note if it has no neighbours."""
        if isinstance(user, Profiles):
            return user
        profile = self.ratings.profile(user)
        if reason := self.why_no_neighbours(profile):
            work.note(reason)
        return profile

    def _why_short(self) -> str:
        limits = {"min_reliability": self.settings.min_reliability or None, "max_dislike": self.max_dislike}
        if given := [f"`{name}={value:g}`" for name, value in limits.items() if value is not None]:
            return f"no other item meets {' and '.join(given)}"
        if self._can_fall_back():
            return "no other item is left to recommend"
        return f"{name_of(self.ranker)} has nothing more to go by. The default knn fills up with popular items"

    def _can_fall_back(self) -> bool:
        return self.knn.falls_back if self.ranker is self.knn else hasattr(self.ranker, "is_fallback")

    def _all_rows(self, n: int, ranker: Any, calibrated: bool) -> Iterator[Columns]:
        pipeline, users = self._prepared(ranker, calibrated), len(self.ratings.users)
        blocks = work.map_blocks(
            _recommend_block, (pipeline, _count(n), calibrated), self.ratings.blocks(), "Recommending"
        )

        def counted() -> Iterator[Columns]:
            begun = full = 0
            for rows in blocks:
                begun, full = begun + int(np.sum(rows["rank"] == 1)), full + int(np.sum(rows["rank"] == n))
                yield rows
            if full < users:
                work.note(
                    f"{users - full:,} of {users:,} users have fewer than {n:,} items, and {users - begun:,} of them "
                    f"none: {pipeline._why_short()}"
                )

        return counted()

    def _rows(self, profiles: Profiles, n: int, calibrated: bool) -> Columns:
        n = min(n, profiles.rated.width)
        if self.ranker is self.knn and self.max_dislike is None:
            evidence = Evidence.joined(list(self.knn.top(profiles, n)), profiles)
        else:
            evidence = self.knn.predictor.evidence(
                profiles, Sparse.of_lists(self.rank(profiles, n), profiles.rated.width)
            )
        rows = self._rows_of(evidence, calibrated)
        if self.ranker is self.knn and self.knn.falls_back:
            rows["note"] = evidence.raters == 0
        elif self._can_fall_back():
            lists = evidence.pairs.padded(max(evidence.pairs.counts.max(), 1), evidence.item, -1)
            rows["note"] = self.ranker.is_fallback(profiles, lists)[lists >= 0]
        return rows

    def _rows_of(self, evidence: Evidence, calibrated: bool) -> Columns:
        """Pairs as rows of recommendations, with users and items still as numbers."""
        profiles, pairs, figures = evidence.profiles, evidence.pairs, self.knn.figures(evidence)
        rows = {"user": pairs.spread(profiles.users), "rank": pairs.positions() + 1, "item": pairs.index}
        rows |= {name: figures[name] for name in ("prediction", "reliability", "raters")}
        if self.predictor is not self.knn:
            rows["prediction"] = self.estimate(profiles, pairs)
        return rows | (self.calibration().figures(profiles, pairs) if calibrated else {})

    def _labelled(self, rows: Columns) -> pd.DataFrame:
        ratings, users, items = self.ratings, rows.pop("user"), rows.pop("item")
        labels = {
            "user": ratings.users[users] if (users >= 0).all() else GUEST,
            "rank": rows.pop("rank"),
            "item": ratings.items[items],
            "title": ratings.titles_of(items),
        }
        if "note" in rows:
            words = "popular and liked" if has_opinions(ratings) else "popular"
            rows["note"] = pa.array([None, f"{words}; little to go by"]).take(rows["note"].view(np.uint8)).to_pandas()
        table = pd.DataFrame(labels | rows, copy=False)
        if self.is_of_clicks:
            work.note(NO_RATINGS)
            table.attrs["show"] = [name for name in table if name != "prediction"]
        return table


class UserKNN(Pipeline):
    """The pipeline in which one user kNN does everything. A `measure` replaces the paper's reliability."""

    def __init__(
        self,
        *,
        measure: Measure | None = None,
        relevant: float | None = None,
        anti_relevant: float | None = None,
        **settings: Any,
    ) -> None:
        knn = Knn(measure=measure, **settings | {"max_dislike": None})
        super().__init__(knn, knn, relevant=relevant, anti_relevant=anti_relevant, **settings)


def _count(n: int) -> int:
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"n must be a whole number of at least 1, not {n!r}")
    return int(n)


def _recommend_block(shared: tuple[Pipeline, int, bool], users: Array) -> Columns:
    pipeline, n, calibrated = shared
    return pipeline._rows(pipeline.ratings.profiles(users), n, calibrated)


def _predict_block(shared: tuple[Pipeline, bool], block: tuple[Array, Sparse]) -> Columns:
    (pipeline, calibrated), (users, wanted) = shared, block
    knn, profiles = pipeline.knn, pipeline.ratings.profiles(users)
    if pipeline.predictor is knn:
        figures = knn.figures(knn.predictor.evidence(profiles, wanted))
    else:
        figures = {"prediction": pipeline.estimate(profiles, wanted)}
    return figures | (pipeline.calibration().figures(profiles, wanted) if calibrated else {})
