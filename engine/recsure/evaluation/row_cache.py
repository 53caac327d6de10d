"""Finished rows on disk, so that no comparison repeats them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version

from recsure._runtime.array_cache import ArrayCache
from recsure.evaluation.folds import Split
from recsure.evaluation.scoring import Output

MOST_BYTES = 500_000_000
LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn")


class RowCache:
    """A row is known by the split, and by words that say all about its model and its depth."""

    def __init__(self, split: Split) -> None:
        self._split, self._cache = split, ArrayCache("rows", MOST_BYTES)

    @cached_property
    def _circumstances(self) -> str:
        return repr([self._split.checksum, *map(version, LIBRARIES)])

    def find(self, words: str) -> list[Output] | None:
        """The output on each fold."""
        kept, folds = self._cache.find(self._circumstances + words) or {}, range(len(self._split.truths))
        with suppress(KeyError):
            return [Output(kept[f"items{n}"], kept[f"errors{n}"], kept.get(f"dislikes{n}")) for n in folds]
        return None

    def keep(self, words: str, outputs: Sequence[Output]) -> None:
        arrays = {f"{name}{n}": each for n, output in enumerate(outputs) for name, each in vars(output).items()}
        self._cache.keep(self._circumstances + words, {name: each for name, each in arrays.items() if each is not None})
