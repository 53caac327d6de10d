"""Results side by side: as a table for all users, for segments or for each user, and what a report needs besides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from recsure.data.attributes import Attribute
from recsure.evaluation.folds import Split
from recsure.evaluation.gate import Requirement, decide
from recsure.evaluation.mistakes import Mistakes
from recsure.evaluation.results import Result, table, users_table, winners, yardstick_among
from recsure.evaluation.segments import BUILT_IN, SMALL, Segment, segments
from recsure.evaluation.verdict import verdict
from recsure.reporting import records, row_names

MOST_WORST = 5  # suggestions per recommender in a report
WIDTH, PAGE_WIDTH = 80, 120  # in characters: of a terminal, and of a report
BY_IMPORTANCE = ("verdict", "ndcg", "expected_dislikes", "served", "disliked_of_judged", "recall", "mae", "catalogue")


@dataclass(frozen=True, eq=False)
class Standings:
    """Differences are tested `against` the named result, or the first. The words are about the first cutoff."""

    results: Sequence[Result]
    split: Split
    cutoffs: Sequence[int]
    against: str | None = None
    required: Sequence[Requirement] = ()
    attributes: Mapping[str, Attribute] = field(default_factory=dict)

    @cached_property
    def yardstick(self) -> Result | None:
        return yardstick_among(self.results, self.against)

    def segments(self, *names: str) -> list[Segment]:
        """By these names, or by every one."""
        return [
            each for by in names or (*BUILT_IN, *self.attributes) for each in segments(self.split, by, self.attributes)
        ]

    def table(self, segment: str | None = None) -> pd.DataFrame:
        """A row per result and cutoff, and per segment if one is named."""
        cuts = self.segments(segment) if segment else []
        groups = [cut.of_results(self.results) for cut in cuts] or [list(self.results)]
        place = self.results.index(self.yardstick) if self.yardstick else None
        frame = table(groups, place, self.cutoffs)
        rows = list(product(range(len(self.results)), self.cutoffs, groups))
        frame["protocol"], frame["note"] = self.split.in_words, [group[n].note or None for n, _, group in rows]
        if cuts:
            frame.insert(2, "segment", [cut.name for cut in cuts] * (len(rows) // len(cuts)))
            frame["small"] = frame.users < SMALL
        if self.required:
            decisions = [
                decide(self.required, group[n], None if place is None else group[place], at) for n, at, group in rows
            ]
            frame["verdict"] = [each.verdict for each in decisions]
            frame["users_needed"] = [each.users_needed for each in decisions]
            notes = zip(frame.note.fillna(""), (each.reason for each in decisions), strict=True)
            frame["note"] = ["; ".join(filter(None, parts)) or None for parts in notes]
        return frame

    def of_users(self) -> pd.DataFrame:
        return users_table(self.results, self.split.ratings.users, self.cutoffs)

    def verdict(self) -> list[str]:
        return verdict(self.results, self.yardstick, self.cutoffs[0], self.segments())

    def for_report(self, frame: pd.DataFrame) -> dict[str, Any]:
        """The `attrs` of the overall table, which hold only plain values."""
        best: dict[str, list[int]] = {}
        for offset, at in enumerate(self.cutoffs if "segment" not in frame else ()):
            for name, places in winners(self.results, at).items():
                best.setdefault(name, []).extend(place * len(self.cutoffs) + offset for place in places)
        return {"show": on_show(frame, PAGE_WIDTH), "narrow": on_show(frame), "best": best, "rows": row_names(frame)}

    def segment_records(self, names: Sequence[str]) -> list[dict[str, Any]]:
        scored, at = [each for each in self.results if each.folds], self.cutoffs[0]
        return [_record(cut, part, at) for cut in self.segments(*names) for part in cut.of_results(scored)]

    def worst_records(self) -> list[dict[str, Any]]:
        found = []
        for result in (each for each in self.results if each.is_rival and self.split.ratings.has_dislikes):
            worst = Mistakes(result, self.split, self.cutoffs[0]).items()[:MOST_WORST]
            found += records(worst.assign(recommender=result.candidate.name))
        return found


def _record(cut: Segment, part: Result, at: int) -> dict[str, Any]:
    users = len(np.unique(np.concatenate([fold.users for fold in part.folds])))
    keys = {
        "recommender": part.candidate.name,
        "by": cut.by,
        "segment": cut.name,
        "users": users,
        "small": users < SMALL,
    }
    figures = {name: part.average(name, at).value for name in ("ndcg", "expected_dislikes")}
    return keys | {name: value for name, value in figures.items() if not np.isnan(value)}


def on_show(frame: pd.DataFrame, width: int = WIDTH) -> list[str]:
    """The keys, and as many of the figures that matter most as fit a line. None is empty."""
    keys = ["recommender", *["at"] * (frame["at"].nunique() > 1), *(["segment", "users"] if "segment" in frame else [])]
    room = width + 2 - sum(min(max(len(key), frame[key].astype(str).str.len().max()), 28) + 2 for key in keys)
    room -= len(" (small)") * ("small" in frame)
    chosen = []
    for name in BY_IMPORTANCE:
        tells = name in frame and frame[name].notna().any() and not (name == "served" and frame.served.min() > 0.9995)
        if tells and (size := max(len(name), 9 if name == "verdict" else 7) + 2) <= room:
            chosen.append(name)
            room -= size
    return [*keys, *sorted(chosen, key=lambda name: name == "verdict")]
