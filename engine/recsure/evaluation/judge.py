"""The judge behind `expected_dislikes`: one calibrated model per fold, which rates every row's lists alike.

The anti-metrics count only the dislikes that people chose to rate, so an obscure list looks safe to them. The judge
gives every listed item a chance of a dislike.
"""

from typing import Any

import numpy as np

from recsure._runtime import work
from recsure._runtime.arrays import Array
from recsure.data.sparse import Sparse
from recsure.evaluation.folds import Fold
from recsure.pipeline.answers import Pipeline

JUDGE = "bmf"
LARGE, QUICK_JUDGE = 200_000, "bmf:factors=14,sweeps=20"  # on this many ratings, it loses little
JUDGING = "Estimating dislikes"


class Judge:
    def __init__(self, fold: Fold, seed: int) -> None:
        train, limits = fold.train, fold.thresholds
        work.progress(JUDGING)
        pipeline = Pipeline.of(QUICK_JUDGE if len(train) > LARGE else JUDGE, seed=seed, **fold.classes)
        self._train, self._users, self._calibration = train, fold.users, pipeline.fit(train).calibration()
        self._of_unknown_item = limits.disliked(train.by_user.value).mean()

    def chances(self, items: Array) -> Array | None:
        """The chance of a dislike for each place of the scored users' lists; None with too little data."""
        if self._calibration.missing_reason:
            return None
        blocks = [(users, items[np.searchsorted(self._users, users)]) for users in self._train.blocks(self._users)]
        return np.concatenate(list(work.map_blocks(Judge._of_block, self, blocks, JUDGING)))

    def _of_block(self, block: tuple[Array, Array]) -> Array:
        users, items = block
        width = len(self._train.items)
        known, chances = (items >= 0) & (items < width), np.where(items < 0, np.nan, self._of_unknown_item)
        wanted = Sparse.of_lists(np.where(known, items, -1), width)
        chances[known] = self._calibration.chance_of_dislike(self._train.profiles(users), wanted)
        return chances


def is_flattered(model: Any) -> bool:
    """Whether the model chooses its items by a chance of dislike, or by the kind of predictions that the judge uses."""
    ranker = getattr(model, "ranker", model)
    return getattr(model, "max_dislike", None) is not None or getattr(ranker, "name", "") == JUDGE
