"""How kernels are compiled: serial, free of the GIL, and cached on disk.

A kernel is handed all its arrays and allocates none, which spares reference counting and compiles much faster.
Threads come from `work`. Numba's own `parallel=True` aborts the process when two threads call it on a slim server.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import event

from recsure._runtime import work
from recsure._runtime.kernel_cache import KernelCache

COMPILING = "Compiling for this machine (first use only)"
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls."""
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = KernelCache(compiled)
    return cast(Function, compiled)


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    """Tells the job why it waits. Numba sends this event only when its cache has no answer."""

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("recsure."):
            work.current().on_progress(COMPILING, None)

    def on_end(self, compilation: Any) -> None:
        """The work that follows reports its own progress."""


event.register("numba:compile", _Announcer())
