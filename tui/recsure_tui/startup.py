"""What spares the process the import of modules that it never uses. The engine leaves a caller's imports alone."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import LazyLoader, find_spec, module_from_spec
from types import ModuleType

lazy import numpy

UNUSED_NUMPY = ("f2py", "testing")


def put_off_unused_imports() -> None:
    _put_off_unused_numpy()
    if _SklearnFinder not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _SklearnFinder)


def _put_off_unused_numpy() -> None:
    """SciPy's import takes every name from NumPy, these parts too. They now load when something is asked of them."""
    for name in UNUSED_NUMPY:
        if f"numpy.{name}" not in sys.modules and (spec := find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)


class _SklearnFinder:
    """Half of scikit-learn's import goes to parts of SciPy that trees do not need. This makes those imports lazy."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith("sklearn.") else None
        if spec and type(spec.loader) is SourceFileLoader:
            spec.loader = _WithLazyScipy(name, spec.loader.path)
        return spec


class _WithLazyScipy(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__lazy_modules__"] = _Scipy()
        super().exec_module(module)


class _Scipy:
    def __contains__(self, module: str) -> bool:
        return module.partition(".")[0] == "scipy"
