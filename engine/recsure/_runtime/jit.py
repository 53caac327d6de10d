"""How kernels are compiled: serial, free of the GIL, and cached on disk.

A kernel is handed all its arrays and allocates none, which spares reference counting and compiles much faster.
Threads come from `work`. Numba's own `parallel=True` aborts the process when two threads call it on a slim server.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

from recsure._runtime import work

Function = TypeVar("Function", bound=Callable[..., Any])

COMPILING = "Compiling for this machine (first use only)"
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def _cache_folder() -> str:
    """A folder per version of the engine: Numba alone misses a change in a file that a kernel only draws on."""
    version = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))))
    return str(Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("recsure"), f"kernels-{version:08x}"))


_CACHE = _cache_folder()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls."""
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder can be written, so every run compiles
        return cast(Function, numba.njit(**_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = theirs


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
