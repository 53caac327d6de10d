"""What this machine offers: cores, memory, and the thread pools of native libraries."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

lazy import psutil
lazy from threadpoolctl import OpenBLASController, get_cached_controller

from recsure.errors import InputError

OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """The cores that this process may run on, or fewer if its container or batch job has a CPU quota."""
    quotas = _limits("cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min([os.process_cpu_count() or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def free_memory() -> int:
    """The machine's, or what this process has left of the limit on its container or batch job."""
    held, limits = psutil.Process().memory_info().rss, _limits("memory", ["memory.max"], ["memory.limit_in_bytes"])
    return min([psutil.virtual_memory().available, *(max(limit - held, 0) for (limit,) in limits)])


def _limits(controller: str, v2_files: list[str], v1_files: list[str]) -> Iterator[list[int]]:
    """The numbers in these files, for this process's control group and each group above it that sets a limit."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        root, names = (GROUPS / controller, v1_files) if controllers else (GROUPS, v2_files)
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # a group that is out of sight, or whose limit is "max"
                numbers = [int(word) for name in names for word in (root / folder / name).read_text().split()]
                if min(numbers) > 0:  # in v1, -1 means no limit
                    yield numbers


CORES = usable_cores()


def require_memory(size: float, what: str) -> None:
    """Refuse beforehand what would not fit."""
    if size >= 2**28 and size > (free := free_memory()):
        raise InputError(
            f"{what} would need about {size / 2**30:,.1f} GiB of memory, and {free / 2**30:,.1f} GiB are free. "
            "Ask for less, or thin the data with `min_user_ratings=` and `min_item_ratings=`"
        )


class _ThreadLimits:
    """Holds native thread pools at one thread. The last job to let go of a pool gives it back its earlier size."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sizes: dict[tuple[str, int | None], list[int]] = {}  # per pool, the size that each holder found

    @contextmanager
    def hold(self, library: Any) -> Iterator[None]:
        pool = library.filepath, threading.get_ident() if _has_pool_per_thread(library) else None
        with self._lock:
            self._sizes.setdefault(pool, []).append(library.num_threads)
            _resize(library, 1)
        try:
            yield
        finally:
            with self._lock:
                size = self._sizes[pool].pop()
                if not self._sizes[pool]:
                    del self._sizes[pool]
                    _resize(library, size)


def _has_pool_per_thread(library: Any) -> bool:
    if library.internal_api == "openblas":
        return library.threading_layer == "openmp"
    return library.internal_api in ("openmp", "mkl") and library.prefix != "vcomp"


def _resize(library: Any, threads: int) -> None:
    library.set_num_threads(threads)
    OpenBLASController.clear_controlling_thread()  # else threadpoolctl ignores the thread that restores the size


_thread_limits = _ThreadLimits()  # one for the process, as the pools are


@contextmanager
def one_thread(api: str) -> Iterator[None]:
    """The threads of "blas" or "openmp" would spin against the pool's, and ignore the job's thread count."""
    with ExitStack() as held:
        for library in get_cached_controller().select(user_api=api).lib_controllers:
            held.enter_context(_thread_limits.hold(library))
        yield
