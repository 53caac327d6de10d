"""What spares a launch the import of modules that it never uses."""

import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

lazy import numpy

UNUSED = ("f2py", "testing")


def put_off_unused_numpy() -> None:
    """SciPy's import takes every name from NumPy, these parts too. They now load when something is asked of them."""
    for name in UNUSED:
        if f"numpy.{name}" not in sys.modules and (spec := find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)
