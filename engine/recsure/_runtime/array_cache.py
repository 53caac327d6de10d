"""Computed arrays on disk, so that no run repeats the work. It is only a cache: any fault means computing again."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs

from recsure._runtime.arrays import Array
from recsure._runtime.drafts import draft_in


class ArrayCache:
    """An entry is named by a hash of the engine's code and of words that say all else that decides it.

    Beyond `most_bytes`, the entries that were used longest ago are removed.
    """

    def __init__(self, folder: str, most_bytes: int) -> None:
        self._folder, self._most_bytes = platformdirs.user_cache_path("recsure") / folder, most_bytes

    def _path(self, words: str) -> Path:
        return self._folder / f"{hashlib.sha256(_digest_of_code() + words.encode()).hexdigest()}.npz"

    def find(self, words: str) -> dict[str, Array] | None:
        """A zip file has a checksum for each array, so damage shows."""
        path = self._path(words)
        with suppress(Exception), np.load(path, allow_pickle=False) as kept:
            if kept.zip.testzip() is None and str(kept["name"]) == path.name:
                found = dict(kept)
                with suppress(OSError):
                    os.utime(path)
                return found
        return None

    def keep(self, words: str, arrays: Mapping[str, Array]) -> None:
        path = self._path(words)
        if not self._folder.is_absolute() or sum(each.nbytes for each in arrays.values()) > self._most_bytes / 4:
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
            if (total := total + facts.st_size) > self._most_bytes:
                path.unlink(missing_ok=True)


@cache
def _digest_of_code() -> bytes:
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.digest()
