"""How kernels are declared: serial, free of the GIL, and cached on disk. Numba is imported when the first one runs.

A kernel is handed all its arrays and allocates none, which spares reference counting and compiles much faster.
Threads come from `work`. Numba's own `parallel=True` aborts the process when two threads call it on a slim server.

Python can call a step too. One that loops with `each` and branches with `either` then runs as NumPy code, and gives
the same bits, so that a small job needs no kernel.
"""

import os
from collections.abc import Callable
from functools import update_wrapper
from pathlib import Path
from threading import Lock
from typing import Any, cast

import numpy as np
import platformdirs

from recsure.version import __version__
lazy from recsure._runtime import compiler


class Deferred:
    """Stands for what Numba makes of a function, until that is needed. Python runs `plain` instead, if there is one."""

    def __init__(self, make: Callable[[], Any], plain: Callable[..., Any] | None = None) -> None:
        self.make, self._plain, self._lock = make, plain, Lock()
        self._made: Any = None

    @property
    def made(self) -> Any:
        with self._lock:
            self._made = self._made or self.make()
        return self._made

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when it meets the function inside a kernel."""
        return compiler.type_of(self.made)

    def __call__(self, *arguments: Any) -> Any:
        return (self._plain or self._made or self.made)(*arguments)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls."""
    return cast(Function, update_wrapper(Deferred(lambda: compiler.kernel(function)), function))


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    return cast(Function, Deferred(lambda: compiler.step(function), function))


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """As Numba's decorator of this name."""
    return Deferred(lambda: compiler.intrinsic(definition))


def is_loaded(function: Any) -> bool:
    """Whether this kernel has run in this process, so that it costs nothing to start."""
    return bool(function._made and function._made.signatures)


def is_stored(name: str) -> bool:
    """Whether an earlier run has compiled the kernel of this name, for any types: a guess that needs no Numba."""
    return any(cache_root().glob(f"recsure-{__version__}-*/{name.strip('_')}-*.kernel"))


def can_store() -> bool:
    """Whether compiled kernels can be kept. Without a home folder, the root begins with a tilde."""
    root = cache_root()
    return root.parts[0] != "~" and os.access(next(filter(os.path.exists, (root, *root.parents))), os.W_OK)


def cache_root() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("recsure"))


# In a kernel, `range(count)` and `a if condition else b`. In Python, one slice for all places and `np.where`.
each = Deferred(lambda: range, lambda count: [slice(count)] if count else [])
either = Deferred(lambda: compiler.step(lambda condition, a, b: a if condition else b), np.where)
