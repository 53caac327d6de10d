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
from recsure.models.specs import Spec
from recsure.uncertainty.calibration import FALLING, LEAST_EXAMPLES
from recsure.uncertainty.examples import examples
from recsure.uncertainty.features import Features
from recsure.uncertainty.trees import Trees, importing_trees

JUDGE = "bmf"
LARGE, QUICK_JUDGE = 200_000, "bmf:factors=14,sweeps=20"  # on this many ratings, it loses little
EXAMPLES = 16_000
JUDGING = "Estimating dislikes"


class Judge:
    """It is calibrated as any predictor is, but only for dislikes, and on fewer examples."""

    def __init__(self, fold: Fold) -> None:
        self._train, self._users, limits = fold.train, fold.users, fold.thresholds
        self._trees: Trees | None = None
        if len(self._train) < LEAST_EXAMPLES:
            work.note(f"expected_dislikes is empty: it takes {LEAST_EXAMPLES:,} training ratings")
            return
        work.progress(JUDGING)
        unfitted = Spec.parse(QUICK_JUDGE if len(self._train) > LARGE else JUDGE).build
        with importing_trees():
            self._features = Features(self._train, unfitted().fit(self._train), limits)
            features, real = examples(self._train, unfitted, limits, seed=0, enough=EXAMPLES)
        self._trees = Trees(features, limits.disliked(real), FALLING)
        self._of_unknown_item = limits.disliked(real).mean()

    def chances(self, items: Array) -> Array | None:
        """The chance of a dislike for each place of the scored users' lists; None with too little data."""
        if self._trees is None:
            return None
        blocks = [(users, items[np.searchsorted(self._users, users)]) for users in self._train.blocks(self._users)]
        return np.concatenate(list(work.map_blocks(Judge._of_block, self, blocks, JUDGING)))

    def _of_block(self, block: tuple[Array, Array]) -> Array:
        users, items = block
        width = len(self._train.items)
        known, chances = (items >= 0) & (items < width), np.where(items < 0, np.nan, self._of_unknown_item)
        wanted = Sparse.of_lists(np.where(known, items, -1), width)
        if self._trees and known.any():
            chances[known] = self._trees(self._features.of(self._train.profiles(users), wanted))
        return chances


def is_flattered(model: Any) -> bool:
    """Whether the model chooses its items by a chance of dislike, or by the kind of predictions that the judge uses."""
    ranker = getattr(model, "ranker", model)
    return getattr(model, "max_dislike", None) is not None or getattr(ranker, "name", "") == JUDGE
