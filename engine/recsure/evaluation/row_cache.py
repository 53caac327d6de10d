"""Finished rows on disk, so that no comparison repeats them. It is only a cache: any fault means computing again."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np
import platformdirs

from recsure._runtime.drafts import draft_in
from recsure.evaluation.folds import Split
from recsure.evaluation.scoring import Output

MOST_BYTES = 500_000_000  # beyond this, the rows that were used longest ago are removed
LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn")


class RowCache:
    """A row is named by a hash of the code, the split, and words that say all about its model and its depth."""

    def __init__(self, split: Split) -> None:
        self._split, self._folder = split, platformdirs.user_cache_path("recsure") / "rows"

    @cached_property
    def _circumstances(self) -> bytes:
        digest = hashlib.sha256(repr([self._split.checksum, *map(version, LIBRARIES)]).encode())
        for source in sorted(Path(__file__).parents[1].rglob("*.py")):
            digest.update(source.read_bytes())
        return digest.digest()

    def _path(self, words: str) -> Path:
        return self._folder / f"{hashlib.sha256(self._circumstances + words.encode()).hexdigest()}.npz"

    def find(self, words: str) -> list[Output] | None:
        """The output on each fold. A zip file has a checksum for each array, so damage shows."""
        path, folds = self._path(words), range(len(self._split.truths))
        with suppress(Exception), np.load(path, allow_pickle=False) as kept:
            if kept.zip.testzip() is None and str(kept["name"]) == path.name:
                found = [Output(kept[f"items{n}"], kept[f"errors{n}"], kept.get(f"dislikes{n}")) for n in folds]
                with suppress(OSError):
                    os.utime(path)
                return found
        return None

    def keep(self, words: str, outputs: Sequence[Output]) -> None:
        path = self._path(words)
        arrays = {
            f"{name}{n}": each
            for n, output in enumerate(outputs)
            for name, each in vars(output).items()
            if each is not None
        }
        if not self._folder.is_absolute() or sum(each.nbytes for each in arrays.values()) > MOST_BYTES / 4:
            return
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with draft_in(self._folder) as draft:
                draft.touch(mode=0o600)
                with draft.open("wb") as out:
                    np.savez(out, allow_pickle=False, name=path.name, **arrays)
                draft.replace(path)
            self._trim()

    def _trim(self) -> None:
        total = 0
        for facts, path in sorted(
            ((path.stat(), path) for path in self._folder.iterdir()), key=lambda f: -f[0].st_mtime
        ):
            if (total := total + facts.st_size) > MOST_BYTES:
                path.unlink(missing_ok=True)
