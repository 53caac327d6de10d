"""Each kernel is optimised once, together with its steps.

Left to itself, Numba optimises every step twice and makes machine code of it, and does all that again in each caller.
That is half of the time that compiling takes.
"""

from types import SimpleNamespace
from typing import Any

from numba.core import codegen, compiler


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Numba's first round only serves to drop reference counts, and kernels have none."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _StepLibrary(_KernelLibrary):
    """Only code to be linked into kernels. It never runs by itself, and so needs no environment."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    library_type: type = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library_type(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class StepCompiler(KernelCompiler):
    library_type = _StepLibrary
