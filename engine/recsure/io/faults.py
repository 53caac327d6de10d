"""Bad rows: an error that names the first one's line, or a count of those that were skipped."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from recsure._runtime.arrays import Array
from recsure.errors import InputError
from recsure.io.table import as_strings


class Faults:
    """Collects bad entries. The earliest is an error with its line, unless they are to be skipped and counted."""

    def __init__(self, size: int, place: Callable[[int], str], skip: bool | None) -> None:
        self.bad = np.zeros(size, bool)
        self._place, self._skip = place, skip
        self._first: list[tuple[int, str]] = []

    def add(self, bad: Array, cause: str | Callable[[int], str]) -> None:
        """The cause in words, or a function that words it for an entry."""
        if bad.any():
            self.bad |= bad
            first = int(bad.argmax())
            self._first.append((first, cause if isinstance(cause, str) else cause(first)))

    def settle(self) -> dict[str, int]:
        """`skip` is None for files that have no such option."""
        if self._first and not self._skip:
            entry, cause = min(self._first, key=lambda fault: fault[0])
            count = int(self.bad.sum())
            others = f" ({count - 1:,} more are bad too)" if count > 1 else ""
            way_out = "Mend it" if self._skip is None else "Mend it, or give `skip_bad_rows=True`"
            raise InputError(f"{self._place(entry)}: {cause}{others}. {way_out}")
        return {"bad_rows": int(self.bad.sum())} if self._first else {}


def quoted(column: pa.ChunkedArray, row: int) -> str:
    text = (as_strings(column[row : row + 1])[0].as_py() or "").strip()
    return repr(text if len(text) <= 40 else text[:40] + "…")
