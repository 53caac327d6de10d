"""What this machine offers: cores, memory, and the thread pools of native libraries."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any

lazy import psutil
lazy from threadpoolctl import ThreadpoolController

from recsure.errors import InputError

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # by controller: cgroup v2, and v1


def one_thread(library: str) -> AbstractContextManager[Any]:
    """The threads of "blas" or "openmp" would spin against the pool's, and ignore the job's thread count."""
    return _native_pools(library).limit(limits=1)


@cache
def _native_pools(library: str) -> Any:
    return ThreadpoolController().select(user_api=library)


def require_memory(size: float, what: str) -> None:
    """Refuse beforehand what would not fit."""
    if size >= 2**28 and size > (free := free_memory()):
        raise InputError(
            f"{what} would need about {size / 2**30:,.1f} GiB of memory, and {free / 2**30:,.1f} GiB are free. "
            "Ask for less, or thin the data with `min_user_ratings=` and `min_item_ratings=`"
        )


def free_memory() -> int:
    """The machine's, or what this process has left of the limit on its container or batch job."""
    held = psutil.Process().memory_info().rss
    return min([psutil.virtual_memory().available, *(max(limit - held, 0) for limit in _memory_limits())])


def _memory_limits() -> Iterator[int]:
    """Of this process's control group, and of each group above it."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else ():
        _, controller, group = line.split(":", 2)
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents) if controller in LIMIT_FILES else ():
            with suppress(OSError, ValueError):  # a group that is out of sight, or has no limit
                yield int((GROUPS / controller / folder / LIMIT_FILES[controller]).read_text())
