"""A block of profiles: what every query and every evaluation asks about."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from recsure._runtime.arrays import Array
from recsure._runtime.jit import is_loaded
from recsure.data.sparse import Sparse

BLOCK_CO_RATINGS = 24_000_000  # some tens of milliseconds of neighbour search
BLOCK_PROFILES = 1024


@dataclass(frozen=True, eq=False)
class Profiles:
    """Each row of `rated` holds one profile's items and ratings. `users` has its user number, or −1 for a guest."""

    users: Array
    rated: Sparse
    candidates: Array  # which items have a training rating, and so may be recommended
    memo: dict[Any, Any] = field(default_factory=dict, repr=False)  # lets models share a neighbour search
    is_small_job: bool = False  # so few are asked about, with all other blocks, that it would not pay to load a kernel

    def __len__(self) -> int:
        return len(self.users)

    def can_do_without(self, kernel: Callable[..., Any]) -> bool:
        """Whether NumPy would answer sooner than this kernel."""
        return (self.is_small_job or len(self) == 1) and not is_loaded(kernel)

    def take(self, rows: Array) -> Profiles:
        return Profiles(self.users[rows], self.rated.take(rows), self.candidates)


def cut_blocks(rows: Array, costs: Array, budget: float = BLOCK_CO_RATINGS, most: int | None = None) -> list[Array]:
    """Cut `rows` into runs of about `budget` in cost. The cuts never depend on the number of threads."""
    spent = np.cumsum(np.maximum(costs, budget / (most or BLOCK_PROFILES)))
    return np.split(rows, np.flatnonzero(np.diff(spent // budget)) + 1)
