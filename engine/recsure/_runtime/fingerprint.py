"""A description of everything that goes into a kernel's machine code, which is the same in every process.

Numba freezes into a kernel the steps, intrinsics and constants that it reaches, from whichever file. Comments,
line numbers and the rest of those files play no part.
"""

import dis
import pickle
import sys
from collections.abc import Iterator
from enum import Enum
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

from numba import types
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

from recsure._runtime.jit import Deferred

LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}  # their versions stand for their contents
_LOAD_GLOBAL, _EXTENDED_ARG = dis.opmap["LOAD_GLOBAL"], dis.opmap["EXTENDED_ARG"]


def fingerprint(*values: Any) -> bytes:
    """Bytes that change whenever compiling these functions, for these Numba types, could give other code."""
    return repr(_describe(values, (), [])).encode()


def _describe(value: Any, names: tuple[str, ...], seen: list[Any]) -> Any:
    """Nested plain values. `names` are the attributes that the code at hand may read from a module or a class."""

    def each(*parts: Any) -> list[Any]:
        return [_describe(part, names, seen) for part in parts]

    match value:
        case LazyImportType():
            return _describe(value.resolve(), names, seen)
        case Enum():
            return each(type(value), value.value)
        case None | int() | float() | str() | bytes():
            return value
        case tuple() | list():
            return each(type(value), *value)
        case set() | frozenset():
            return sorted(map(repr, each(*value)))
        case dict():
            return each(*value.items())
        case Deferred():
            return _describe(value.make, names, seen)
        case Dispatcher():
            return each(value.py_func, value.targetoptions, value.locals)
        case _Intrinsic():
            return each(value._defn)
        case types.Dispatcher():
            return each(value.dispatcher)
        case types.BaseTuple():  # the type's name leaves out the names of the fields
            return each(getattr(value, "instance_class", None), *value.types)
        case types.Type():
            return str(value)
        case CodeType():
            shape = value.co_argcount, value.co_kwonlyargcount, value.co_varnames, value.co_names
            return value.co_code, value.co_exceptiontable, shape, each(*value.co_consts)
        case FunctionType() | ModuleType() | type():
            return _describe_named(value, names, seen)
    return pickle.dumps(value)


def _describe_named(value: Any, names: tuple[str, ...], seen: list[Any]) -> Any:
    """A function, module or class: its name, and its contents unless they are a library's or were described before."""
    name = value.__name__ if isinstance(value, ModuleType) else f"{value.__module__}.{value.__qualname__}"
    visit = value if isinstance(value, FunctionType) else (value, names)
    if name.partition(".")[0] in LIBRARIES:
        return name
    if visit in seen:
        return seen.index(visit)
    seen.append(visit)
    if isinstance(value, FunctionType):
        codes = list(_with_inner(value.__code__))
        names = tuple(name for code in codes for name in code.co_names)
        reached = [value.__globals__.get(name) for code in codes for name in _globals_read(code)]
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        contents = [value.__code__, value.__defaults__, value.__kwdefaults__, reached, enclosed]
    elif hasattr(value, "_fields"):
        contents = [value._fields, value._field_defaults]
    else:
        contents = [(name, getattr(value, name)) for name in names if name in dir(value)]
    return name, _describe(contents, names, seen)


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _globals_read(code: CodeType) -> list[str]:
    """In the order of their names. `dis.get_instructions` would tell the same, but slow every launch."""
    places, high = set(), 0
    for operation, low in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if operation == _LOAD_GLOBAL:
            places.add((high | low) >> 1)
        high = (high | low) << 8 if operation == _EXTENDED_ARG else 0
    return sorted(code.co_names[place] for place in places)
