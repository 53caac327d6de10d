"""What a fitted model gives on a fold: its lists, and its errors on the test ratings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.evaluation.folds import Fold
from recsure.models.lists import ranked_lists


@dataclass(frozen=True, eq=False)
class Output:
    items: Array  # by scored user and rank; −1 past the end of a list
    errors: Array  # the absolute error for each of those users' test ratings, or NaN; empty if it predicts none
    dislikes: Array | None = None  # shaped as `items`: the judge's chance of a dislike, once it has been asked

    @classmethod
    def joined(cls, parts: Sequence[Output]) -> Self:
        return cls(np.concatenate([part.items for part in parts]), np.concatenate([part.errors for part in parts]))


def run_on_fold(models: Sequence[Any], fold: Fold, depth: int, doing: str) -> list[Output]:
    """Fitted models meet each block together, so they can share its neighbours. With no depth, nothing is ranked."""
    blocks = work.map_blocks(_run_on_block, (models, fold, depth), fold.train.blocks(fold.users), doing)
    return [Output.joined(parts) for parts in zip(*blocks, strict=True)]


def _run_on_block(shared: tuple[Sequence[Any], Fold, int], users: Array) -> list[Output]:
    models, fold, depth = shared
    profiles, test, outputs = fold.train.profiles(users), fold.test.take(users), []
    for model in models:
        work.checkpoint()
        lists = ranked_lists(model, profiles, depth) if depth else np.empty((len(users), 0))
        predicts = hasattr(model, "estimate") and not getattr(model, "borrows_predictor", False)
        errors = np.empty(0)
        if predicts and fold.train.feedback != "clicks":
            errors = np.abs(model.estimate(profiles, test.without_values()) - test.value)
        outputs.append(Output(lists.astype(np.int32), errors))
    return outputs
