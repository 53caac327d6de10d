"""What a file holds, and whether it is fit for collaborative filtering."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recsure.data import summaries
from recsure.data.ratings import NO_RATINGS, Ratings
from recsure.errors import InputError
from recsure.evaluation.provenance import provenance
from recsure.models.knn.absence import share_without_neighbours
from recsure.models.knn.settings import KnnSettings
from recsure.reporting import records

FEW = 5  # ratings
REPEATS = {
    "clicks": "Each pair counts once.",
    "events": "Of several events on one pair a dislike wins, and then a like.",
}
VIEWS = {
    "histogram": summaries.histogram,
    "sizes": summaries.sizes,
    "tail": summaries.tail,
    "activity": summaries.activity,
    "users": summaries.users,
    "items": summaries.items,
}
CHARTED = ("histogram", "sizes", "tail", "activity")


class Fact(NamedTuple):
    fact: str
    value: Any
    finding: str | None = None  # in plain words, where the fact deserves attention


def inspect(ratings: Ratings, view: str = "facts", **knn: Any) -> pd.DataFrame:
    """The facts (fact, value, finding), or one of the tables in VIEWS. `knn` decides who counts as a neighbour."""
    if view in VIEWS:
        table = VIEWS[view](ratings)
        table.attrs = {"kind": "inspection", "charts": {view: records(table)} if view in CHARTED else {}}
        return table
    if view != "facts":
        raise InputError(f"`view=` must be one of facts, {', '.join(VIEWS)}, not {view!r}")
    facts = [*_size(ratings), *_reading(ratings), *_shape(ratings), *_fitness(ratings, KnnSettings(**knn))]
    table = pd.DataFrame(facts, dtype=object)
    table.attrs = {
        "kind": "inspection",
        "provenance": provenance(ratings, KnnSettings(**knn)),
        "charts": {name: records(VIEWS[name](ratings)) for name in CHARTED},
    }
    return table


def _counted(fact: str, count: Any, finding: str) -> Fact:
    return Fact(fact, int(count), finding.format(f"{count:,}") if count else None)


def _size(ratings: Ratings) -> Iterator[Fact]:
    rated = ratings.feedback != "clicks"
    yield Fact("ratings", len(ratings))
    yield Fact("users", len(ratings.users))
    yield Fact("items", len(ratings.items))
    yield Fact("feedback", ratings.feedback, None if rated else f"{NO_RATINGS}.")
    yield Fact("min", ratings.scale.low)
    yield Fact("max", ratings.scale.high)
    if rated:
        yield Fact("mean", float(ratings.by_user.value.mean()))
    yield Fact("density", len(ratings) / len(ratings.users) / len(ratings.items))


def _reading(ratings: Ratings) -> Iterator[Fact]:
    findings = {
        "duplicates": "Repeated pairs: {}. Of each user's ratings of one item, the latest was kept.",
        "unrated": "Rows with no rating, which were skipped: {}.",
        "bad_rows": "Bad rows, which were skipped: {}.",
        "filtered_out": "Ratings left out by the minimum per user and item: {}.",
    }
    if ratings.feedback in REPEATS:
        findings["duplicates"] = f"Repeated pairs: {{}}. {REPEATS[ratings.feedback]}"
    for word, count in ratings.origin.events.items():
        yield Fact(f"events_{word}", count)
    for fact, value in ratings.origin.facts.items():
        yield _counted(fact, value, findings[fact]) if fact in findings else Fact(fact, value)


def _shape(ratings: Ratings) -> Iterator[Fact]:
    if ratings.feedback != "clicks":
        values, limits = ratings.by_user.value, ratings.scale.thresholds()
        liked, disliked = int(limits.liked(values).sum()), int(limits.disliked(values).sum())
        for name, count in (
            ("relevant", liked),
            ("borderline", len(values) - liked - disliked),
            ("anti_relevant", disliked),
        ):
            yield Fact(f"{name}_share", count / len(values))
    for name, counts in (("user", ratings.by_user.counts), ("item", ratings.item_counts)):
        for measure, value in zip(("least", "median", "most"), np.quantile(counts, [0, 0.5, 1]), strict=True):
            yield Fact(f"{measure}_per_{name}", float(value) if value % 1 else int(value))
    yield Fact("top_tenth_share", float(summaries.tail(ratings).ratings[10]))
    if len(times := summaries.known_times(ratings)):
        for name, moment in (("first_day", times.min()), ("last_day", times.max())):
            yield Fact(name, str(np.datetime64(int(moment // 86400), "D")))
        yield _counted(
            "without_time", len(ratings) - len(times), "Ratings with no time: {}. A split by time needs all."
        )


def _fitness(ratings: Ratings, knn: KnnSettings) -> Iterator[Fact]:
    rows = ratings.by_user
    for name, counts in (("user", rows.counts), ("item", ratings.item_counts)):
        few = np.count_nonzero(counts < FEW)
        finding = f"{name.title()}s with fewer than {FEW} ratings, too few to go by: {{}} ({few / len(counts):.0%})."
        yield _counted(f"{name}s_with_few_ratings", few, finding)
    if ratings.titles is not None:
        yield _counted(
            "items_without_title", ratings.titles.null_count, "Items without a title: {}. Their ids are shown."
        )
    if ratings.feedback in REPEATS:
        single = np.count_nonzero(rows.counts == 1)
        finding = f"Users with one item, who cannot be both learned from and tested: {{}} ({single / len(rows):.0%})."
        yield _counted("users_with_one_click", single, finding)
    else:
        constant = (rows.reduce(np.maximum, rows.value) == rows.reduce(np.minimum, rows.value)) & (rows.counts > 1)
        finding = "Users who gave every item the same rating: {}. Only what they chose tells them apart."
        yield _counted("constant_raters", constant.sum(), finding)
        if ratings.stamps is not None:
            yield _copies(ratings)
    knn = knn.suited_to(ratings.feedback)
    share, asked = share_without_neighbours(ratings, knn)
    basis = f"under {knn.similarity}" + (f", judging by {asked:,} of them" if asked < len(rows) else "")
    lists = "only popular items" if (knn.sort, knn.centre) == ("likely", "baseline") else "nothing personal"
    finding = f"Users with no neighbours, who get {lists} from kNN: {share:.0%} ({basis})."
    yield Fact("no_neighbours_share", share, finding if share else None)


def _copies(ratings: Ratings) -> Fact:
    """Ratings beyond the first with one user, time and value, told apart by a 64-bit hash."""
    rows, time = ratings.by_user, ratings.time
    assert time is not None
    marks = (pd.util.hash_array(time) + rows.rows()) * np.uint64(0x9E3779B97F4A7C15)
    marks += pd.util.hash_array(rows.value)
    marks = np.sort(marks[~np.isnan(time)])
    count = np.count_nonzero(marks[1:] == marks[:-1])
    finding = (
        f"Ratings with the same user, time and value as another: {{}} ({count / len(ratings):.0%}). They were entered "
        "in a batch, or one review was copied across a product's variants, which flatters a recommender."
    )
    return _counted("copied_ratings", count, finding)
