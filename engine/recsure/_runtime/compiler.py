"""What `jit` asks of Numba."""

from collections.abc import Callable
from typing import Any

import numba
import numba.extending
from numba.core import event
from numba.core.registry import cpu_target

from recsure._runtime import work
from recsure._runtime.kernel_cache import KernelCache
from recsure._runtime.linking import KernelCompiler, StepCompiler

COMPILING = "Compiling for this machine (first use only)"
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

intrinsic = numba.extending.intrinsic


def kernel(function: Callable[..., Any]) -> Any:
    compiled = numba.njit(pipeline_class=KernelCompiler, **_OPTIONS)(function)
    compiled._cache = KernelCache(compiled)
    return compiled


def step(function: Callable[..., Any]) -> Any:
    return numba.njit(pipeline_class=StepCompiler, no_cpython_wrapper=True, **_OPTIONS)(function)


def type_of(function: Any) -> Any:
    cpu_target.typing_context.refresh()  # an intrinsic may have been made since compiling began
    return cpu_target.typing_context.resolve_value_type(function)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Tells the job why it waits. Numba sends this event only when its cache has no answer."""

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("recsure."):
            work.current().on_progress(COMPILING, None)

    def on_end(self, compilation: Any) -> None:
        """The work that follows reports its own progress."""


event.register("numba:compile", _Announcer())
