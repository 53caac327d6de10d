"""Segments of users and of items. They are cut on each fold's training ratings, or by an attribute."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from recsure._runtime.arrays import Array
from recsure.data.attributes import Attribute, attribute_named
from recsure.errors import InputError
from recsure.evaluation.folds import Split, Truth
from recsure.evaluation.results import Result

BUILT_IN = ("activity", "popularity")
ACTIVITY = ("no ratings", "least active", "less active", "more active", "most active")
SMALL = 100  # users: a segment with fewer gives figures that are mostly chance


@dataclass(frozen=True, eq=False)
class Segment:
    by: str
    name: str
    of: str  # user or item
    members: list[Array]  # for each fold, a mark per user or item

    def of_results(self, results: Sequence[Result]) -> list[Result]:
        scored = next((each for each in results if each.folds), None)
        folds = zip(scored.folds, self.members, strict=True) if scored else ()
        parts = [fold.truth.part(self.of, members) for fold, members in folds]
        return [result.within(parts) for result in results]

    def __str__(self) -> str:
        if self.by == "activity":
            return "users with no ratings" if self.name == ACTIVITY[0] else f"the {self.name} users"
        if self.by == "popularity":
            return "the most rated items" if self.name == "head" else "the less rated items"
        return (
            f"{self.name} {self.of}s"
            if self.by.lower().startswith("genre")
            else f"{self.of}s with {self.by} {self.name}"
        )


def segment_name(name: str, attributes: Mapping[str, Attribute]) -> str:
    """The name as the data spells it."""
    if name.lower() in BUILT_IN:
        return name.lower()
    try:
        found = attribute_named(attributes, name)
    except InputError as error:
        raise InputError(f"`segment=` is activity, popularity or an attribute, and {error}") from None
    return next(key for key, each in attributes.items() if each is found)


def segments(split: Split, by: str, attributes: Mapping[str, Attribute]) -> list[Segment]:
    """Those that hold a test rating of a scored user."""
    truths = list(split.truths.values())
    return [segment for segment in _all(truths, by, attributes) if _is_tested(segment, truths)]


def _is_tested(segment: Segment, truths: list[Truth]) -> bool:
    tested = (truth.users if segment.of == "user" else truth.test.index for truth in truths)
    return any(members[ids].any() for members, ids in zip(segment.members, tested, strict=True))


def _all(truths: list[Truth], by: str, attributes: Mapping[str, Attribute]) -> Iterator[Segment]:
    if by in BUILT_IN:
        of, names, level = ("user", ACTIVITY, _activity) if by == "activity" else ("item", ("head", "tail"), _is_tail)
        levels = [level(truth) for truth in truths]
        yield from (Segment(by, name, of, [each == n for each in levels]) for n, name in enumerate(names))
        return
    attribute = attributes[by]
    for number, name in enumerate(attribute.values):
        members = attribute.members.sums(attribute.members.index == number) > 0
        yield Segment(by, name, attribute.of, [members] * len(truths))


def _activity(truth: Truth) -> Array:
    """0 for no training rating, and else the fourth, from 1. Users with equally many ratings stay together."""
    counts = truth.activity
    return np.searchsorted([0, *np.quantile(counts[counts > 0], [0.25, 0.5, 0.75])], counts)


def _is_tail(truth: Truth) -> Array:
    """The head is the fewest items that hold half of the training ratings."""
    order, is_tail = np.argsort(-truth.fame, kind="stable"), np.empty(len(truth.fame), bool)
    before = np.cumsum(truth.fame[order]) - truth.fame[order]
    is_tail[order] = before >= truth.fame.sum() / 2 * (1 - 1e-12)
    return is_tail
