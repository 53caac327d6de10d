"""Small boosted trees, from features to a chance or to a positive mean."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
lazy from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from recsure._runtime.arrays import Array
from recsure._runtime.machine import one_thread
from recsure._runtime.work import meanwhile

FEW = 20_000  # examples: from fewer, trees learn in smaller steps
LEAST_OF_A_KIND = 10  # with fewer examples of some outcome, nothing but their mean is learned
ROUNDS, RATE = 40, 0.22


def importing_trees() -> AbstractContextManager[None]:
    """scikit-learn takes a second to import, which can pass while kernels run."""
    return meanwhile(lambda: HistGradientBoostingRegressor)


class Trees:
    """For a chance if the targets are true or false. Each of `trends` says whether it must rise (1) or fall (−1)
    with one of the first features."""

    def __init__(self, features: Array, targets: Array, trends: tuple[int, ...] = ()) -> None:
        self._mean, self._model = max(targets.mean(), 1e-9), None
        if min(np.count_nonzero(targets != usual) for usual in (0, 1, targets[0])) < LEAST_OF_A_KIND:
            return
        self._varying = np.fmax.reduce(features) > np.fmin.reduce(features)
        self._varying[0] = True
        rarer = len(targets) * min(self._mean, 1 - self._mean) if targets.dtype == bool else len(targets) / 3
        options: dict[str, Any] = {
            "max_leaf_nodes": int(np.clip(np.sqrt(rarer) / 9, 3, 24)),
            "min_samples_leaf": 100,
            "l2_regularization": 10,
            "max_iter": ROUNDS,
            "learning_rate": RATE if len(targets) > FEW else RATE / 2,
            "max_bins": 63,
            "monotonic_cst": np.pad(np.array(trends, int), (0, features.shape[1] - len(trends)))[self._varying],
            "early_stopping": False,
            "random_state": 0,
        }
        if targets.dtype == bool:
            self._model = HistGradientBoostingClassifier(**options)
        else:
            self._model = HistGradientBoostingRegressor("poisson", **options)
        with one_thread("openmp"):
            self._model.fit(features[:, self._varying], targets)

    def __call__(self, features: Array) -> Array:
        if self._model is None or not len(features):
            return np.full(len(features), self._mean)
        known = features[:, self._varying]
        with one_thread("openmp"):
            is_chance = hasattr(self._model, "predict_proba")
            return self._model.predict_proba(known)[:, 1] if is_chance else self._model.predict(known)
